//! Readies a program for running on several threads, if it can. Any other program is left as it is.
//!
//! A collection needs every thread to be at a safepoint. So no thread may go on for long without meeting one:
//!
//! - Loops and recursions get *polls*, which stop the thread if another waits to collect. See [`polls`].
//! - A call of the runtime that may wait becomes a call of C, during which a thread counts as stopped.
//!
//! [`entries`] finds the functions through which C can bring a thread in.

mod entries;
mod polls;

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Access, Extern, FunctionId, Program, ThreadUse, Threads};
use crate::options::{Entry, Options};
use entries::Entries;
use petgraph::visit::{DfsEvent, depth_first_search};
use rustc_hash::FxHashSet;

pub fn run(program: &mut Program<'_>, options: &Options) {
    let has_library = options.entry == Entry::Library || options.hosts_library;
    if options.assumes_no_host || !has_library && !program.uses_c && !program.starts_tasks() {
        return;
    }
    let calls = CallGraph::of(program, |_, _| true);
    let mut entries = entries::needing_runtime(program, &calls, options.optimise);
    program.threads = if has_library || entries.iter().any(|&id| entries::is_for_own_c(program, id)) {
        Threads::Any
    } else if program.starts_tasks() {
        Threads::ItsOwn
    } else {
        return;
    };

    let Reached { functions, mut polled_on_entry } = loop {
        let reached = Reached::from(program, &calls, &entries);
        // An entry that only computes still needs the runtime if it shares a function that polls.
        let more = entries::leading_to(program, &calls, reached.polling(program));
        let known = entries.len();
        entries.extend(more);
        if entries.len() == known {
            break reached;
        }
    };
    // With a poll, an entry can collect. That gives it a gate, which makes its thread known to the runtime.
    polled_on_entry.extend(entries);
    for id in functions {
        polls::add(program, id, polled_on_entry.contains(&id));
    }
    program.externs = program.externs.iter().cloned().map(as_call_of_c).collect();
}

fn as_call_of_c(declared: Extern) -> Extern {
    match declared.thread_use {
        ThreadUse::Waits => Extern { access: Access::Call, may_collect: true, ..declared },
        ThreadUse::None | ThreadUse::State => declared,
    }
}

/// The functions that can run on a thread that the runtime knows.
struct Reached {
    functions: Vec<FunctionId>,
    /// At least one on each cycle of calls.
    polled_on_entry: FxHashSet<FunctionId>,
}

impl Reached {
    fn from(program: &Program<'_>, calls: &CallGraph, entries: &Entries) -> Self {
        let mut reached = Self { functions: Vec::new(), polled_on_entry: FxHashSet::default() };
        let starts = [program.start, program.write_exception].into_iter().chain(entries.iter().copied());
        depth_first_search(&calls.graph, starts.map(|id| calls.index(Callee::Function(id))), |event| match event {
            DfsEvent::Discover(node, _) => reached.functions.extend(calls.function_at(node)),
            DfsEvent::BackEdge(caller, callee) => {
                reached.polled_on_entry.extend(calls.function_at(callee).or(calls.function_at(caller)));
            }
            _ => {}
        });
        reached
    }

    fn polling(&self, program: &Program<'_>) -> impl Iterator<Item = FunctionId> {
        let polls =
            |id: &FunctionId| self.polled_on_entry.contains(id) || polls::has_loop(&program.functions[*id].body);
        self.functions.iter().copied().filter(polls)
    }
}
