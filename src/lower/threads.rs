//! Decides `Prim::has_threads`: whether two threads may be in the library's containers at once.
//!
//! This comes before the optimiser, so that a program with one thread has no trace of the code for several.

use super::Lowerer;
use crate::check::tree;
use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Linkage, Op};
use crate::options::{Entry, Options};

/// What the answer will most likely be. A wrong guess costs a second lowering.
pub fn guess(checked: &tree::Program, options: &Options) -> bool {
    options.entry == Entry::Library || !checked.library.task_starters.is_empty()
}

impl Lowerer<'_> {
    pub(super) fn find_has_threads(&self, options: &Options) -> bool {
        if self.asking_about_threads.is_empty() {
            return self.has_threads;
        }
        // With threads, the runtime lists the loops that lock containers, and so can end those that C jumps out of.
        let is_certain = options.entry == Entry::Library || self.program.starts_tasks() || self.program.uses_jumps;
        is_certain || self.can_c_reach_a_question()
    }

    /// C may call back on any thread. But most callbacks, such as a comparison for `qsort`, change no container.
    fn can_c_reach_a_question(&self) -> bool {
        let program = &self.program;
        if !program.uses_c {
            return false;
        }
        let mut entries = program.live_functions();
        entries.retain(|&id| matches!(program.functions[id].linkage, Linkage::Export(_)));
        program.each_reachable_expr(|_, expr| match expr.op {
            Op::FunctionAddress(_, function) => entries.push(function),
            Op::Closure(ty, function) if program.reached_by_c.contains(&ty) => entries.push(function),
            _ => {}
        });
        for (&class, table) in &program.method_tables {
            if program.reached_by_c.contains(&program.types.named(class, &[])) {
                entries.extend(table);
            }
        }
        if entries.is_empty() {
            return false;
        }
        let asking = self.asking_about_threads.iter().map(|&id| Callee::Function(id));
        let leading = CallGraph::of(program, |_, _| true).leading_to(asking);
        entries.into_iter().any(|id| leading.contains(&Callee::Function(id)))
    }
}
