//! Arithmetic on constants, with exactly the results that it has at run time.

use crate::ir::{Atom, Expr, Op};
use crate::operator::{BinaryOp, UnaryOp};
use crate::types::Type;
use std::cmp::Ordering;

pub fn evaluate(expr: &Expr) -> Option<Atom> {
    match (expr.op, &expr.args[..]) {
        (Op::Unary(op), &[operand @ Atom::Bits(ty, _)]) => unary(op, ty, operand),
        (Op::Binary(op), &[left @ Atom::Bits(ty, _), right @ Atom::Bits(..)]) => binary(op, ty, left, right),
        (Op::Outside, &[Atom::Bits(_, index), Atom::Bits(_, length)]) => {
            Some(Atom::bool(!(0..length).contains(&index)))
        }
        (Op::Convert(ty), &[value]) => convert(value, ty),
        _ => None,
    }
}

fn unary(op: UnaryOp, ty: Type, operand: Atom) -> Option<Atom> {
    Some(match (op, operand.as_float()) {
        (_, Some(float)) => Atom::float(ty, -float),
        (UnaryOp::Negate, _) => Atom::number(ty, -operand.as_integer()?),
        (UnaryOp::Complement, _) => Atom::number(ty, !operand.as_integer()?),
        (UnaryOp::Not, _) => Atom::bool(operand == Atom::FALSE),
    })
}

fn compare(op: BinaryOp, order: Option<Ordering>) -> Option<Atom> {
    let test = match op {
        BinaryOp::Equal => Ordering::is_eq,
        BinaryOp::NotEqual => return Some(Atom::bool(order != Some(Ordering::Equal))),
        BinaryOp::Less => Ordering::is_lt,
        BinaryOp::LessEqual => Ordering::is_le,
        BinaryOp::Greater => Ordering::is_gt,
        BinaryOp::GreaterEqual => Ordering::is_ge,
        _ => return None,
    };
    Some(Atom::bool(order.is_some_and(test)))
}

fn binary(op: BinaryOp, ty: Type, left: Atom, right: Atom) -> Option<Atom> {
    if let (Some(left), Some(right)) = (left.as_float(), right.as_float()) {
        // A double has enough digits that rounding its result to an `f32` gives the `f32` result.
        let result = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Mul => left * right,
            BinaryOp::Div => left / right,
            _ => return compare(op, left.partial_cmp(&right)),
        };
        return Some(Atom::float(ty, result));
    }
    // Any other constant is null.
    let (left, right) = (left.as_integer().unwrap_or(0), right.as_integer().unwrap_or(0));
    let shift = || Some(right as u32 % ty.as_int()?.bits());
    let result = match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div => left.checked_div(right)?,
        BinaryOp::Rem => left.checked_rem(right)?,
        BinaryOp::ShiftLeft => left << shift()?,
        BinaryOp::ShiftRight => left >> shift()?,
        BinaryOp::BitAnd | BinaryOp::And => left & right,
        BinaryOp::BitOr | BinaryOp::Or => left | right,
        BinaryOp::BitXor => left ^ right,
        _ => return compare(op, Some(left.cmp(&right))),
    };
    Some(Atom::number(ty, result))
}

fn convert(value: Atom, ty: Type) -> Option<Atom> {
    match (value.as_float(), ty.as_int()) {
        (Some(float), Some(kind)) => Some(Atom::number(ty, (float as i128).clamp(kind.min(), kind.max()))),
        (Some(float), None) => ty.is_float().then(|| Atom::float(ty, float)),
        (None, _) => Some(Atom::number(ty, value.as_integer()?)),
    }
}
