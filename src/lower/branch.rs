//! Expressions that branch: `?:`, `&&`, `||`, `switch`, `let ... in` and `do`.
//!
//! Each branch sends its value to the destination itself, so a call that ends a branch can be a tail call:
//!
//! ```text
//! return n == 0 ? a : f(n);    becomes    if (n == 0) return a; else return f(n);
//! ```

use super::Lowerer;
use super::exit::{Exit, Scope};
use super::holds::ExtentKind;
use super::statement::Placement;
use crate::check::tree::{self, Arm, BinaryOp, ExprKind};
use crate::ir::{Atom, Block, Expr, LocalId, Stmt};
use crate::types::Type;

#[derive(Clone, Copy)]
pub enum Destination {
    Discard,
    Return,
    Assign(LocalId),
}

/// An expression that branches, once what comes before its branches has been evaluated.
pub enum Branches<'t> {
    If {
        test: Atom,
        then: Branch<'t>,
        otherwise: Branch<'t>,
    },
    Switch {
        subject: &'t tree::Expr,
        arms: &'t [Arm<tree::Expr>],
        handlers: &'t [Arm<tree::Expr>],
    },
    Block {
        statements: &'t [tree::Stmt],
        value: Option<&'t tree::Expr>,
    },
    /// The body of a `let ... in`.
    One(&'t tree::Expr),
}

pub enum Branch<'t> {
    Expr(&'t tree::Expr),
    /// The result of an `&&` or `||` whose left side decides it.
    Constant(Atom),
}

impl<'t> Lowerer<'t> {
    /// Evaluates any expression, and sends its value to the destination.
    pub(super) fn deliver(&mut self, expr: &'t tree::Expr, destination: Destination) {
        match self.start_branching(expr) {
            Some(branches) => self.deliver_branches(branches, destination),
            None => {
                let value = self.compute(expr);
                self.send(value, destination);
            }
        }
    }

    /// Has the branches assign a new variable, and gives that.
    pub(super) fn join_branches(&mut self, branches: Branches<'t>, ty: Type) -> Atom {
        if ty == Type::VOID {
            self.deliver_branches(branches, Destination::Discard);
            return Atom::VOID;
        }
        let result = self.frame.builder.declare_blank(ty);
        self.deliver_branches(branches, Destination::Assign(result));
        result.into()
    }

    /// Evaluates an expression as far as its branches. If it has none, this does nothing.
    pub(super) fn start_branching(&mut self, expr: &'t tree::Expr) -> Option<Branches<'t>> {
        let (test, then, otherwise) = match &expr.kind {
            ExprKind::Conditional(test, then, otherwise) => (test, Branch::Expr(then), Branch::Expr(otherwise)),
            ExprKind::Binary(BinaryOp::And, left, right) => (left, Branch::Expr(right), Branch::Constant(Atom::FALSE)),
            ExprKind::Binary(BinaryOp::Or, left, right) => (left, Branch::Constant(Atom::TRUE), Branch::Expr(right)),
            ExprKind::Switch { subject, arms, handlers } => return Some(Branches::Switch { subject, arms, handlers }),
            ExprKind::Block { statements, value } => {
                return Some(Branches::Block { statements, value: value.as_deref() });
            }
            ExprKind::Let { pattern, value, body } => {
                self.let_pattern(pattern, value);
                return Some(Branches::One(body));
            }
            _ => return None,
        };
        Some(Branches::If { test: self.value(test), then, otherwise })
    }

    fn deliver_branches(&mut self, branches: Branches<'t>, destination: Destination) {
        match branches {
            Branches::If { test, then, otherwise } => {
                let then = self.branch_block(then, destination);
                let otherwise = self.branch_block(otherwise, destination);
                self.push(Stmt::If(test, then, otherwise));
            }
            Branches::Switch { subject, arms, handlers } => {
                self.source_switch(subject, arms, handlers, &|this, body| {
                    this.mark_line(body.span);
                    this.deliver(body, destination);
                })
            }
            Branches::Block { statements, value } => {
                self.holding(ExtentKind::Other, |this| this.deliver_block(statements, value, destination));
            }
            Branches::One(body) => self.deliver(body, destination),
        }
    }

    fn deliver_block(&mut self, statements: &'t [tree::Stmt], value: Option<&'t tree::Expr>, destination: Destination) {
        let ends_void_function = matches!(destination, Destination::Return)
            && self.frame.builder.function.result == Type::VOID
            && self.frame.scopes.iter().all(Scope::allows_tail_calls)
            && value.is_none_or(|value| matches!(value.kind, ExprKind::Void));
        self.each_statement(statements, if ends_void_function { Placement::Tail } else { Placement::Inner });
        match value {
            Some(value) => {
                self.mark_line(value.span);
                self.deliver(value, destination);
            }
            None => self.frame.builder.exit(Stmt::Unreachable),
        }
    }

    fn branch_block(&mut self, branch: Branch<'t>, destination: Destination) -> Block {
        self.block(|this| match branch {
            Branch::Expr(expr) => this.deliver(expr, destination),
            Branch::Constant(constant) => this.send(constant.into(), destination),
        })
    }

    fn send(&mut self, value: Expr, destination: Destination) {
        let value = self.static_if_constant(value);
        if self.frame.builder.has_diverged() {
            return;
        }
        match destination {
            Destination::Discard => self.push(Stmt::Do(value)),
            Destination::Return => self.leave(Exit::Return, value),
            Destination::Assign(local) => self.push(Stmt::Assign(local, value)),
        }
    }
}
