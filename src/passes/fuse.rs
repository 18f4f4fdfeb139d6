//! Fuses list pipelines. Where each call of `List` only feeds the next, the chain becomes one new function that takes
//! each item all the way through, and makes none of the lists between.
//!
//! ```text
//! // Before
//! List::range(0, n) |> List::map(f) |> List::filter(g) |> List::sum
//!
//! // After, in a function of its own
//! int total = 0;
//! for (i in 0..<n) { let x = f(i); if (g(x)) total += x; }
//! ```
//!
//! That interleaves the calls of `f` and `g`, so it is done only if their effects commute.

use super::effects::{Analysis, Effects};
use crate::ir::{
    Atom, Block, Builder, Data, Expr, FunctionId, Local, LocalId, Op, Program, Stmt, each_block_mut, each_stmt,
};
use crate::operator::BinaryOp;
use crate::options::Options;
use crate::types::Type;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Range,
    Map,
    Filter,
    FlatMap,
    Fold,
    Iter,
    Length,
    Sum,
}

impl Kind {
    fn of(program: &Program<'_>, op: Op) -> Option<Self> {
        let Op::Call(id) = op else { return None };
        let origin = &program.functions[id].origin;
        let [name] = origin.path[..] else { return None };
        if !program.is_standard(id) || program.types.modules[origin.module?].name != "List" {
            return None;
        }
        match name.as_str() {
            "range" => Some(Self::Range),
            "map" => Some(Self::Map),
            "filter" => Some(Self::Filter),
            "flat_map" => Some(Self::FlatMap),
            "fold" => Some(Self::Fold),
            "iter" => Some(Self::Iter),
            "length" => Some(Self::Length),
            "sum" => Some(Self::Sum),
            _ => None,
        }
    }

    fn gives_list(self) -> bool {
        matches!(self, Self::Range | Self::Map | Self::Filter | Self::FlatMap)
    }

    fn takes_function(self) -> bool {
        !matches!(self, Self::Range | Self::Length | Self::Sum)
    }
}

/// One call of `List`.
#[derive(Clone)]
struct Stage {
    kind: Kind,
    /// Without the list that the stage before gives.
    args: Vec<Atom>,
    effects: Effects,
}

/// The stages so far of a pipeline whose list has not been made.
#[derive(Default)]
struct Chain {
    stages: Vec<Stage>,
    /// Where in the block their calls are.
    places: Vec<usize>,
}

pub fn run(program: &mut Program<'_>, _: &Options) {
    let mut analysis = Analysis::default();
    for id in program.live_functions() {
        let function = &program.functions[id];
        let (mut stage_count, mut closures) = (0, FxHashMap::default());
        each_stmt(&function.body, &mut |statement| match (statement, statement.expr().map(|expr| expr.op)) {
            (&Stmt::Let(local, _), Some(Op::Closure(_, lambda))) if !function.locals[local].mutable => {
                _ = closures.insert(local, lambda)
            }
            (_, Some(op)) => stage_count += usize::from(Kind::of(program, op).is_some()),
            _ => {}
        });
        if stage_count > 1 {
            // The analysis of effects may come back to this function, so its body stays in place meanwhile.
            let (mut body, reads) = (function.body.clone(), function.read_counts());
            let mut fuser = Fuser { program, analysis: &mut analysis, id, reads, closures };
            each_block_mut(&mut body, &mut |block| fuser.block(block));
            program.functions[id].body = body;
        }
    }
}

struct Fuser<'f, 't> {
    program: &'f mut Program<'t>,
    analysis: &'f mut Analysis,
    id: FunctionId,
    /// How many times each local is read.
    reads: Vec<u32>,
    /// The function of each closure that is held in an immutable local.
    closures: FxHashMap<LocalId, FunctionId>,
}

impl Fuser<'_, '_> {
    fn stage(&mut self, kind: Kind, args: &[Atom]) -> Stage {
        let effects = match args.last() {
            Some(&closure) if kind.takes_function() => self.effects_of_calling(closure),
            _ => Effects::NONE,
        };
        Stage { kind, args: args.to_vec(), effects }
    }

    fn effects_of_calling(&mut self, closure: Atom) -> Effects {
        let function = match self.program.static_data(closure) {
            Some(Data::Cell(made)) => made.op.function(),
            _ => closure.as_local().and_then(|local| self.closures.get(&local).copied()),
        };
        function.map_or(Effects::ALL, |id| self.analysis.of_function(self.program, id))
    }

    /// Whether the stages of a chain can wait until `place`, and then be interleaved with one more.
    fn can_extend(&mut self, chain: &Chain, block: &Block, place: usize, next: &Stage) -> bool {
        let commutes = |effects: Effects| chain.stages.iter().all(|stage| stage.effects.commutes_with(effects));
        let mut between = block[chain.places[chain.places.len() - 1] + 1..place].iter();
        let can_wait = between.all(|statement| {
            matches!(statement, Stmt::Let(..) | Stmt::Line(_))
                && commutes(self.analysis.of_statement(self.program, self.id, statement))
        });
        can_wait && commutes(next.effects)
    }

    /// Groups the calls of `List` in a block into chains, in the order of their first calls.
    fn find_chains(&mut self, block: &Block) -> Vec<Chain> {
        // The chains that may go on, by the list that they give.
        let mut open: FxHashMap<Atom, Chain> = FxHashMap::default();
        let mut finished = Vec::new();
        for (place, statement) in block.iter().enumerate() {
            let Some(call) = statement.expr() else { continue };
            let Some(kind) = Kind::of(self.program, call.op) else { continue };
            let mut stage = self.stage(kind, &call.args);
            let mut chain = Chain::default();
            match open.remove(&call.args[0]) {
                Some(before) if self.can_extend(&before, block, place, &stage) => {
                    stage.args.remove(0);
                    chain = before;
                }
                before => finished.extend(before),
            }
            chain.stages.push(stage);
            chain.places.push(place);
            match *statement {
                Stmt::Let(list, _) if kind.gives_list() && self.is_used_once(list) => {
                    _ = open.insert(list.into(), chain)
                }
                _ => finished.push(chain),
            }
        }
        finished.extend(open.into_values());
        finished.sort_by_key(|chain| chain.places[0]);
        finished
    }

    fn is_used_once(&self, local: LocalId) -> bool {
        self.reads[local.index()] == 1 && !self.program.functions[self.id].locals[local].mutable
    }

    /// Replaces the last call of each chain with a call of its pipeline, and drops the others.
    fn block(&mut self, block: &mut Block) {
        let chains = self.find_chains(block);
        let mut dropped = vec![false; block.len()];
        for chain in chains.iter().filter(|chain| is_worth_fusing(&chain.stages)) {
            let (&last, earlier) = chain.places.split_last().expect("it has stages");
            let call = block[last].expr_mut().expect("it is a call");
            let args: Vec<_> = chain.stages.iter().flat_map(|stage| stage.args.iter().copied()).collect();
            *call = Expr::new(Op::Call(self.pipeline(&chain.stages, call.op)), args);
            earlier.iter().for_each(|&place| dropped[place] = true);
        }
        let mut dropped = dropped.into_iter();
        block.retain(|_| dropped.next() == Some(false));
    }

    /// Adds the function for a chain. It takes the arguments of all the stages. `last` is the chain's last call.
    fn pipeline(&mut self, stages: &[Stage], last: Op) -> FunctionId {
        let (program, id) = (&*self.program, FunctionId::new(self.program.functions.len()));
        let result = program.functions[last.function().expect("it is a call")].result;
        let mut builder = Builder::new(program.functions[self.id].origin.variant("pipeline"), result);
        let mut stages = stages.to_vec();
        for (place, arg) in stages.iter_mut().flat_map(|stage| &mut stage.args).enumerate() {
            let name = if place == 0 { "source" } else { "given" };
            *arg = builder.param(name, program.atom_type(&program.functions[self.id].locals, *arg));
        }
        let last = stages[stages.len() - 1].clone();
        let start = if last.kind == Kind::Fold { last.args[0] } else { Atom::zero(result) };
        let total = builder.declare(Local::variable(Some("total".into()), result), start);
        let mut pipeline = Pipeline { program, builder, id, total, rest: Atom::VOID };
        let source = stages[0].args.remove(0);
        match stages[0].kind {
            Kind::Range => pipeline.count(source, stages[0].args[0], &stages[1..]),
            _ => pipeline.walk(source, &stages),
        }
        pipeline.builder.push(Stmt::Return(Atom::Local(total).into()));
        let function = pipeline.builder.function;
        self.program.add_function(function)
    }
}

/// A list that is kept is made by recursion, which cannot resume in the middle of a `flat_map`.
fn is_worth_fusing(stages: &[Stage]) -> bool {
    stages.len() > 1
        && !(stages[stages.len() - 1].kind.gives_list() && stages.iter().any(|stage| stage.kind == Kind::FlatMap))
}

/// Writes the body of a chain's function.
struct Pipeline<'p> {
    program: &'p Program<'p>,
    builder: Builder,
    id: FunctionId,
    total: LocalId,
    /// The first argument with which the function would carry on after the present item.
    rest: Atom,
}

impl Pipeline<'_> {
    fn bind(&mut self, op: Op, args: impl IntoIterator<Item = Atom>) -> Atom {
        self.builder.compute(self.program, op, args)
    }

    /// Feeds each number of a range to the stages.
    fn count(&mut self, low: Atom, high: Atom, stages: &[Stage]) {
        let label = self.builder.label();
        let counter = self.builder.function.add_local(Local::new(Some("n".into()), Type::INT));
        let outer = self.builder.open();
        self.rest = self.bind(Op::Binary(BinaryOp::Add), [counter.into(), Atom::int(1)]);
        self.feed(counter.into(), stages);
        let body = self.builder.close(outer);
        self.builder.push(Stmt::For { label, counter, bounds: [low, high], inclusive: false, body });
    }

    /// Feeds each item of a list to the stages.
    fn walk(&mut self, list: Atom, stages: &[Stage]) {
        let ty = self.program.atom_type(&self.builder.function.locals, list);
        let label = self.builder.label();
        let rest = self.builder.declare(Local::variable(Some("rest".into()), ty), list);
        let outer = self.builder.open();
        let is_empty = self.bind(Op::Binary(BinaryOp::Equal), [rest.into(), Atom::zero(ty)]);
        self.builder.push(Stmt::If(is_empty, vec![Stmt::Break(label)], Vec::new()));
        let item = self.bind(Op::Field(0, 0), [rest.into()]);
        self.builder.push(Stmt::Assign(rest, Expr::new(Op::Field(0, 1), [rest.into()])));
        self.rest = rest.into();
        self.feed(item, stages);
        let body = self.builder.close(outer);
        self.builder.push(Stmt::Loop { label, body, step: Vec::new() });
    }

    /// Takes one item through the stages.
    fn feed(&mut self, item: Atom, stages: &[Stage]) {
        let Some((stage, later)) = stages.split_first() else { return self.return_list(item) };
        let total = Atom::Local(self.total);
        match stage.kind {
            Kind::Map => {
                let mapped = self.apply(stage, item);
                self.feed(mapped, later);
            }
            Kind::FlatMap => {
                let items = self.apply(stage, item);
                self.walk(items, later);
            }
            Kind::Filter => {
                let is_kept = self.apply(stage, item);
                let outer = self.builder.open();
                self.feed(item, later);
                let then = self.builder.close(outer);
                self.builder.push(Stmt::If(is_kept, then, Vec::new()));
            }
            Kind::Iter => _ = self.apply(stage, item),
            Kind::Fold => self.set_total(Expr::new(Op::CallClosure, [stage.args[1], total, item])),
            Kind::Length => self.set_total(Expr::new(Op::Binary(BinaryOp::Add), [total, Atom::int(1)])),
            Kind::Sum => self.set_total(Expr::new(Op::Binary(BinaryOp::Add), [total, item])),
            Kind::Range => unreachable!("a range takes no list"),
        }
    }

    /// Calls a stage's function.
    fn apply(&mut self, stage: &Stage, item: Atom) -> Atom {
        self.bind(Op::CallClosure, [stage.args[0], item])
    }

    fn set_total(&mut self, value: Expr) {
        self.builder.push(Stmt::Assign(self.total, value));
    }

    /// Returns a list of the item and of what a recursive call makes of the rest. `tail-cons` makes a loop of that.
    fn return_list(&mut self, item: Atom) {
        let other_args = self.builder.function.params[1..].iter().map(|&param| Atom::Local(param));
        let recursion = Expr::new(Op::Call(self.id), [self.rest].into_iter().chain(other_args));
        let ty = self.builder.function.result;
        let tail = self.builder.declare(Local::new(None, ty), recursion);
        self.builder.push(Stmt::Return(Expr::new(Op::Construct(ty, 0), [item, tail.into()])));
    }
}
