//! Arithmetic on integer constants, with exactly the results that it has at run time. The checker and the optimiser
//! both use it, so a constant has the same value in a pattern as in an expression.

use super::IntKind;
use crate::operator::{BinaryOp, UnaryOp};

impl IntKind {
    /// Gives nothing for `!`, which is not arithmetic.
    pub fn unary(self, op: UnaryOp, operand: i128) -> Option<i128> {
        match op {
            UnaryOp::Negate => Some(self.wrap(-operand)),
            UnaryOp::Complement => Some(self.wrap(!operand)),
            UnaryOp::Not => None,
        }
    }

    /// Gives nothing for a division by zero, and for an operator whose result is a `bool`.
    pub fn binary(self, op: BinaryOp, left: i128, right: i128) -> Option<i128> {
        // A shift takes its count modulo the type's width.
        let count = || right.rem_euclid(self.bits().into());
        let exact = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Mul => left.wrapping_mul(right),
            BinaryOp::Div => left.checked_div(right)?,
            BinaryOp::Rem => left.checked_rem(right)?,
            BinaryOp::ShiftLeft => left << count(),
            BinaryOp::ShiftRight => left >> count(),
            BinaryOp::BitAnd => left & right,
            BinaryOp::BitOr => left | right,
            BinaryOp::BitXor => left ^ right,
            _ => return None,
        };
        Some(self.wrap(exact))
    }
}
