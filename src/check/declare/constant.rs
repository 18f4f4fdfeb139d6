//! The values of constants, for patterns, array bounds and constant indices.
//!
//! Bounds are needed before any body is checked, so this works on syntax. What is ill-typed has no value here, and
//! is reported when its initialiser is checked.

use super::on_demand::Progress;
use crate::check::Checker;
use crate::check::names::table::Value;
use crate::check::tree::GlobalId;
use crate::syntax::ast::{self, BinaryOp, ExprKind, Literal, StringPart, UnaryOp};
use crate::types::{IntKind, Type};

#[derive(Clone, Copy)]
pub struct Constant<'a> {
    pub ty: &'a ast::Type,
    /// Absent unless the global is `const`.
    pub initialiser: Option<&'a ast::Expr>,
}

impl Checker<'_> {
    pub fn constant_value(&mut self, value: Value) -> Option<Literal> {
        match value {
            Value::Local(local) => {
                let value = self.body.locals.facts(local).value.clone();
                self.body.locals[local].used_as_constant |= value.is_some();
                value
            }
            Value::Global(global) => self.global_value(global),
            _ => None,
        }
    }

    fn global_value(&mut self, global: GlobalId) -> Option<Literal> {
        let constant = self.constants.definition(global.index());
        let (ty, initialiser) = (constant.ty, constant.initialiser?);
        match self.constants.demand(global.index()) {
            Progress::Known(value) => return value,
            Progress::Started => return None,
            Progress::NotStarted => {}
        }
        let value = self.at_top_of(self.program.globals[global].module, |checker| {
            let ty = checker.annotation(ty);
            checker.evaluate(initialiser, ty)
        });
        self.constants.finish(global.index(), value.clone());
        value
    }

    /// The value of an expression of type `ty`, if it is a constant integer, `bool`, character or string.
    pub fn evaluate(&mut self, expr: &ast::Expr, ty: Type) -> Option<Literal> {
        let ty = self.unifier.shallow(ty);
        if ty.is_float() {
            return None;
        }
        let kind = ty.as_int().unwrap_or(IntKind::Int);
        Some(match &expr.kind {
            ExprKind::Int(value) => Literal::Int(i128::from(*value)),
            ExprKind::Bool(value) => Literal::Bool(*value),
            ExprKind::Char(value) => Literal::Char(*value),
            ExprKind::String(parts) => Literal::String(plain_text(parts)?),
            ExprKind::Paren(inner) => self.evaluate(inner, ty)?,
            ExprKind::Path(path) => {
                let value = self.look_up_value(*path, None).ok()?;
                self.constant_value(value)?
            }
            ExprKind::Unary(op, operand) => match (op, self.evaluate(operand, ty)?) {
                (UnaryOp::Not, Literal::Bool(value)) => Literal::Bool(!value),
                (_, Literal::Int(value)) => Literal::Int(kind.unary(*op, value)?),
                _ => return None,
            },
            ExprKind::Binary(op, left, right) => match (self.evaluate(left, ty)?, self.evaluate(right, ty)?) {
                (Literal::Int(left), Literal::Int(right)) => Literal::Int(kind.binary(*op, left, right)?),
                (Literal::String(left), Literal::String(right)) if *op == BinaryOp::Add => join(left, &right)?,
                _ => return None,
            },
            ExprKind::Call(callee, args) => self.evaluate_conversion(callee, args)?,
            _ => return None,
        })
    }

    fn evaluate_conversion(&mut self, callee: &ast::Expr, args: &[ast::Expr]) -> Option<Literal> {
        let (ExprKind::Path(path), [operand]) = (&callee.kind, args) else { return None };
        let Ok(Value::Conversion(target)) = self.look_up_value(*path, None) else { return None };
        // Arithmetic in the operand would wrap at a width that only inference knows.
        if !matches!(operand.kind, ExprKind::Int(_) | ExprKind::Char(_) | ExprKind::Path(_)) {
            return None;
        }
        let value = match self.evaluate(operand, Type::INT)? {
            Literal::Int(value) => value,
            Literal::Char(byte) => i128::from(byte),
            _ => return None,
        };
        if target == Type::CHAR {
            Some(Literal::Char(value as u8))
        } else {
            Some(Literal::Int(target.as_int()?.wrap(value)))
        }
    }
}

/// The bytes of a string literal that inserts nothing.
pub fn plain_text(parts: &[StringPart]) -> Option<Vec<u8>> {
    parts.iter().try_fold(Vec::new(), |mut text, part| {
        let StringPart::Bytes(bytes) = part else { return None };
        text.extend(bytes);
        Some(text)
    })
}

fn join(mut left: Vec<u8>, right: &[u8]) -> Option<Literal> {
    // Constants that each double the last would otherwise fill memory.
    const LONGEST: usize = 1 << 16;
    left.extend(right);
    (left.len() <= LONGEST).then_some(Literal::String(left))
}
