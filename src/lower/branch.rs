//! Expressions that branch: `?:`, `&&`, `||`, `switch` and `let ... in`.
//!
//! Each branch sends its value to the destination itself, so a call that ends a branch can be a tail call:
//!
//! ```text
//! return n == 0 ? a : f(n);    becomes    if (n == 0) return a; else return f(n);
//! ```

use super::Lowerer;
use super::choice::Choice;
use super::exit::Exit;
use super::matching::Subject;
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
        subject: Subject,
        arms: &'t [Arm<tree::Expr>],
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
            ExprKind::Switch { subject, arms } => {
                return Some(Branches::Switch { subject: self.subject(subject), arms });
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
            Branches::Switch { subject, arms } => {
                let mut deliver_arm = |this: &mut Self, arm: usize| {
                    this.mark_line(arms[arm].body.span);
                    this.deliver(&arms[arm].body, destination);
                };
                self.switch(subject, Choice::of_arms(arms), &mut deliver_arm, None);
            }
            Branches::One(body) => self.deliver(body, destination),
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
