//! Works out, for each statement of a function, what becomes shared there and which dead cell it could rebuild.

use super::Subject;
use super::liveness::{Liveness, Set};
use crate::ir::{Atom, Block, Expr, Function, FunctionId, LocalId, Op, Program, Stmt, each_stmt};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct Step {
    /// The places of the operands that are handed on while something else can still reach them.
    pub shared: Vec<usize>,
    /// The locals that stop being owners here.
    pub cleared: Vec<LocalId>,
    pub shell: Option<Shell>,
}

/// A cell that has been taken apart and will not be looked at again.
#[derive(Clone)]
pub struct Shell {
    pub cell: LocalId,
    pub variant: u32,
    /// The fields that already hold what the new cell needs.
    pub unchanged: Vec<usize>,
}

/// A step for each statement, in the order of `each_stmt`.
pub type Plan = Vec<Step>;

/// The ways in which one local may lie within another: a bit for each field that may lead to it, and `SAME`.
type Ways = u64;
const SAME: Ways = 1 << 63;

#[derive(Clone, Default, PartialEq)]
struct State {
    /// By inner and outer local.
    within: BTreeMap<(usize, usize), Ways>,
    /// The locals that may have been handed on or rebuilt.
    spent: Set,
    /// The locals whose variant is sure.
    opened: BTreeMap<usize, u32>,
}

impl State {
    fn join(into: &mut Option<State>, other: Option<State>) {
        match (into.as_mut(), other) {
            (_, None) => {}
            (None, other) => *into = other,
            (Some(state), Some(other)) => {
                other.within.into_iter().for_each(|(pair, ways)| *state.within.entry(pair).or_default() |= ways);
                state.spent |= other.spent;
                state.opened.retain(|local, variant| other.opened.get(local) == Some(variant));
            }
        }
    }

    /// The local, and those that may lie within it.
    fn inside(&self, outer: usize) -> Set {
        self.within.keys().filter(|pair| pair.1 == outer).fold(1 << outer, |set, pair| set | 1 << pair.0)
    }

    /// The local, and those that it may lie within.
    fn around(&self, inner: usize) -> Set {
        self.within.range((inner, 0)..(inner + 1, 0)).fold(1 << inner, |set, (pair, _)| set | 1 << pair.1)
    }

    /// Gives a local a new value: one that nothing else reaches, or another local's, or a field of that.
    fn define(&mut self, local: usize, source: Option<(usize, Option<u32>)>) {
        let mut learnt = Vec::new();
        if let Some((source, field)) = source {
            let with_itself = self.within.iter().map(|(&pair, &ways)| (pair, ways)).chain([((source, source), SAME)]);
            for ((inner, outer), ways) in with_itself {
                match field.map(|field| 1 << field) {
                    None => learnt.extend([
                        (inner == source).then_some(((local, outer), ways)),
                        (outer == source).then_some(((inner, local), ways)),
                    ]),
                    Some(way) => {
                        let further = if ways & SAME == 0 { ways } else { ways & !SAME | way };
                        let may_be_below = outer == source && ways & way != 0;
                        learnt.push((inner == source).then_some(((local, outer), further)));
                        learnt.extend(
                            [((inner, local), Ways::MAX), ((local, inner), SAME)].map(|it| may_be_below.then_some(it)),
                        );
                    }
                }
            }
        }
        self.within.retain(|&(inner, outer), _| inner != local && outer != local);
        for (pair, ways) in learnt.into_iter().flatten().filter(|((inner, outer), _)| inner != outer) {
            *self.within.entry(pair).or_default() |= ways;
        }
        self.spent &= !(1 << local);
        self.opened.remove(&local);
    }
}

pub fn of(program: &Program<'_>, subject: &Subject, id: FunctionId) -> Plan {
    let function = &program.functions[id];
    let locals: Vec<_> =
        (0..function.locals.len()).map(LocalId::new).filter(|&local| function.locals[local].ty == subject.ty).collect();
    let mut plan = Plan::new();
    if locals.len() > Set::BITS as usize {
        // Too many to follow: everything that leaves the function counts as shared.
        each_stmt(&function.body, &mut |statement| {
            plan.push(Step { shared: (0..statement.atoms().len()).collect(), ..Step::default() })
        });
        return plan;
    }
    let bits = locals.iter().copied().zip(0..).collect();
    let mut planner = Planner {
        program,
        subject,
        function,
        liveness: Liveness::of(function, &bits),
        locals: &locals,
        bits: &bits,
        reads: FxHashMap::default(),
        at_labels: vec![Default::default(); function.labels as usize],
        at_handlers: Vec::new(),
        has_changed: true,
        steps: FxHashMap::default(),
    };
    let params = planner.set_of(function.params.iter().map(|&param| param.into()));
    while std::mem::take(&mut planner.has_changed) {
        planner.block(&function.body, Some(State::default()), params);
    }
    each_stmt(&function.body, &mut |statement| {
        plan.push(planner.steps.remove(&std::ptr::from_ref(statement)).unwrap_or_default())
    });
    plan
}

struct Planner<'p> {
    program: &'p Program<'p>,
    subject: &'p Subject,
    function: &'p Function,
    liveness: Liveness<'p>,
    locals: &'p [LocalId],
    bits: &'p FxHashMap<LocalId, usize>,
    /// The immutable locals that hold a field of an immutable local.
    reads: FxHashMap<Atom, (Atom, Op)>,
    /// By label: where a `Break` leads, where a `Continue` does, and the start of a loop.
    at_labels: Vec<[Option<State>; 3]>,
    at_handlers: Vec<Option<State>>,
    has_changed: bool,
    steps: FxHashMap<*const Stmt, Step>,
}

impl Planner<'_> {
    fn bit(&self, atom: Atom) -> Option<usize> {
        self.bits.get(&atom.as_local()?).copied()
    }

    fn set_of(&self, atoms: impl Iterator<Item = Atom>) -> Set {
        atoms.filter_map(|atom| self.bit(atom)).fold(0, |set, bit| set | 1 << bit)
    }

    fn block(&mut self, block: &Block, mut state: Option<State>, mut in_scope: Set) -> Option<State> {
        for statement in block {
            state = self.statement(statement, state?, in_scope);
            if let Stmt::Let(local, _) = statement {
                in_scope |= self.set_of([(*local).into()].into_iter());
            }
        }
        state
    }

    fn join_at(&mut self, label: u32, place: usize, state: Option<State>) -> Option<State> {
        let joined = &mut self.at_labels[label as usize][place];
        State::join(joined, state);
        joined.clone()
    }

    fn statement(&mut self, statement: &Stmt, mut state: State, in_scope: Set) -> Option<State> {
        if let Some(expr) = statement.expr() {
            self.step(statement, expr, &mut state, in_scope);
        }
        if let Some(at_handler) = self.at_handlers.last_mut() {
            State::join(at_handler, Some(state.clone()));
        }
        match statement {
            Stmt::Break(label) | Stmt::Continue(label) => {
                self.join_at(label.0, usize::from(matches!(statement, Stmt::Continue(_))), Some(state));
                None
            }
            _ if statement.is_exit() => None,
            Stmt::Labeled(label, body) => {
                let at_end = self.block(body, Some(state), in_scope);
                self.join_at(label.0, 0, at_end)
            }
            Stmt::Loop { label, body, .. } | Stmt::For { label, body, .. } => {
                let at_start = self.join_at(label.0, 2, Some(state));
                let at_end = self.block(body, at_start.clone(), in_scope);
                let mut at_end = self.join_at(label.0, 1, at_end);
                if let Stmt::Loop { step, .. } = statement {
                    at_end = self.block(step, at_end, in_scope);
                }
                let again = self.join_at(label.0, 2, at_end);
                self.has_changed |= again != at_start;
                self.join_at(label.0, 0, again.filter(|_| matches!(statement, Stmt::For { .. })))
            }
            Stmt::Try { body, handler, .. } => {
                self.at_handlers.push(Some(state.clone()));
                let mut at_end = self.block(body, Some(state), in_scope);
                let at_handler = self.at_handlers.pop().flatten();
                State::join(&mut at_end, self.block(handler, at_handler, in_scope));
                at_end
            }
            Stmt::If(..) | Stmt::Switch(..) => statement.blocks().fold(None, |mut joined, block| {
                State::join(&mut joined, self.block(block, Some(state.clone()), in_scope));
                joined
            }),
            _ => Some(state),
        }
    }

    fn step(&mut self, statement: &Stmt, expr: &Expr, state: &mut State, in_scope: Set) {
        let live = self.liveness.after(statement);
        let is_result = statement.is_exit() && self.function.result == self.subject.ty;
        let operands: Vec<_> =
            expr.args.iter().enumerate().filter_map(|(place, &atom)| Some((place, self.bit(atom)?))).collect();
        let mut step = Step { shell: self.find_shell(expr, state, in_scope, live), ..Step::default() };
        let mut cleared = 0;
        for &(place, local) in
            operands.iter().filter(|(place, _)| self.subject.consumes(self.program, expr.op, *place, is_result))
        {
            let others = operands.iter().filter(|other| other.0 != place).fold(0, |set: Set, other| set | 1 << other.1);
            let overlapping = state.inside(local) | state.around(local);
            step.shared.extend((overlapping & (live | others) != 0).then_some(place));
            cleared |= overlapping & live;
            state.spent |= state.inside(local);
        }
        if let Some(shell) = &step.shell {
            let cell = self.bits[&shell.cell];
            state.spent |= state.inside(cell) & state.around(cell);
        }
        step.cleared = (0..self.locals.len())
            .filter(|bit| cleared & in_scope & 1 << bit != 0)
            .map(|bit| self.locals[bit])
            .collect();
        self.steps.insert(statement, step);

        let source = match (expr.op, &operands[..]) {
            (Op::Copy, &[(_, source)]) => Some((source, None)),
            (Op::Field(variant, index), &[(_, source)]) => {
                state.opened.insert(source, variant);
                let is_steady = |local: &LocalId| !self.function.locals[*local].mutable;
                let read = statement.target().filter(is_steady).filter(|_| is_steady(&self.locals[source]));
                self.reads.extend(read.map(|read| (read.into(), (expr.args[0], expr.op))));
                Some((source, Some(index.min(super::MOST_FIELDS as u32))))
            }
            _ => None,
        };
        if let Some(target) = statement.target().and_then(|target| self.bit(target.into())) {
            state.define(target, source);
        }
    }

    /// Of the cells that would do, the one that needs fewest stores.
    fn find_shell(&self, expr: &Expr, state: &State, in_scope: Set, live: Set) -> Option<Shell> {
        let shape = self.subject.shape(self.subject.made(expr)?);
        let needed = live | self.set_of(expr.args.iter().copied());
        let is_free = |cell: usize| in_scope & !state.spent & 1 << cell != 0 && state.around(cell) & needed == 0;
        let shell = |(&cell, &variant): (&usize, &u32)| {
            let cell = self.locals[cell];
            let is_there = |place: &usize| {
                self.reads.get(&expr.args[*place]) == Some(&(cell.into(), Op::Field(variant, *place as u32)))
            };
            Shell { cell, variant, unchanged: (0..expr.args.len()).filter(is_there).collect() }
        };
        let free =
            state.opened.iter().filter(|&(&cell, &variant)| self.subject.shape(variant) == shape && is_free(cell));
        free.map(shell).max_by_key(|shell| shell.unchanged.len())
    }
}
