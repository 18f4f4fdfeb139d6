//! `try`, and the ways out of nested constructs: each `return`, `break` and `continue` does what the constructs
//! that it leaves ask of it.

use super::Lowerer;
use super::caught::{Caught, Handler};
use super::choice::Choice;
use super::matching::Subject;
use crate::check::tree::{self, Arm, BinaryOp, LoopId, Pattern, PatternKind};
use crate::ir::{Atom, Catches, Expr, Label, Local, LocalId, Op, Stmt};
use crate::types::Type;

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Return,
    Break(LoopId),
    Continue(LoopId),
}

#[derive(Clone)]
pub enum Scope {
    Loop(LoopId, Label),
    /// A call must be made on the way out, while `pending` holds.
    Tidy {
        pending: LocalId,
        call: Expr,
    },
    Catch,
    /// An exit stores its place in `exits`, counted from 1, and goes to `label`; it is taken up after the `finally`.
    Finally {
        label: Label,
        chosen: LocalId,
        result: LocalId,
        exits: Vec<Exit>,
    },
}

impl Scope {
    pub fn is_loop(&self) -> bool {
        matches!(self, Scope::Loop(..) | Scope::Tidy { .. })
    }
}

/// Adds the exceptions that a pattern can match; gives false if it matches any.
fn collect_selectors(pattern: &Pattern, selectors: &mut Vec<u32>) -> bool {
    match &pattern.kind {
        PatternKind::Construct(selector, _) => {
            selectors.push(*selector);
            true
        }
        PatternKind::Bind(_, inner) => collect_selectors(inner, selectors),
        PatternKind::Or(alternatives) => alternatives.iter().all(|it| collect_selectors(it, selectors)),
        _ => false,
    }
}

impl<'t> Lowerer<'t> {
    pub(super) fn within(&mut self, scope: Scope, build: impl FnOnce(&mut Self)) -> Scope {
        self.frame.scopes.push(scope);
        build(self);
        self.frame.scopes.pop().expect("it was pushed above")
    }

    pub(super) fn leave(&mut self, exit: Exit, mut value: Expr) {
        for depth in (0..self.frame.scopes.len()).rev() {
            match &mut self.frame.scopes[depth] {
                &mut Scope::Loop(id, label) if exit == Exit::Break(id) => {
                    return self.jump(Stmt::Break(label), depth + 1);
                }
                &mut Scope::Loop(id, label) if exit == Exit::Continue(id) => {
                    return self.jump(Stmt::Continue(label), depth + 1);
                }
                Scope::Loop(..) => {}
                Scope::Catch => value = self.bind(value).into(),
                Scope::Tidy { pending, call } => {
                    let statements = [Stmt::Assign(*pending, Atom::FALSE.into()), Stmt::Do(call.clone())];
                    // `return Vec::pop(v)` is still inside the loop over `v`.
                    if matches!(value.op, Op::Call(callee) | Op::CallAt(callee, _) if self.program.is_standard(callee))
                    {
                        value = self.bind(value).into();
                    }
                    self.frame.builder.function.body.extend(statements);
                }
                &mut Scope::Finally { label, chosen, result, ref mut exits } => {
                    if !exits.contains(&exit) {
                        exits.push(exit);
                    }
                    let number = exits.iter().take_while(|&&other| other != exit).count() as i64 + 1;
                    if exit == Exit::Return {
                        self.push(Stmt::Assign(result, value));
                    }
                    self.push(Stmt::Assign(chosen, Atom::int(number).into()));
                    return self.jump(Stmt::Break(label), depth + 1);
                }
            }
        }
        self.jump(Stmt::Return(value), 0);
    }

    /// Leaves all that is inside at least `depth` loops and `try`s.
    fn jump(&mut self, jump: Stmt, depth: usize) {
        self.release_within(depth);
        self.push(jump);
    }

    fn try_statement(
        &mut self,
        catches: Catches,
        body: impl FnOnce(&mut Self),
        handler: impl FnOnce(&mut Self, Caught),
    ) {
        let body = self.block(body);
        let exception = self.frame.builder.function.add_local(Local::new(Some("exception".into()), Type::EXN));
        let handler = self.block(|this| {
            let caught = this.caught(exception.into());
            handler(this, caught);
        });
        self.push(Stmt::Try { catches, body, exception, handler });
    }

    /// Runs `body`, and then `call` however the body is left. Tail calls in the body stay tail calls.
    pub(super) fn tidying(&mut self, call: Expr, body: impl FnOnce(&mut Self)) {
        let pending = self.frame.builder.declare(Local::variable(None, Type::BOOL), Atom::TRUE);
        let scope = Scope::Tidy { pending, call: call.clone() };
        let tidy = Stmt::Do(call);
        let body = |this: &mut Self| _ = this.within(scope, body);
        self.try_statement(Catches::Only(Vec::new()), body, |this, caught| {
            this.when(pending.into(), |this| this.push(tidy.clone()));
            this.send_on(caught);
        });
        self.push(tidy);
    }

    pub(super) fn try_with(&mut self, body: &'t [tree::Stmt], arms: &'t [Arm<tree::Block>], is_last: bool) {
        if arms.is_empty() {
            return self.statements(body, false);
        }
        let mut selectors = Vec::new();
        let is_selective = arms.iter().all(|arm| collect_selectors(&arm.pattern, &mut selectors));
        let catches = if is_selective { Catches::Only(selectors) } else { Catches::All };
        let body = |this: &mut Self| _ = this.within(Scope::Catch, |this| this.statements(body, false));
        // A guard may raise and catch exceptions of its own.
        let has_guards = arms.iter().any(|arm| arm.guard.is_some());
        self.try_statement(catches, body, |this, caught| {
            this.frame.handlers.push(Handler::new(caught, arms));
            this.switch(
                Subject::Value(caught.exception),
                Choice::of_arms(arms),
                &mut |this, arm| this.statements(&arms[arm].body, is_last),
                Some(&mut |this| if has_guards { this.restore_and_send_on(caught) } else { this.send_on(caught) }),
            );
            this.frame.handlers.pop();
        });
    }

    pub(super) fn try_finally(
        &mut self,
        body: &'t [tree::Stmt],
        arms: &'t [Arm<tree::Block>],
        finally: &'t [tree::Stmt],
    ) {
        let types = [Type::INT, self.frame.builder.function.result];
        let [chosen, result] = types.map(|ty| self.frame.builder.declare_blank(ty));
        let waiting = self.declare_caught();
        let mut taken = Vec::new();
        self.labeled(|this, label| {
            let body = |this: &mut Self| {
                let scope = Scope::Finally { label, chosen, result, exits: Vec::new() };
                if let Scope::Finally { exits, .. } = this.within(scope, |this| this.try_with(body, arms, false)) {
                    taken = exits;
                }
            };
            this.try_statement(Catches::All, body, |this, caught| this.assign_caught(waiting, caught));
        });
        self.statements(finally, false);
        let was_raised = self.is_nonzero(waiting.exception);
        self.when(was_raised, |this| this.restore_and_send_on(waiting));
        for (number, exit) in (1..).zip(taken) {
            let is_chosen = self.binary(BinaryOp::Equal, chosen.into(), Atom::int(number));
            self.when(is_chosen, |this| this.leave(exit, Atom::Local(result).into()));
        }
    }
}
