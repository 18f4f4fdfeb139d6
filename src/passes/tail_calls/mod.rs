//! Direct tail calls on cycles become jumps, at every level of optimisation.
//!
//! A function that calls itself becomes a loop. Functions that call one another become one function: see [`merge`].
//!
//! ```text
//! // Before
//! int rotate(int n, int a, int b) => n == 0 ? a : rotate(n - 1, b, a);
//!
//! // After
//! int rotate(int n, int a, int b) {
//!     while (true) {
//!         if (n == 0) return a;
//!         int old_a = a;
//!         n = n - 1; a = b; b = old_a;
//!     }
//! }
//! ```

mod merge;
mod shared_params;

pub use merge::merge_cycles;

use crate::ir::{Atom, Block, Function, FunctionId, LocalId, Op, Program, Stmt, each_block_mut};
use crate::options::Options;
use rustc_hash::FxHashSet;

pub fn make_loops(program: &mut Program<'_>, _: &Options) {
    for id in program.live_functions() {
        make_loop(&mut program.functions[id], id);
    }
}

/// Makes a loop of a function, if it has tail calls of itself.
pub fn make_loop(function: &mut Function, id: FunctionId) {
    let is_self_tail_call = |statement: &mut Stmt| matches!(statement, Stmt::Return(call) if call.op == Op::Call(id));
    let params = function.params.clone();
    let label = function.add_label();
    let mut body = std::mem::take(&mut function.body);
    let mut is_loop = false;
    each_block_mut(&mut body, &mut |block| {
        if let Some(call) = block.pop_if(is_self_tail_call) {
            assign_all(function, &params, call.atoms(), block);
            block.push(Stmt::Continue(label));
            is_loop = true;
        }
    });
    function.body = if is_loop { vec![Stmt::Loop { label, body, step: Vec::new() }] } else { body };
}

/// Adds a parallel assignment to `block`: it acts as if all the values were read before any target is assigned.
pub fn assign_all(function: &mut Function, targets: &[LocalId], values: &[Atom], block: &mut Block) {
    let mut assignments = Vec::new();
    let mut overwritten = FxHashSet::default();
    for (&target, mut value) in targets.iter().zip(values.iter().copied()) {
        if value == target.into() {
            continue;
        }
        if overwritten.contains(&value) {
            let copy = function.add_temporary(function.locals[target].ty);
            block.push(Stmt::Let(copy, value.into()));
            value = copy.into();
        }
        overwritten.insert(Atom::Local(target));
        function.locals[target].mutable = true;
        assignments.push(Stmt::Assign(target, value.into()));
    }
    block.extend(assignments);
}
