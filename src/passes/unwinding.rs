//! Turns `Try` and `Raise` into plain control flow.
//!
//! A raise stores its exception and jumps, or returns; after a call that may have done so, the caller tests for that.
//! So a `try` costs nothing to enter, and variables need no saving. The tests appear only where they matter: an
//! exception that no handler above could catch ends the program from where it is raised.

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Atom, Block, Builder, Catches, Data, Effect, Expr, Function, FunctionId, Label, Local};
use crate::ir::{Op, Program, Raising, Stmt, each_stmt};
use crate::options::Options;
use crate::types::Type;
use fixedbitset::FixedBitSet;
use petgraph::Direction;
use rustc_hash::FxHashMap;

/// Exceptions, by selector.
type Exceptions = FixedBitSet;

fn with_caught(mut wanted: Exceptions, catches: &Catches) -> Exceptions {
    match catches {
        Catches::All => wanted.insert_range(..),
        Catches::Only(selectors) => wanted.extend(selectors.iter().map(|&selector| selector as usize)),
    }
    wanted
}

/// The selectors of the exceptions that a function makes, by the atoms that hold them.
fn known_exceptions(program: &Program<'_>, function: &Function) -> FxHashMap<Atom, u32> {
    let mut known = FxHashMap::default();
    each_stmt(&function.body, &mut |statement| match *statement {
        Stmt::Let(local, Expr { op: Op::Construct(Type::EXN, selector), .. }) if !function.locals[local].mutable => {
            known.insert(local.into(), selector);
        }
        Stmt::Raise(_, [_, exception, _]) => {
            if let Some(&Data::Cell(Expr { op: Op::Construct(_, selector), .. })) = program.static_data(exception) {
                known.insert(exception, selector);
            }
        }
        _ => {}
    });
    known
}

fn may_be_among(wanted: &Exceptions, selector: Option<&u32>) -> bool {
    selector.map_or(!wanted.is_clear(), |&selector| wanted[selector as usize])
}

struct Analysis {
    calls: CallGraph,
    /// For each node, the exceptions that a handler in some caller may catch.
    wanted: Vec<Exceptions>,
    /// For each node, whether it may return with an exception pending.
    unwinds: Vec<bool>,
}

impl Analysis {
    fn of(program: &Program<'_>) -> Self {
        let calls = CallGraph::of(program, |_, _| true);
        let (none, count) = (Exceptions::with_capacity(program.types.exceptions.len()), calls.graph.node_count());
        let mut this = Self { calls, wanted: vec![none.clone(); count], unwinds: vec![false; count] };
        for id in program.live_functions() {
            this.note_handlers(program, &program.functions[id], &program.functions[id].body, &none);
        }
        let graph = &this.calls.graph;
        let mut pending: Vec<_> = graph.node_indices().filter(|node| !this.wanted[node.index()].is_clear()).collect();
        while let Some(caller) = pending.pop() {
            let wanted = this.wanted[caller.index()].clone();
            for callee in graph.neighbors(caller) {
                if !wanted.is_subset(&this.wanted[callee.index()]) {
                    this.wanted[callee.index()].union_with(&wanted);
                    pending.push(callee);
                }
            }
        }
        pending.extend(graph.node_indices().filter(|node| match graph[*node] {
            Callee::Function(id) => raises_any(program, &program.functions[id], &this.wanted[node.index()]),
            _ => false,
        }));
        while let Some(node) = pending.pop() {
            if !this.wanted[node.index()].is_clear() && !std::mem::replace(&mut this.unwinds[node.index()], true) {
                pending.extend(graph.neighbors_directed(node, Direction::Incoming));
            }
        }
        this
    }

    fn note_handlers(&mut self, program: &Program<'_>, function: &Function, block: &Block, caught: &Exceptions) {
        for statement in block {
            if let Stmt::Try { catches, body, handler, .. } = statement {
                self.note_handlers(program, function, body, &with_caught(caught.clone(), catches));
                self.note_handlers(program, function, handler, caught);
            } else if let Some(callee) = statement.expr().and_then(|expr| Callee::of(program, function, expr)) {
                self.wanted[self.calls.index(callee).index()].union_with(caught);
            } else {
                statement.blocks().for_each(|inner| self.note_handlers(program, function, inner, caught));
            }
        }
    }

    fn unwinds(&self, callee: Callee) -> bool {
        self.unwinds[self.calls.index(callee).index()]
    }
}

fn raises_any(program: &Program<'_>, function: &Function, wanted: &Exceptions) -> bool {
    if wanted.is_clear() {
        return false;
    }
    let (known, mut found) = (known_exceptions(program, function), false);
    each_stmt(&function.body, &mut |statement| {
        found |= matches!(statement, Stmt::Raise(_, [_, exception, _]) if may_be_among(wanted, known.get(exception)));
    });
    found
}

pub fn run(program: &mut Program<'_>, _: &Options) {
    let analysis = Analysis::of(program);
    for id in program.live_functions() {
        let mut builder = Builder { function: program.functions[id].take() };
        let known = known_exceptions(program, &builder.function);
        let body = builder.open();
        let wanted = &analysis.wanted[analysis.calls.index(Callee::Function(id)).index()];
        let mut rewriter = Rewriter { program, analysis: &analysis, id, builder, known };
        rewriter.statements(body, Context { handler: None, wanted });
        program.functions[id] = rewriter.builder.function;
    }
}

#[derive(Clone, Copy)]
struct Context<'c> {
    /// Leads to the nearest handler in this function.
    handler: Option<Label>,
    wanted: &'c Exceptions,
}

struct Rewriter<'r, 't> {
    program: &'r mut Program<'t>,
    analysis: &'r Analysis,
    id: FunctionId,
    builder: Builder,
    known: FxHashMap<Atom, u32>,
}

impl Rewriter<'_, '_> {
    fn runtime(&mut self, name: &str, result: Type, args: impl IntoIterator<Item = Atom>) -> Expr {
        Expr::new(self.program.runtime(name, result, Effect::Writes), args)
    }

    fn perform(&mut self, name: &str, args: impl IntoIterator<Item = Atom>) {
        let call = self.runtime(name, Type::VOID, args);
        self.builder.push(Stmt::Do(call));
    }

    fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        let condition = self.builder.declare(Local::new(None, Type::BOOL), condition);
        let outer = self.builder.open();
        then(self);
        let then = self.builder.close(outer);
        self.builder.push(Stmt::If(condition.into(), then, Vec::new()));
    }

    /// Goes to wherever a pending exception belongs.
    fn unwind(&mut self, handler: Option<Label>, returns: bool) {
        match handler {
            Some(handler) => self.builder.push(Stmt::Break(handler)),
            None if returns => self.builder.push(Stmt::Return(Atom::zero(self.builder.function.result).into())),
            None => {
                self.perform("lam_uncaught", []);
                self.builder.push(Stmt::Unreachable);
            }
        }
    }

    fn check(&mut self, handler: Option<Label>, returns: bool) {
        let is_raised = self.runtime("lam_raised", Type::BOOL, []);
        self.when(is_raised, |this| this.unwind(handler, returns));
    }

    fn return_checked(&mut self, call: Expr) {
        let (ty, storage) = (self.builder.function.result, self.builder.function.result_storage);
        let result = self.builder.declare(Local { storage, ..Local::new(None, ty) }, call);
        self.check(None, false);
        self.builder.push(Stmt::Return(if ty == Type::VOID { Atom::VOID } else { result.into() }.into()));
    }

    fn block(&mut self, block: Block, context: Context<'_>) -> Block {
        let outer = self.builder.open();
        self.statements(block, context);
        self.builder.close(outer)
    }

    fn statements(&mut self, block: Block, context: Context<'_>) {
        for mut statement in block {
            let callee = statement.expr().and_then(|expr| Callee::of(self.program, &self.builder.function, expr));
            match statement {
                _ if callee.is_some_and(|callee| self.analysis.unwinds(callee)) => self.call(statement, context),
                Stmt::Raise(raising, [Atom::TRUE, exception, site]) => self.raise(raising, exception, site, context),
                Stmt::Raise(raising, [condition, exception, site]) => {
                    let is_caught = may_be_among(context.wanted, self.known.get(&exception));
                    let unlikely = self.program.runtime("lam_unlikely", Type::BOOL, Effect::None);
                    let condition = if is_caught { Expr::new(unlikely, [condition]) } else { condition.into() };
                    self.when(condition, |this| this.raise(raising, exception, site, context));
                }
                Stmt::Try { catches, body, exception, handler } => {
                    let (done, caught) = (self.builder.label(), self.builder.label());
                    let wanted = &with_caught(context.wanted.clone(), &catches);
                    let mut body = self.block(body, Context { handler: Some(caught), wanted });
                    body.push(Stmt::Break(done));
                    let mut whole = vec![
                        Stmt::Labeled(caught, body),
                        Stmt::Let(exception, self.runtime("lam_catch", Type::EXN, [])),
                    ];
                    whole.extend(self.block(handler, context));
                    self.builder.push(Stmt::Labeled(done, whole));
                }
                _ => {
                    statement.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner), context));
                    self.builder.push(statement);
                }
            }
        }
    }

    fn call(&mut self, statement: Stmt, context: Context<'_>) {
        let returns = self.analysis.unwinds(Callee::Function(self.id));
        match statement {
            Stmt::Return(_) if returns => self.builder.push(statement),
            Stmt::Return(call) => self.return_checked(call),
            // The variable keeps its value if the call raises.
            Stmt::Assign(variable, call) if context.handler.is_some() => {
                let result = Local { name: None, mutable: false, ..self.builder.function.locals[variable] };
                let result = self.builder.declare(result, call);
                self.check(context.handler, returns);
                self.builder.push(Stmt::Assign(variable, Atom::Local(result).into()));
            }
            _ => {
                self.builder.push(statement);
                self.check(context.handler, returns);
            }
        }
    }

    fn raise(&mut self, raising: Raising, exception: Atom, site: Atom, context: Context<'_>) {
        let is_caught = may_be_among(context.wanted, self.known.get(&exception));
        if !is_caught && raising == Raising::Afresh {
            self.perform("lam_fail", [exception, site]);
            return self.builder.push(Stmt::Unreachable);
        }
        self.perform(if raising == Raising::Afresh { "lam_raise" } else { "lam_reraise" }, [exception, site]);
        self.unwind(context.handler.filter(|_| is_caught), is_caught);
    }
}
