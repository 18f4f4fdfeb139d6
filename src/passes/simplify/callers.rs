//! Which functions are called from more than one place, before any inlining.

use crate::ir::{FunctionId, Op, Program, each_stmt};
use rustc_hash::FxHashSet;

/// Each use of a closure counts as a call of its function. So does each call of a nested function, which is a closure.
pub fn called_from_several_places(program: &Program<'_>) -> FxHashSet<FunctionId> {
    let mut calls = vec![0; program.functions.len()];
    for id in program.live_functions() {
        let function = &program.functions[id];
        let reads = function.read_counts();
        each_stmt(&function.body, &mut |statement| match (statement.expr().map(|expr| expr.op), statement.target()) {
            (Some(Op::Call(callee)), _) => calls[callee.index()] += 1,
            (Some(Op::Closure(_, callee)), Some(closure)) => calls[callee.index()] += reads[closure.index()],
            _ => {}
        });
    }
    (0..calls.len()).filter(|&index| calls[index] > 1).map(FunctionId::new).collect()
}
