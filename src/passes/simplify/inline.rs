//! Inlining: which calls, and how their results reach the caller.
//!
//! The C compiler inlines too, but only after cells have been allocated. So a callee may be larger where seeing its
//! body is likely to save an allocation. Where it is not, a function with several callers is left for the C compiler to
//! inline, since one `static inline` function reads better than a copy of its body in each caller.

use super::rewrite::{Rewriter, Sink, Source};
use crate::ir::{Atom, Expr, Function, FunctionId, Inlining, Linkage, LocalId, Op, Stmt, each_stmt};
use crate::passes::tail_cons::is_library_code;
use crate::types::{Type, TypeKind};
use std::rc::Rc;

// Sizes are those of `Function::size`.
/// No larger than the call that it replaces.
const TRIVIAL_SIZE: usize = 4;
/// The limit for an ordinary call.
const SMALL_SIZE: usize = 20;
/// The limit for a call whose inlining may keep a struct, an object or a closure out of the heap.
const PROMISING_SIZE: usize = 64;
/// The limit for a call whose inlining may let `reuse` rebuild a cell.
const REBUILDING_SIZE: usize = 120;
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
    /// False while it is being simplified, and if it calls itself or never returns.
    can_inline: bool,
    /// Its only `Return` is its last statement.
    returns_only_at_end: bool,
    /// It makes cells with children of its result type, as the functions that update a tree do.
    makes_nodes: bool,
    /// It makes a cell or a closure of its result type.
    makes_result: bool,
}

impl Summary {
    pub fn unfinished(function: Function) -> Self {
        let size = function.size();
        Self { function, size, can_inline: false, returns_only_at_end: false, makes_nodes: false, makes_result: false }
    }

    pub fn finished(id: FunctionId, function: Function) -> Self {
        let mut return_count = 0;
        let mut is_recursive = false;
        let mut makes_nodes = false;
        let mut makes_result = false;
        each_stmt(&function.body, &mut |statement| {
            let Some(expr) = statement.expr() else { return };
            return_count += usize::from(matches!(statement, Stmt::Return(_)));
            is_recursive |= expr.op.function() == Some(id);
            makes_nodes |= makes_node(&function, expr);
            makes_result |= matches!(expr.op, Op::Construct(ty, _) | Op::Closure(ty, _) if ty == function.result);
        });
        let size = function.size();
        // A function that can only raise is seldom called, and would make its callers too large to inline.
        let is_cold = return_count == 0 && size > TRIVIAL_SIZE;
        let returns_only_at_end = return_count == 1 && matches!(function.body.last(), Some(Stmt::Return(_)));
        Self { function, size, can_inline: !is_recursive && !is_cold, returns_only_at_end, makes_nodes, makes_result }
    }
}

/// Whether an expression makes a cell of more than two fields, one of which is of the function's result type.
fn makes_node(function: &Function, expr: &Expr) -> bool {
    let is_child = |arg: &Atom| arg.as_local().is_some_and(|local| function.locals[local].ty == function.result);
    matches!(expr.op, Op::Construct(..)) && expr.args.len() > 2 && expr.args.iter().any(is_child)
}

fn takes_apart(function: &Function, cell: LocalId) -> bool {
    let mut found = false;
    each_stmt(&function.body, &mut |statement| {
        found |=
            statement.expr().is_some_and(|it| matches!(it.op, Op::Field(..) | Op::Tag) && it.args[0] == cell.into());
    });
    found
}

/// Choosing the calls.
impl Rewriter<'_, '_, '_> {
    fn callee_to_inline(&mut self, call: &Expr) -> Option<Rc<Summary>> {
        let Op::Call(id) = call.op else { return None };
        let callee = self.simplifier.summary(id);
        let should_inline = self.simplifier.inlines
            && callee.can_inline
            && self.depth < MOST_DEPTH
            && callee.size <= self.size_limit(&callee, call)
            && !self.would_add_recursion_to_library(&callee.function);
        if should_inline && self.simplifier.has_several_callers.contains(&id) && !self.gains_from_body(&callee, call) {
            self.simplifier.program.functions[id].is_inline = true;
            return None;
        }
        should_inline.then_some(callee)
    }

    /// Whether a copy of the body is no longer than the call, or lets a later pass do what the C compiler cannot.
    fn gains_from_body(&self, callee: &Summary, call: &Expr) -> bool {
        callee.size <= TRIVIAL_SIZE
            || self.is_part_of_loop(callee, call)
            || callee.makes_result && callee.size <= SMALL_SIZE
            || self.takes_apart_known_cell(&callee.function, call)
            || self.may_enable_reuse(callee)
            || self.enters_library_from_loop(&callee.function)
    }

    /// Whether the callee reads a cell that this function has made, and that folding could see through.
    fn takes_apart_known_cell(&self, callee: &Function, call: &Expr) -> bool {
        let is_known = |arg: Atom| {
            let made = self.facts.definition(arg).map(|made| made.op);
            matches!(made, Some(Op::Construct(ty, _)) if self.keeps_its_fields(ty))
        };
        callee.params.iter().zip(&call.args).any(|(&param, &arg)| is_known(arg) && takes_apart(callee, param))
    }

    /// Such a call is often to a container, as `Vec::push` is. With its body in the loop, the stores of roots move to
    /// the rare path that allocates, and a container in the frame can stay in registers.
    fn enters_library_from_loop(&self, callee: &Function) -> bool {
        let is_in_library = |function: &Function| is_library_code(self.simplifier.program, &function.origin);
        self.loop_depth > 0 && is_in_library(callee) && !is_in_library(&self.builder.function)
    }

    fn size_limit(&self, callee: &Summary, call: &Expr) -> usize {
        if self.is_clearer_as_a_call(&callee.function) {
            0
        } else if self.is_part_of_loop(callee, call) {
            LOOP_PART_SIZE
        } else if self.growth > MOST_GROWTH {
            TRIVIAL_SIZE
        } else if self.may_enable_reuse(callee) {
            REBUILDING_SIZE
        } else if self.gives_stack_candidate(callee) || call.args.iter().any(|&arg| self.is_stack_candidate(arg)) {
            PROMISING_SIZE
        } else {
            SMALL_SIZE
        }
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

    /// A helper such as a tree's `balance` can rebuild its caller's dead cell only once it is inlined.
    fn may_enable_reuse(&self, callee: &Summary) -> bool {
        let (caller, tree) = (&self.builder.function, callee.function.result);
        callee.makes_nodes && caller.result == tree && caller.param_types().any(|ty| ty == tree)
    }

    /// Whether the callee's result is of a type that `stack` could put in the caller's frame.
    fn gives_stack_candidate(&self, callee: &Summary) -> bool {
        let (program, result) = (&self.simplifier.program, callee.function.result);
        match program.types.kind(result) {
            TypeKind::Function(_) => true,
            TypeKind::Named(..) => !self.keeps_its_fields(result),
            _ => false,
        }
    }

    /// Whether an argument is a closure, a struct or an object that this function has made.
    fn is_stack_candidate(&self, arg: Atom) -> bool {
        match self.facts.definition(arg).map(|made| made.op) {
            Some(Op::Construct(ty, _)) => !self.keeps_its_fields(ty),
            Some(Op::Closure(..)) => true,
            _ => false,
        }
    }

    /// With a second call of itself, a function such as `List::map` would look like a walk over a tree. `peel` would
    /// then rewrite the call that `tail-cons` has to make a loop of.
    fn would_add_recursion_to_library(&self, callee: &Function) -> bool {
        if !is_library_code(self.simplifier.program, &self.builder.function.origin) {
            return false;
        }
        let mut calls_back = false;
        each_stmt(&callee.body, &mut |statement| {
            calls_back |= statement.expr().is_some_and(|expr| expr.op == Op::Call(self.id));
        });
        calls_back
    }
}

/// Copying their bodies.
impl Rewriter<'_, '_, '_> {
    /// Improves an expression, perhaps adding statements before it.
    pub fn value(&mut self, expr: Expr) -> Expr {
        let expr = self.fold(expr);
        let Some(callee) = self.callee_to_inline(&expr) else { return expr };
        if callee.returns_only_at_end {
            return self.within_callee(&callee, &expr, Sink::Return, Self::copy_up_to_result);
        }
        let ty = callee.function.result;
        let result = (ty != Type::VOID).then(|| self.builder.declare_blank(ty));
        self.inline_into(&callee, &expr, Sink::into_local(result));
        result.map_or(Atom::VOID, Atom::Local).into()
    }

    /// Improves an expression and sends its value on.
    pub fn send(&mut self, expr: Expr, sink: Sink) {
        let expr = self.fold(expr);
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
