//! Expressions, strictly left to right.
//!
//! An operand may name a mutable local without copying it: only a statement can assign one, and the statements that
//! can run inside an expression belong to closures, whose assigned variables live in cells.

use super::choice::Choice;
use super::exit::Exit;
use super::standard::PreludeException;
use super::{Job, Lowerer};
use crate::check::tree::{self, BinaryOp, Bound, ExprKind, UnaryOp};
use crate::ir::{Atom, Atoms, Data, Expr, Local, LocalId, Op, Stmt};
use crate::source::Span;
use crate::types::{Type, TypeKind};

/// A literal with more computed items than this is filled item by item, so that few values are live at once.
const MOST_ITEMS_AT_ONCE: usize = 16;

#[derive(Clone, Copy)]
pub enum Destination {
    Discard,
    Return,
    Assign(LocalId),
}

impl<'t> Lowerer<'t> {
    pub(super) fn value(&mut self, expr: &'t tree::Expr) -> Atom {
        let computed = self.compute(expr);
        let value = self.bind(computed);
        if !matches!(expr.kind, ExprKind::Local(id) if !self.has_cell(id)) {
            self.hold_temporary(value);
        }
        value
    }

    pub(super) fn values(&mut self, exprs: &'t [tree::Expr]) -> Atoms {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// Evaluates an expression and sends its value on. Each branch of it does so for itself, which keeps tail calls.
    pub(super) fn deliver(&mut self, expr: &'t tree::Expr, destination: Destination) {
        match self.branches(expr, &mut |_| destination) {
            Some(()) => {}
            None => {
                let value = self.compute(expr);
                self.send(value, destination);
            }
        }
    }

    fn send(&mut self, value: Expr, destination: Destination) {
        let value = self.program.make_static(&value).map_or(value, Expr::from);
        match destination {
            _ if self.frame.builder.has_diverged() => {}
            Destination::Discard => self.push(Stmt::Do(value)),
            Destination::Return => self.leave(Exit::Return, value),
            Destination::Assign(local) => self.push(Stmt::Assign(local, value)),
        }
    }

    /// Lowers an expression that branches, asking for the destination just before the branch; gives none for any other.
    fn branches(&mut self, expr: &'t tree::Expr, destination: &mut dyn FnMut(&mut Self) -> Destination) -> Option<()> {
        let (test, ways) = match &expr.kind {
            ExprKind::Conditional(test, then, otherwise) => (test, [Ok(then), Ok(otherwise)]),
            ExprKind::Binary(BinaryOp::And, test, right) => (test, [Ok(right), Err(Atom::FALSE)]),
            ExprKind::Binary(BinaryOp::Or, test, right) => (test, [Err(Atom::TRUE), Ok(right)]),
            ExprKind::Switch { subject, arms } => {
                let (subject, destination) = (self.subject(subject), destination(self));
                let mut arm = |this: &mut Self, arm: usize| {
                    this.mark_line(arms[arm].body.span);
                    this.deliver(&arms[arm].body, destination);
                };
                self.switch(subject, Choice::of_arms(arms), &mut arm, None);
                return Some(());
            }
            ExprKind::Let { pattern, value, body } => {
                self.let_pattern(pattern, value);
                let destination = destination(self);
                self.deliver(body, destination);
                return Some(());
            }
            _ => return None,
        };
        let (test, destination) = (self.value(test), destination(self));
        let [then, otherwise] = ways.map(|way| {
            self.block(|this| match way {
                Ok(expr) => this.deliver(expr, destination),
                Err(constant) => this.send(constant.into(), destination),
            })
        });
        self.push(Stmt::If(test, then, otherwise));
        Some(())
    }

    /// Evaluates all of an expression but its last operation, which the caller places at once.
    pub(super) fn compute(&mut self, expr: &'t tree::Expr) -> Expr {
        let ty = self.ty(expr.ty);
        match &expr.kind {
            &ExprKind::Int(value) => Atom::number(ty, value).into(),
            ExprKind::Float(digits) => {
                let value = if ty == Type::F32 { digits.parse::<f32>().map(f64::from) } else { digits.parse() };
                Atom::float(ty, value.expect("the lexer checked the digits")).into()
            }
            &ExprKind::Bool(value) => Atom::bool(value).into(),
            &ExprKind::Char(value) => Atom::number(ty, value.into()).into(),
            ExprKind::String(bytes) => self.program.string(bytes.clone()).into(),
            ExprKind::Interpolation(parts) => self.interpolation(parts, expr.span).into(),
            ExprKind::Null | ExprKind::Discard | ExprKind::Error => Atom::zero(ty).into(),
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
            ExprKind::Bound(bound, container) => {
                let container = self.value(container);
                self.bound(*bound, container).into()
            }
            ExprKind::Unary(op, operand) => match (op, self.value(operand)) {
                (UnaryOp::Negate, operand) if let Some(constant) = operand.as_float() => {
                    Atom::float(ty, -constant).into()
                }
                (_, operand) => Expr::new(Op::Unary(*op), [operand]),
            },
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
            | ExprKind::Conditional(..)
            | ExprKind::Switch { .. }
            | ExprKind::Let { .. } => {
                let mut result = Atom::VOID;
                self.branches(expr, &mut |this| match ty {
                    Type::VOID => Destination::Discard,
                    _ => {
                        let local = this.frame.builder.declare_blank(ty);
                        result = local.into();
                        Destination::Assign(local)
                    }
                });
                result.into()
            }
            ExprKind::Binary(BinaryOp::Add, ..) if ty == Type::STRING => self.concatenation(expr).into(),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                self.operate(*op, left, right, expr.span)
            }
            ExprKind::Raise(exception) => {
                self.raise(exception, expr.span);
                Atom::zero(ty).into()
            }
            ExprKind::Convert(conversion, operand) => self.conversion(*conversion, operand, ty),
            &ExprKind::Sizeof(measured) => Atom::int(self.types.c_layout(self.ty(measured)).size.into()).into(),
            _ => {
                let place = self.place(expr);
                self.read(&place)
            }
        }
    }

    /// The number that a `const` global is, if that is written out.
    fn literal_constant(&self, id: tree::GlobalId) -> Option<&'t tree::Expr> {
        let global = &self.checked.globals[id];
        match &self.checked.functions[global.initialiser.filter(|_| global.constant)?].lambda.body[..] {
            [tree::Stmt { kind: tree::StmtKind::Return(Some(value)), .. }]
                if value.ty.is_number() && is_constant(value) =>
            {
                Some(value)
            }
            _ => None,
        }
    }

    pub(super) fn operate(&mut self, op: BinaryOp, left: Atom, right: Atom, span: Span) -> Expr {
        let ty = self.type_of(left);
        match op {
            _ if op.is_comparison() => return self.comparison(op, left, right),
            BinaryOp::Add if ty == Type::STRING => return self.join_strings(&[left, right], span).into(),
            BinaryOp::Div | BinaryOp::Rem
                if !ty.is_float() && right.as_integer().is_none_or(|divisor| divisor == 0) =>
            {
                let is_zero = self.is_zero(right);
                self.raise_if(is_zero, PreludeException::DivisionByZero, None, span);
            }
            _ => {}
        }
        Expr::new(Op::Binary(op), [left, right])
    }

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

    fn list(&mut self, ty: Type, items: &'t [tree::Expr], rest: Option<&'t tree::Expr>) -> Expr {
        let rest = |this: &mut Self| rest.map_or(Atom::zero(ty), |rest| this.value(rest));
        if items.len() > MOST_ITEMS_AT_ONCE && !items.iter().all(is_constant) {
            let array = self.array(self.types.intern(TypeKind::Array(self.program.element_type(ty))), items);
            let (array, rest) = (self.bind(array), rest(self));
            let list = self.frame.builder.declare(Local::variable(None, ty), rest);
            self.counting(Atom::int(items.len() as i64), |this, _, done| {
                let index = this.binary(BinaryOp::Sub, Atom::int(items.len() as i64 - 1), done);
                let item = this.apply(Op::Element, [array, index]);
                this.push(Stmt::Assign(list, Expr::new(Op::Construct(ty, 0), [item, list.into()])));
            });
            return Atom::Local(list).into();
        }
        let items = self.values(items);
        let rest = Expr::from(rest(self));
        items.into_iter().rfold(rest, |tail, item| Expr::new(Op::Construct(ty, 0), [item, self.bind(tail)]))
    }

    fn array(&mut self, ty: Type, items: &'t [tree::Expr]) -> Expr {
        if items.len() <= MOST_ITEMS_AT_ONCE {
            return Expr::new(Op::ArrayOf(ty), self.values(items));
        }
        let blank = Atom::zero(self.program.element_type(ty));
        let constants: Atoms =
            items.iter().map(|item| if is_constant(item) { self.value(item) } else { blank }).collect();
        let array = self.apply(Op::ArrayOf(ty), constants);
        for (index, item) in (0..).zip(items).filter(|(_, item)| !is_constant(item)) {
            let item = self.value(item);
            self.apply(Op::SetElement, [array, Atom::int(index), item]);
        }
        array.into()
    }

    fn record(&mut self, ty: Type, base: Option<&'t tree::Expr>, given: &'t [(u32, tree::Expr)]) -> Expr {
        let base = base.map(|base| (self.value(base), base.span));
        let mut fields = vec![None; self.types.field_types(ty, 0).len()];
        for (index, value) in given {
            fields[*index as usize] = Some(self.value(value));
        }
        if let Some((base, span)) = base {
            self.check_not_null(base, span);
            for (index, field) in (0..).zip(&mut fields).filter(|(_, field)| field.is_none()) {
                *field = Some(self.apply(Op::Field(0, index), [base]));
            }
        }
        if let Some(class) = self.program.class_of(ty).filter(|class| !self.program.method_tables.contains_key(class)) {
            let bodies = self.checked.method_tables.get(&class).into_iter().flatten().flatten();
            let table = bodies.map(|&method| self.require(Job::Instance(method, [].into()))).collect();
            self.program.method_tables.insert(class, table);
        }
        Expr::new(Op::Construct(ty, 0), fields.into_iter().flatten())
    }

    pub(super) fn length(&mut self, container: Atom) -> Atom {
        match (self.types.kind(self.type_of(container)), self.program.static_data(container)) {
            (TypeKind::BoundedArray { low, high, .. }, _) => Atom::int(high.wrapping_sub(low).wrapping_add(1)),
            (_, Some(Data::String(bytes))) => Atom::int(bytes.len() as i64),
            _ => self.apply(Op::Length, [container]),
        }
    }

    fn bound(&mut self, bound: Bound, container: Atom) -> Atom {
        match (bound, self.types.kind(self.type_of(container))) {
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

    /// The type's zero value, or a blank if it has none.
    pub(super) fn zero_value(&mut self, ty: Type) -> Atom {
        match self.types.kind(ty) {
            TypeKind::String => self.program.string(""),
            TypeKind::Array(_) => self.program.add_static(ty, Data::EmptyArray),
            TypeKind::BoundedArray { element, .. } if self.types.has_zero(element) => {
                let length = self.length(Atom::zero(ty));
                let array = self.apply(Op::NewArray(ty), [length]);
                if matches!(
                    self.types.kind(element),
                    TypeKind::String | TypeKind::Array(_) | TypeKind::BoundedArray { .. }
                ) {
                    self.counting(length, |this, _, index| {
                        let zero = this.zero_value(element);
                        this.apply(Op::SetElement, [array, index, zero]);
                    });
                }
                array
            }
            _ => Atom::zero(ty),
        }
    }
}

/// Whether an expression lowers to constant data.
fn is_constant(expr: &tree::Expr) -> bool {
    match &expr.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Bool(_) | ExprKind::Char(_) | ExprKind::String(_) => true,
        ExprKind::Null | ExprKind::Function(..) | ExprKind::Constructor(_) => true,
        ExprKind::Unary(UnaryOp::Negate, operand) => matches!(operand.kind, ExprKind::Float(_)),
        ExprKind::Construct(_, payload) => payload.as_deref().is_none_or(is_constant),
        ExprKind::Tuple(items) | ExprKind::List { items, rest: None } => items.iter().all(is_constant),
        _ => false,
    }
}
