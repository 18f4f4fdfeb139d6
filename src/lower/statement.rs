//! Statements and conditions.

use super::Lowerer;
use super::branch::Destination;
use super::choice::Choice;
use super::exit::{Exit, Scope};
use super::holds::ExtentKind;
use crate::check::tree::{self, Condition, PatternKind, StmtKind};
use crate::ir::{Atom, Position, Stmt};
use crate::source::Span;
use crate::types::Type;

/// Where a statement or a block stands in its function.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// It is the last thing that a `void` function does, so a call that ends it is a tail call.
    Tail,
    Inner,
}

impl<'t> Lowerer<'t> {
    pub(super) fn mark_line(&mut self, span: Span) {
        if self.marks_lines {
            self.push(Stmt::Line(Position::new(&self.frame.builder.function.origin, span)));
        }
    }

    pub(super) fn statements(&mut self, block: &'t [tree::Stmt]) {
        self.statements_at(block, Placement::Inner);
    }

    pub(super) fn statements_at(&mut self, block: &'t [tree::Stmt], placement: Placement) {
        self.holding(ExtentKind::Other, |this| this.each_statement(block, placement));
    }

    /// Statements whose scope is the caller's.
    pub(super) fn each_statement(&mut self, block: &'t [tree::Stmt], placement: Placement) {
        for (index, statement) in block.iter().enumerate() {
            let placement = block.get(index + 1).map_or(placement, |next| self.placement_before(next));
            self.statement_at(statement, placement);
        }
    }

    /// In `f(); return;` the call is a tail call.
    fn placement_before(&self, next: &tree::Stmt) -> Placement {
        let returns = matches!(next.kind, StmtKind::Return(None));
        if returns && self.frame.scopes.iter().all(Scope::allows_tail_calls) {
            Placement::Tail
        } else {
            Placement::Inner
        }
    }

    pub(super) fn statement(&mut self, statement: &'t tree::Stmt) {
        self.statement_at(statement, Placement::Inner);
    }

    fn statement_at(&mut self, statement: &'t tree::Stmt, placement: Placement) {
        let kind = match statement.kind {
            StmtKind::Declare(_) | StmtKind::Let { .. } => ExtentKind::Declaration,
            _ => ExtentKind::Other,
        };
        self.holding(kind, |this| this.statement_itself(statement, placement));
    }

    fn statement_itself(&mut self, statement: &'t tree::Stmt, placement: Placement) {
        if !matches!(statement.kind, StmtKind::Block(_) | StmtKind::Functions(_)) {
            self.mark_line(statement.span);
        }
        match &statement.kind {
            StmtKind::Block(block) => self.statements_at(block, placement),
            StmtKind::Declare(id) => {
                let zero = self.zero_value(self.ty(self.source_local(*id).ty));
                self.declare_variable(*id, zero.into());
            }
            StmtKind::Let { pattern, value, otherwise: None } => self.let_pattern(pattern, value),
            StmtKind::Let { pattern, value, otherwise: Some(otherwise) } => {
                let subject = self.subject(value);
                self.bind_pattern_or(pattern, subject, |this| this.statements(otherwise));
            }
            StmtKind::Functions(functions) => self.nested_functions(functions),
            StmtKind::Assign { target, op, value } => self.assignment(target, *op, value, statement.span),
            StmtKind::Expr(expr) if placement == Placement::Tail && self.ty(expr.ty) == Type::VOID => {
                self.deliver(expr, Destination::Return)
            }
            StmtKind::Expr(expr) => self.deliver(expr, Destination::Discard),
            StmtKind::If { condition, then, otherwise } => {
                let mut then = |this: &mut Self| this.statements_at(then, placement);
                let mut otherwise = |this: &mut Self| this.statements_at(otherwise, placement);
                self.branch(condition, &mut then, &mut otherwise);
            }
            StmtKind::Loop { id, header, body } => self.loop_statement(*id, header, body, statement.span),
            StmtKind::Switch { subject, arms, handlers } => {
                self.source_switch(subject, arms, handlers, &|this, body| this.statements_at(body, placement));
            }
            StmtKind::Try { body, arms, finally: None } => self.try_with(body, arms, placement),
            StmtKind::Try { body, arms, finally: Some(finally) } => self.try_finally(body, arms, finally),
            StmtKind::Return(Some(value)) => self.deliver(value, Destination::Return),
            StmtKind::Return(None) => self.leave(Exit::Return, Atom::VOID.into()),
            StmtKind::Break(id) => self.leave(Exit::Break(self.own_loop(*id)), Atom::VOID.into()),
            StmtKind::Continue(id) => self.leave(Exit::Continue(self.own_loop(*id)), Atom::VOID.into()),
        }
    }

    pub(super) fn let_pattern(&mut self, pattern: &'t tree::Pattern, value: &'t tree::Expr) {
        match &pattern.kind {
            PatternKind::Bind(id, inner) if matches!(inner.kind, PatternKind::Wildcard) => {
                let value = self.compute(value);
                self.declare_variable(*id, value);
            }
            _ => {
                let subject = self.subject(value);
                self.bind_pattern(pattern, subject);
            }
        }
    }

    /// Tests the condition of an `if` or a `while`.
    pub(super) fn branch(
        &mut self,
        condition: &'t Condition,
        then: &mut dyn FnMut(&mut Self),
        otherwise: &mut dyn FnMut(&mut Self),
    ) {
        match condition {
            Condition::Expr(test) => match self.value(test) {
                // The other branch then asks for no functions, and cannot make this one seem to raise.
                Atom::TRUE => then(self),
                Atom::FALSE => otherwise(self),
                test => {
                    let (then, otherwise) = (self.block(then), self.block(otherwise));
                    self.push(Stmt::If(test, then, otherwise));
                }
            },
            Condition::Let(pattern, value) => {
                let subject = self.subject(value);
                self.switch(
                    subject,
                    vec![Choice { pattern, guard: None, is_small: false }],
                    &mut |this, _| then(this),
                    Some(otherwise),
                );
            }
        }
    }
}
