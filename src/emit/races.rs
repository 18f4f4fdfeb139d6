//! Which functions the race detector sees, in a build for `--race`. runtime/races.c explains why some are hidden.
//!
//! A function with no statement of its own for this is seen if its caller is.

use super::c::{self, call, word};
use crate::ir::{FunctionId, Linkage, Program};

/// The modules whose locks and counters would order tasks that have nothing to do with each other. One that
/// calls back into a channel or a mutex, as `Waiting` does, must not be here.
const HIDDEN_MODULES: &[&str] = &["Handle", "Jobs", "Parallel", "Pool", "Races", "Scope", "Stalls", "Task", "Workers"];

pub fn first_statement(program: &Program<'_>, id: FunctionId) -> Option<c::Stmt> {
    let function = &program.functions[id];
    let module = &program.types.modules[function.origin.module?];
    let is_hidden = module.standard && HIDDEN_MODULES.contains(&module.name.as_str());
    // A hidden module may be given a function of the library to run as a task.
    let may_be_task = matches!(function.linkage, Linkage::Closure { .. }) && function.origin.path.len() == 1;
    let statement = || c::Stmt::Macro(call("LAM_HIDE_FROM_DETECTOR", [word(u8::from(is_hidden))]));
    (is_hidden || may_be_task || !module.standard).then(statement)
}
