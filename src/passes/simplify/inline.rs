//! Inlining by copying a body: which calls, and how their results reach the caller.
//!
//! The C compiler inlines too, but only after cells have been allocated. So a body is copied where seeing it is likely
//! to spare a cell, as `gains.rs` estimates, and otherwise only where the copy adds no code. See `passes::inlining`.

use super::rewrite::{Rewriter, Sink, Source};
use crate::ir::{Atom, Expr, Function, FunctionId, Inlining, Linkage, LocalId, Op, Stmt, each_stmt};
use crate::passes::inlining::{Frequency, is_slow_path, worth};
use crate::types::Type;
use std::rc::Rc;

// Sizes are those of `Function::size`.
/// No larger than the call that it replaces.
const TRIVIAL_SIZE: usize = 4;
/// The limit for a function's only call. A larger function reads better apart.
const ONLY_CALL_SIZE: usize = 20;
/// The limit for what cells can pay for.
const LARGEST_COPY: usize = 200;
/// The limit for a call that is part of a loop over an `iterable`.
const LOOP_PART_SIZE: usize = 300;
/// Once this much has been inlined into a function, only trivial calls are.
const MOST_GROWTH: usize = 1500;
/// The most inlined calls, one inside another.
const MOST_DEPTH: usize = 12;

/// What callers need to know of a function.
pub struct Summary {
    pub function: Function,
    pub size: usize,
    /// False while it is being simplified, and if it calls itself or is seldom called.
    can_inline: bool,
    /// Its only `Return` is its last statement.
    returns_only_at_end: bool,
}

impl Summary {
    /// For a function that is not to be inlined whole.
    pub fn unfinished(function: Function) -> Self {
        let size = function.size();
        Self { function, size, can_inline: false, returns_only_at_end: false }
    }

    pub fn finished(id: FunctionId, function: Function) -> Self {
        let mut return_count = 0;
        let mut is_recursive = false;
        each_stmt(&function.body, &mut |statement| {
            return_count += usize::from(matches!(statement, Stmt::Return(_)));
            is_recursive |= statement.expr().is_some_and(|expr| expr.op.function() == Some(id));
        });
        let size = function.size();
        // A function that can only raise is seldom called, and would make its callers too large to inline.
        let is_cold = (return_count == 0 || is_slow_path(&function)) && size > TRIVIAL_SIZE;
        let returns_only_at_end = return_count == 1 && matches!(function.body.last(), Some(Stmt::Return(_)));
        Self { function, size, can_inline: !is_recursive && !is_cold, returns_only_at_end }
    }
}

/// Choosing the calls.
impl Rewriter<'_, '_, '_> {
    fn callee_to_inline(&mut self, call: &Expr) -> Option<Rc<Summary>> {
        let Op::Call(id) = call.op else { return None };
        let callee = self.simplifier.summary(id);
        let should_inline = self.simplifier.inlines
            && callee.can_inline
            && self.depth < MOST_DEPTH
            && callee.size <= self.size_limit(id, &callee, call);
        should_inline.then_some(callee)
    }

    fn size_limit(&self, id: FunctionId, callee: &Summary, call: &Expr) -> usize {
        if self.is_clearer_as_a_call(&callee.function) {
            return 0;
        }
        if self.is_part_of_loop(callee, call) {
            return LOOP_PART_SIZE;
        }
        if self.growth > MOST_GROWTH || callee.size > LARGEST_COPY {
            return TRIVIAL_SIZE;
        }
        let free = if self.simplifier.has_several_callers.contains(&id) { TRIVIAL_SIZE } else { ONLY_CALL_SIZE };
        free + worth(self.gain_from_body(&callee.function, call), self.frequency)
    }

    /// Whether the callee steps through an `iterable`, or is given a record of known closures, such as a `Seq`. With
    /// all such calls inlined, a chain is one loop that calls its lambdas directly.
    fn is_part_of_loop(&self, callee: &Summary, call: &Expr) -> bool {
        callee.function.origin.iterates || call.args.iter().any(|&arg| self.is_record_of_closures(arg))
    }

    fn is_record_of_closures(&self, value: Atom) -> bool {
        let is_closure = |&field: &Atom| self.made(field).is_some_and(|made| matches!(made.op, Op::Closure(..)));
        self.made(value).is_some_and(|made| {
            matches!(made.op, Op::Construct(ty, _) if self.simplifier.program.types.is_record(ty))
                && made.args.iter().any(|field| is_closure(field) || self.is_record_of_closures(*field))
        })
    }

    /// Exports, `main` and the derived `show`s gain nothing by inlining, and are easier to find where they are.
    fn is_clearer_as_a_call(&self, callee: &Function) -> bool {
        matches!(self.builder.function.linkage, Linkage::Export(_))
            || callee.origin.path == ["main"]
            || callee.origin.module.is_none() && callee.origin.path == ["show"]
    }
}

/// Copying their bodies.
impl Rewriter<'_, '_, '_> {
    /// Improves an expression, perhaps adding statements before it.
    pub fn value(&mut self, expr: Expr) -> Expr {
        let expr = self.fold(expr);
        if let Some(start) = self.start_to_inline(&expr) {
            return self.through_variable(start.function.result, |this, target| this.try_start(&start, expr, target));
        }
        let Some(callee) = self.callee_to_inline(&expr) else { return expr };
        if callee.returns_only_at_end {
            return self.within_callee(&callee, &expr, Sink::Return, Self::copy_up_to_result);
        }
        let inline = |this: &mut Self, target| this.inline_into(&callee, &expr, Sink::into_local(target));
        self.through_variable(callee.function.result, inline)
    }

    /// The value that `assign` gives to a new variable. There is none for `void`.
    fn through_variable(&mut self, ty: Type, assign: impl FnOnce(&mut Self, Option<LocalId>)) -> Expr {
        let result = (ty != Type::VOID).then(|| self.builder.declare_blank(ty));
        assign(self, result);
        result.map_or(Atom::VOID, Atom::Local).into()
    }

    /// Improves an expression and sends its value on.
    pub fn send(&mut self, expr: Expr, sink: Sink) {
        let expr = self.fold(expr);
        if let (Sink::Store { target, exit: None }, Some(start)) = (sink, self.start_to_inline(&expr)) {
            return self.try_start(&start, expr, target);
        }
        match self.callee_to_inline(&expr) {
            Some(callee) => self.inline_into(&callee, &expr, sink),
            None => self.store(expr, sink),
        }
    }

    fn inline_into(&mut self, callee: &Summary, call: &Expr, sink: Sink) {
        match sink {
            // An early `return` needs somewhere to jump to.
            Sink::Store { target, exit: None } if !callee.returns_only_at_end => {
                let label = self.builder.label();
                let sink = Sink::Store { target, exit: Some(label) };
                let body = self.nested(|this| this.within_callee(callee, call, sink, Self::copy_body));
                self.builder.push(Stmt::Labeled(label, body));
            }
            _ => self.within_callee(callee, call, sink, Self::copy_body),
        }
    }

    /// A start is not tried before a call that another start makes.
    fn start_to_inline(&self, call: &Expr) -> Option<Rc<Summary>> {
        let Op::Call(id) = call.op else { return None };
        self.simplifier.starts.get(&id).filter(|_| self.depth == 0 && self.frequency > Frequency::Once).cloned()
    }

    /// Copies a callee's start, and makes the real call where that runs off its end.
    fn try_start(&mut self, start: &Summary, call: Expr, target: Option<LocalId>) {
        let done = self.builder.label();
        let attempt = self.nested(|this| {
            this.within_callee(start, &call, Sink::Store { target, exit: Some(done) }, Self::copy_body);
            // Known arguments may have decided that the start returns.
            if !this.has_exited() {
                this.store(call, Sink::into_local(target));
            }
        });
        self.builder.push(Stmt::Labeled(done, attempt));
    }

    /// Binds the callee's parameters to the call's arguments, and lets `copy` copy its body.
    fn within_callee<T>(
        &mut self,
        callee: &Summary,
        call: &Expr,
        returns: Sink,
        copy: fn(&mut Self, &mut Source<'_>) -> T,
    ) -> T {
        let function = &callee.function;
        let mut source = self.source(function, returns);
        let first_local = LocalId::new(self.builder.function.locals.len());
        for (&param, &arg) in function.params.iter().zip(&call.args) {
            source.atoms[param.index()] = self.bind(function.locals[param], arg.into());
        }
        self.growth += callee.size;
        self.depth += 1;
        let position = self.position.clone();
        let result = copy(self, &mut source);
        self.position = position;
        self.depth -= 1;
        if let Op::Call(function) = call.op
            && callee.size > TRIVIAL_SIZE
        {
            self.mark_locals(Inlining { function, first_local });
        }
        result
    }

    /// Notes where the newest locals came from, so that the emitter can say whose their code was.
    fn mark_locals(&mut self, inlining: Inlining) {
        for local in &mut self.builder.function.locals[inlining.first_local.index()..] {
            local.inlining = Some(inlining);
        }
    }

    fn copy_body(&mut self, source: &mut Source<'_>) {
        self.statements(source, &source.function.body);
    }

    /// Copies a body but for the `Return` at its end, and gives the expression that it returns. That stays in sight of
    /// folding, as it would not if it were assigned to a variable.
    fn copy_up_to_result(&mut self, source: &mut Source<'_>) -> Expr {
        let Some((Stmt::Return(result), before)) = source.function.body.split_last() else {
            unreachable!("the function returns at its end")
        };
        self.statements(source, before);
        if self.has_exited() {
            return Atom::zero(source.function.result).into();
        }
        self.value(self.expr(source, result))
    }
}
