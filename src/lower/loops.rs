//! Loops. Whatever counts, C's `for` included, becomes the IR's counted loop, which later passes understand.

use super::Lowerer;
use super::exit::Scope;
use super::matching::Subject;
use super::standard::Hook;
use crate::check::tree::walk::Node;
use crate::check::tree::{self, BinaryOp, Condition, ExprKind, LoopHeader, LoopId, Pattern, StmtKind};
use crate::ir::{Atom, Expr, Label, Local, Op, Stmt};
use crate::source::Span;
use crate::types::{Type, TypeKind};

fn is_variable(expr: &tree::Expr, id: tree::LocalId) -> bool {
    matches!(expr.kind, ExprKind::Local(local) if local == id)
}

fn assigns(block: &[tree::Stmt], id: tree::LocalId) -> bool {
    fn is_target(target: &tree::Expr, id: tree::LocalId) -> bool {
        is_variable(target, id)
            || matches!(&target.kind, ExprKind::Tuple(parts) if parts.iter().any(|it| is_target(it, id)))
    }
    let mut found = false;
    for statement in block {
        Node::Stmt(statement).walk(&mut |node| {
            found |= matches!(node, Node::Stmt(tree::Stmt { kind: StmtKind::Assign { target, .. }, .. }) if is_target(target, id));
        });
    }
    found
}

impl<'t> Lowerer<'t> {
    pub(super) fn loop_statement(&mut self, id: LoopId, header: &'t LoopHeader, body: &'t [tree::Stmt], span: Span) {
        let turn = |this: &mut Self, label| _ = this.within(Scope::Loop(id, label), |this| this.statements(body));
        match header {
            LoopHeader::While(Condition::Expr(test)) => self.repeat(Some(test), turn, |_, _| {}),
            LoopHeader::While(test) => {
                let body = |this: &mut Self, label| {
                    this.branch(test, &mut |this| turn(this, label), &mut |this| this.push(Stmt::Break(label)));
                };
                self.repeat(None, body, |_, _| {});
            }
            LoopHeader::DoWhile(test) => self.repeat(None, turn, |this, label| this.break_unless(test, label)),
            LoopHeader::For { init, condition, step } => match self.as_range(init, condition.as_ref(), step, body) {
                Some((pattern, bounds, inclusive)) => self.range(pattern, bounds, inclusive, true, turn),
                None => self.c_style_for(init, condition.as_ref(), step, turn),
            },
            LoopHeader::Range { pattern, low, high, inclusive } => {
                let is_steady = pattern.as_variable().is_some_and(|id| !self.source_local(id).assigned);
                self.range(pattern, [low, high], *inclusive, is_steady, turn);
            }
            LoopHeader::Each { pattern, source } => {
                let source = self.value(source);
                self.each(source, |this, label, item| {
                    this.mark_line(span);
                    this.bind_pattern(pattern, Subject::Value(item));
                    turn(this, label);
                });
            }
        }
    }

    fn break_unless(&mut self, test: &'t tree::Expr, label: Label) {
        if !matches!(test.kind, ExprKind::Bool(true)) {
            self.mark_line(test.span);
            let holds = self.value(test);
            let fails = self.not(holds);
            self.when(fails, |this| this.push(Stmt::Break(label)));
        }
    }

    pub(super) fn repeat(
        &mut self,
        test: Option<&'t tree::Expr>,
        body: impl FnOnce(&mut Self, Label),
        step: impl FnOnce(&mut Self, Label),
    ) {
        let label = self.frame.builder.label();
        let body = self.block(|this| {
            test.into_iter().for_each(|test| this.break_unless(test, label));
            body(this, label);
        });
        let step = self.block(|this| step(this, label));
        self.push(Stmt::Loop { label, body, step });
    }

    fn c_style_for(
        &mut self,
        init: &'t [tree::Stmt],
        test: Option<&'t tree::Expr>,
        step: &'t [tree::Stmt],
        turn: impl FnOnce(&mut Self, Label),
    ) {
        init.iter().for_each(|statement| self.statement(statement));
        let declared = init.iter().flat_map(|statement| match &statement.kind {
            StmtKind::Declare(id) => vec![*id],
            StmtKind::Let { pattern, .. } => pattern.variables(),
            _ => Vec::new(),
        });
        let cells: Vec<_> = declared.filter(|&id| self.has_cell(id)).collect();
        self.repeat(test, turn, |this, _| {
            cells.into_iter().for_each(|id| this.renew_cell(id));
            this.statements(step);
        });
    }

    /// Recognises `for (int i = low; i < high; i++)` where the body changes neither `i` nor `high`.
    fn as_range(
        &self,
        init: &'t [tree::Stmt],
        test: Option<&'t tree::Expr>,
        step: &[tree::Stmt],
        body: &[tree::Stmt],
    ) -> Option<(&'t Pattern, [&'t tree::Expr; 2], bool)> {
        let ([init], [step], ExprKind::Binary(op, tested, high)) = (init, step, &test?.kind) else { return None };
        let StmtKind::Let { pattern, value: low, otherwise: None } = &init.kind else { return None };
        let StmtKind::Assign { target, op: Some(BinaryOp::Add), value } = &step.kind else { return None };
        let id = pattern.as_variable()?;
        // `i <= high` never fails when `high` is the type's greatest value, where a range would end.
        let inclusive = *op == BinaryOp::LessEqual && self.ty(low.ty) == Type::INT;
        let is_below_greatest = matches!(high.kind, ExprKind::Int(high) if high < i64::MAX.into());
        let counts = is_variable(tested, id) && is_variable(target, id) && matches!(value.kind, ExprKind::Int(1));
        let is_range =
            counts && self.ty(low.ty).as_int().is_some() && (*op == BinaryOp::Less || inclusive && is_below_greatest);
        (is_range && !self.has_cell(id) && self.is_steady(high) && !assigns(body, id)).then_some((
            pattern,
            [low, high],
            inclusive,
        ))
    }

    /// Whether an expression has no effect, and the same value whenever it is evaluated.
    fn is_steady(&self, expr: &tree::Expr) -> bool {
        match &expr.kind {
            ExprKind::Int(_) => true,
            ExprKind::Local(id) => !self.source_local(*id).assigned,
            ExprKind::Global(id) => self.checked.globals[*id].constant,
            ExprKind::Bound(_, inner) => self.is_steady(inner),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, left, right) => {
                self.is_steady(left) && self.is_steady(right)
            }
            _ => false,
        }
    }

    /// `is_steady`: the pattern is a name that the body does not assign, and so can be the counter itself.
    fn range(
        &mut self,
        pattern: &'t Pattern,
        bounds: [&'t tree::Expr; 2],
        inclusive: bool,
        is_steady: bool,
        turn: impl FnOnce(&mut Self, Label),
    ) {
        let bounds = bounds.map(|bound| self.value(bound));
        let variable = pattern.as_variable().filter(|_| is_steady);
        let counter = Local::new(variable.map(|id| self.source_local(id).name), self.type_of(bounds[0]));
        let (label, counter) = (self.frame.builder.label(), self.frame.builder.function.add_local(counter));
        let body = self.block(|this| {
            match variable {
                Some(id) => _ = this.frame.variables.insert(id, counter),
                None => this.bind_pattern(pattern, Subject::Value(counter.into())),
            }
            turn(this, label);
        });
        self.push(Stmt::For { label, counter, bounds, inclusive, body });
    }

    /// A loop over the items of a list, array, string or standard container.
    pub(super) fn each(&mut self, source: Atom, turn: impl FnOnce(&mut Self, Label, Atom)) {
        let ty = self.type_of(source);
        if let TypeKind::List(_) = self.types.kind(ty) {
            let rest = self.frame.builder.declare(Local::variable(Some("rest".into()), ty), source);
            let body = |this: &mut Self, label| {
                let is_empty = this.is_zero(rest.into());
                this.when(is_empty, |this| this.push(Stmt::Break(label)));
                let item = this.apply(Op::Field(0, 0), [rest.into()]);
                // Moving on first lets the item die as soon as the body has done with it.
                this.push(Stmt::Assign(rest, Expr::new(Op::Field(0, 1), [rest.into()])));
                turn(this, label, item);
            };
            return self.repeat(None, body, |_, _| {});
        }
        let source = self.snapshot(source);
        let [Some(enter), has, Some(item), Some(leave)] =
            [Hook::LoopEnter, Hook::LoopHas, Hook::LoopItem, Hook::LoopLeave].map(|hook| self.hook(ty, hook))
        else {
            let length = self.length(source);
            return self.counting(length, |this, label, index| {
                let item = this.apply(Op::Element, [source, index]);
                turn(this, label, item);
            });
        };
        let positions = self.apply(Op::Call(enter), [source]);
        self.with_cleanup(Expr::new(Op::Call(leave), [source]), |this| {
            this.counting(positions, |this, label, position| {
                if let Some(has) = has {
                    let is_used = this.apply(Op::Call(has), [source, position]);
                    let is_unused = this.not(is_used);
                    this.when(is_unused, |this| this.push(Stmt::Continue(label)));
                }
                let item = this.apply(Op::Call(item), [source, position]);
                turn(this, label, item);
            });
        });
    }
}
