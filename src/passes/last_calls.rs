//! Keeps what a function holds for finalizers (see `lower::holds`) alive through the call that it returns.
//!
//! ```text
//! held := Hold(nil)                 t = print_number(p)
//! return print_number(p)    becomes held := Hold(nil)
//!                                   return t
//! ```
//!
//! A tail call that can lead back to its function is left alone. It must take no stack, so it ends the scope.

use super::call_graph::{CallGraph, Callee};
use crate::generate::Options;
use crate::ir::{Atom, Block, Expr, Function, FunctionId, Op, Program, Stmt, each_block_mut};
use rustc_hash::FxHashMap;

pub fn run(program: &mut Program<'_>, _: &Options) {
    let mut holds = false;
    program.each_reachable_expr(|_, expr| holds |= expr.op == Op::Hold);
    if !holds {
        return;
    }
    let cycle_of = cycles_of_tail_calls(program);
    program.each_body(|program, id, body| {
        each_block_mut(body, &mut |block| {
            if !ends_in_recurring_call(program, id, block, &cycle_of) {
                release_last(&mut program.functions[id], block);
            }
        });
    });
}

/// A number for each callee, which two share if tail calls lead from each to the other.
fn cycles_of_tail_calls(program: &Program<'_>) -> FxHashMap<Callee, usize> {
    let calls = CallGraph::of_tail_calls(program);
    let mut cycle_of = FxHashMap::default();
    for (number, nodes) in petgraph::algo::kosaraju_scc(&calls.graph).into_iter().enumerate() {
        cycle_of.extend(nodes.into_iter().map(|node| (calls.graph[node], number)));
    }
    cycle_of
}

fn ends_in_recurring_call(
    program: &Program<'_>,
    id: FunctionId,
    block: &Block,
    cycle_of: &FxHashMap<Callee, usize>,
) -> bool {
    let Some(Stmt::Return(last)) = block.last() else { return false };
    Callee::of(program, &program.functions[id], last).is_some_and(|it| cycle_of[&it] == cycle_of[&Callee::Function(id)])
}

fn release_last(function: &mut Function, block: &mut Block) {
    let is_release = |it: &&Stmt| matches!(it.expr(), Some(Expr { op: Op::Hold, args }) if args[0].is_constant());
    let [before @ .., Stmt::Return(last)] = &mut block[..] else { return };
    let first_release = before.len() - before.iter().rev().take_while(is_release).count();
    if first_release == before.len() || last.op == Op::Copy {
        return;
    }
    let result = function.add_temporary(function.result);
    let operation = std::mem::replace(last, Atom::Local(result).into());
    block.insert(first_release, Stmt::Let(result, operation));
}
