//! Makes the cycles of tail calls that are left take no stack: those through closures, and very large ones.
//!
//! In an optimised build the C compiler makes such calls jumps, provided that every argument is in a register and
//! nothing points into the caller's frame. This pass marks the functions, so that later passes and the emitter keep to
//! that. A cycle that cannot, and every cycle of an unoptimised build, is given to `closure_switch` and merged.
//!
//! ```text
//! *(int) -> int next = step;
//! int step(int n) => n == 0 ? 0 : next(n - 1);
//!
//! // Optimised: the body stays, and is marked as on a cycle. So it returns a slot, as `next` does, and keeps no cell
//! // in its frame.
//!
//! // Merged: the call of the closure becomes a test of which function it has, and then a loop.
//! int step(int n) { while (n != 0) { if (next is not step) return next(n - 1); n = n - 1; } return 0; }
//! ```

use super::{closure_switch, tail_calls};
use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Expr, Function, FunctionId, Linkage, Op, Program, TailCalls, any_stmt};
use crate::options::Options;
use crate::types::Type;
use petgraph::visit::Dfs;

/// Every supported target passes six integer arguments in registers. One is taken by the closure, or by the roots.
const MOST_INTEGER_ARGUMENTS: usize = 5;
const MOST_FLOAT_ARGUMENTS: usize = 8;

pub fn run(program: &mut Program<'_>, options: &Options) {
    let suits_c = |cycle: &Vec<FunctionId>| {
        options.enables("sibling-calls") && cycle.iter().all(|&id| can_jump(program, &program.functions[id]))
    };
    let (jumping, merging): (Vec<_>, Vec<_>) =
        CallGraph::of_tail_calls(program).cycles().into_iter().partition(suits_c);
    if !merging.is_empty() {
        merging.iter().for_each(|cycle| closure_switch::make_direct(program, cycle));
        tail_calls::merge_cycles(program, &Options::default());
    }
    let mut members = jumping.concat();
    members.retain(|&id| program.functions[id].live);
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
}

/// Whether a function can be entered, and can make all its calls of closures, with nothing on the stack.
fn can_jump(program: &Program<'_>, function: &Function) -> bool {
    let has_record = |types: &[Type]| types.iter().any(|&ty| program.types.is_record(ty));
    let fits_closure = |ty: Type| {
        let params = program.signature(ty).params;
        params.len() <= MOST_INTEGER_ARGUMENTS && !has_record(&params)
    };
    let fits = match function.linkage {
        Linkage::Closure { ty, .. } => fits_closure(ty),
        _ => {
            let (floats, others): (Vec<_>, Vec<_>) = function.param_types().partition(|ty| ty.is_float());
            floats.len() <= MOST_FLOAT_ARGUMENTS && others.len() <= MOST_INTEGER_ARGUMENTS && !has_record(&others)
        }
    };
    let makes_unfit_call = any_stmt(&function.body, |statement| {
        let Some(Expr { op: Op::CallClosure, args }) = statement.expr() else { return false };
        !fits_closure(program.atom_type(&function.locals, args[0]))
    });
    fits && !makes_unfit_call && !has_record(&[function.result])
}
