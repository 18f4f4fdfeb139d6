//! The cost model of inlining: how much code it is worth adding to be rid of a call.
//!
//! A call is worth what inlining it saves, times how often it runs. Both that and the callee's code are measured as
//! `Function::size` is, in rough instructions. There are three ways to spend that worth:
//!
//! | Way | Where | Saves | Chosen |
//! |---|---|---|---|
//! | copy the body | `simplify/inline.rs` | cells, which the C compiler cannot | if those alone pay for the copy |
//! | copy its start | `simplify/start.rs` | the call, on the quick paths | for a recursive callee |
//! | mark the callee `LAM_INLINE` | [`marks`] | the call | if its hottest call pays for the copies |
//!
//! A mark is preferred where it will do, since one function reads better than a copy of its body in each caller.

mod frequency;
pub mod marks;

pub use frequency::{Frequencies, Frequency, each_call};

use crate::ir::{Function, Op, Program, Stmt, Storage, any_stmt};
use crate::types::Type;
use crate::types::layout::WORD;

/// The jumps, and the registers and roots that are saved around them.
const CALL: usize = 6;
/// Making a cell.
pub const CELL: usize = 8;
/// A larger value comes back through memory, and as an argument soon uses up the registers.
const MOST_WORDS_IN_REGISTERS: usize = 2;
/// A store and a load, and often a stall between them.
const WORD_OF_LARGE_VALUE: usize = 4;

/// The most code that it is worth adding, to save this much at a call.
pub fn worth(saving: usize, frequency: Frequency) -> usize {
    let weight = match frequency {
        Frequency::Once => 1,
        Frequency::Repeated => 2,
        Frequency::InLoop => 4,
    };
    saving * weight
}

/// Whether a function gives a container more room. That is seldom done, and would make the quick function that calls
/// it, such as `Vec::push`, too large to inline.
pub fn is_slow_path(function: &Function) -> bool {
    let makes_array = |statement: &Stmt| statement.expr().is_some_and(|expr| matches!(expr.op, Op::NewArray(_)));
    function.result == Type::VOID && any_stmt(&function.body, makes_array)
}

/// What it costs to call a function, beyond the work of its body.
pub fn overhead(program: &Program<'_>, callee: &Function) -> usize {
    let params = callee.params.iter().map(|&param| (callee.locals[param].ty, callee.locals[param].storage));
    let passed = params.chain([(callee.result, callee.result_storage)]);
    CALL + passed.map(|(ty, storage)| cost_of_passing(program, ty, storage)).sum::<usize>()
}

fn cost_of_passing(program: &Program<'_>, ty: Type, storage: Storage) -> usize {
    let types = program.types;
    let words_in = |ty| types.layout(ty).size.div_ceil(WORD) as usize;
    let words = match storage {
        Storage::Flat => {
            usize::from(types.is_union(ty)) + types.simple_parts(ty).into_iter().map(words_in).sum::<usize>()
        }
        Storage::Standard | Storage::Stack => words_in(ty),
    };
    if words > MOST_WORDS_IN_REGISTERS { words * WORD_OF_LARGE_VALUE } else { words }
}
