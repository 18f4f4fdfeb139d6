//! `try`, with its arms and its `finally`, and the `case exception` arms of a switch.
//!
//! The IR's `Try` has one handler, so the arms become a switch in that, which raises again if none matches. A `finally`
//! block is lowered once. All ways out of the `try` lead to it, and are resumed after it:
//!
//! ```text
//! try {                       done: try {
//!     if (c) return x;            if (c) { result = x; exit = 1; break done; }
//!     f();                        f();
//! } finally {                 } catch e { waiting = e; }
//!     g();                    g();
//! }                           if (waiting != null) reraise waiting;
//!                             if (exit == 1) return result;
//! ```

use super::Lowerer;
use super::branch::Destination;
use super::caught::{Caught, Handler};
use super::choice::{ArmBody, Choice};
use super::exit::{Cleanup, Finally, Scope};
use super::matching::Subject;
use super::statement::Placement;
use crate::check::tree::{self, Arm, BinaryOp, Pattern, PatternKind};
use crate::ir::{Atom, Catches, Expr, Local, RuntimeFunction, Stmt};
use crate::types::Type;

type Arms = [Arm<tree::Block>];

/// Lowers the body of an arm.
type LowerBody<'f, 't, B> = &'f dyn Fn(&mut Lowerer<'t>, &'t B);

/// The exceptions that any of the patterns can match.
fn caught_by<'p>(patterns: impl IntoIterator<Item = &'p Pattern>) -> Catches {
    let mut selectors = Vec::new();
    let mut pending = Vec::from_iter(patterns);
    while let Some(pattern) = pending.pop() {
        match &pattern.kind {
            PatternKind::Construct(selector, _) => selectors.push(*selector),
            PatternKind::Bind(_, inner) => pending.push(inner),
            PatternKind::Or(alternatives) => pending.extend(alternatives),
            _ => return Catches::All,
        }
    }
    Catches::Only(selectors)
}

impl<'t> Lowerer<'t> {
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

    /// Runs `body`, and then a `call` that only the library can notice. So it may come before a tail call in the body,
    /// and is left out if an exception is about to end the program.
    pub(super) fn with_cleanup(&mut self, call: Expr, body: impl FnOnce(&mut Self)) {
        let is_pending = self.frame.builder.declare(Local::variable(None, Type::BOOL), Atom::TRUE);
        let scope = Scope::Cleanup(Cleanup { call: call.clone(), is_pending });
        let body = |this: &mut Self| {
            this.within(scope, body);
        };
        let handler = |this: &mut Self, caught| {
            this.push(Stmt::If(is_pending.into(), vec![Stmt::Do(call.clone())], Vec::new()));
            this.send_on(caught);
        };
        self.try_statement(Catches::Only(Vec::new()), body, handler);
        self.push(Stmt::Do(call));
    }

    /// `try { body } with { arms }`
    pub(super) fn try_with(&mut self, body: &'t [tree::Stmt], arms: &'t Arms, placement: Placement) {
        if arms.is_empty() {
            return self.statements(body);
        }
        let catches = caught_by(arms.iter().map(|arm| &arm.pattern));
        let body = |this: &mut Self| {
            this.within(Scope::Catch, |this| this.statements(body));
        };
        let arm = |this: &mut Self, body: &'t tree::Block| this.statements_at(body, placement);
        self.try_statement(catches, body, |this, caught| this.handler_arms(arms, caught, &arm));
    }

    /// A switch as the source has it. Only its subject is inside the `try`, so every arm can end in a tail call:
    ///
    /// ```text
    /// done: {
    ///     try { value = subject; } catch e { switch e { handlers } break done; }
    ///     switch value { arms }
    /// }
    /// ```
    pub(super) fn source_switch<B: ArmBody>(
        &mut self,
        subject: &'t tree::Expr,
        arms: &'t [Arm<B>],
        handlers: &'t [Arm<B>],
        body: LowerBody<'_, 't, B>,
    ) {
        let mut arm = |this: &mut Self, arm: usize| body(this, &arms[arm].body);
        if handlers.is_empty() {
            let subject = self.subject(subject);
            return self.switch(subject, Choice::of_arms(arms), &mut arm, None);
        }
        self.labeled(|this, done| {
            let ty = this.ty(subject.ty);
            let variable = (ty != Type::VOID).then(|| this.frame.builder.declare_blank(ty));
            let destination = variable.map_or(Destination::Discard, Destination::Assign);
            let evaluate = |this: &mut Self| _ = this.within(Scope::Catch, |this| this.deliver(subject, destination));
            this.try_statement(caught_by(handlers.iter().map(|arm| &arm.pattern)), evaluate, |this, caught| {
                this.handler_arms(handlers, caught, body);
                this.frame.builder.exit(Stmt::Break(done));
            });
            let value = variable.map_or(Atom::VOID, Atom::from);
            this.hold_temporary(value);
            this.switch(Subject::Value(value), Choice::of_arms(arms), &mut arm, None);
        });
    }

    fn handler_arms<B: ArmBody>(&mut self, arms: &'t [Arm<B>], caught: Caught, body: LowerBody<'_, 't, B>) {
        // A guard may raise and catch exceptions of its own, and the runtime remembers only the latest.
        let has_guards = arms.iter().any(|arm| arm.guard.is_some());
        let mut matched = |this: &mut Self, arm: usize| body(this, &arms[arm].body);
        let mut unmatched =
            |this: &mut Self| if has_guards { this.restore_and_send_on(caught) } else { this.send_on(caught) };
        self.frame.handlers.push(Handler::new(caught, arms));
        self.switch(Subject::Value(caught.exception), Choice::of_arms(arms), &mut matched, Some(&mut unmatched));
        self.frame.handlers.pop();
    }

    /// `try { body } with { arms } finally { last }`, where there may be no arms.
    pub(super) fn try_finally(&mut self, body: &'t [tree::Stmt], arms: &'t Arms, last: &'t [tree::Stmt]) {
        let body = |this: &mut Self| this.try_with(body, arms, Placement::Inner);
        let last = |this: &mut Self| this.statements(last);
        // In a container's `each`, a `finally` only ends the loop. `Jump::guard` does that itself.
        if self.frame.expansion.is_some() {
            self.with_uncounted_finally(body, last)
        } else {
            self.with_finally(body, last)
        }
    }

    /// Runs `body`, and then `last` however the body is left, even by an exception that will end the program.
    pub(super) fn with_finally(&mut self, body: impl FnOnce(&mut Self), last: impl FnOnce(&mut Self)) {
        self.count_finally(RuntimeFunction::OpenFinally);
        self.with_uncounted_finally(body, |this| {
            this.count_finally(RuntimeFunction::CloseFinally);
            last(this);
        });
    }

    fn with_uncounted_finally(&mut self, body: impl FnOnce(&mut Self), last: impl FnOnce(&mut Self)) {
        let exit_number = self.frame.builder.declare_blank(Type::INT);
        let result = self.frame.builder.declare_blank(self.frame.builder.function.result);
        let waiting = self.declare_caught();
        let label = self.frame.builder.label();

        let mut finally = Finally { label, exit_number, result, exits: Vec::new() };
        let protected = self.block(|this| {
            let body = |this: &mut Self| this.noting_exits(&mut finally, body);
            this.try_statement(Catches::All, body, |this, caught| this.assign_caught(waiting, caught));
        });
        self.push(Stmt::Labeled(label, protected));
        last(self);
        self.resume(waiting, finally);
    }

    /// The count tells `Jump::guard` whether C has jumped over a `finally`.
    fn count_finally(&mut self, change: RuntimeFunction) {
        if self.program.uses_jumps {
            self.runtime(change, []);
        }
    }

    /// Runs `body`, and adds to `finally` the exits that leave it.
    fn noting_exits(&mut self, finally: &mut Finally, body: impl FnOnce(&mut Self)) {
        let scope = Scope::Finally(Finally { exits: Vec::new(), ..*finally });
        if let Scope::Finally(filled) = self.within(scope, body) {
            *finally = filled;
        }
    }

    /// After a `finally` block, goes on with the exception or the exit that led to it.
    fn resume(&mut self, waiting: Caught, finally: Finally) {
        let was_raised = self.is_nonzero(waiting.exception);
        self.when(was_raised, |this| this.restore_and_send_on(waiting));
        for (number, exit) in (1..).zip(finally.exits) {
            let was_taken = self.binary(BinaryOp::Equal, finally.exit_number.into(), Atom::int(number));
            self.when(was_taken, |this| this.leave(exit, Atom::Local(finally.result).into()));
        }
    }
}
