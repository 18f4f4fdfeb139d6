//! Removes what cannot run and what nothing uses: statements, locals, globals and functions.

use super::structure;
use crate::ir::{Atom, Block, Effect, Expr, Function, LocalId, Op, Program, Stmt, each_block_mut};
use crate::options::Options;

pub fn run(program: &mut Program<'_>, options: &Options) {
    let mut is_read = vec![!options.optimise; program.globals.len()];
    program.each_reachable_expr(|_, expr| {
        if let Op::Global(global) = expr.op {
            is_read[global.index()] = true;
        }
    });
    for id in program.live_functions() {
        let mut function = program.functions[id].take();
        if options.optimise {
            let is_needless = |it: &Stmt| matches!(it, Stmt::Do(expr) if matches!(expr.op, Op::SetGlobal(global) if !is_read[global.index()]));
            each_block_mut(&mut function.body, &mut |block| block.retain(|statement| !is_needless(statement)));
        }
        clean(program, &mut function, options.optimise);
        program.functions[id] = function;
    }
    program.prune();
}

/// Unoptimised code keeps its named variables, for debuggers.
pub fn clean(program: &Program<'_>, function: &mut Function, drops_named: bool) {
    structure::tidy(function);
    let (reads, assignments) = (function.read_counts(), vec![0; function.locals.len()]);
    let mut body = std::mem::take(&mut function.body);
    let mut sweeper = Sweeper { program, function, reads, assignments, drops_named };
    sweeper.sweep(&mut body);
    let assignments = sweeper.assignments;
    let mut has_been_read = vec![false; function.locals.len()];
    let mut settler = Settler { function, assignments, has_been_read: &mut has_been_read };
    settler.settle(&mut body);
    let assignments = settler.assignments;
    function.locals.iter_mut().zip(assignments).for_each(|(local, count)| local.mutable = count > 0);
    function.body = body;
}

struct Sweeper<'s> {
    program: &'s Program<'s>,
    function: &'s Function,
    reads: Vec<u32>,
    /// Those that have been kept so far.
    assignments: Vec<u32>,
    drops_named: bool,
}

impl Sweeper<'_> {
    /// Goes backwards, so that a whole chain of unused values goes in one sweep.
    fn sweep(&mut self, block: &mut Block) {
        let mut kept: Block = block.drain(..).rev().filter_map(|statement| self.statement(statement)).collect();
        kept.reverse();
        *block = kept;
    }

    fn is_unused(&self, local: LocalId) -> bool {
        self.reads[local.index()] == 0 && (self.drops_named || self.function.locals[local].name.is_none())
    }

    fn statement(&mut self, mut statement: Stmt) -> Option<Stmt> {
        statement.blocks_mut().rev().for_each(|block| self.sweep(block));
        let statement = match statement {
            Stmt::Let(_, Expr { op: Op::Hold, .. }) | Stmt::Assign(_, Expr { op: Op::Hold, .. }) => statement,
            Stmt::Let(local, expr) if self.is_unused(local) && self.assignments[local.index()] == 0 => Stmt::Do(expr),
            Stmt::Assign(local, expr) if self.is_unused(local) => Stmt::Do(expr),
            other => other,
        };
        let is_needed = match &statement {
            Stmt::Do(expr) => self.program.effect(expr.op) == Effect::Writes,
            Stmt::If(..) | Stmt::Switch(..) | Stmt::For { .. } => statement.blocks().any(|block| !block.is_empty()),
            _ => true,
        };
        match (&statement, statement.expr()) {
            _ if !is_needed => {
                statement
                    .atoms()
                    .iter()
                    .filter_map(|atom| atom.as_local())
                    .for_each(|local| self.reads[local.index()] -= 1);
                return None;
            }
            (Stmt::Assign(local, _), _) => self.assignments[local.index()] += 1,
            _ => {}
        }
        if let Some(expr) = statement.expr().filter(|expr| expr.op == Op::LocalAddress) {
            // Counts as many, since stores through the address cannot be seen.
            expr.args[0].as_local().into_iter().for_each(|local| self.assignments[local.index()] += 2);
        }
        Some(statement)
    }
}

/// Turns a temporary that is declared blank, and then assigned once in the same block, into a plain one.
struct Settler<'s> {
    function: &'s Function,
    assignments: Vec<u32>,
    has_been_read: &'s mut [bool],
}

impl Settler<'_> {
    fn settle(&mut self, block: &mut Block) {
        let mut blanks = rustc_hash::FxHashMap::default();
        let mut settled = Vec::new();
        for (place, statement) in block.iter_mut().enumerate() {
            statement
                .atoms()
                .iter()
                .filter_map(|atom| atom.as_local())
                .for_each(|it| self.has_been_read[it.index()] = true);
            match statement {
                Stmt::Let(local, expr)
                    if self.assignments[local.index()] == 1 && self.function.locals[*local].name.is_none() =>
                {
                    blanks.extend(matches!(expr.as_copy(), Some(Atom::Bits(..))).then_some((*local, place)));
                }
                Stmt::Assign(local, expr) if !self.has_been_read[local.index()] && blanks.contains_key(local) => {
                    settled.push(blanks[local]);
                    self.assignments[local.index()] = 0;
                    *statement = Stmt::Let(*local, expr.clone());
                }
                _ => statement.blocks_mut().for_each(|inner| self.settle(inner)),
            }
        }
        settled.sort();
        let mut places = 0..;
        block.retain(|_| places.next().is_some_and(|place| settled.binary_search(&place).is_err()));
    }
}
