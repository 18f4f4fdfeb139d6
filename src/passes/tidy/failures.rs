//! Ends a block at a call that can only end the program. Nothing is live after it, so it needs no root stores.
//!
//! ```text
//! if (n < 0) { result = give_up(n); goto done; }      if (n < 0) { give_up(n); unreachable; }
//! ```

use crate::ir::{Expr, Function, FunctionId, Op, Program, Stmt, each_block_mut};
use rustc_hash::FxHashSet;

/// The functions that always end the program.
pub struct Failures(FxHashSet<FunctionId>);

impl Failures {
    pub fn of(program: &Program<'_>) -> Self {
        Self(program.live_functions().into_iter().filter(|&id| program.functions[id].always_fails()).collect())
    }

    pub fn end_blocks(&self, function: &mut Function) {
        each_block_mut(&mut function.body, &mut |block| {
            let Some(place) = block.iter().position(|statement| self.is_called_by(statement)) else { return };
            let call = block[place].expr().expect("it is a call").clone();
            block.truncate(place);
            block.extend([Stmt::Do(call), Stmt::Unreachable]);
        });
    }

    fn is_called_by(&self, statement: &Stmt) -> bool {
        matches!(statement.expr(), Some(Expr { op: Op::Call(callee), .. }) if self.0.contains(callee))
    }
}
