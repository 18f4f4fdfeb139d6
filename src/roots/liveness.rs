//! Which references a function may still read after each safepoint, and at the start of each loop.

use super::references::References;
use super::safepoints::{Safepoint, Safepoints};
use super::set::Set;
use crate::ir::{Function, Label, Program, Stmt};
use rustc_hash::FxHashMap;

/// More references than this are too many to store afresh in each of a run of branches.
pub const MANY: usize = 16;

#[derive(Default)]
pub struct Liveness {
    /// By the statement's address: what must survive it. Its own result is not among those.
    pub safepoints: FxHashMap<*const Stmt, (Safepoint, Set)>,
    /// By a loop's label: what is live when a turn starts.
    pub at_loop_start: FxHashMap<Label, Set>,
    /// By the address of an `If` or `Switch`: what is live before it, if that is more than `MANY`.
    pub at_crowded_branch: FxHashMap<*const Stmt, Set>,
}

impl Liveness {
    pub fn of(program: &Program<'_>, function: &Function, references: &References, safepoints: &Safepoints) -> Self {
        let mut solver = Solver {
            program,
            function,
            references,
            safepoints,
            found: Liveness::default(),
            at_break: FxHashMap::default(),
            at_continue: FxHashMap::default(),
            has_changed: true,
        };
        // Each walk carries what it has learnt round the loops once more.
        while std::mem::take(&mut solver.has_changed) {
            solver.block(&function.body, Set::default());
        }
        solver.found
    }
}

/// Walks backwards. Each method takes what is live after some code, and gives what is live before it.
struct Solver<'s> {
    program: &'s Program<'s>,
    function: &'s Function,
    references: &'s References,
    safepoints: &'s Safepoints,
    found: Liveness,
    at_break: FxHashMap<Label, Set>,
    at_continue: FxHashMap<Label, Set>,
    has_changed: bool,
}

impl Solver<'_> {
    fn block(&mut self, block: &[Stmt], after: Set) -> Set {
        block.iter().rfold(after, |after, statement| self.statement(statement, after))
    }

    fn statement(&mut self, statement: &Stmt, after: Set) -> Set {
        match statement {
            Stmt::Break(label) => self.at_break[label].clone(),
            Stmt::Continue(label) => self.at_continue[label].clone(),
            Stmt::Unreachable => Set::default(),
            Stmt::Return(_) => self.operation(statement, Set::default()),
            Stmt::Let(..) | Stmt::Assign(..) | Stmt::Do(_) => self.operation(statement, after),
            Stmt::If(..) | Stmt::Switch(..) => {
                let mut before = Set::default();
                statement.blocks().for_each(|block| before.add_all(&self.block(block, after.clone())));
                if before.len() > MANY {
                    self.found.at_crowded_branch.insert(statement, before.clone());
                }
                before
            }
            Stmt::Labeled(label, body) => {
                self.at_break.insert(*label, after.clone());
                self.block(body, after)
            }
            Stmt::Loop { label, body, step } => self.any_loop(*label, body, step, after, Set::default()),
            Stmt::For { label, body, .. } => self.any_loop(*label, body, &[], after.clone(), after),
            Stmt::Line(_) => after,
            Stmt::Raise(..) | Stmt::Try { .. } => unreachable!("`unwinding` has removed these"),
        }
    }

    /// `if_skipped` is what is live where the loop goes when it ends of itself.
    fn any_loop(&mut self, label: Label, body: &[Stmt], step: &[Stmt], after: Set, if_skipped: Set) -> Set {
        let assumed = self.found.at_loop_start.remove(&label).unwrap_or_else(|| if_skipped.clone());
        self.at_break.insert(label, after);
        let at_step = self.block(step, assumed.clone());
        self.at_continue.insert(label, at_step.clone());
        let mut at_start = self.block(body, at_step);
        at_start.add_all(&if_skipped);
        self.has_changed |= at_start != assumed;
        self.found.at_loop_start.insert(label, at_start.clone());
        at_start
    }

    fn operation(&mut self, statement: &Stmt, mut live: Set) -> Set {
        let (types, function) = (self.program.types, self.function);
        self.references.written_by(types, function, statement).for_each(|written| live.remove(written));
        let safepoint = self.safepoints.of_statement(self.program, function, statement);
        let survivors = safepoint.filter(|&it| it != Safepoint::Borrowing).map(|_| live.clone());
        live.extend(self.references.read_by(types, function, statement));
        if let Some(safepoint) = safepoint {
            self.found.safepoints.insert(statement, (safepoint, survivors.unwrap_or_else(|| live.clone())));
        }
        live
    }
}
