//! The state of the function being built, and the small steps that all of lowering builds with.

use super::Lowerer;
use super::captures::Captures;
use super::caught::Handler;
use super::exit::Scope;
use super::expansion::Expansion;
use super::holds::Keepers;
use crate::check::tree::library::PreludeException;
use crate::check::tree::{self, BinaryOp, UnaryOp};
use crate::ir::{
    Atom, Block, Builder, Expr, FunctionId, Label, Local, LocalId, Op, RaiseOperands, Raising, RuntimeFunction, Stmt,
};
use crate::source::Span;
use crate::types::Type;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// A top-level function at some type arguments; shared with the lambdas inside it.
pub struct Specialisation<'t> {
    pub source: &'t tree::Function,
    pub type_args: Rc<[Type]>,
    pub captures: Rc<Captures>,
    pub nested_functions: RefCell<FxHashMap<tree::LocalId, FunctionId>>,
}

pub struct Frame<'t> {
    pub builder: Builder,
    pub specialisation: Option<Rc<Specialisation<'t>>>,
    pub expansion: Option<Box<Expansion<'t>>>,
    pub variables: FxHashMap<tree::LocalId, LocalId>,
    pub scopes: Vec<Scope>,
    /// The `with`s whose arms are being lowered, innermost last.
    pub handlers: Vec<Handler>,
    pub keepers: Keepers,
}

impl<'t> Frame<'t> {
    pub fn new(builder: Builder, specialisation: Option<Rc<Specialisation<'t>>>) -> Self {
        let (variables, scopes, handlers, keepers) = Default::default();
        Self { builder, specialisation, expansion: None, variables, scopes, handlers, keepers }
    }

    pub fn specialisation(&self) -> &Rc<Specialisation<'t>> {
        self.specialisation.as_ref().expect("source is lowered inside a specialisation")
    }
}

impl<'t> Lowerer<'t> {
    /// Builds the parameters and body of a function that has been declared.
    pub(super) fn define(
        &mut self,
        id: FunctionId,
        specialisation: Option<Rc<Specialisation<'t>>>,
        body: impl FnOnce(&mut Self),
    ) {
        let declared = &self.program.functions[id];
        let mut builder = Builder::new(declared.origin.clone(), declared.result);
        builder.function.linkage = declared.linkage;
        let outer = std::mem::replace(&mut self.frame, Frame::new(builder, specialisation));
        body(self);
        let is_void = self.frame.builder.function.result == Type::VOID;
        self.frame.builder.exit(if is_void { Stmt::Return(Atom::VOID.into()) } else { Stmt::Unreachable });
        self.program.functions[id] = std::mem::replace(&mut self.frame, outer).builder.function;
    }

    /// A type from the source, with the specialisation's arguments put in.
    pub(super) fn ty(&self, ty: Type) -> Type {
        self.frame
            .specialisation
            .as_ref()
            .map_or(ty, |specialisation| self.types.substitute(ty, &specialisation.type_args))
    }

    pub(super) fn type_of(&self, atom: Atom) -> Type {
        self.program.atom_type(&self.frame.builder.function.locals, atom)
    }

    pub(super) fn push(&mut self, statement: Stmt) {
        self.frame.builder.push(statement);
    }

    pub(super) fn param(&mut self, name: &str, ty: Type) -> Atom {
        self.frame.builder.param(name, ty)
    }

    /// The statements that `build` adds, as a block of their own.
    pub(super) fn block(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let outer = self.frame.builder.open();
        build(self);
        self.frame.builder.close(outer)
    }

    pub(super) fn labeled(&mut self, build: impl FnOnce(&mut Self, Label)) {
        let label = self.frame.builder.label();
        let body = self.block(|this| build(this, label));
        self.push(Stmt::Labeled(label, body));
    }

    pub(super) fn when(&mut self, condition: Atom, then: impl FnOnce(&mut Self)) {
        let then = self.block(then);
        self.push(Stmt::If(condition, then, Vec::new()));
    }

    pub(super) fn return_if(&mut self, condition: Atom, value: Atom) {
        self.push(Stmt::If(condition, vec![Stmt::Return(value.into())], Vec::new()));
    }

    /// A loop over `0..<count`.
    pub(super) fn counting(&mut self, count: Atom, body: impl FnOnce(&mut Self, Label, Atom)) {
        let label = self.frame.builder.label();
        let counter = self.frame.builder.function.add_local(Local::new(Some("i".into()), Type::INT));
        let body = self.block(|this| body(this, label, counter.into()));
        self.push(Stmt::For { label, counter, bounds: [Atom::int(0), count], inclusive: false, body });
    }

    /// Evaluates an expression here, and gives its value.
    pub(super) fn bind(&mut self, expr: Expr) -> Atom {
        if let Some(atom) = expr.as_copy().or_else(|| self.program.make_static(&expr)) {
            return atom;
        }
        match self.program.expr_type(&self.frame.builder.function.locals, &expr) {
            Type::VOID => {
                self.push(Stmt::Do(expr));
                Atom::VOID
            }
            ty => self.frame.builder.declare(Local::new(None, ty), expr).into(),
        }
    }

    /// Constant data in place of an expression that only builds an immutable cell from constants.
    pub(super) fn static_if_constant(&mut self, expr: Expr) -> Expr {
        self.program.make_static(&expr).map_or(expr, Expr::from)
    }

    /// Does an operation here, and gives its value.
    pub(super) fn apply(&mut self, op: Op, args: impl IntoIterator<Item = Atom>) -> Atom {
        self.bind(Expr::new(op, args))
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Atom, right: Atom) -> Atom {
        self.apply(Op::Binary(op), [left, right])
    }

    pub(super) fn not(&mut self, condition: Atom) -> Atom {
        self.apply(Op::Unary(UnaryOp::Not), [condition])
    }

    pub(super) fn is_zero(&mut self, value: Atom) -> Atom {
        self.binary(BinaryOp::Equal, value, Atom::zero(self.type_of(value)))
    }

    pub(super) fn is_nonzero(&mut self, value: Atom) -> Atom {
        self.binary(BinaryOp::NotEqual, value, Atom::zero(self.type_of(value)))
    }

    pub(super) fn retype(&mut self, value: Atom, ty: Type) -> Atom {
        if self.type_of(value) == ty { value } else { self.apply(Op::Retype(ty), [value]) }
    }

    pub(super) fn convert(&mut self, value: Atom, ty: Type) -> Atom {
        if self.type_of(value) == ty { value } else { self.apply(Op::Convert(ty), [value]) }
    }

    pub(super) fn runtime(&mut self, function: RuntimeFunction, args: impl IntoIterator<Item = Atom>) -> Atom {
        self.apply(Op::Runtime(function), args)
    }

    /// The same value, safe from later assignments.
    pub(super) fn snapshot(&mut self, value: Atom) -> Atom {
        match value.as_local().map(|local| self.frame.builder.function.locals[local]) {
            Some(local) if local.mutable => self.frame.builder.declare(Local::new(None, local.ty), value).into(),
            _ => value,
        }
    }

    pub(super) fn site(&mut self, span: Span) -> Atom {
        Atom::Static(self.program.add_site(self.sources.place_name(span)))
    }

    /// A variant of a union, or an exception.
    pub(super) fn construct(&mut self, ty: Type, variant: u32, fields: impl IntoIterator<Item = Atom>) -> Expr {
        if ty == Type::EXN {
            self.made_exceptions.insert(variant);
        }
        Expr::new(Op::Construct(ty, variant), fields)
    }

    fn prelude_exception(&mut self, exception: PreludeException, payload: Option<Atom>) -> Atom {
        let exception = self.construct(Type::EXN, self.library.selector(exception), payload);
        self.bind(exception)
    }

    /// Raises one of the prelude's exceptions if the condition holds.
    pub(super) fn raise_if(&mut self, condition: Atom, exception: PreludeException, payload: Option<Atom>, span: Span) {
        let atoms = [condition, self.prelude_exception(exception, payload), self.site(span)];
        self.push(Stmt::Raise(Raising::Afresh, atoms.into()));
    }

    /// Raises `Out_of_bounds` if the condition holds. `numbers` are those that `raising` names.
    pub(super) fn out_of_bounds_if(&mut self, condition: Atom, raising: Raising, numbers: &[Atom], span: Span) {
        let exception = self.prelude_exception(PreludeException::OutOfBounds, None);
        let operands = RaiseOperands { condition, exception, site: self.site(span), numbers };
        self.push(Stmt::Raise(raising, operands.to_atoms()));
    }
}
