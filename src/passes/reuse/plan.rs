//! Works out, for each statement of one function, what becomes shared there and which dead cell it could rebuild.
//!
//! ```text
//! case Node[a, v, b]:
//!     tree right = push(b, k);    // consumes `b`; neither `b` nor `t` is used again, so nothing is shared
//!     return Node[a, v, right];   // `t` is dead and of this shape, and already holds `a` and `v`
//! ```
//!
//! If `t` were used after the call, `b` would be shared there, and `t` would lose its flag.
//!
//! A dead cell waits through the calls before its constructor, and must not keep its old contents alive meanwhile. So
//! before `push` is called, the field that held `b` is emptied.
//!
//! This is a forward dataflow analysis, repeated until the states at the starts of loops settle. It does not ask
//! whether a dead cell is owned. That depends on the callers, and is left to the flags.

use super::aliases::{Aliases, Definition};
use super::loans::Loans;
use super::locals::{Liveness, Var, VarSet, Vars};
use super::places::Accesses;
use super::union::RecursiveUnion;
use crate::ir::{Atom, Expr, Function, FunctionId, Label, LocalId, Op, Program, Stmt, each_stmt};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

pub struct Plan {
    pub function: FunctionId,
    /// One for each statement, in the order of `each_stmt`.
    pub steps: Vec<Step>,
}

/// What happens to ownership at one statement.
#[derive(Default)]
pub struct Step {
    /// The positions of the operands that are consumed while something else can still reach them.
    pub shared_operands: Vec<usize>,
    /// The locals that lose their flags, because they overlap such an operand.
    pub disowned: Vec<LocalId>,
    /// For a read of a place, whether it shares the tree with that place.
    pub shares_place: bool,
    /// For a constructor, the cell that it could rebuild.
    pub dead_cell: Option<DeadCell>,
    /// For a call, the dead cells to empty first.
    pub emptied: Vec<EmptiedCell>,
}

/// A dead cell, and those of its references that no constructor is expected to keep.
pub struct EmptiedCell {
    pub local: LocalId,
    pub variant: u32,
    pub fields: Vec<u32>,
}

/// A cell that has been taken apart, and that this function will not look at again.
pub struct DeadCell {
    pub local: LocalId,
    pub variant: u32,
    /// The fields that already hold what the new cell needs.
    pub unchanged_fields: Vec<usize>,
}

impl Plan {
    pub fn of(program: &Program<'_>, union: &RecursiveUnion, accesses: &Accesses<'_>, id: FunctionId) -> Self {
        let function = &program.functions[id];
        let Some(vars) = Vars::of(function, union.ty) else { return Self::sharing_everything(function, id) };
        let mut found = Planner::new(program, union, accesses, id, &vars).solve();
        // Only a cell that may still be rebuilt needs emptying. Any other just dies.
        let rebuilt: FxHashMap<_, _> =
            found.iter().filter_map(|(&at, step)| Some((at, vars.var(step.dead_cell.as_ref()?.local)?))).collect();
        let rebuilds = |statement: &Stmt| rebuilt.get(&std::ptr::from_ref(statement)).copied().into_iter().collect();
        let awaited = Liveness::with_reads(function, &vars, rebuilds);

        let mut steps = Vec::new();
        each_stmt(&function.body, &mut |statement| {
            let mut step = found.remove(&std::ptr::from_ref(statement)).unwrap_or_default();
            step.emptied.retain(|cell| vars.var(cell.local).is_some_and(|var| awaited.after(statement).contains(var)));
            steps.push(step);
        });
        Self { function: id, steps }
    }

    /// The safe plan for a function with too many locals to analyse.
    fn sharing_everything(function: &Function, id: FunctionId) -> Self {
        let mut steps = Vec::new();
        each_stmt(&function.body, &mut |statement| {
            steps.push(Step {
                shared_operands: (0..statement.atoms().len()).collect(),
                shares_place: true,
                ..Step::default()
            });
        });
        Self { function: id, steps }
    }

    pub fn dead_cells(&self) -> impl Iterator<Item = &DeadCell> {
        self.steps.iter().filter_map(|step| step.dead_cell.as_ref())
    }
}

/// What is known at one point of the function. An `Option<State>` is `None` at a point that cannot be reached.
#[derive(Clone, Default, PartialEq)]
struct State {
    aliases: Aliases,
    loans: Loans,
    /// The locals whose cells may have been consumed or rebuilt already.
    used_up: VarSet,
    /// The locals whose variant is certain, because a field has been read on every path to this point.
    variants: BTreeMap<Var, u32>,
    /// The fields that have been emptied on some path to this point, and those that have on every path.
    maybe_emptied: BTreeSet<(Var, u32)>,
    surely_emptied: BTreeSet<(Var, u32)>,
}

impl State {
    fn define(&mut self, var: Var, definition: Definition) {
        self.aliases.define(var, definition);
        self.loans.define(var, definition);
        self.used_up.remove(var);
        self.variants.remove(&var);
        self.maybe_emptied.retain(|&(cell, _)| cell != var);
        self.surely_emptied.retain(|&(cell, _)| cell != var);
    }

    /// The locals that may refer to the same cell as this one.
    fn same_cell(&self, var: Var) -> VarSet {
        self.aliases.inside(var).intersection(self.aliases.around(var))
    }

    /// The cells, with their variants, that are free to overwrite. Their children may well be needed, but nothing that
    /// leads to such a cell itself may be.
    fn dead_cells(&self, in_scope: VarSet, needed: VarSet) -> Vec<(Var, u32)> {
        let is_available = |var| in_scope.contains(var) && !self.used_up.contains(var) && !self.loans.protects(var);
        let is_dead = |&(var, _): &(Var, u32)| is_available(var) && self.aliases.around(var).is_disjoint(needed);
        self.variants.iter().map(|(&var, &variant)| (var, variant)).filter(is_dead).collect()
    }
}

/// Adds one more path to those that meet at a point.
fn join(meeting: &mut Option<State>, path: Option<State>) {
    let Some(path) = path else { return };
    let Some(state) = meeting else { return *meeting = Some(path) };
    state.aliases.join(path.aliases);
    state.loans.join(path.loans);
    state.used_up = state.used_up.union(path.used_up);
    state.maybe_emptied.extend(path.maybe_emptied);
    state.surely_emptied.retain(|field| path.surely_emptied.contains(field));
    state.variants.retain(|var, variant| path.variants.get(var) == Some(variant));
}

/// A point where paths meet, because jumps lead to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum JoinPoint {
    Break(Label),
    Continue(Label),
    LoopStart(Label),
}

struct Planner<'p> {
    program: &'p Program<'p>,
    union: &'p RecursiveUnion,
    accesses: &'p Accesses<'p>,
    id: FunctionId,
    function: &'p Function,
    vars: &'p Vars,
    liveness: Liveness<'p>,
    at_join_points: FxHashMap<JoinPoint, Option<State>>,
    /// The states at the handlers of the enclosing `try`s, innermost last.
    at_handlers: Vec<Option<State>>,
    /// Whether this walk has changed the state at the start of some loop.
    has_changed: bool,
    /// The immutable locals that hold a field of an immutable local, each with the expression that read it.
    field_reads: FxHashMap<Atom, Expr>,
    /// Each operand of a constructor of the union, with its position.
    constructor_operands: FxHashSet<(Atom, u32)>,
    /// By the statement's address.
    steps: FxHashMap<*const Stmt, Step>,
    /// The addresses of the reads of places that break the rules for a loan.
    sharing_reads: FxHashSet<*const Stmt>,
}

/// Control flow. Each method takes the state before some code, and gives the state after it.
impl<'p> Planner<'p> {
    fn new(
        program: &'p Program<'p>,
        union: &'p RecursiveUnion,
        accesses: &'p Accesses<'p>,
        id: FunctionId,
        vars: &'p Vars,
    ) -> Self {
        let function = &program.functions[id];
        let mut constructor_operands = FxHashSet::default();
        each_stmt(&function.body, &mut |statement| {
            if let Some(constructor) = statement.expr().filter(|expr| union.shape_made_by(expr).is_some()) {
                constructor_operands.extend(constructor.args.iter().copied().zip(0..));
            }
        });
        Self {
            program,
            union,
            accesses,
            id,
            function,
            vars,
            liveness: Liveness::of(function, vars),
            at_join_points: FxHashMap::default(),
            at_handlers: Vec::new(),
            has_changed: true,
            field_reads: FxHashMap::default(),
            constructor_operands,
            steps: FxHashMap::default(),
            sharing_reads: FxHashSet::default(),
        }
    }

    fn solve(mut self) -> FxHashMap<*const Stmt, Step> {
        let params = self.function.params.iter().filter_map(|&param| self.vars.var(param)).collect();
        while std::mem::take(&mut self.has_changed) {
            self.block(&self.function.body, Some(State::default()), params);
        }
        self.sharing_reads.iter().for_each(|&read| self.steps.entry(read).or_default().shares_place = true);
        self.steps
    }

    /// Adds a path to a join point, and gives the state there.
    fn join_at(&mut self, point: JoinPoint, path: Option<State>) -> Option<State> {
        let meeting = self.at_join_points.entry(point).or_default();
        join(meeting, path);
        meeting.clone()
    }

    fn block(&mut self, block: &[Stmt], mut state: Option<State>, mut in_scope: VarSet) -> Option<State> {
        for statement in block {
            state = self.statement(statement, state?, in_scope);
            if let Stmt::Let(local, _) = statement
                && let Some(var) = self.vars.var(*local)
            {
                in_scope.insert(var);
            }
        }
        state
    }

    fn statement(&mut self, statement: &Stmt, mut state: State, in_scope: VarSet) -> Option<State> {
        if let Some(expr) = statement.expr() {
            self.operation(statement, expr, &mut state, in_scope);
        } else {
            self.check_loans(statement, &mut state);
        }
        // Any statement is assumed to be able to raise.
        if let Some(at_handler) = self.at_handlers.last_mut() {
            join(at_handler, Some(state.clone()));
        }
        match statement {
            Stmt::Break(label) => self.jump(JoinPoint::Break(*label), state),
            Stmt::Continue(label) => self.jump(JoinPoint::Continue(*label), state),
            Stmt::Labeled(label, body) => {
                let at_end = self.block(body, Some(state), in_scope);
                self.join_at(JoinPoint::Break(*label), at_end)
            }
            Stmt::Loop { label, body, step } => {
                self.iterate(*label, body, step, state, in_scope);
                self.join_at(JoinPoint::Break(*label), None)
            }
            Stmt::For { label, body, .. } => {
                let at_start = self.iterate(*label, body, &[], state, in_scope);
                self.join_at(JoinPoint::Break(*label), at_start)
            }
            Stmt::Try { body, handler, .. } => self.try_block(body, handler, state, in_scope),
            Stmt::If(..) | Stmt::Switch(..) => self.branches(statement, state, in_scope),
            _ if statement.is_exit() => None,
            _ => Some(state),
        }
    }

    fn jump(&mut self, target: JoinPoint, state: State) -> Option<State> {
        self.join_at(target, Some(state));
        None
    }

    fn branches(&mut self, statement: &Stmt, state: State, in_scope: VarSet) -> Option<State> {
        let mut after = None;
        for branch in statement.blocks() {
            join(&mut after, self.block(branch, Some(state.clone()), in_scope));
        }
        after
    }

    /// Goes round a loop once, and gives the state at the start of the next iteration.
    fn iterate(&mut self, label: Label, body: &[Stmt], step: &[Stmt], state: State, in_scope: VarSet) -> Option<State> {
        let at_start = self.join_at(JoinPoint::LoopStart(label), Some(state));
        let after_body = self.block(body, at_start.clone(), in_scope);
        let before_step = self.join_at(JoinPoint::Continue(label), after_body);
        let after_step = self.block(step, before_step, in_scope);
        let at_next_start = self.join_at(JoinPoint::LoopStart(label), after_step);
        self.has_changed |= at_next_start != at_start;
        at_next_start
    }

    fn try_block(&mut self, body: &[Stmt], handler: &[Stmt], state: State, in_scope: VarSet) -> Option<State> {
        self.at_handlers.push(Some(state.clone()));
        let mut after = self.block(body, Some(state), in_scope);
        let at_handler = self.at_handlers.pop().flatten();
        join(&mut after, self.block(handler, at_handler, in_scope));
        after
    }
}

/// The statements that have an expression.
impl Planner<'_> {
    fn operation(&mut self, statement: &Stmt, expr: &Expr, state: &mut State, in_scope: VarSet) {
        let live = self.liveness.after(statement);
        state.used_up = state.used_up.union(state.loans.end_unneeded(live.union(self.vars.among(&expr.args))));
        self.check_loans(statement, state);
        let dead_cell = self.find_dead_cell(expr, state, in_scope, live);
        let waits_for_call = expr.op.is_call() && !statement.is_exit();
        let emptied = if waits_for_call { self.empty_dead_cells(expr, state, in_scope, live) } else { Vec::new() };
        let step = self.consume_operands(statement, state, in_scope, live);
        if let Some(rebuilt) = dead_cell.as_ref().and_then(|cell| self.vars.var(cell.local)) {
            state.used_up = state.used_up.union(state.same_cell(rebuilt));
        }
        self.steps.insert(statement, Step { dead_cell, emptied, ..step });

        let definition = self.note_read(statement, expr, state);
        let target = statement.target().and_then(|local| self.vars.var(local));
        if let Some(target) = target {
            state.define(target, definition);
        }
        match (self.union.place_read_by(self.program, self.function, expr), target) {
            (Some(from), Some(var)) => {
                state.loans.begin(statement, from, var, self.union.is_consumed(self.id, self.vars.local(var)));
            }
            (Some(_), None) => _ = self.sharing_reads.insert(statement),
            (None, _) => {}
        }
    }

    /// Notes what a statement does to the outstanding loans, and which reads it shows to be sharing.
    fn check_loans(&mut self, statement: &Stmt, state: &mut State) {
        let (program, union, function) = (self.program, self.union, self.function);
        let mut read = None;
        if let Some(expr) = statement.expr() {
            for (position, local) in union.operands(function, expr) {
                let var = self.vars.var(local).filter(|_| union.consumes(program, function, statement, position));
                var.into_iter().for_each(|var| state.loans.consume(var));
            }
            union.place_stored_by(program, function, expr).into_iter().for_each(|store| state.loans.repay(store));
            read = union.place_read_by(program, function, expr);
        }
        let access_to = |place| self.accesses.by_statement(self.id, statement, place);
        self.sharing_reads.extend(state.loans.broken_by(statement, read, access_to));
    }

    /// Finds which of the operands that a statement consumes are shared, and which locals share them.
    fn consume_operands(&self, statement: &Stmt, state: &mut State, in_scope: VarSet, live: VarSet) -> Step {
        let operands = statement.atoms();
        let mut shared_operands = Vec::new();
        let mut disowned = VarSet::default();
        for (position, operand) in operands.iter().enumerate() {
            let Some(var) = operand.as_local().and_then(|local| self.vars.var(local)) else { continue };
            if !self.union.consumes(self.program, self.function, statement, position) {
                continue;
            }
            let overlapping = state.aliases.inside(var).union(state.aliases.around(var));
            // In `Node[a, a]`, the operands share with each other even if `a` is dead afterwards.
            let other_operands =
                self.vars.among(&operands[..position]).union(self.vars.among(&operands[position + 1..]));
            if !overlapping.is_disjoint(live.union(other_operands)) {
                shared_operands.push(position);
            }
            disowned = disowned.union(overlapping.intersection(live));
            state.used_up = state.used_up.union(state.aliases.inside(var));
        }
        Step { shared_operands, disowned: self.vars.locals_in(disowned.intersection(in_scope)), ..Step::default() }
    }

    /// Notes what a read of a field reveals, and gives where the expression's value comes from.
    fn note_read(&mut self, statement: &Stmt, expr: &Expr, state: &mut State) -> Definition {
        let [Atom::Local(source)] = expr.args[..] else { return Definition::Unrelated };
        let Some(var) = self.vars.var(source) else { return Definition::Unrelated };
        match expr.op {
            Op::Copy => Definition::Copy(var),
            Op::Field(variant, field) => {
                state.variants.insert(var, variant);
                let locals = &self.function.locals;
                if let Some(target) = statement.target()
                    && !locals[target].mutable
                    && !locals[source].mutable
                {
                    self.field_reads.insert(target.into(), expr.clone());
                }
                Definition::Child { parent: var, field }
            }
            _ => Definition::Unrelated,
        }
    }

    /// Of the cells that a constructor could rebuild, the one that needs the fewest stores.
    fn find_dead_cell(&self, expr: &Expr, state: &State, in_scope: VarSet, live: VarSet) -> Option<DeadCell> {
        let shape = self.union.shape_made_by(expr)?;
        let needed = live.union(self.vars.among(&expr.args));
        let fits = |&(_, variant): &(Var, u32)| self.union.shape(variant) == Some(shape);
        let candidates = state.dead_cells(in_scope, needed).into_iter().filter(fits);
        let candidates = candidates.map(|(var, variant)| self.dead_cell(state, var, variant, &expr.args));
        candidates.max_by_key(|cell| cell.unchanged_fields.len())
    }

    fn dead_cell(&self, state: &State, var: Var, variant: u32, new_fields: &[Atom]) -> DeadCell {
        let local = self.vars.local(var);
        let is_unchanged = |&field: &usize| {
            let old_field = Expr::new(Op::Field(variant, field as u32), [local.into()]);
            self.field_reads.get(&new_fields[field]) == Some(&old_field)
                && !state.maybe_emptied.contains(&(var, field as u32))
        };
        DeadCell { local, variant, unchanged_fields: (0..new_fields.len()).filter(is_unchanged).collect() }
    }

    /// Chooses what to empty before a call, and notes that it is gone.
    fn empty_dead_cells(&self, call: &Expr, state: &mut State, in_scope: VarSet, live: VarSet) -> Vec<EmptiedCell> {
        let mut cells = Vec::new();
        for (var, variant) in state.dead_cells(in_scope, live.union(self.vars.among(&call.args))) {
            let local = self.vars.local(var);
            let mut fields = self.references_in(variant);
            fields.retain(|&field| !state.surely_emptied.contains(&(var, field)));
            fields.retain(|&field| !self.may_stay(local, variant, field, live));
            state.surely_emptied.extend(fields.iter().map(|&field| (var, field)));
            for alias in state.same_cell(var).iter() {
                state.maybe_emptied.extend(fields.iter().map(|&field| (alias, field)));
            }
            if !fields.is_empty() {
                cells.push(EmptiedCell { local, variant, fields });
            }
        }
        cells
    }

    /// The fields of a variant that may keep other cells alive.
    fn references_in(&self, variant: u32) -> Vec<u32> {
        let types = self.program.types;
        let has_payload = |ty| types.constructors(ty).iter().any(|constructor| constructor.payload.is_some());
        let is_reference = |ty| types.layout(ty).holds_pointers && (!types.is_union(ty) || has_payload(ty));
        let fields = (0..).zip(types.field_types(self.union.ty, variant));
        fields.filter(|&(_, ty)| is_reference(ty)).map(|(field, _)| field).collect()
    }

    /// Whether a constructor may yet put a field's old value back in its place, so that emptying it would be a waste.
    fn may_stay(&self, cell: LocalId, variant: u32, field: u32, live: VarSet) -> bool {
        let read = Expr::new(Op::Field(variant, field), [cell.into()]);
        let is_dead_child = |value: Atom| {
            value.as_local().and_then(|local| self.vars.var(local)).is_some_and(|child| !live.contains(child))
        };
        let mut values = self.field_reads.iter().filter(|(_, expr)| **expr == read).map(|(&value, _)| value);
        values.any(|value| self.constructor_operands.contains(&(value, field)) && !is_dead_child(value))
    }
}
