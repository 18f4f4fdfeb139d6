//! Has a function let go at the right moment of what it holds for finalizers (see `lower::holds`), where a scope ends
//! in a call or by an exception.

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Atom, Block, Expr, Function, FunctionId, LocalId, Op, Program, Stmt};
use crate::ir::{each_block_mut, each_stmt, each_stmt_mut};
use crate::options::Options;
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

fn keepers_in(block: &[Stmt]) -> FxHashSet<LocalId> {
    let mut keepers = FxHashSet::default();
    each_stmt(block, &mut |statement| keepers.extend(statement.keeper()));
    keepers
}

/// If a block ends in a `return`, the places of the releases just before that.
fn last_releases(block: &Block) -> Option<std::ops::Range<usize>> {
    let [before @ .., Stmt::Return(_)] = &block[..] else { return None };
    let count = before.iter().rev().take_while(|statement| statement.is_release()).count();
    (count > 0).then(|| before.len() - count..before.len())
}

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
    if program.functions.iter().all(|function| keepers_in(&function.body).is_empty()) {
        return;
    }
    let cycles = TailCycles::of(program);
    for id in program.live_functions() {
        let mut function = program.functions[id].take();
        let borrowed = parts_of_held_values(program, &function);
        let mut body = std::mem::take(&mut function.body);
        each_block_mut(&mut body, &mut |block| {
            let (Some(releases), Some(Stmt::Return(last))) = (last_releases(block), block.last_mut()) else { return };
            let callee = Callee::of(program, &function, last);
            let lends = last.args.iter().any(|argument| borrowed.contains(argument));
            if last.op != Op::Copy && !callee.is_some_and(|callee| cycles.must_jump(id, callee, lends)) {
                let result = function.add_temporary(function.result);
                let operation = std::mem::replace(last, Atom::Local(result).into());
                block.insert(releases.start, Stmt::Let(result, operation));
            }
        });
        program.functions[id] = Function { body, ..function };
    }
}

/// The locals that are read from a field of a value whose type is held, and are not held themselves: a handle's C
/// pointer or its number.
fn parts_of_held_values(program: &Program<'_>, function: &Function) -> FxHashSet<Atom> {
    let held_types: FxHashSet<Type> = keepers_in(&function.body).iter().map(|&it| function.locals[it].ty).collect();
    let is_held = |atom| held_types.contains(&program.atom_type(&function.locals, atom));
    let mut parts = FxHashSet::default();
    each_stmt(&function.body, &mut |statement| {
        if let (Some(part), Some(Expr { op: Op::Field(..), args })) = (statement.target(), statement.expr()) {
            let is_mutable_owner = !program.is_immutable(program.atom_type(&function.locals, args[0]));
            if is_held(args[0]) && is_mutable_owner && !is_held(part.into()) {
                parts.insert(part.into());
            }
        }
    });
    parts
}

/// A number for each callee, which two share if tail calls lead from each to the other.
struct TailCycles {
    /// Through calls of named functions alone.
    certain: FxHashMap<Callee, usize>,
    /// Also through closures and methods, each of which is taken to reach every function of its type.
    possible: FxHashMap<Callee, usize>,
}

impl TailCycles {
    fn of(program: &Program<'_>) -> Self {
        let number = |calls: CallGraph| {
            let mut numbers = FxHashMap::default();
            for (number, nodes) in petgraph::algo::kosaraju_scc(&calls.graph).into_iter().enumerate() {
                numbers.extend(nodes.into_iter().map(|node| (calls.graph[node], number)));
            }
            numbers
        };
        let is_direct =
            |statement: &Stmt, callee| matches!((statement, callee), (Stmt::Return(_), Callee::Function(_)));
        Self { certain: number(CallGraph::of(program, is_direct)), possible: number(CallGraph::of_tail_calls(program)) }
    }

    /// Whether a tail call must take no stack. One that `lends` a part of a held value gets the benefit of any doubt.
    fn must_jump(&self, caller: FunctionId, callee: Callee, lends: bool) -> bool {
        let cycles = if lends { &self.certain } else { &self.possible };
        cycles.get(&callee) == cycles.get(&Callee::Function(caller))
    }
}

/// Runs once nothing more will be inlined. It adds the releases that exceptions need, and drops those just before a
/// return, which are needless in a frame that is about to end.
pub fn finish(program: &mut Program<'_>, _: &Options) {
    program.each_body(|program, id, body| {
        let keepers = keepers_in(body);
        if keepers.is_empty() {
            return;
        }
        each_block_mut(body, &mut |block| {
            if let (Some(releases), Some(Stmt::Return(Expr { op: Op::Copy, .. }))) =
                (last_releases(block), block.last())
            {
                block.drain(releases);
            }
            for mut statement in std::mem::take(block) {
                block.extend(release_in_handler(&mut program.functions[id], &mut statement, &keepers));
                block.push(statement);
            }
        });
    });
}

/// Has the handler of a `Try` start by letting go of what its body held. To be in scope there, those keepers must be
/// declared before the `Try`; this gives the declarations.
fn release_in_handler(function: &mut Function, statement: &mut Stmt, keepers: &FxHashSet<LocalId>) -> Vec<Stmt> {
    let Stmt::Try { body, handler, .. } = statement else { return Vec::new() };
    let mut moved = Vec::new();
    each_stmt_mut(body, &mut |inner| {
        if let Stmt::Let(local, value) = inner
            && keepers.contains(local)
        {
            moved.push(*local);
            *inner = Stmt::hold(*local, value.args[0]);
        }
    });
    handler.splice(..0, moved.iter().map(|&keeper| Stmt::release(keeper, function.locals[keeper].ty)));
    moved.iter().for_each(|&keeper| function.locals[keeper].mutable = true);
    moved.iter().map(|&keeper| Stmt::Let(keeper, Atom::zero(function.locals[keeper].ty).into())).collect()
}
