//! Walks a function, and gives the graph an edge wherever control can go.

use super::{Builder, Kind};
use crate::check::tree::walk::Node;
use crate::check::tree::*;
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashSet;

impl Builder<'_> {
    pub(super) fn function(&mut self, lambda: &Lambda) {
        lambda.params.iter().for_each(|param| self.bind(param, Kind::Parameter));
        self.block(&lambda.body);
    }

    fn closure(&mut self, lambda: &Lambda) {
        let made = self.before_any_raise();
        let outside = std::mem::take(&mut self.surroundings);
        self.closures.push(made);
        self.stop();
        self.function(lambda);
        self.closures.pop();
        (self.here, self.surroundings) = (made, outside);
    }

    fn block(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Block(statements) => self.block(statements),
            StmtKind::Declare(local) => self.declare(*local, Kind::Other),
            StmtKind::Let { pattern, value, otherwise } => {
                self.expr(value);
                let matched = self.here;
                otherwise.iter().for_each(|otherwise| self.block(otherwise));
                self.here = matched;
                self.bind(pattern, Kind::Other);
            }
            StmtKind::Functions(functions) => functions.iter().for_each(|(_, lambda)| self.closure(lambda)),
            StmtKind::Assign { target, op, value } => self.assignment(target, op.is_some(), value),
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::If { condition, then, otherwise } => {
                self.condition(condition);
                self.either(|this| this.block(then), |this| this.block(otherwise));
            }
            StmtKind::Loop { id, header, body } => self.loop_statement(*id, header, body),
            StmtKind::Switch { subject, arms, handlers } => {
                self.catching(|this| this.expr(subject), Some(arms), handlers, |this, body| this.block(body));
            }
            StmtKind::Try { body, arms, finally } => {
                let attempt = |this: &mut Self| {
                    this.catching(|this| this.block(body), None, arms, |this, body| this.block(body));
                };
                match finally {
                    Some(finally) => self.with_finally(attempt, finally),
                    None => attempt(self),
                }
            }
            StmtKind::Return(value) => {
                value.iter().for_each(|value| self.expr(value));
                self.stop();
            }
            StmtKind::Break(id) => self.jump(self.surroundings.loops.get(id).map(|&[exit, _]| exit)),
            StmtKind::Continue(id) => self.jump(self.surroundings.loops.get(id).map(|&[_, next]| next)),
        }
    }

    /// A jump out of a closure has no target, and has been reported.
    fn jump(&mut self, target: Option<NodeIndex>) {
        if let Some(target) = target {
            self.may_go_to(target);
            self.surroundings.jumps.push(target);
        }
        self.stop();
    }

    fn loop_statement(&mut self, id: LoopId, header: &LoopHeader, body: &[Stmt]) {
        let [start, exit, next] = [(); 3].map(|()| self.label());
        self.surroundings.loops.insert(id, [exit, next]);
        match header {
            LoopHeader::For { init, .. } => self.block(init),
            LoopHeader::Range { low, high, .. } => [low, high].into_iter().for_each(|end| self.expr(end)),
            LoopHeader::Each { source, .. } => self.expr(source),
            LoopHeader::While(_) | LoopHeader::DoWhile(_) => {}
        }
        self.go_on_at(start);
        match header {
            LoopHeader::While(Condition::Expr(test)) | LoopHeader::For { condition: Some(test), .. } => {
                self.loop_test(test, exit);
            }
            LoopHeader::While(condition) => {
                self.condition(condition);
                self.may_go_to(exit);
            }
            LoopHeader::Range { pattern, .. } | LoopHeader::Each { pattern, .. } => {
                self.may_go_to(exit);
                self.bind(pattern, Kind::Item);
            }
            LoopHeader::For { .. } | LoopHeader::DoWhile(_) => {}
        }
        self.block(body);
        self.go_on_at(next);
        match header {
            LoopHeader::For { step, .. } => self.block(step),
            LoopHeader::DoWhile(test) => self.loop_test(test, exit),
            _ => {}
        }
        self.may_go_to(start);
        self.here = exit;
    }

    fn loop_test(&mut self, test: &Expr, exit: NodeIndex) {
        self.expr(test);
        if !matches!(test.kind, ExprKind::Bool(true)) {
            self.may_go_to(exit);
        }
    }

    fn condition(&mut self, condition: &Condition) {
        match condition {
            Condition::Expr(expr) => self.expr(expr),
            Condition::Let(pattern, value) => {
                self.expr(value);
                self.bind(pattern, Kind::Other);
            }
        }
    }

    /// The `subject`, and then its `arms` if it is a switch's, or its `handlers` if it raises.
    fn catching<B>(
        &mut self,
        subject: impl FnOnce(&mut Self),
        arms: Option<&[Arm<B>]>,
        handlers: &[Arm<B>],
        body: impl Fn(&mut Self, &B) + Copy,
    ) {
        let handler = self.guarded(subject);
        let on_exception = |this: &mut Self| {
            this.here = handler;
            this.arms(handlers, body);
        };
        self.either(|this| arms.into_iter().for_each(|arms| this.arms(arms, body)), on_exception);
    }

    fn arms<B>(&mut self, arms: &[Arm<B>], body: impl Fn(&mut Self, &B)) {
        let end = self.label();
        for arm in arms {
            self.bind(&arm.pattern, Kind::Other);
            arm.guard.iter().for_each(|guard| self.expr(guard));
            let tested = self.here;
            body(self, &arm.body);
            self.may_go_to(end);
            self.here = tested;
        }
        self.here = end;
    }

    /// A jump goes straight to its target. No read in the `finally` is missed, since an exception could go there.
    fn with_finally(&mut self, attempt: impl FnOnce(&mut Self), finally: &[Stmt]) {
        let first_jump = self.surroundings.jumps.len();
        let handler = self.guarded(attempt);
        let jumps = self.surroundings.jumps[first_jump..].to_vec();
        let first_read = self.read_log.len();
        self.block(finally);
        jumps.into_iter().for_each(|target| self.may_go_to(target));

        // After an exception the block does not lead on to what follows it, so only its reads matter.
        let finished = std::mem::replace(&mut self.here, handler);
        let read_locals = self.read_log[first_read..].iter().copied().collect::<FxHashSet<_>>();
        read_locals.into_iter().for_each(|local| self.add_read(local));
        self.here = finished;
    }

    pub(super) fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Local(local) => self.read(*local),
            ExprKind::Lambda(lambda) => self.closure(lambda),
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.expr(left);
                self.either(|this| this.expr(right), |_| {});
            }
            ExprKind::Conditional(condition, yes, no) => {
                self.expr(condition);
                self.either(|this| this.expr(yes), |this| this.expr(no));
            }
            ExprKind::Switch { subject, arms, handlers } => {
                self.catching(|this| this.expr(subject), Some(arms), handlers, Self::expr);
            }
            _ => {
                Node::Expr(expr).children(&mut |child| match child {
                    Node::Expr(child) => self.expr(child),
                    Node::Stmt(statement) => self.statement(statement),
                    Node::Pattern(pattern) => self.bind(pattern, Kind::Other),
                    Node::Lambda(lambda) => self.closure(lambda),
                });
                if matches!(expr.kind, ExprKind::Raise(_) | ExprKind::Block { value: None, .. }) {
                    self.stop();
                }
            }
        }
    }
}
