//! Has a function let go at the right moment of what it holds for finalizers (see `lower::holds`), where a scope ends
//! in a call or by an exception.

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Atom, Block, Expr, Function, FunctionId, LocalId, Op, Program, Stmt, each_block_mut};
use crate::ir::{each_stmt, each_stmt_mut};
use crate::options::Options;
use rustc_hash::{FxHashMap, FxHashSet};

/// Keeps the values alive through the call that a function returns:
///
/// ```text
/// held := Hold(nil)                    t = print_number(p)
/// return print_number(p)    becomes    held := Hold(nil)
///                                      return t
/// ```
///
/// A tail call that can lead back to its function is left alone. It must take no stack, so it ends the scope.
pub fn after_last_calls(program: &mut Program<'_>, _: &Options) {
    if program.functions.iter().all(|function| holders_in(&function.body).is_empty()) {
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

fn holders_in(block: &[Stmt]) -> FxHashSet<LocalId> {
    let mut holders = FxHashSet::default();
    each_stmt(block, &mut |statement| {
        holders.extend(statement.target().filter(|_| matches!(statement.expr(), Some(Expr { op: Op::Hold, .. }))));
    });
    holders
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

/// Starts each handler by letting go of what its `try` held. Those holders are declared before the `try` instead.
pub fn in_handlers(program: &mut Program<'_>, _: &Options) {
    program.each_body(|program, id, body| {
        let (function, holders) = (&mut program.functions[id], holders_in(body));
        if holders.is_empty() {
            return;
        }
        each_block_mut(body, &mut |block| {
            for mut statement in std::mem::take(block) {
                if let Stmt::Try { body, handler, .. } = &mut statement {
                    for holder in undeclare(body, &holders) {
                        function.locals[holder].mutable = true;
                        let nothing = Atom::zero(function.locals[holder].ty);
                        block.push(Stmt::Let(holder, nothing.into()));
                        handler.insert(0, Stmt::Assign(holder, Expr::new(Op::Hold, [nothing])));
                    }
                }
                block.push(statement);
            }
        });
    });
}

/// Turns the declarations of holders into assignments, and gives those holders.
fn undeclare(block: &mut Block, holders: &FxHashSet<LocalId>) -> Vec<LocalId> {
    let mut found = Vec::new();
    each_stmt_mut(block, &mut |statement| {
        if let Stmt::Let(local, value) = statement
            && holders.contains(local)
        {
            found.push(*local);
            *statement = Stmt::Assign(*local, Expr::new(Op::Hold, [value.args[0]]));
        }
    });
    found
}
