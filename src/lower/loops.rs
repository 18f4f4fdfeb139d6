//! Loops. Whatever counts, C's `for` included, becomes the IR's counted loop, which later passes understand.

use super::Lowerer;
use super::exit::Scope;
use super::expansion::LoopBody;
use super::matching::Subject;
use super::standard::Author;
use crate::check::tree::library::{Form, SOME};
use crate::check::tree::walk::Node;
use crate::check::tree::{self, BinaryOp, Condition, ExprKind, LoopHeader, LoopId, Pattern, StmtKind};
use crate::ir::{Atom, Expr, Label, Local, Op, Stmt};
use crate::source::Span;
use crate::types::{Type, TypeKind};

fn is_variable(expr: &tree::Expr, id: tree::LocalId) -> bool {
    matches!(expr.kind, ExprKind::Local(local) if local == id)
}

fn is_target(target: &tree::Expr, id: tree::LocalId) -> bool {
    match &target.kind {
        ExprKind::Tuple(parts) => parts.iter().any(|part| is_target(part, id)),
        _ => is_variable(target, id),
    }
}

/// Whether any statement in a block, however deep, assigns a variable.
fn assigns(block: &[tree::Stmt], id: tree::LocalId) -> bool {
    let mut found = false;
    let mut visit = |node| {
        if let Node::Stmt(tree::Stmt { kind: StmtKind::Assign { target, .. }, .. }) = node {
            found |= is_target(target, id);
        }
    };
    for statement in block {
        Node::Stmt(statement).walk(&mut visit);
    }
    found
}

/// A loop that counts up by one.
struct Range<'t> {
    pattern: &'t Pattern,
    bounds: [&'t tree::Expr; 2],
    inclusive: bool,
    /// The pattern's variable, if it is only a name that the body does not assign, and so can be the counter itself.
    counter: Option<tree::LocalId>,
}

impl<'t> Lowerer<'t> {
    pub(super) fn loop_statement(&mut self, id: LoopId, header: &'t LoopHeader, body: &'t [tree::Stmt], span: Span) {
        let id = self.own_loop(id);
        let iteration = |this: &mut Self, label| _ = this.within(Scope::Loop(id, label), |this| this.statements(body));
        match header {
            LoopHeader::While(Condition::Expr(test)) => self.repeat(Some(test), iteration, |_, _| {}),
            LoopHeader::While(test) => {
                let body = |this: &mut Self, label| {
                    this.branch(test, &mut |this| iteration(this, label), &mut |this| this.push(Stmt::Break(label)));
                };
                self.repeat(None, body, |_, _| {});
            }
            LoopHeader::DoWhile(test) => self.repeat(None, iteration, |this, label| this.break_unless(test, label)),
            LoopHeader::For { init, condition, step } => match self.as_range(init, condition.as_ref(), step, body) {
                Some(range) => self.range(range, iteration),
                None => self.c_style_for(init, condition.as_ref(), step, iteration),
            },
            LoopHeader::Range { pattern, low, high, inclusive } => {
                let counter = pattern.as_variable().filter(|&id| !self.source_local(id).assigned);
                self.range(Range { pattern, bounds: [low, high], inclusive: *inclusive, counter }, iteration);
            }
            LoopHeader::Each { pattern, source } => {
                let source = self.value(source);
                if self.expand_loop(source, LoopBody { id, pattern, statements: body, span }) {
                    return;
                }
                self.each(source, |this, label, item| {
                    this.mark_line(span);
                    this.bind_pattern(pattern, Subject::Value(item));
                    iteration(this, label);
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

    /// A loop that tests `test`, runs `body`, and then `step`, which is also where `continue` goes.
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
        iteration: impl FnOnce(&mut Self, Label),
    ) {
        init.iter().for_each(|statement| self.statement(statement));
        let declared = init.iter().flat_map(|statement| match &statement.kind {
            StmtKind::Declare(id) => vec![*id],
            StmtKind::Let { pattern, .. } => pattern.variables(),
            _ => Vec::new(),
        });
        // Each iteration has variables of its own, so a closure that one captures does not see the next step.
        let cells: Vec<_> = declared.filter(|&id| self.has_cell(id)).collect();
        self.repeat(test, iteration, |this, _| {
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
    ) -> Option<Range<'t>> {
        let ([init], [step], ExprKind::Binary(op, tested, high)) = (init, step, &test?.kind) else { return None };
        let StmtKind::Let { pattern, value: low, otherwise: None } = &init.kind else { return None };
        let StmtKind::Assign { target, op: Some(BinaryOp::Add), value } = &step.kind else { return None };
        let id = pattern.as_variable()?;
        let ty = self.ty(low.ty);
        let counts_up = is_variable(tested, id) && is_variable(target, id) && matches!(value.kind, ExprKind::Int(1));
        if !counts_up || ty.as_int().is_none() {
            return None;
        }
        let inclusive = match (op, &high.kind) {
            (BinaryOp::Less, _) => false,
            // `i <= high` never fails when `high` is the type's greatest value, where a range would end.
            (BinaryOp::LessEqual, &ExprKind::Int(high)) if ty == Type::INT && high < i64::MAX.into() => true,
            _ => return None,
        };
        if self.has_cell(id) || !self.is_invariant(high) || assigns(body, id) {
            return None;
        }
        Some(Range { pattern, bounds: [low, high], inclusive, counter: Some(id) })
    }

    /// Whether an expression has no effect, and the same value whenever it is evaluated.
    fn is_invariant(&self, expr: &tree::Expr) -> bool {
        match &expr.kind {
            ExprKind::Int(_) => true,
            ExprKind::Local(id) => !self.source_local(*id).assigned,
            ExprKind::Global(id) => self.checked.globals[*id].constant,
            ExprKind::Bound(_, inner) => self.types.decl_of(self.ty(inner.ty)).is_none() && self.is_invariant(inner),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, left, right) => {
                self.is_invariant(left) && self.is_invariant(right)
            }
            _ => false,
        }
    }

    fn range(&mut self, range: Range<'t>, iteration: impl FnOnce(&mut Self, Label)) {
        let Range { pattern, bounds, inclusive, counter: variable } = range;
        let bounds = bounds.map(|bound| self.value(bound));
        let counter = Local::new(variable.map(|id| self.source_local(id).name), self.type_of(bounds[0]));
        let counter = self.frame.builder.function.add_local(counter);
        let label = self.frame.builder.label();
        let body = self.block(|this| {
            match variable {
                Some(id) => _ = this.frame.variables.insert(id, counter),
                None => this.bind_pattern(pattern, Subject::Value(counter.into())),
            }
            iteration(this, label);
        });
        self.push(Stmt::For { label, counter, bounds, inclusive, body });
    }

    /// A loop over the items of anything iterable.
    pub(super) fn each(&mut self, source: Atom, iteration: impl FnOnce(&mut Self, Label, Atom)) {
        if let TypeKind::List(_) = self.types.kind(self.type_of(source)) {
            return self.each_in_list(source, iteration);
        }
        let source = self.snapshot(source);
        if self.is_declared(source) {
            return self.each_by_instance(source, iteration);
        }
        let length = self.length(source);
        self.counting(length, |this, label, index| {
            let item = this.apply(Op::Element, [source, index]);
            iteration(this, label, item);
        });
    }

    fn each_by_instance(&mut self, source: Atom, iteration: impl FnOnce(&mut Self, Label, Atom)) {
        let forms = [Form::Start, Form::Step, Form::Finish];
        let [Some(start), Some(step), finish] = forms.map(|form| self.form(form, self.type_of(source))) else {
            unreachable!("the checker has found the instance");
        };
        let first = self.apply(Op::Call(start), [source]);
        let at = self.frame.builder.declare(Local::variable(Some("at".into()), self.type_of(first)), first);
        let body = |this: &mut Self, label| {
            let next = this.apply(Op::Call(step), [source, at.into()]);
            let selector = this.apply(Op::Tag, [next]);
            let has_ended = this.binary(BinaryOp::NotEqual, selector, Atom::int(SOME.into()));
            this.when(has_ended, |this| this.push(Stmt::Break(label)));
            let item = this.apply(Op::Field(SOME, 0), [next]);
            this.push(Stmt::Assign(at, Expr::new(Op::Field(SOME, 1), [next])));
            iteration(this, label, item);
        };
        let run = |this: &mut Self| this.repeat(None, body, |_, _| {});
        match (finish, self.finisher(self.type_of(source))) {
            (Some(finish), Some(Author::User)) => {
                self.with_finally(run, |this| _ = this.apply(Op::Call(finish), [source]))
            }
            (Some(finish), _) => self.with_cleanup(Expr::new(Op::Call(finish), [source]), run),
            (None, _) => run(self),
        }
    }

    fn each_in_list(&mut self, source: Atom, iteration: impl FnOnce(&mut Self, Label, Atom)) {
        let ty = self.type_of(source);
        let rest = self.frame.builder.declare(Local::variable(Some("rest".into()), ty), source);
        let body = |this: &mut Self, label| {
            let is_empty = this.is_zero(rest.into());
            this.when(is_empty, |this| this.push(Stmt::Break(label)));
            let item = this.apply(Op::Field(0, 0), [rest.into()]);
            // Moving on first lets the item die as soon as the body has done with it.
            this.push(Stmt::Assign(rest, Expr::new(Op::Field(0, 1), [rest.into()])));
            iteration(this, label, item);
        };
        self.repeat(None, body, |_, _| {});
    }
}
