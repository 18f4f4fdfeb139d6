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
        (value, _) if value == i64::MIN.into() => word("INT64_MIN"),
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

/// `known` is the right operand's value, if it is a constant integer.
pub fn binary(types: &Types, op: BinaryOp, [left, right]: [c::Expr; 2], ty: Type, known: Option<i128>) -> c::Expr {
    let Some(kind) = ty.as_int().filter(|_| !op.is_comparison()) else {
        let is_order = op.is_comparison() && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
        return match () {
            _ if is_order && ty.is_float() => c::Expr::FloatOrder(op.symbol(), Box::new([left, right])),
            _ if ty.is_float()
                && matches!(op, BinaryOp::Add | BinaryOp::Sub)
                && !is_opaque(&left)
                && !is_opaque(&right) =>
            {
                let function = if op == BinaryOp::Add { "lam_float_add" } else { "lam_float_sub" };
                let exact = call(function, [left, right]);
                if ty == Type::F32 { exact.cast("float") } else { exact }
            }
            _ => left.implicit().binary(op.symbol(), right.implicit()),
        };
    };
    let count = |right: c::Expr| match known {
        Some(count) => word(count as u32 % kind.bits()),
        None => right.binary("&", word(kind.bits() - 1)),
    };
    let wraps_in_c = matches!(kind, IntKind::U32 | IntKind::U64);
    let function = match op {
        BinaryOp::ShiftLeft => return narrowed(types, call("lam_shift_left", [left, count(right)]), ty),
        BinaryOp::ShiftRight if kind.is_signed() && !matches!(left, c::Expr::Call(..)) && !is_variable(&left) => {
            return left.cast("ptroff").binary(">>", count(right));
        }
        BinaryOp::ShiftRight => return left.binary(">>", count(right)),
        BinaryOp::Add if !wraps_in_c => "lam_add",
        BinaryOp::Sub if !wraps_in_c => "lam_sub",
        BinaryOp::Mul if !wraps_in_c => "lam_mul",
        BinaryOp::Div if kind.is_signed() && known.is_none_or(|divisor| divisor == -1) => "lam_div",
        BinaryOp::Rem if kind.is_signed() && known.is_none_or(|divisor| divisor == -1) => "lam_rem",
        _ => return left.binary(op.symbol(), right),
    };
    narrowed(types, call(function, [left, right]), ty)
}

/// Whether gcc can take a float operand neither for zero nor for a value that is never `-0.0`. Given one of each, in one
/// expression, gcc 12 turns `0.0 - (double)n` into `-(double)n`, which is `-0.0` when `n` is 0.
fn is_opaque(operand: &c::Expr) -> bool {
    fn reads_memory(operand: &c::Expr) -> bool {
        match operand {
            c::Expr::Prefix(_, inner) => reads_memory(inner),
            c::Expr::Binary(_, sides) => sides.iter().any(reads_memory),
            c::Expr::Call(callee, _) => !matches!(&**callee, c::Expr::Word(name) if name.starts_with("__builtin_")),
            c::Expr::Postfix(..) | c::Expr::Index(_) | c::Expr::FromVoid(..) => true,
            _ => is_variable(operand),
        }
    }
    reads_memory(operand) || matches!(operand, c::Expr::Word(number) if !matches!(number.as_str(), "0.0" | "0.0f"))
}

/// Whether an expression surely has its declared C type, where a small literal has only `int`.
pub fn is_variable(expr: &c::Expr) -> bool {
    matches!(expr, c::Expr::Word(word) if !word.starts_with(|c: char| c.is_ascii_digit() || c == '\'') && word != "INT64_MIN")
}

pub fn convert(types: &Types, value: c::Expr, from: Type, to: Type) -> c::Expr {
    let limit = |limit| literal(Atom::int(limit as i64), Type::INT);
    match to.as_int().unwrap_or(IntKind::U8) {
        _ if !from.is_float() || to.is_float() => value.cast(plain_type(types, to).expect("numbers have plain types")),
        IntKind::U64 => call("lam_saturate_u64", [value]),
        kind => narrowed(types, call("lam_saturate", [value, limit(kind.min()), limit(kind.max())]), to),
    }
}
