//! `try e`, which is short for a switch:
//!
//! ```lam
//! switch e { case Ok[value] => value; case Err[error] => return Err[error]; }
//! switch e { case Some[value] => value; case None => return None; }
//! ```

use super::expr::failed;
use super::mismatch::Site;
use super::pattern::binding;
use crate::check::Checker;
use crate::check::tree::library::{ERR, NONE, OK, PreludeType, SOME};
use crate::check::tree::walk::NodeMut;
use crate::check::tree::{Arm, Block, Expr, ExprKind, Pattern, PatternKind, Stmt, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{DeclId, Type, TypeKind};
use rustc_hash::FxHashSet;

/// An `option` or a `result`.
#[derive(Clone, Copy)]
struct Outcome {
    decl: DeclId,
    ty: Type,
    /// The payload of `Some` or `Ok`.
    value: Type,
    /// The payload of `Err`.
    error: Option<Type>,
}

impl Outcome {
    fn success_selector(self) -> u32 {
        if self.error.is_some() { OK } else { SOME }
    }

    fn failure_selector(self) -> u32 {
        if self.error.is_some() { ERR } else { NONE }
    }
}

impl Checker<'_> {
    pub fn try_expression(&mut self, operand: &ast::Expr, expected: Option<Type>, span: Span) -> Expr {
        let guide = self.guide_for_tried(expected);
        let subject = self.expr(operand, guide);
        // In `try f(x)` with `f` a parameter, it is the function's result that says which of the two is meant.
        if let Some(guide) = guide.filter(|_| self.unifier.is_unknown(subject.ty)) {
            let _ = self.unifier.unify(subject.ty, guide);
        }
        let may_return = self.allow_return("try", span);
        self.body.frame.returns_a_value = true;
        if may_return && self.unifier.is_unknown(subject.ty) && self.unifier.is_undecided(self.body.frame.result) {
            // The rest of the function may tell. Until then, the switch has no arms.
            self.body.frame.undecided_tries.push(span);
            let kind = ExprKind::Switch { subject: Box::new(subject), arms: Vec::new(), handlers: Vec::new() };
            return Expr { kind, ty: self.unifier.fresh(), span };
        }
        self.try_switch(subject, may_return, span)
    }

    /// Completes each `try` that had to wait for the end of its function.
    pub fn decide_tries(&mut self, body: &mut Block) {
        let waiting: FxHashSet<Span> = std::mem::take(&mut self.body.frame.undecided_tries).into_iter().collect();
        if !waiting.is_empty() {
            body.iter_mut().for_each(|statement| self.decide_tries_in(NodeMut::Stmt(statement), &waiting));
        }
    }

    fn decide_tries_in(&mut self, node: NodeMut<'_>, waiting: &FxHashSet<Span>) {
        let NodeMut::Expr(expr) = node else { return node.children(&mut |child| self.decide_tries_in(child, waiting)) };
        NodeMut::Expr(expr).children(&mut |child| self.decide_tries_in(child, waiting));
        let ExprKind::Switch { subject, arms, .. } = &mut expr.kind else { return };
        if arms.is_empty() && waiting.contains(&expr.span) {
            let subject = std::mem::replace(&mut **subject, failed(expr.span));
            if let Some(guide) = self.guide_for_tried(None).filter(|_| self.unifier.is_unknown(subject.ty)) {
                let _ = self.unifier.unify(subject.ty, guide);
            }
            let decided = self.try_switch(subject, true, expr.span);
            *expr = self.coerce(decided, expr.ty, Site::Value);
        }
    }

    fn try_switch(&mut self, subject: Expr, may_return: bool, span: Span) -> Expr {
        let Some(tried) = self.as_outcome(subject.ty) else {
            if self.kind(subject.ty) != TypeKind::Error && self.kind(self.body.frame.result) != TypeKind::Error {
                self.report(self.cannot_try(&subject));
            }
            self.unifier.give_up_on(self.body.frame.result);
            return failed(span);
        };
        let returned = if may_return { self.returned_outcome(tried, span) } else { None };
        let Some(returned) = returned else { return Expr { ty: tried.value, ..failed(span) } };
        let arms = vec![self.success_arm(tried, span), self.failure_arm(tried, returned, span)];
        let kind = ExprKind::Switch { subject: Box::new(subject), arms, handlers: Vec::new() };
        Expr { kind, ty: tried.value, span }
    }

    fn as_outcome(&self, ty: Type) -> Option<Outcome> {
        let TypeKind::Named(decl, args) = self.kind(ty) else { return None };
        let is_outcome =
            [PreludeType::Option, PreludeType::Result].iter().any(|it| self.program.library.types[it] == decl);
        is_outcome.then(|| Outcome { decl, ty, value: args[0], error: args.get(1).copied() })
    }

    /// What to expect of the operand: the same union as the function gives, around the type expected of the `try`.
    fn guide_for_tried(&self, expected: Option<Type>) -> Option<Type> {
        let guide = self.with_fresh_arguments(self.as_outcome(self.body.frame.result)?.decl, None);
        // A value converts to these after it has been taken out, which it could not do inside.
        let may_convert = |ty| {
            self.as_class(ty).is_some()
                || matches!(self.kind(ty), TypeKind::Array(_) | TypeKind::Pointer { .. } | TypeKind::Error)
        };
        if let Some(expected) = expected.filter(|&ty| !may_convert(ty) && !self.unifier.is_undecided(ty)) {
            let _ = self.unifier.unify(self.as_outcome(guide)?.value, expected);
        }
        Some(guide)
    }

    fn cannot_try(&self, subject: &Expr) -> Diagnostic {
        if self.unifier.is_unknown(subject.ty) && self.unifier.is_undecided(self.body.frame.result) {
            return self
                .type_needed("`try`", subject.ty, subject.span)
                .help("write its type, or the function's result");
        }
        let message = format!("`try` needs a `result` or an `option`, not {}", self.show(subject.ty));
        if self.reporter.text_after(subject.span).trim_start().starts_with("|>") {
            return Diagnostic::error(subject.span, message).help("`try` binds tightly: write `try (x |> f)`");
        }
        Diagnostic::error(subject.span, message)
            .help("remove the `try`; to catch an exception, write `switch e { case exception Failure[why] => ... }`")
    }

    /// The function's result, which must be the same union as what is tried.
    fn returned_outcome(&mut self, tried: Outcome, span: Span) -> Option<Outcome> {
        let result = self.body.frame.result;
        if self.kind(result) == TypeKind::Error {
            return None;
        }
        if self.unifier.unify(result, self.with_fresh_arguments(tried.decl, Some(result))).is_ok() {
            return self.as_outcome(result);
        }
        let (failure, help) = match (tried.error, self.as_outcome(result)) {
            (Some(_), Some(_)) => ("an `Err`", "drop the error first: `try Result::to_option(e)`"),
            (None, Some(_)) => ("`None`", "say what the error is: `try Option::to_result(e, error)`"),
            (Some(_), None) => ("an `Err`", "make it give a `result`, or handle the `Err` here with a `switch`"),
            (None, None) => ("`None`", "make it give an `option`, or write `let Some[x] = e else { ... }`"),
        };
        let message = format!("this `try` may return {failure}, but the function gives {}", self.show(result));
        self.report(
            Diagnostic::error(span, message).label("it returns from the nearest function or lambda").help(help),
        );
        None
    }

    fn success_arm(&mut self, tried: Outcome, span: Span) -> Arm<Expr> {
        let local = self.hidden_local("payload", tried.value, span);
        let kind = PatternKind::Construct(tried.success_selector(), Some(Box::new(binding(local, tried.value, span))));
        Arm { pattern: Pattern { kind, ty: tried.ty, span }, guard: None, body: self.body.use_local(local, span) }
    }

    fn failure_arm(&mut self, tried: Outcome, returned: Outcome, span: Span) -> Arm<Expr> {
        let selector = tried.failure_selector();
        let (mut bound, mut payload) = (None, None);
        if let Some((found, wanted)) = tried.error.zip(returned.error) {
            let local = self.hidden_local("error", found, span);
            let error = self.body.use_local(local, span);
            bound = Some(Box::new(binding(local, found, span)));
            payload = Some(Box::new(self.coerce(error, wanted, Site::PassedError)));
        }
        let failure = Expr { kind: ExprKind::Construct(selector, payload), ty: returned.ty, span };
        let body = self.stopping(vec![Stmt { kind: StmtKind::Return(Some(failure)), span }], Some(tried.value), span);
        Arm {
            pattern: Pattern { kind: PatternKind::Construct(selector, bound), ty: tried.ty, span },
            guard: None,
            body,
        }
    }
}
