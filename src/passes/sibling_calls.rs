//! Finds the cycles of tail calls that pass through closures, and prepares their functions so that the C compiler's
//! sibling calls are sure to work. Arguments that would not fit in registers travel through globals.

use super::call_graph::{CallGraph, Callee};
use crate::generate::Options;
use crate::ir::{Expr, FunctionId, GlobalId, Linkage, Op, Program, Stmt, TailCalls, each_block_mut};
use petgraph::visit::Dfs;
use rustc_hash::FxHashMap;

/// The fewest integer arguments that any supported target passes in registers.
const ARGUMENT_REGISTERS: usize = 6;

pub fn run(program: &mut Program<'_>, options: &Options) {
    let members = if options.optimise { CallGraph::of_tail_calls(program).cycles().concat() } else { Vec::new() };
    if members.is_empty() {
        return;
    }
    let direct = CallGraph::of_direct_calls(program);
    let mut search = Dfs::empty(&direct.graph);
    search.stack.extend(members.iter().map(|&id| direct.index(Callee::Function(id))));
    while let Some(node) = search.next(&direct.graph) {
        if let Callee::Function(id) = direct.graph[node] {
            program.functions[id].tail_calls = TailCalls::CalledFromCycle;
        }
    }
    members.iter().for_each(|&id| program.functions[id].tail_calls = TailCalls::OnCycle);

    let spilled: FxHashMap<_, _> = members.into_iter().map(|id| (id, spill_params(program, id))).collect();
    program.each_body(|_, _, body| {
        each_block_mut(body, &mut |block| {
            for mut statement in std::mem::take(block) {
                if let Some(&mut Expr { op: Op::Call(callee), ref mut args }) = statement.expr_mut() {
                    for &(place, global) in spilled.get(&callee).into_iter().flatten() {
                        block.push(Stmt::Do(Expr::new(Op::SetGlobal(global), [args.remove(place)])));
                    }
                }
                block.push(statement);
            }
        });
    });
}

/// Replaces by globals the parameters that might travel on the stack; gives their places, from the last.
fn spill_params(program: &mut Program<'_>, id: FunctionId) -> Vec<(usize, GlobalId)> {
    let is_internal = program.functions[id].linkage == Linkage::Internal;
    let types: Vec<_> = program.functions[id].param_types().filter(|_| is_internal).collect();
    let mut spilled = Vec::new();
    for (place, ty) in types.into_iter().enumerate().rev() {
        if place >= ARGUMENT_REGISTERS || program.types.is_c_struct(ty) {
            let (global, function) = (program.add_hidden_global("argument", ty), &mut program.functions[id]);
            function.body.insert(0, Stmt::Let(function.params.remove(place), Expr::new(Op::Global(global), [])));
            spilled.push((place, global));
        }
    }
    spilled
}
