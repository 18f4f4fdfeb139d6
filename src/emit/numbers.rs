//! Numbers: literals, and arithmetic that means in C exactly what it means in Lam.

use super::c::{self, call, word};
use super::types::plain_type;
use crate::ir::Atom;
use crate::operator::{BinaryOp, UnaryOp};
use crate::types::{IntKind, Type, Types};

fn signed(magnitude: c::Expr, is_negative: bool) -> c::Expr {
    if is_negative { magnitude.prefix("-") } else { magnitude }
}

pub fn literal(atom: Atom, ty: Type) -> c::Expr {
    if let Some(value) = atom.as_float() {
        let suffix = if ty == Type::F32 { "f" } else { "" };
        let magnitude = match value.abs() {
            magnitude if magnitude.is_nan() => format!("__builtin_nan{suffix}(\"\")"),
            f64::INFINITY => format!("__builtin_inf{suffix}()"),
            magnitude if ty == Type::F32 => format!("{:?}f", magnitude as f32),
            magnitude => format!("{magnitude:?}"),
        };
        return signed(word(magnitude), value.is_sign_negative());
    }
    match (atom.as_integer().unwrap_or(0), ty.as_int()) {
        (value @ (9 | 10 | 32..127), _) if ty == Type::CHAR => word(format!("'{}'", (value as u8).escape_ascii())),
        (value, Some(IntKind::U64)) => word(format!("{value}ull")),
        (value, Some(IntKind::U32)) => word(format!("{value}u")),
        (value, _) if value == i64::MIN.into() => word("LAM_INT_MIN"),
        (value, _) => signed(word(value.abs()), value < 0),
    }
}

/// Brings back to its type a result that was worked out in a wider one.
fn narrowed(types: &Types, value: c::Expr, ty: Type) -> c::Expr {
    match ty.as_int() {
        Some(IntKind::Int | IntKind::I64) => value,
        _ => value.cast(plain_type(types, ty).expect("numbers have plain types")),
    }
}

pub fn unary(types: &Types, op: UnaryOp, operand: c::Expr, ty: Type) -> c::Expr {
    match op {
        UnaryOp::Not => operand.negated(),
        UnaryOp::Negate if ty.is_float() => operand.prefix("-"),
        UnaryOp::Negate => narrowed(types, call("lam_neg", [operand]), ty),
        UnaryOp::Complement => narrowed(types, operand.prefix("~"), ty),
    }
}

/// `ty` is the left operand's type. `known` is the right operand's value, if it is a constant integer.
pub fn binary(types: &Types, op: BinaryOp, [left, right]: [c::Expr; 2], ty: Type, known: Option<i128>) -> c::Expr {
    if ty.is_float() {
        return float_binary(op, left, right, ty);
    }
    let Some(kind) = ty.as_int().filter(|_| !op.is_comparison()) else {
        return left.implicit().binary(op.symbol(), right.implicit());
    };
    match op {
        BinaryOp::ShiftLeft => narrowed(types, call("lam_shift_left", [left, shift_count(right, kind, known)]), ty),
        BinaryOp::ShiftRight => {
            // A small literal is an `int` in C, which is too narrow for the larger counts.
            let may_be_narrow = kind.is_signed() && !matches!(left, c::Expr::Call(..)) && !is_variable(&left);
            let left = if may_be_narrow { left.cast("ptroff") } else { left };
            left.binary(">>", shift_count(right, kind, known))
        }
        _ => match wrapping_function(op, kind, known) {
            Some("lam_rem") if left.callee() == Some("lam_add") => {
                narrowed(types, call("lam_rem_of_sum", [left, right]), ty)
            }
            Some(function) => narrowed(types, call(function, [left, right]), ty),
            None => left.binary(op.symbol(), right),
        },
    }
}

/// A count is taken modulo the width of what is shifted.
fn shift_count(count: c::Expr, kind: IntKind, known: Option<i128>) -> c::Expr {
    match known {
        Some(count) => word(count as u32 % kind.bits()),
        None => count.binary("&", word(kind.bits() - 1)),
    }
}

/// The runtime's function for an operation that could overflow in C, where that is undefined.
fn wrapping_function(op: BinaryOp, kind: IntKind, known: Option<i128>) -> Option<&'static str> {
    let wraps_in_c = matches!(kind, IntKind::U32 | IntKind::U64);
    let may_divide_by_minus_one = kind.is_signed() && known.is_none_or(|divisor| divisor == -1);
    match op {
        BinaryOp::Add if !wraps_in_c => Some("lam_add"),
        BinaryOp::Sub if !wraps_in_c => Some("lam_sub"),
        BinaryOp::Mul if !wraps_in_c => Some("lam_mul"),
        BinaryOp::Div if may_divide_by_minus_one => Some("lam_div"),
        BinaryOp::Rem if may_divide_by_minus_one => Some("lam_rem"),
        _ => None,
    }
}

fn float_binary(op: BinaryOp, left: c::Expr, right: c::Expr, ty: Type) -> c::Expr {
    match op {
        BinaryOp::Equal | BinaryOp::NotEqual => left.binary(op.symbol(), right),
        _ if op.is_comparison() => c::Expr::FloatOrder(op.symbol(), Box::new([left, right])),
        BinaryOp::Add | BinaryOp::Sub if !is_opaque(&left) && !is_opaque(&right) => {
            let exact = call(if op == BinaryOp::Add { "lam_float_add" } else { "lam_float_sub" }, [left, right]);
            if ty == Type::F32 { exact.cast("float") } else { exact }
        }
        _ => left.binary(op.symbol(), right),
    }
}

/// Whether gcc can take a float operand neither for zero nor for a value that is never `-0.0`. Given one of each, in
/// one expression, gcc 12 turns `0.0 - (double)n` into `-(double)n`, which is `-0.0` when `n` is 0.
fn is_opaque(operand: &c::Expr) -> bool {
    reads_memory(operand) || matches!(operand, c::Expr::Word(number) if number != "0.0" && number != "0.0f")
}

fn reads_memory(operand: &c::Expr) -> bool {
    match operand {
        c::Expr::Prefix(_, inner) => reads_memory(inner),
        c::Expr::Binary(_, sides) => sides.iter().any(reads_memory),
        c::Expr::Call(..) => !operand.callee().is_some_and(|name| name.starts_with("__builtin_")),
        c::Expr::Postfix(..) | c::Expr::Index(_) | c::Expr::FromVoid(..) => true,
        _ => is_variable(operand),
    }
}

/// Whether an expression surely has its declared C type, where a small literal has only `int`.
pub fn is_variable(expr: &c::Expr) -> bool {
    let is_literal = |word: &str| word.starts_with(|c: char| c.is_ascii_digit() || c == '\'') || word == "LAM_INT_MIN";
    matches!(expr, c::Expr::Word(word) if !is_literal(word))
}

pub fn convert(types: &Types, value: c::Expr, from: Type, to: Type) -> c::Expr {
    let limit = |limit| literal(Atom::int(limit as i64), Type::INT);
    match to.as_int().unwrap_or(IntKind::U8) {
        _ if !from.is_float() || to.is_float() => value.cast(plain_type(types, to).expect("numbers have plain types")),
        IntKind::U64 => call("lam_saturate_u64", [value]),
        kind => narrowed(types, call("lam_saturate", [value, limit(kind.min()), limit(kind.max())]), to),
    }
}
