//! Fuses list pipelines. Where each call of `List` only feeds the next, and their functions' effects cannot tell, the
//! chain becomes one new function that takes each item all the way through, and makes none of the lists between.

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
        let ([name], true) =
            (&origin.path[..], program.is_standard(id) && program.types.modules[origin.module?].name == "List")
        else {
            return None;
        };
        let names = ["range", "map", "filter", "flat_map", "fold", "iter", "length", "sum"];
        let kinds =
            [Self::Range, Self::Map, Self::Filter, Self::FlatMap, Self::Fold, Self::Iter, Self::Length, Self::Sum];
        names.iter().position(|it| name == it).map(|place| kinds[place])
    }

    fn gives_list(self) -> bool {
        matches!(self, Self::Range | Self::Map | Self::Filter | Self::FlatMap)
    }

    fn takes_function(self) -> bool {
        !matches!(self, Self::Range | Self::Length | Self::Sum)
    }
}

#[derive(Clone)]
struct Stage {
    kind: Kind,
    /// Without the list that the stage before gives.
    args: Vec<Atom>,
    effects: Effects,
}

/// The stages so far of a pipeline whose list has not been made.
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
    reads: Vec<u32>,
    closures: FxHashMap<LocalId, FunctionId>,
}

impl Fuser<'_, '_> {
    fn stage(&mut self, kind: Kind, args: &[Atom]) -> Stage {
        let function =
            args.last().filter(|_| kind.takes_function()).map(|&function| match self.program.static_data(function) {
                Some(Data::Cell(made)) => made.op.function(),
                _ => function.as_local().and_then(|local| self.closures.get(&local).copied()),
            });
        let effects = function.map_or(Effects::default(), |known| {
            known.map_or(Effects::ALL, |id| self.analysis.of_function(self.program, id))
        });
        Stage { kind, args: args.to_vec(), effects }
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

    fn block(&mut self, block: &mut Block) {
        let mut open: FxHashMap<Atom, Chain> = FxHashMap::default();
        let mut finished = Vec::new();
        for place in 0..block.len() {
            let Some((kind, call)) =
                block[place].expr().and_then(|call| Some((Kind::of(self.program, call.op)?, call)))
            else {
                continue;
            };
            let mut stage = self.stage(kind, &call.args);
            let mut chain = Chain { stages: Vec::new(), places: Vec::new() };
            if let Some(before) = open.remove(&call.args[0]) {
                if self.can_extend(&before, block, place, &stage) {
                    stage.args.remove(0);
                    chain = before;
                } else {
                    finished.push(before);
                }
            }
            chain.stages.push(stage);
            chain.places.push(place);
            match block[place] {
                Stmt::Let(list, _)
                    if kind.gives_list()
                        && self.reads[list.index()] == 1
                        && !self.program.functions[self.id].locals[list].mutable =>
                {
                    open.insert(list.into(), chain);
                }
                _ => finished.push(chain),
            }
        }
        finished.extend(open.into_values());
        finished.sort_by_key(|chain| chain.places[0]);
        let mut dropped = vec![false; block.len()];
        for chain in finished.iter().filter(|chain| is_worth_fusing(&chain.stages)) {
            let (&last, earlier) = chain.places.split_last().expect("it has stages");
            let call = block[last].expr_mut().expect("it is a call");
            let args: Vec<_> = chain.stages.iter().flat_map(|stage| stage.args.iter().copied()).collect();
            *call = Expr::new(Op::Call(self.pipeline(&chain.stages, call.op)), args);
            earlier.iter().for_each(|&place| dropped[place] = true);
        }
        let mut dropped = dropped.into_iter();
        block.retain(|_| dropped.next() == Some(false));
    }

    fn pipeline(&mut self, stages: &[Stage], last: Op) -> FunctionId {
        let (program, id) = (&*self.program, FunctionId::new(self.program.functions.len()));
        let result = program.functions[last.function().expect("it is a call")].result;
        let mut builder = Builder::new(program.functions[self.id].origin.variant("pipeline"), result);
        let mut stages = stages.to_vec();
        for (place, arg) in stages.iter_mut().flat_map(|stage| &mut stage.args).enumerate() {
            *arg = builder.param(
                if place == 0 { "source" } else { "given" },
                program.atom_type(&program.functions[self.id].locals, *arg),
            );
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

    fn count(&mut self, low: Atom, high: Atom, stages: &[Stage]) {
        let (label, counter) =
            (self.builder.label(), self.builder.function.add_local(Local::new(Some("n".into()), Type::INT)));
        let outer = self.builder.open();
        self.rest = self.bind(Op::Binary(BinaryOp::Add), [counter.into(), Atom::int(1)]);
        self.feed(counter.into(), stages);
        let body = self.builder.close(outer);
        self.builder.push(Stmt::For { label, counter, bounds: [low, high], inclusive: false, body });
    }

    fn walk(&mut self, list: Atom, stages: &[Stage]) {
        let ty = self.program.atom_type(&self.builder.function.locals, list);
        let (label, rest) =
            (self.builder.label(), self.builder.declare(Local::variable(Some("rest".into()), ty), list));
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

    fn feed(&mut self, item: Atom, stages: &[Stage]) {
        let total = Atom::Local(self.total);
        let Some((stage, later)) = stages.split_first() else {
            let others = self.builder.function.params[1..].iter().map(|&param| Atom::Local(param));
            let recursion = Expr::new(Op::Call(self.id), [self.rest].into_iter().chain(others));
            let tail = self.builder.declare(Local::new(None, self.builder.function.result), recursion).into();
            return self
                .builder
                .push(Stmt::Return(Expr::new(Op::Construct(self.builder.function.result, 0), [item, tail])));
        };
        let next_total = match stage.kind {
            Kind::Fold => Expr::new(Op::CallClosure, [stage.args[1], total, item]),
            Kind::Length => Expr::new(Op::Binary(BinaryOp::Add), [total, Atom::int(1)]),
            Kind::Sum => Expr::new(Op::Binary(BinaryOp::Add), [total, item]),
            kind => {
                let given = self.bind(Op::CallClosure, [stage.args[0], item]);
                return match kind {
                    Kind::Map => self.feed(given, later),
                    Kind::FlatMap => self.walk(given, later),
                    Kind::Filter => {
                        let outer = self.builder.open();
                        self.feed(item, later);
                        let then = self.builder.close(outer);
                        self.builder.push(Stmt::If(given, then, Vec::new()));
                    }
                    _ => {}
                };
            }
        };
        self.builder.push(Stmt::Assign(self.total, next_total));
    }
}
