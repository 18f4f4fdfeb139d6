//! Turns `Try` and `Raise` into plain control flow.
//!
//! A raise stores its exception and jumps, or returns; after a call that may have done so, the caller tests for that.
//! So a `try` costs nothing to enter, and variables need no saving. The tests appear only where they matter: an
//! exception that no handler above could catch ends the program from where it is raised.

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Atom, Block, Builder, Catches, Data, Effect, Expr, Function, FunctionId, Label, Local};
use crate::ir::{Op, Program, Raising, Stmt, each_stmt, each_stmt_mut};
use crate::options::Options;
use crate::types::Type;
use fixedbitset::FixedBitSet;
use petgraph::Direction;
use rustc_hash::FxHashMap;

/// A failed bounds check gives the runtime its exception, its site, an index and then the length.
const LENGTH_PLACE: usize = 3;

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
        Stmt::Raise(_, ref atoms) => {
            let exception = atoms[1];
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
        found |= matches!(statement, Stmt::Raise(_, atoms) if may_be_among(wanted, known.get(&atoms[1])));
    });
    found
}

pub fn run(program: &mut Program<'_>, options: &Options) {
    let analysis = Analysis::of(program);
    for id in program.live_functions() {
        let mut builder = Builder { function: program.functions[id].take() };
        let known = known_exceptions(program, &builder.function);
        let mut body = builder.open();
        if options.line_directives {
            keep_sites_apart(program, &mut body);
        }
        let wanted = &analysis.wanted[analysis.calls.index(Callee::Function(id)).index()];
        let mut rewriter = Rewriter { program, analysis: &analysis, id, builder, known };
        rewriter.statements(body, Context { handler: None, wanted });
        program.functions[id] = rewriter.builder.function;
    }
}

/// The C compiler merges raises that are alike, and a backtrace would then show the callers of the wrong inlined copy.
/// So each repeat of a site gets a string of its own, which differs only after a NUL.
fn keep_sites_apart(program: &mut Program<'_>, body: &mut Block) {
    let mut repeats = FxHashMap::<Atom, u32>::default();
    each_stmt_mut(body, &mut |statement| {
        if let Stmt::Raise(_, atoms) = statement
            && let Some(Data::Site(site)) = program.static_data(atoms[2])
        {
            let repeat = repeats.entry(atoms[2]).and_modify(|repeat| *repeat += 1).or_default();
            if *repeat > 0 {
                atoms[2] = program.add_static(program.site_type(), Data::Site(format!("{site}\0{repeat}")));
            }
        }
    });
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
                Stmt::Raise(raising, atoms) => self.raise_if(atoms[0], raising, &atoms[1..], context),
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

    /// The load that has just given a length. A failed check repeats it, so that a check that passes can compare with
    /// memory, and needs no register for the length.
    fn recent_load(&self, length: Atom) -> Option<Expr> {
        let changes_nothing = |statement: &&Stmt| match statement {
            Stmt::Let(_, expr) => self.program.effect(expr.op) < Effect::Writes,
            _ => matches!(statement, Stmt::Line(_)),
        };
        let mut recent = self.builder.function.body.iter().rev().take_while(changes_nothing);
        let load = recent.find(|statement| statement.target().map(Atom::Local) == Some(length))?.expr()?;
        matches!(load.op, Op::Length | Op::Field(..)).then(|| load.clone())
    }

    /// `args` are the exception, the site and the numbers for the report.
    fn raise_if(&mut self, condition: Atom, raising: Raising, args: &[Atom], context: Context<'_>) {
        let is_caught = may_be_among(context.wanted, self.known.get(&args[0]));
        let (raise_name, fail_name) = runtime_names(raising);
        let length = args.get(LENGTH_PLACE).and_then(|&length| self.recent_load(length));
        let raise = |this: &mut Self| {
            let mut args = args.to_vec();
            if let Some(load) = length {
                this.perform("lam_forget_loads", []);
                args[LENGTH_PLACE] = this.builder.compute(this.program, load.op, load.args);
            }
            if let Some(fail_name) = fail_name.filter(|_| !is_caught) {
                this.perform(fail_name, args);
                return this.builder.push(Stmt::Unreachable);
            }
            this.perform(raise_name, args);
            this.unwind(context.handler.filter(|_| is_caught), is_caught);
        };
        if condition == Atom::TRUE {
            return raise(self);
        }
        let unlikely = self.program.runtime("lam_unlikely", Type::BOOL, Effect::None);
        self.when(if is_caught { Expr::new(unlikely, [condition]) } else { condition.into() }, raise);
    }
}

/// The runtime's function that raises, and the one that reports and exits where nothing can catch.
fn runtime_names(raising: Raising) -> (&'static str, Option<&'static str>) {
    match raising {
        Raising::Afresh => ("lam_raise", Some("lam_fail")),
        Raising::BadIndex => ("lam_raise_index", Some("lam_fail_index")),
        Raising::BadBoundedIndex => ("lam_raise_bounded_index", Some("lam_fail_bounded_index")),
        Raising::BadRange => ("lam_raise_range", Some("lam_fail_range")),
        Raising::Again => ("lam_reraise", None),
    }
}
