//! Operators, and `.length` with its kin.

use super::Lowerer;
use crate::check::tree::library::{Form, PreludeException};
use crate::check::tree::{self, BinaryOp, Bound, UnaryOp};
use crate::ir::{Atom, Data, Expr, Op};
use crate::source::Span;
use crate::types::{Type, TypeKind};

impl<'t> Lowerer<'t> {
    /// Whether a value has a declared type, for which the language's forms go through instances.
    pub(super) fn is_declared(&self, value: Atom) -> bool {
        self.types.decl_of(self.type_of(value)).is_some()
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: &'t tree::Expr, ty: Type) -> Expr {
        let (operand, span) = (self.value(operand), operand.span);
        match (op, operand.as_float()) {
            _ if self.is_declared(operand) => self.call_form(Form::Negate, &[operand], span),
            // A negative literal is a constant, so that it can be part of constant data.
            (UnaryOp::Negate, Some(constant)) => Atom::float(ty, -constant).into(),
            _ => Expr::new(Op::Unary(op), [operand]),
        }
    }

    /// Any binary operator but `&&` and `||`, with the check that it needs.
    pub(super) fn operate(&mut self, op: BinaryOp, left: Atom, right: Atom, span: Span) -> Expr {
        let ty = self.type_of(left);
        if op.is_comparison() {
            return self.comparison(op, left, right);
        }
        if self.is_declared(left) {
            let form = match op {
                BinaryOp::Add => Form::Add,
                BinaryOp::Sub => Form::Subtract,
                BinaryOp::Mul => Form::Multiply,
                _ => Form::Divide,
            };
            return self.call_form(form, &[left, right], span);
        }
        if let Some(target) = self.program.pointer_target(ty) {
            return self.pointer_arithmetic(op, left, right, target);
        }
        if op == BinaryOp::Add && ty == Type::STRING {
            return self.join_strings(&[left, right], span).into();
        }
        let divides_integers = matches!(op, BinaryOp::Div | BinaryOp::Rem) && !ty.is_float();
        if divides_integers && right.as_integer().is_none_or(|divisor| divisor == 0) {
            let is_zero = self.is_zero(right);
            self.raise_if(is_zero, PreludeException::DivisionByZero, None, span);
        }
        Expr::new(Op::Binary(op), [left, right])
    }

    /// `p + n`, `p - n` or `p - q`, all of which count elements of type `target`.
    fn pointer_arithmetic(&mut self, op: BinaryOp, pointer: Atom, right: Atom, target: Type) -> Expr {
        if self.type_of(right).as_int().is_none() {
            let [end, start] = [pointer, right].map(|side| self.retype(side, Type::INT));
            let bytes = self.binary(BinaryOp::Sub, end, start);
            let size = self.types.c_layout(target).size.max(1);
            return Expr::new(Op::Binary(BinaryOp::Div), [bytes, Atom::int(size.into())]);
        }
        let count = self.convert(right, Type::INT);
        let count = if op == BinaryOp::Sub { self.apply(Op::Unary(UnaryOp::Negate), [count]) } else { count };
        Expr::new(Op::ElementAddress(self.type_of(pointer)), [pointer, count])
    }

    pub(super) fn length(&mut self, container: Atom) -> Atom {
        match (self.types.kind(self.type_of(container)), self.program.static_data(container)) {
            (TypeKind::BoundedArray { low, high, .. }, _) => Atom::int(high.wrapping_sub(low).wrapping_add(1)),
            (_, Some(Data::String(bytes))) => Atom::int(bytes.len() as i64),
            _ => self.apply(Op::Length, [container]),
        }
    }

    pub(super) fn bound(&mut self, bound: Bound, container: Atom) -> Atom {
        match (bound, self.types.kind(self.type_of(container))) {
            (Bound::Length, TypeKind::Named(..) | TypeKind::List(_)) => {
                let length = self.form(Form::Length, self.type_of(container)).expect("the checker has found it");
                self.apply(Op::Call(length), [container])
            }
            (Bound::Length, _) => self.length(container),
            (Bound::Low, TypeKind::BoundedArray { low, .. }) => Atom::int(low),
            (Bound::High, TypeKind::BoundedArray { high, .. }) => Atom::int(high),
            (Bound::Low, _) => Atom::int(0),
            (Bound::High, _) => {
                let length = self.length(container);
                self.binary(BinaryOp::Sub, length, Atom::int(1))
            }
        }
    }
}
