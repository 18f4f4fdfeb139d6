//! Which references a function may still read after each safepoint, and at the start of each loop.

use super::references::References;
use super::safepoints::{Safepoint, Safepoints};
use super::set::Set;
use crate::ir::{Function, Label, Program, Stmt, liveness};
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
        let mut client = LiveReferences { program, function, references, safepoints, found: Self::default() };
        let at_loop_start = liveness::solve(&mut client, &function.body);
        Self { at_loop_start, ..client.found }
    }
}

struct LiveReferences<'s> {
    program: &'s Program<'s>,
    function: &'s Function,
    references: &'s References,
    safepoints: &'s Safepoints,
    found: Liveness,
}

impl liveness::Client for LiveReferences<'_> {
    type Set = Set;

    fn add_all(set: &mut Set, other: &Set) {
        set.add_all(other);
    }

    fn note_branch(&mut self, statement: &Stmt, before: &Set) {
        if before.len() > MANY {
            self.found.at_crowded_branch.insert(statement, before.clone());
        }
    }

    fn remove_written(&mut self, statement: &Stmt, live: &mut Set) {
        let written = self.references.written_by(self.program.types, self.function, statement);
        written.for_each(|reference| live.remove(reference));
    }

    fn add_read(&mut self, statement: &Stmt, live: &mut Set) {
        let safepoint = self.safepoints.of_statement(self.program, self.function, statement);
        let survivors = safepoint.filter(|&it| it != Safepoint::Native).map(|_| live.clone());
        live.extend(self.references.read_by(self.program.types, self.function, statement));
        if let Some(safepoint) = safepoint {
            self.found.safepoints.insert(statement, (safepoint, survivors.unwrap_or_else(|| live.clone())));
        }
    }
}
