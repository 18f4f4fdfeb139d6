//! Removes what cannot run and what nothing uses: statements, locals, globals and functions.
//!
//! ```text
//! let area = width * height;                   log(width);
//! let status = log(width);                     return height;
//! return height;
//! println("done");
//! ```

use super::structure;
use crate::ir::{Atom, Block, Effect, Expr, Function, LocalId, Op, Program, Stmt, each_block_mut, each_stmt};
use crate::options::Options;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::mem::take;

/// What to do with a variable of the source that nothing reads.
#[derive(Clone, Copy, PartialEq)]
enum UnusedVariables {
    Drop,
    /// Unoptimised code keeps them, for debuggers.
    Keep,
}

pub fn run(program: &mut Program<'_>, options: &Options) {
    if options.optimise {
        drop_stores_to_unread_globals(program);
    }
    let unused_variables = if options.optimise { UnusedVariables::Drop } else { UnusedVariables::Keep };
    for id in program.live_functions() {
        let mut function = program.functions[id].take();
        clean_function(program, &mut function, unused_variables);
        program.functions[id] = function;
    }
    program.prune();
}

/// Cleans up after another pass's work on one function.
pub fn clean(program: &Program<'_>, function: &mut Function) {
    clean_function(program, function, UnusedVariables::Drop);
}

fn drop_stores_to_unread_globals(program: &mut Program<'_>) {
    let mut is_read = vec![false; program.globals.len()];
    program.each_reachable_expr(|_, expr| {
        if let Op::Global(global) = expr.op {
            is_read[global.index()] = true;
        }
    });
    let is_needed = |statement: &Stmt| match statement {
        Stmt::Do(Expr { op: Op::SetGlobal(global), .. }) => is_read[global.index()],
        _ => true,
    };
    program.each_body(|_, _, body| each_block_mut(body, &mut |block| block.retain(is_needed)));
}

fn clean_function(program: &Program<'_>, function: &mut Function, unused_variables: UnusedVariables) {
    structure::restore(function);
    let local_count = function.locals.len();
    let mut reads = vec![0; local_count];
    each_stmt(&function.body, &mut |statement| locals_used_by(statement).for_each(|local| reads[local.index()] += 1));
    let mut body = take(&mut function.body);

    let mut sweeper = Sweeper { program, function, unused_variables, reads, assignments: vec![0; local_count] };
    sweeper.sweep(&mut body);
    let mut merger = Merger { function, assignments: sweeper.assignments, has_been_read: vec![false; local_count] };
    merger.merge(&mut body);

    let assignments = merger.assignments;
    for (local, count) in function.locals.iter_mut().zip(assignments) {
        local.mutable = count > 0;
    }
    function.body = body;
}

fn locals_read_by(statement: &Stmt) -> impl Iterator<Item = LocalId> {
    statement.atoms().iter().filter_map(|atom| atom.as_local())
}

/// Like `locals_read_by`, but a change to part of a record is no use of that record.
fn locals_used_by(statement: &Stmt) -> impl Iterator<Item = LocalId> {
    let changed = match statement {
        Stmt::Assign(local, Expr { op: Op::WithPart, args }) if args[0] == (*local).into() => 1,
        _ => 0,
    };
    locals_read_by(statement).skip(changed)
}

/// Removes the statements that have no effect and whose value nothing reads.
struct Sweeper<'s> {
    program: &'s Program<'s>,
    function: &'s Function,
    unused_variables: UnusedVariables,
    /// For each local, the reads that remain.
    reads: Vec<u32>,
    /// For each local, the assignments that have been kept so far.
    assignments: Vec<u32>,
}

impl Sweeper<'_> {
    /// Goes backwards, so that a whole chain of unused values goes in one sweep.
    fn sweep(&mut self, block: &mut Block) {
        let mut kept: Block = block.drain(..).rev().filter_map(|statement| self.statement(statement)).collect();
        kept.reverse();
        *block = kept;
    }

    /// Gives what is left of a statement.
    fn statement(&mut self, mut statement: Stmt) -> Option<Stmt> {
        statement.blocks_mut().rev().for_each(|block| self.sweep(block));
        let used: SmallVec<[LocalId; 4]> = locals_used_by(&statement).collect();
        let statement = self.without_unused_target(statement);
        if !self.is_needed(&statement) {
            used.into_iter().for_each(|local| self.reads[local.index()] -= 1);
            return None;
        }
        self.count_assignments(&statement);
        Some(statement)
    }

    fn without_unused_target(&self, statement: Stmt) -> Stmt {
        match statement {
            // A hold keeps its value alive without being read.
            Stmt::Let(_, Expr { op: Op::Hold, .. }) | Stmt::Assign(_, Expr { op: Op::Hold, .. }) => statement,
            Stmt::Let(local, expr) if self.is_unused(local) && self.assignments[local.index()] == 0 => Stmt::Do(expr),
            Stmt::Assign(local, expr) if self.is_unused(local) => Stmt::Do(expr),
            other => other,
        }
    }

    fn is_unused(&self, local: LocalId) -> bool {
        let is_kept = self.unused_variables == UnusedVariables::Keep && self.function.locals[local].name.is_some();
        self.reads[local.index()] == 0 && !is_kept
    }

    fn is_needed(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Do(expr) => self.program.effect(expr.op) == Effect::Writes,
            Stmt::If(..) | Stmt::Switch(..) | Stmt::For { .. } => statement.blocks().any(|block| !block.is_empty()),
            _ => true,
        }
    }

    fn count_assignments(&mut self, statement: &Stmt) {
        if let Stmt::Assign(local, _) = statement {
            self.assignments[local.index()] += 1;
        }
        if statement.expr().is_some_and(|expr| expr.op == Op::LocalAddress) {
            // Stores through the address cannot be counted, so assume that there are several.
            locals_read_by(statement).for_each(|local| self.assignments[local.index()] += 2);
        }
    }
}

/// Merges the blank declaration of a temporary with its only assignment, where both are in one block.
struct Merger<'m> {
    function: &'m Function,
    assignments: Vec<u32>,
    has_been_read: Vec<bool>,
}

impl Merger<'_> {
    fn merge(&mut self, block: &mut Block) {
        // The places in this block of the declarations that could go, and of those that do.
        let (mut blanks, mut merged) = (FxHashMap::default(), FxHashSet::default());
        for (place, statement) in block.iter_mut().enumerate() {
            locals_read_by(statement).for_each(|local| self.has_been_read[local.index()] = true);
            match statement {
                Stmt::Let(local, value) if self.can_merge(*local, value) => {
                    blanks.insert(*local, place);
                }
                Stmt::Assign(local, value) if !self.has_been_read[local.index()] && blanks.contains_key(local) => {
                    merged.insert(blanks[local]);
                    self.assignments[local.index()] = 0;
                    *statement = Stmt::Let(*local, value.clone());
                }
                _ => statement.blocks_mut().for_each(|inner| self.merge(inner)),
            }
        }
        let mut places = 0..;
        block.retain(|_| places.next().is_some_and(|place| !merged.contains(&place)));
    }

    fn can_merge(&self, local: LocalId, declared_value: &Expr) -> bool {
        self.assignments[local.index()] == 1
            && self.function.locals[local].name.is_none()
            && matches!(declared_value.as_copy(), Some(Atom::Bits(..)))
    }
}
