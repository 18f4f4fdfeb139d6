//! Inlining: which calls, and how their results reach the caller.

use super::rewrite::{Rewriter, Sink, Source};
use crate::ir::{Atom, Expr, Function, FunctionId, Linkage, Op, Stmt, each_stmt};
use crate::passes::tail_cons::is_library_code;
use crate::types::{Type, TypeKind};
use std::rc::Rc;

/// No larger than the call that it replaces.
const TRIVIAL_SIZE: usize = 4;
const SMALL_SIZE: usize = 20;
/// For a call whose inlining is likely to save an allocation.
const PROMISING_SIZE: usize = 64;
const REBUILDING_SIZE: usize = 120;
const MOST_GROWTH: usize = 1500;
const MOST_DEPTH: usize = 12;

pub struct Summary {
    pub function: Function,
    pub size: usize,
    /// False while it is being simplified, and if it calls itself or never returns.
    can_inline: bool,
    /// Its only `Return` is its last statement.
    is_straight: bool,
    /// Makes cells of its result type out of others of that type.
    rebuilds: bool,
}

impl Summary {
    pub fn unfinished(function: Function) -> Self {
        Self { size: function.size(), function, can_inline: false, is_straight: false, rebuilds: false }
    }

    pub fn finished(id: FunctionId, function: Function) -> Self {
        let (mut returns, mut is_recursive, mut rebuilds) = (0, false, false);
        let is_like_result =
            |atom: &Atom| atom.as_local().is_some_and(|local| function.locals[local].ty == function.result);
        each_stmt(&function.body, &mut |statement| {
            returns += usize::from(matches!(statement, Stmt::Return(_)));
            rebuilds |= matches!(statement.expr(), Some(Expr { op: Op::Construct(_, _), args }) if args.len() > 2 && args.iter().any(is_like_result));
            is_recursive |= statement.expr().is_some_and(|expr| expr.op.function() == Some(id));
        });
        let is_straight = returns == 1 && matches!(function.body.last(), Some(Stmt::Return(_)));
        // A function that can only raise is seldom called, and would make its callers too large to inline.
        let is_cold = returns == 0 && function.size() > TRIVIAL_SIZE;
        Self { can_inline: !is_recursive && !is_cold, is_straight, rebuilds, ..Self::unfinished(function) }
    }
}

impl Rewriter<'_, '_, '_> {
    fn callee_to_inline(&mut self, call: &Expr) -> Option<Rc<Summary>> {
        let Op::Call(id) = call.op else { return None };
        let callee = self.simplifier.summary(id);
        let program = &self.simplifier.program;
        let is_made_here = |&arg: &Atom| match self.facts.definition(arg).map(|made| made.op) {
            Some(Op::Construct(ty, _)) => !program.is_immutable(ty),
            op => matches!(op, Some(Op::Closure(..))),
        };
        let gives_cell = match program.types.kind(callee.function.result) {
            TypeKind::Function(_) => true,
            TypeKind::Named(..) => !program.is_immutable(callee.function.result),
            _ => false,
        };
        // A helper such as a tree's `balance` can reuse its caller's dead cell only once it is inlined.
        let result = callee.function.result;
        let may_reuse = callee.rebuilds
            && self.builder.function.result == result
            && self.builder.function.param_types().any(|ty| ty == result);
        let limit = match () {
            _ if self.growth > MOST_GROWTH => TRIVIAL_SIZE,
            _ if may_reuse => REBUILDING_SIZE,
            _ if gives_cell || call.args.iter().any(is_made_here) => PROMISING_SIZE,
            _ => SMALL_SIZE,
        };
        // Exports, `main` and the derived `show`s gain nothing, and are easier to find where they are.
        let origin = &callee.function.origin;
        let is_landmark = matches!(self.builder.function.linkage, Linkage::Export(_))
            || origin.path == ["main"]
            || origin.module.is_none() && origin.path == ["show"];
        let is_worth_it = callee.size <= if is_landmark { 0 } else { limit };
        let is_wanted = self.simplifier.inlines && callee.can_inline && is_worth_it && self.depth < MOST_DEPTH;
        (is_wanted && !self.would_add_recursion_to_library(&callee.function)).then_some(callee)
    }

    /// With a second call of itself, a function such as `List::map` would look like a walk over a tree. `peel` would
    /// then rewrite the call that `tail-cons` has to make a loop of.
    fn would_add_recursion_to_library(&self, callee: &Function) -> bool {
        let mut calls_back = false;
        if is_library_code(self.simplifier.program, &self.builder.function.origin) {
            each_stmt(&callee.body, &mut |statement| {
                calls_back |= statement.expr().is_some_and(|expr| expr.op == Op::Call(self.id));
            });
        }
        calls_back
    }

    fn inlining<T>(
        &mut self,
        callee: &Summary,
        call: &Expr,
        returns: Sink,
        copy: impl FnOnce(&mut Self, &mut Source<'_>) -> T,
    ) -> T {
        let function = &callee.function;
        let mut source = self.source(function, returns);
        for (&param, &arg) in function.params.iter().zip(&call.args) {
            source.atoms[param.index()] = self.bind(function.locals[param], arg.into());
        }
        self.growth += callee.size;
        self.depth += 1;
        let position = self.position.clone();
        let result = copy(self, &mut source);
        self.position = position;
        self.depth -= 1;
        result
    }

    /// Improves an expression, perhaps adding statements before it.
    pub fn value(&mut self, expr: Expr) -> Expr {
        let expr = self.fold(expr);
        match self.callee_to_inline(&expr) {
            None => expr,
            Some(callee) if callee.is_straight => self.inlining(&callee, &expr, Sink::Return, |this, source| {
                let Some((Stmt::Return(result), before)) = source.function.body.split_last() else { unreachable!() };
                this.statements(source, before);
                match this.builder.function.body.last().is_some_and(Stmt::is_exit) {
                    true => Atom::zero(source.function.result).into(),
                    false => this.value(this.expr(source, result)),
                }
            }),
            Some(callee) => {
                let ty = callee.function.result;
                let result = (ty != Type::VOID).then(|| self.builder.declare_blank(ty));
                self.inline_into(&callee, &expr, Sink::Store(result, None));
                result.map_or(Atom::VOID, Atom::Local).into()
            }
        }
    }

    /// Improves an expression and sends its value on.
    pub fn send(&mut self, expr: Expr, sink: Sink) {
        let expr = self.fold(expr);
        match self.callee_to_inline(&expr) {
            Some(callee) => self.inline_into(&callee, &expr, sink),
            None => self.store(expr, sink),
        }
    }

    fn inline_into(&mut self, callee: &Summary, call: &Expr, sink: Sink) {
        let copy = |this: &mut Self, source: &mut Source<'_>| this.statements(source, &source.function.body);
        match sink {
            Sink::Store(local, None) if !callee.is_straight => {
                let label = self.builder.label();
                let body = self.nested(|this| this.inlining(callee, call, Sink::Store(local, Some(label)), copy));
                self.builder.push(Stmt::Labeled(label, body));
            }
            _ => self.inlining(callee, call, sink, copy),
        }
    }
}
