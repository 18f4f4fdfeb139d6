//! Expressions, strictly left to right.
//!
//! An operand may name a mutable local without copying it, unless a statement inside an expression assigns that local,
//! as in `x + do { x = 5; 1 }`. A closure cannot, since the variables that it assigns live in cells.

use super::Lowerer;
use super::literal::is_constant;
use crate::check::tree::{self, BinaryOp, Conversion, ExprKind};
use crate::ir::{Atom, Atoms, Expr, Op};
use crate::types::{CArray, Type, TypeKind};

fn float_literal(ty: Type, digits: &str) -> Atom {
    // Parsing an `f32` as a double would round it twice.
    let value = if ty == Type::F32 { digits.parse::<f32>().map(f64::from) } else { digits.parse() };
    Atom::float(ty, value.expect("the lexer checked the digits"))
}

impl<'t> Lowerer<'t> {
    /// Evaluates an expression here, and gives its value.
    pub(super) fn value(&mut self, expr: &'t tree::Expr) -> Atom {
        let computed = self.compute(expr);
        let value = self.bind(computed);
        let is_plain_variable = matches!(expr.kind, ExprKind::Local(id) if !self.has_cell(id) && !self.is_unsteady(id));
        if !is_plain_variable {
            self.hold_temporary(value);
        }
        value
    }

    pub(super) fn values(&mut self, exprs: &'t [tree::Expr]) -> Atoms {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// Evaluates all of an expression but its last operation, which the caller places at once.
    pub(super) fn compute(&mut self, expr: &'t tree::Expr) -> Expr {
        let ty = self.ty(expr.ty);
        if let Some(branches) = self.start_branching(expr) {
            return self.join_branches(branches, ty).into();
        }
        match &expr.kind {
            &ExprKind::Int(value) => Atom::number(ty, value).into(),
            ExprKind::Float(digits) => float_literal(ty, digits).into(),
            &ExprKind::Bool(value) => Atom::bool(value).into(),
            &ExprKind::Char(value) => Atom::number(ty, value.into()).into(),
            ExprKind::String(bytes) => self.program.string(bytes.clone()).into(),
            ExprKind::Interpolation(parts) => self.interpolation(parts, expr.span).into(),
            ExprKind::Null | ExprKind::Void | ExprKind::Discard | ExprKind::Error => Atom::zero(ty).into(),
            ExprKind::Formatted(value, _) => self.compute(value),
            ExprKind::Local(_)
            | ExprKind::Extern(_)
            | ExprKind::Function(..)
            | ExprKind::Method { .. }
            | ExprKind::Constructor(_)
            | ExprKind::Lambda(_)
                if let Some((function, captures)) = self.known_function(expr) =>
            {
                Expr::new(Op::Closure(ty, function), captures)
            }
            &ExprKind::Global(id) if let Some(literal) = self.literal_constant(id) => self.compute(literal),
            ExprKind::Call(callee, args) => self.call(callee, args, expr.span),
            ExprKind::Construct(selector, payload) => {
                let fields = payload.as_ref().map_or_else(Atoms::new, |payload| self.payload_fields(payload));
                self.construct(ty, *selector, fields)
            }
            ExprKind::Tuple(parts) => Expr::new(Op::Construct(ty, 0), self.values(parts)),
            ExprKind::List { items, rest } => self.list(ty, items, rest.as_deref()),
            ExprKind::Array(items) => self.array(ty, items),
            ExprKind::Record { base, fields } => self.record(ty, base.as_deref(), fields),
            ExprKind::Bound(_, array) if let Some(CArray { length, .. }) = self.types.as_c_array(self.ty(array.ty)) => {
                self.place(array);
                Atom::int(length.into()).into()
            }
            ExprKind::Bound(bound, container) => {
                let container = self.value(container);
                self.bound(*bound, container).into()
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand, ty),
            ExprKind::Binary(BinaryOp::Add, ..) if ty == Type::STRING => self.concatenation(expr).into(),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                self.operate(*op, left, right, expr.span)
            }
            ExprKind::Raise(exception) => {
                self.raise(exception, expr.span);
                Atom::zero(ty).into()
            }
            ExprKind::Convert(Conversion::Address, place) => self.address_as(place, ty).into(),
            ExprKind::Convert(Conversion::CopyOfCArray, array) => {
                let array = self.value(array);
                self.copy_of_c_array(array).into()
            }
            ExprKind::Convert(conversion, operand) => self.conversion(*conversion, operand, ty),
            &ExprKind::Sizeof(measured) => Atom::int(self.types.c_layout(self.ty(measured)).size.into()).into(),
            _ => {
                let place = self.place(expr);
                let value = self.read(&place);
                self.steady(expr, value)
            }
        }
    }

    /// What has been read from `source`, safe from assignments later in the same expression.
    pub(super) fn steady(&mut self, source: &tree::Expr, value: Expr) -> Expr {
        match (&source.kind, value.as_copy()) {
            (&ExprKind::Local(id), Some(variable)) if self.is_unsteady(id) => self.snapshot(variable).into(),
            _ => value,
        }
    }

    fn is_unsteady(&self, id: tree::LocalId) -> bool {
        self.frame.specialisation().captures.is_assigned_inside_expression(id)
    }

    /// The number that a `const` global is, if that is written out.
    fn literal_constant(&self, id: tree::GlobalId) -> Option<&'t tree::Expr> {
        let global = &self.checked.globals[id];
        let initialiser = &self.checked.functions[global.initialiser?];
        let [tree::Stmt { kind: tree::StmtKind::Return(Some(value)), .. }] = &initialiser.lambda.body[..] else {
            return None;
        };
        (global.constant && value.ty.is_number() && is_constant(value)).then_some(value)
    }

    /// A constructor's fields. A tuple that is written out is never made.
    fn payload_fields(&mut self, payload: &'t tree::Expr) -> Atoms {
        match &payload.kind {
            ExprKind::Tuple(parts) => self.values(parts),
            _ => {
                let whole = self.value(payload);
                self.spread(whole)
            }
        }
    }

    /// A payload as its constructor's fields: a tuple's parts, or any other value alone.
    pub(super) fn spread(&mut self, payload: Atom) -> Atoms {
        match self.types.kind(self.type_of(payload)) {
            TypeKind::Tuple(parts) => {
                (0..parts.len() as u32).map(|index| self.apply(Op::Field(0, index), [payload])).collect()
            }
            _ => [payload].into_iter().collect(),
        }
    }
}
