//! Statements and conditions.

use super::Lowerer;
use super::choice::Choice;
use super::exit::Exit;
use super::expr::Destination;
use super::holds::ExtentKind;
use super::matching::Subject;
use crate::check::tree::{self, Condition, PatternKind, StmtKind};
use crate::ir::{Atom, Position, Stmt};
use crate::source::Span;
use crate::types::Type;

impl<'t> Lowerer<'t> {
    pub(super) fn mark_line(&mut self, span: Span) {
        if self.marks_lines {
            self.push(Stmt::Line(Position::new(&self.frame.builder.function.origin, span)));
        }
    }

    /// `ends_function`: nothing follows the block in a `void` function, so a call that ends it is a tail call.
    pub(super) fn statements(&mut self, block: &'t [tree::Stmt], ends_function: bool) {
        self.holding(ExtentKind::Other, |this| {
            for (index, statement) in block.iter().enumerate() {
                let is_last = match block.get(index + 1) {
                    Some(next) => {
                        matches!(next.kind, StmtKind::Return(None)) && this.frame.scopes.iter().all(|it| it.is_loop())
                    }
                    None => ends_function,
                };
                this.statement(statement, is_last);
            }
        });
    }

    pub(super) fn statement(&mut self, statement: &'t tree::Stmt, is_last: bool) {
        let kind = match statement.kind {
            StmtKind::Declare(_) | StmtKind::Let { .. } => ExtentKind::Declaration,
            _ => ExtentKind::Other,
        };
        self.holding(kind, |this| this.statement_itself(statement, is_last));
    }

    fn statement_itself(&mut self, statement: &'t tree::Stmt, is_last: bool) {
        if !matches!(statement.kind, StmtKind::Block(_) | StmtKind::Functions(_)) {
            self.mark_line(statement.span);
        }
        match &statement.kind {
            StmtKind::Block(block) => self.statements(block, is_last),
            StmtKind::Declare(id) => {
                let zero = self.zero_value(self.ty(self.source_local(*id).ty));
                self.declare_variable(*id, zero.into());
            }
            StmtKind::Let { pattern, value, otherwise: None } => self.let_pattern(pattern, value),
            StmtKind::Let { pattern, value, otherwise: Some(otherwise) } => {
                let subject = self.subject(value);
                self.bind_pattern_or(pattern, subject, |this| this.statements(otherwise, false));
            }
            StmtKind::Functions(functions) => self.nested_functions(functions),
            StmtKind::Assign { target, op, value } => self.assignment(target, *op, value, statement.span),
            StmtKind::Expr(expr) if is_last && self.ty(expr.ty) == Type::VOID => {
                self.deliver(expr, Destination::Return)
            }
            StmtKind::Expr(expr) => self.deliver(expr, Destination::Discard),
            StmtKind::If { condition, then, otherwise } => {
                self.branch(condition, &mut |this| this.statements(then, is_last), &mut |this| {
                    this.statements(otherwise, is_last)
                })
            }
            StmtKind::Loop { id, header, body } => self.loop_statement(*id, header, body, statement.span),
            StmtKind::Switch { subject, arms } => {
                let subject = self.subject(subject);
                self.switch(
                    subject,
                    Choice::of_arms(arms),
                    &mut |this, arm| this.statements(&arms[arm].body, is_last),
                    None,
                );
            }
            StmtKind::Try { body, arms, finally: None } => self.try_with(body, arms, is_last),
            StmtKind::Try { body, arms, finally: Some(finally) } => self.try_finally(body, arms, finally),
            StmtKind::Return(Some(value)) => self.deliver(value, Destination::Return),
            StmtKind::Return(None) => self.leave(Exit::Return, Atom::VOID.into()),
            StmtKind::Break(id) => self.leave(Exit::Break(*id), Atom::VOID.into()),
            StmtKind::Continue(id) => self.leave(Exit::Continue(*id), Atom::VOID.into()),
        }
    }

    pub(super) fn let_pattern(&mut self, pattern: &'t tree::Pattern, value: &'t tree::Expr) {
        match &pattern.kind {
            PatternKind::Bind(id, inner) if matches!(inner.kind, PatternKind::Wildcard) => {
                let value = self.compute(value);
                self.declare_variable(*id, value);
            }
            _ => {
                let subject: Subject = self.subject(value);
                self.bind_pattern(pattern, subject);
            }
        }
    }

    pub(super) fn branch(
        &mut self,
        condition: &'t Condition,
        then: &mut dyn FnMut(&mut Self),
        otherwise: &mut dyn FnMut(&mut Self),
    ) {
        match condition {
            Condition::Expr(test) => {
                let test = self.value(test);
                let (then, otherwise) = (self.block(then), self.block(otherwise));
                self.push(Stmt::If(test, then, otherwise));
            }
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
