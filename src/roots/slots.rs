//! Chooses the stores to the root stack.
//!
//! It walks forwards, and tracks what each slot is known to hold. At a safepoint, a live reference that is already in a
//! slot stays there. The others go into the gaps and then on top, and a gap that is left is cleared.

use super::Analysed;
use super::anchored::Anchored;
use super::liveness::MANY;
use super::references::Reference;
use super::safepoints::Safepoint;
use super::set::Set;
use crate::ir::{Function, Label, LocalId, Program, Stmt, diverges, each_stmt};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::take;

/// An allocation that needs more stores makes them every time, so that the allocations after it need not repeat them.
const MOST_CONDITIONAL_STORES: usize = 6;

pub struct Plan {
    /// The locals that live in the function's first slots.
    pub pinned: Vec<LocalId>,
    /// By the address of a safepoint, or of a loop or a branching that has stores before it.
    stores: FxHashMap<*const Stmt, Stores>,
}

/// What comes before a statement.
pub struct Stores {
    /// Each slot to write, with a reference or else with null.
    pub writes: Vec<(usize, Option<Reference>)>,
    /// Whether they are made only if the allocation that follows finds its block full.
    pub is_conditional: bool,
    /// The first free slot.
    pub top: usize,
}

impl Plan {
    pub fn before(&self, statement: &Stmt) -> Option<&Stores> {
        self.stores.get(&std::ptr::from_ref(statement))
    }

    /// The most stores that come before any one statement.
    pub fn longest_run(&self) -> usize {
        self.stores.values().map(|stores| stores.writes.len()).max().unwrap_or(0)
    }

    /// A local for each store that reads it.
    pub fn reads(&self) -> impl Iterator<Item = LocalId> {
        self.stores.values().flat_map(|stores| &stores.writes).filter_map(|(_, value)| Some(value.as_ref()?.local))
    }
}

pub(super) fn plan(program: &Program<'_>, analysed: &Analysed, anchored: &Anchored, optimise: bool) -> Plan {
    let (function, references) = (&program.functions[analysed.id], &analysed.references);
    let mut planner = Planner {
        program,
        function,
        analysed,
        optimise,
        needs_root: references.all.iter().map(|it| !anchored.contains(analysed.id, it.local)).collect(),
        last_reads: last_reads(program, function, analysed),
        loops: FxHashMap::default(),
        crowded: FxHashSet::default(),
        at_break: FxHashMap::default(),
        at_continue: FxHashMap::default(),
        ever_held: Set::default(),
        held_in_scope: Set::default(),
        stores: FxHashMap::default(),
    };
    planner.ever_held = planner.summarise(&function.body).held;
    planner.block(&function.body, &mut State { is_reachable: true, ..State::default() });
    Plan { pinned: references.pinned.clone(), stores: planner.stores }
}

/// For each reference, how far into the function it is last read.
fn last_reads(program: &Program<'_>, function: &Function, analysed: &Analysed) -> Vec<u32> {
    let (mut last, mut position) = (vec![u32::MAX; analysed.references.all.len()], 0);
    each_stmt(&function.body, &mut |statement| {
        position += 1;
        analysed.references.read_by(program.types, function, statement).for_each(|it| last[it as usize] = position);
    });
    last
}

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Unknown,
    Null,
    Root(u32),
}

/// What is known at a point of the function. The default is for code that cannot be reached.
#[derive(Clone, Default)]
struct State {
    is_reachable: bool,
    /// The slots after the pinned ones. Any beyond these are unknown.
    slots: Vec<Slot>,
    /// What an `Op::Hold` may have put in a local. It stays alive though nothing reads it.
    held: Set,
}

impl State {
    /// Keeps what is also true of another way to the same point.
    fn join(&mut self, other: Self) {
        if !self.is_reachable {
            *self = other;
        } else if other.is_reachable {
            self.slots.truncate(other.slots.len());
            let disputed = self.slots.iter_mut().zip(other.slots).filter(|(slot, other)| **slot != *other);
            disputed.for_each(|(slot, _)| *slot = Slot::Unknown);
            self.held.add_all(&other.held);
        }
    }
}

/// What some code does, as a loop around it needs to know.
#[derive(Clone, Default)]
struct Summary {
    written: Set,
    held: Set,
    /// Whether it stores its roots every time that it runs, on a path that does not leave the function.
    stores_each_time: bool,
    /// Whether it has a safepoint with very many live references.
    is_crowded: bool,
}

impl Summary {
    fn add(&mut self, other: Self) {
        self.written.add_all(&other.written);
        self.held.add_all(&other.held);
        self.stores_each_time |= other.stores_each_time;
        self.is_crowded |= other.is_crowded;
    }
}

struct Planner<'p> {
    program: &'p Program<'p>,
    function: &'p Function,
    analysed: &'p Analysed,
    optimise: bool,
    needs_root: Vec<bool>,
    last_reads: Vec<u32>,
    loops: FxHashMap<Label, Summary>,
    /// The `If`s and `Switch`es that are crowded.
    crowded: FxHashSet<*const Stmt>,
    at_break: FxHashMap<Label, State>,
    at_continue: FxHashMap<Label, State>,
    /// What is held anywhere in the function, and the part of that whose locals are in scope.
    ever_held: Set,
    held_in_scope: Set,
    stores: FxHashMap<*const Stmt, Stores>,
}

impl Planner<'_> {
    fn written_by(&self, statement: &Stmt) -> std::ops::Range<u32> {
        self.analysed.references.written_by(self.program.types, self.function, statement)
    }

    fn safepoint(&self, statement: &Stmt) -> Option<&(Safepoint, Set)> {
        self.analysed.liveness.safepoints.get(&std::ptr::from_ref(statement))
    }

    /// Unoptimised code stores every time, which is less for the C compiler to do.
    fn may_be_conditional(&self, safepoint: Safepoint) -> bool {
        self.optimise && safepoint == Safepoint::Cell
    }

    /// Summarises a block, and notes the summary of each loop in it.
    fn summarise(&mut self, block: &[Stmt]) -> Summary {
        let mut whole = Summary::default();
        for statement in block {
            let mut part = Summary::default();
            for inner in statement.blocks() {
                part.add(self.summarise(inner));
            }
            if let Stmt::Loop { label, .. } | Stmt::For { label, .. } = statement {
                self.loops.insert(*label, part.clone());
            } else if part.is_crowded {
                self.crowded.insert(statement);
            }
            whole.add(part);
            whole.written.extend(self.written_by(statement));
            whole.held.extend(self.written_by(statement).filter(|_| statement.is_hold()));
            if let Some((safepoint, survivors)) = self.safepoint(statement) {
                whole.stores_each_time |= !self.may_be_conditional(*safepoint);
                whole.is_crowded |= survivors.len() > MANY;
            }
        }
        if diverges(block) && matches!(block.last(), Some(Stmt::Return(_) | Stmt::Unreachable)) {
            whole.stores_each_time = false;
        }
        whole
    }

    fn block(&mut self, block: &[Stmt], state: &mut State) {
        let mut declared = Vec::new();
        for statement in block {
            self.statement(statement, state);
            if let Stmt::Let(..) = statement {
                for reference in self.written_by(statement).filter(|&it| self.ever_held.contains(it)) {
                    self.held_in_scope.insert(reference);
                    declared.push(reference);
                }
            }
        }
        declared.into_iter().for_each(|reference| self.held_in_scope.remove(reference));
    }

    fn statement(&mut self, statement: &Stmt, state: &mut State) {
        match statement {
            Stmt::Break(label) => self.at_break.entry(*label).or_default().join(take(state)),
            Stmt::Continue(label) => self.at_continue.entry(*label).or_default().join(take(state)),
            Stmt::If(..) | Stmt::Switch(..) => {
                self.enter_branches(statement, state);
                let before = take(state);
                for block in statement.blocks() {
                    let mut branch = before.clone();
                    self.block(block, &mut branch);
                    state.join(branch);
                }
            }
            Stmt::Labeled(label, body) => {
                self.block(body, state);
                state.join(self.at_break.remove(label).unwrap_or_default());
            }
            Stmt::Loop { label, body, step } => {
                self.enter_loop(statement, *label, state);
                self.block(body, state);
                state.join(self.at_continue.remove(label).unwrap_or_default());
                self.block(step, state);
                *state = self.at_break.remove(label).unwrap_or_default();
            }
            Stmt::For { label, body, .. } => {
                self.enter_loop(statement, *label, state);
                self.block(body, &mut state.clone());
                state.join(self.at_break.remove(label).unwrap_or_default());
            }
            _ => {
                self.operation(statement, state);
                state.is_reachable &= !statement.is_exit();
            }
        }
    }

    /// What one branch stores is forgotten where the branches join. So where that would be a great deal, it is stored
    /// before them, or a run of such statements would take quadratic space.
    fn enter_branches(&mut self, statement: &Stmt, state: &mut State) {
        let address = std::ptr::from_ref(statement);
        let live = self.analysed.liveness.at_crowded_branch.get(&address);
        let Some(live) = live.filter(|_| self.crowded.contains(&address)) else { return };
        let mut slots = state.slots.clone();
        let writes = self.arrange(&mut slots, &self.needed(live, state));
        if writes.len() > MANY {
            state.slots = slots;
            self.record(statement, &writes, false, state);
        }
    }

    /// Keeps what is known at the start of every turn: the lowest slots, if they hold what the loop never changes.
    /// Such references are live all round the loop, so no safepoint in it disturbs them.
    fn enter_loop(&mut self, statement: &Stmt, label: Label, state: &mut State) {
        let summary = self.loops.remove(&label).expect("every loop has a summary");
        let live = self.needed(&self.analysed.liveness.at_loop_start[&label], state);
        let steady: Set = live.iter().filter(|&reference| !summary.written.contains(reference)).collect();
        let is_steady = |slot: &&Slot| matches!(slot, Slot::Root(reference) if steady.contains(*reference));
        state.slots.truncate(state.slots.iter().take_while(is_steady).count());
        if summary.stores_each_time || summary.is_crowded {
            let writes = self.arrange(&mut state.slots, &steady);
            self.record(statement, &writes, false, state);
        }
        state.held.add_all(&summary.held);
    }

    fn operation(&mut self, statement: &Stmt, state: &mut State) {
        if let Some((safepoint, survivors)) = self.safepoint(statement) {
            let needed = self.needed(survivors, state);
            let writes = self.arrange(&mut state.slots, &needed);
            let is_conditional = self.may_be_conditional(*safepoint) && writes.len() <= MOST_CONDITIONAL_STORES;
            self.record(statement, &writes, is_conditional, state);
            if is_conditional {
                writes.into_iter().for_each(|slot| state.slots[slot] = Slot::Unknown);
            }
        }
        let written = self.written_by(statement);
        if written.is_empty() {
            return;
        }
        // A local that is only now declared is in no slot.
        if !matches!(statement, Stmt::Let(..)) {
            let is_outdated = |slot: &&mut Slot| matches!(slot, Slot::Root(it) if written.contains(it));
            state.slots.iter_mut().filter(is_outdated).for_each(|slot| *slot = Slot::Unknown);
        }
        for reference in written {
            if statement.is_hold() { state.held.insert(reference) } else { state.held.remove(reference) }
        }
    }

    /// The references that must be in slots.
    fn needed(&self, live: &Set, state: &State) -> Set {
        let mut needed: Set = live.iter().filter(|&reference| self.needs_root[reference as usize]).collect();
        needed.extend(state.held.iter().filter(|&reference| self.held_in_scope.contains(reference)));
        needed
    }

    /// Makes the slots hold the needed references and nothing else. Gives the slots that must be written.
    fn arrange(&self, slots: &mut Vec<Slot>, needed: &Set) -> Vec<usize> {
        let is_needed = |slot: &Slot| matches!(slot, Slot::Root(reference) if needed.contains(*reference));
        slots.truncate(slots.iter().rposition(is_needed).map_or(0, |last| last + 1));
        let mut missing = needed.clone();
        for slot in slots.iter() {
            if let Slot::Root(reference) = slot {
                missing.remove(*reference);
            }
        }
        // What lives longest goes lowest, so that slots fall free from the top and leave few gaps.
        let mut missing: Vec<u32> = missing.iter().collect();
        missing.sort_by_key(|&reference| std::cmp::Reverse(self.last_reads[reference as usize]));
        let mut missing = missing.into_iter().map(Slot::Root);

        let mut writes = Vec::new();
        for (index, slot) in slots.iter_mut().enumerate().filter(|(_, slot)| !is_needed(slot)) {
            let content = missing.next().unwrap_or(Slot::Null);
            if std::mem::replace(slot, content) != content {
                writes.push(index);
            }
        }
        for content in missing {
            writes.push(slots.len());
            slots.push(content);
        }
        writes
    }

    fn record(&mut self, statement: &Stmt, written: &[usize], is_conditional: bool, state: &State) {
        let references = &self.analysed.references;
        let write = |&index: &usize| match state.slots[index] {
            Slot::Root(reference) => {
                (references.pinned.len() + index, Some(references.all[reference as usize].clone()))
            }
            _ => (references.pinned.len() + index, None),
        };
        let top = references.pinned.len() + state.slots.len();
        self.stores.insert(statement, Stores { writes: written.iter().map(write).collect(), is_conditional, top });
    }
}
