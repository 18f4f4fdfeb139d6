//! Evaluates an operation whose operands are all constants, with exactly the result that it has at run time.

use crate::ir::{Atom, Expr, Op};
use crate::operator::{BinaryOp, UnaryOp};
use crate::types::{IntKind, Type};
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

/// The integer type whose arithmetic a constant has. A `char` or `bool` is a byte.
fn arithmetic_of(ty: Type) -> IntKind {
    ty.as_int().unwrap_or(IntKind::U8)
}

fn unary(op: UnaryOp, ty: Type, operand: Atom) -> Option<Atom> {
    if let Some(float) = operand.as_float() {
        return Some(Atom::float(ty, -float));
    }
    if op == UnaryOp::Not {
        return Some(Atom::bool(operand == Atom::FALSE));
    }
    Some(Atom::number(ty, arithmetic_of(ty).unary(op, operand.as_integer()?)?))
}

/// `order` is absent when an operand is NaN.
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
        return float_binary(op, ty, left, right);
    }
    // A constant that is neither a float nor an integer is null.
    let [left, right] = [left, right].map(|operand| operand.as_integer().unwrap_or(0));
    match op {
        BinaryOp::And => Some(Atom::bool(left != 0 && right != 0)),
        BinaryOp::Or => Some(Atom::bool(left != 0 || right != 0)),
        _ if op.is_comparison() => compare(op, Some(left.cmp(&right))),
        _ => Some(Atom::number(ty, arithmetic_of(ty).binary(op, left, right)?)),
    }
}

fn float_binary(op: BinaryOp, ty: Type, left: f64, right: f64) -> Option<Atom> {
    // A double has enough digits that rounding its result to an `f32` gives the `f32` result.
    let result = match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div => left / right,
        _ => return compare(op, left.partial_cmp(&right)),
    };
    Some(Atom::float(ty, result))
}

/// A float that is out of an integer type's range saturates.
fn convert(value: Atom, ty: Type) -> Option<Atom> {
    match (value.as_float(), ty.as_int()) {
        (Some(float), Some(kind)) => Some(Atom::number(ty, (float as i128).clamp(kind.min(), kind.max()))),
        (Some(float), None) => ty.is_float().then(|| Atom::float(ty, float)),
        (None, _) => Some(Atom::number(ty, value.as_integer()?)),
    }
}
