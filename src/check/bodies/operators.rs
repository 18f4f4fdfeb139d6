//! Unary and binary operators.

use super::mismatch::Site;
use crate::check::Checker;
use crate::check::tree::{BinaryOp, Expr, ExprKind, Reason, TraitId, UnaryOp};
use crate::check::unify::trait_set::TraitSet;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    pub fn unary(&mut self, op: UnaryOp, operand: &ast::Expr) -> (ExprKind, Type) {
        let (operand, ty) = match op {
            UnaryOp::Not => (self.check(operand, Type::BOOL, Site::Condition), Type::BOOL),
            UnaryOp::Negate | UnaryOp::Complement => {
                let operand = self.infer(operand);
                let wanted = if op == UnaryOp::Negate { TraitId::ADDITIVE } else { TraitId::INTEGER };
                let ty = self.operand_type(&operand, wanted, op.symbol(), Reason::Other("`-`"));
                (operand, ty)
            }
        };
        (ExprKind::Unary(op, Box::new(operand)), ty)
    }

    pub fn binary(&mut self, op: BinaryOp, left: &ast::Expr, right: &ast::Expr, span: Span) -> (ExprKind, Type) {
        let ([left, right], ty) = match op {
            BinaryOp::And | BinaryOp::Or => {
                ([left, right].map(|side| self.check(side, Type::BOOL, Site::Condition)), Type::BOOL)
            }
            _ if op.is_comparison() => {
                let (sides, ty) = self.pair([left, right], None, Site::Operand(op));
                let need = if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) {
                    TraitId::EQUALITY
                } else {
                    TraitId::ORDERED
                };
                self.require(ty, need, Reason::Operator(op), span);
                (sides, Type::BOOL)
            }
            _ => {
                let mut left = self.infer(left);
                if matches!(op, BinaryOp::Add | BinaryOp::Sub) {
                    left = self.pointer_if_c_array(left);
                }
                let (right, ty) = self.arithmetic(op, &left, right);
                ([left, right], ty)
            }
        };
        (ExprKind::Binary(op, Box::new(left), Box::new(right)), ty)
    }

    /// The right side and the result of an arithmetic or bitwise operator.
    pub fn arithmetic(&mut self, op: BinaryOp, left: &Expr, right: &ast::Expr) -> (Expr, Type) {
        if matches!(op, BinaryOp::Add | BinaryOp::Sub) && self.is_data_pointer(left.ty) {
            return self.pointer_arithmetic(op, left, right);
        }
        let wanted = match op {
            BinaryOp::Add => TraitId::ADDABLE,
            BinaryOp::Sub => TraitId::ADDITIVE,
            BinaryOp::Mul | BinaryOp::Div => TraitId::MULTIPLICATIVE,
            _ => TraitId::INTEGER,
        };
        let ty = self.operand_type(left, wanted, op.symbol(), Reason::Operator(op));
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            let count = self.infer(right);
            self.operand_type(&count, TraitId::INTEGER, op.symbol(), Reason::Operator(op));
            return (count, ty);
        }
        let right = self.expr(right, Some(ty));
        let errors_before = self.reporter.count();
        let right = self.coerce(right, ty, Site::Operand(op));
        // Either side may be the wrong one, so the result's type is not known.
        (right, if self.reporter.count() == errors_before { ty } else { Type::ERROR })
    }

    pub fn is_data_pointer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Pointer { .. })
    }

    /// `p + n`, `p - n` or `p - q`.
    fn pointer_arithmetic(&mut self, op: BinaryOp, left: &Expr, right: &ast::Expr) -> (Expr, Type) {
        self.require(left.ty, TraitId::SIZED_POINTER, Reason::Operator(op), left.span);
        let right = self.infer(right);
        let right = self.pointer_if_c_array(right);
        let error = match (self.kind(left.ty), self.kind(right.ty)) {
            (TypeKind::Pointer { target, .. }, TypeKind::Pointer { target: other, .. }) if op == BinaryOp::Sub => {
                if self.unifier.unify(target, other).is_ok() {
                    return (right, Type::INT);
                }
                let [left, other] = [left.ty, right.ty].map(|ty| self.show(ty));
                Diagnostic::error(right.span, format!("`-` needs pointers to one type, not {left} and {other}"))
                    .help("for the distance in bytes, write `int(p) - int(q)`")
            }
            _ if self.unifier.restrict(right.ty, TraitId::INTEGER) => return (right, left.ty),
            _ => Diagnostic::error(right.span, format!("a pointer moves by an integer, not {}", self.show(right.ty))),
        };
        self.report(error);
        (right, Type::ERROR)
    }

    fn operand_type(&mut self, operand: &Expr, wanted: TraitId, symbol: &str, reason: Reason) -> Type {
        let by_instance = if wanted == TraitId::ADDABLE { TraitId::ADDITIVE } else { wanted };
        if let TypeKind::Named(..) = self.kind(operand.ty) {
            if self.has_instance(by_instance, operand.ty) {
                return self.require_instance(by_instance, operand.ty, reason, operand.span)[0];
            }
        } else if self.unifier.restrict(operand.ty, wanted) {
            if wanted != TraitId::INTEGER {
                self.require(operand.ty, wanted, reason, operand.span);
            }
            return operand.ty;
        }
        let message = format!("`{symbol}` needs {}, not {}", TraitSet::from(wanted).describe(), self.show(operand.ty));
        let help = match (symbol, self.kind(operand.ty)) {
            ("&" | "|" | "^" | "~", TypeKind::Bool) => Some("for `bool`, use `&&`, `||`, `!=` and `!`"),
            ("^", TypeKind::String) => Some("`+` joins strings"),
            ("^", TypeKind::Float(_)) => Some("for a power, use `Math::pow(x, y)`"),
            ("%", _) if self.unifier.restrict(operand.ty, TraitId::NUMBER) => {
                Some("for floats, use `Math::fmod(x, y)`")
            }
            ("*", TypeKind::String) => Some("use `String::repeat(text, count)`"),
            ("+", TypeKind::List(_)) => Some("join lists with `List::append(a, b)`"),
            (_, TypeKind::Pointer { .. } | TypeKind::CFunction(_)) => {
                Some("`int(p)` is its address as a number, and `Ptr::of_int(n)` a pointer again")
            }
            ("+" | "-", _) if self.unifier.restrict(operand.ty, TraitId::POINTER) => {
                Some("the pointer's type must be known here: put it in a variable that declares one")
            }
            (_, TypeKind::Char) => Some("a `char` is not a number: convert with `int(c)`, and back with `char(n)`"),
            _ if self.is_option(operand.ty) => Some(crate::check::report::habits::MAY_BE_NONE),
            _ => None,
        };
        let instance = || self.how_to_write_instance(by_instance, operand.ty).filter(|_| by_instance.serves_a_form());
        self.report(Diagnostic {
            help: help.map(String::from).or_else(instance),
            ..Diagnostic::error(operand.span, message)
        });
        Type::ERROR
    }
}
