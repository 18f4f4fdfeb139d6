//! Backward liveness analysis: which values may still be read at each point of a function.
//!
//! This module follows the control flow. A [`Client`] says which values it tracks, what each statement does to them,
//! and what it wants to remember. Only the statements with an expression are shown to it, so it cannot track the
//! conditions, selectors and bounds that the others read, nor what is raised.

use super::{Label, Stmt};
use rustc_hash::FxHashMap;

/// A loop is walked until nothing changes, so a client sees a statement several times. The last time counts.
pub trait Client {
    /// A set of the tracked values.
    type Set: Clone + Default + PartialEq;

    fn add_all(set: &mut Self::Set, other: &Self::Set);

    /// Removes from `live` what the statement overwrites.
    fn remove_written(&mut self, statement: &Stmt, live: &mut Self::Set);

    /// Adds to `live` what the statement reads. On entry, `live` is what has to survive the statement.
    fn add_read(&mut self, statement: &Stmt, live: &mut Self::Set);

    /// Shows what is live before an `If` or a `Switch`, for a client that wants to remember it.
    fn note_branch(&mut self, _statement: &Stmt, _before: &Self::Set) {}
}

/// Analyses a function's body. Gives, by the label of each loop, what is live when an iteration starts.
pub fn solve<C: Client>(client: &mut C, body: &[Stmt]) -> FxHashMap<Label, C::Set> {
    let mut solver = Solver {
        client,
        at_break: FxHashMap::default(),
        at_continue: FxHashMap::default(),
        at_loop_start: FxHashMap::default(),
        at_handlers: C::Set::default(),
        has_changed: true,
    };
    // Each walk carries what it has learnt round the loops once more.
    while std::mem::take(&mut solver.has_changed) {
        solver.block(body, C::Set::default());
    }
    solver.at_loop_start
}

/// Walks backwards. Each method takes what is live after some code, and gives what is live before it.
struct Solver<'c, C: Client> {
    client: &'c mut C,
    at_break: FxHashMap<Label, C::Set>,
    at_continue: FxHashMap<Label, C::Set>,
    at_loop_start: FxHashMap<Label, C::Set>,
    /// What is live in the handlers of the enclosing `try`s. Any statement is assumed to be able to raise.
    at_handlers: C::Set,
    has_changed: bool,
}

impl<C: Client> Solver<'_, C> {
    fn block(&mut self, block: &[Stmt], after: C::Set) -> C::Set {
        block.iter().rfold(after, |after, statement| self.statement(statement, after))
    }

    fn statement(&mut self, statement: &Stmt, after: C::Set) -> C::Set {
        match statement {
            Stmt::Let(..) | Stmt::Assign(..) | Stmt::Do(_) => self.operation(statement, after),
            Stmt::Return(_) => self.operation(statement, C::Set::default()),
            Stmt::If(..) | Stmt::Switch(..) => self.branches(statement, after),
            Stmt::Labeled(label, body) => {
                self.at_break.insert(*label, after.clone());
                self.block(body, after)
            }
            Stmt::Loop { label, body, step } => self.any_loop(*label, body, step, after, C::Set::default()),
            Stmt::For { label, body, .. } => self.any_loop(*label, body, &[], after.clone(), after),
            Stmt::Break(label) => self.at_break[label].clone(),
            Stmt::Continue(label) => self.at_continue[label].clone(),
            Stmt::Try { body, handler, .. } => self.try_block(body, handler, after),
            Stmt::Raise(..) | Stmt::Unreachable if statement.is_exit() => C::Set::default(),
            _ => after,
        }
    }

    fn operation(&mut self, statement: &Stmt, mut live: C::Set) -> C::Set {
        self.client.remove_written(statement, &mut live);
        C::add_all(&mut live, &self.at_handlers);
        self.client.add_read(statement, &mut live);
        live
    }

    fn branches(&mut self, statement: &Stmt, after: C::Set) -> C::Set {
        let mut before = C::Set::default();
        for branch in statement.blocks() {
            C::add_all(&mut before, &self.block(branch, after.clone()));
        }
        self.client.note_branch(statement, &before);
        before
    }

    /// `if_skipped` is what is live where the loop goes when it ends by itself, without a `Break`.
    fn any_loop(&mut self, label: Label, body: &[Stmt], step: &[Stmt], after: C::Set, if_skipped: C::Set) -> C::Set {
        let assumed = self.at_loop_start.remove(&label).unwrap_or_else(|| if_skipped.clone());
        self.at_break.insert(label, after);
        let at_step = self.block(step, assumed.clone());
        self.at_continue.insert(label, at_step.clone());
        let mut at_start = self.block(body, at_step);
        C::add_all(&mut at_start, &if_skipped);
        self.has_changed |= at_start != assumed;
        self.at_loop_start.insert(label, at_start.clone());
        at_start
    }

    fn try_block(&mut self, body: &[Stmt], handler: &[Stmt], after: C::Set) -> C::Set {
        let at_handler = self.block(handler, after.clone());
        let at_outer_handlers = self.at_handlers.clone();
        C::add_all(&mut self.at_handlers, &at_handler);
        let mut before = self.block(body, after);
        C::add_all(&mut before, &self.at_handlers);
        self.at_handlers = at_outer_handlers;
        before
    }
}
