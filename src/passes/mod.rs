//! Rewrites of the IR. Each keeps the program's meaning and leaves the IR valid.
//!
//! A pass is a function that takes the whole program and the options. It has a file or a folder of its own, which opens
//! with its idea and an example. [`PASSES`] lists them in the order in which they run. The other modules here serve
//! several passes.
//!
//! A rewrite of one expression needs no pass: it belongs in `simplify/fold.rs`. To write a pass, start from
//! `singletons.rs`, which is small and rewrites statement by statement. These will help:
//!
//! | To | Use |
//! |---|---|
//! | visit statements or blocks | `ir::each_stmt`, `any_stmt`, `each_stmt_mut`, `each_block_mut` |
//! | visit every function's body | `Program::each_body` |
//! | add statements, locals or functions | `ir::Builder` |
//! | ask whether an expression may be moved | `Program::is_pure`, and `Program::location` |
//! | spread facts through the program | `worklist::Implications` |
//! | find what is live, or who calls whom | `ir::liveness`, and `ir::call_graph` |
//!
//! Where a pass stands in the list decides what it may meet and make: see `ir::Phase`.
//! `tests/back_end/passes.rs` shows the IR before and after each pass.

mod bounds;
mod closure_switch;
mod constants;
mod dead_code;
mod devirtualise;
mod entry_points;
mod flatten;
mod in_place;
mod inlining;
mod part_stores;
mod releases;
mod reuse;
mod runtime_limits;
mod sibling_calls;
mod simplify;
mod singletons;
mod spread;
mod stack;
mod structure;
mod tail_calls;
mod tail_cons;
mod threads;
mod tidy;
mod unwinding;

use crate::ir::{Phase, Program};
use crate::options::Options;

struct Pass {
    name: &'static str,
    /// An optional pass runs only when optimising, and can be turned off.
    is_optional: bool,
    run: fn(&mut Program<'_>, &Options),
    /// The phase that the program is in afterwards, if that is a new one.
    enters: Option<Phase>,
}

impl Pass {
    const fn entering(self, phase: Phase) -> Self {
        Self { enters: Some(phase), ..self }
    }
}

const fn always(name: &'static str, run: fn(&mut Program<'_>, &Options)) -> Pass {
    Pass { name, is_optional: false, run, enters: None }
}

const fn optional(name: &'static str, run: fn(&mut Program<'_>, &Options)) -> Pass {
    Pass { name, is_optional: true, run, enters: None }
}

const PASSES: &[Pass] = &[
    // For finalizers: see `lower/holds.rs`. It comes first, while each `return` still has its releases just before it.
    always("releases-after-calls", releases::after_last_calls),
    always("dead-code", dead_code::run),
    always("devirtualise", devirtualise::run),
    // A loop can be inlined, where a function that calls itself cannot.
    always("self-tail-calls", tail_calls::make_loops),
    optional("simplify", simplify::run),
    optional("part-stores", part_stores::run),
    optional("bounds", bounds::run),
    always("mutual-tail-calls", tail_calls::merge_cycles),
    always("entry-points", entry_points::run).entering(Phase::EntryPoints),
    optional("closure-calls", closure_switch::run),
    // The passes below ask which types are records. This one asks which calls of closures remain.
    optional("in-place", in_place::run),
    // These two change cells after they are made, so `simplify` must not run after them.
    optional("reuse", reuse::run).entering(Phase::MutableCells),
    always("tail-cons", tail_cons::run),
    always("sibling-calls", sibling_calls::run).entering(Phase::SiblingCalls),
    optional("flatten", flatten::run).entering(Phase::FlatStorage),
    optional("stack", stack::run).entering(Phase::StackStorage),
    optional("singletons", singletons::run),
    optional("inline-marks", inlining::marks::run),
    optional("spread", spread::run),
    // For finalizers again. It comes after inlining, which brings more scopes into a `try`.
    always("releases-in-handlers", releases::finish),
    // Last, so that it sees only the checks and calls that remain.
    always("unwinding", unwinding::run).entering(Phase::Unwound),
    always("dead-code", dead_code::run),
    always("tidy", tidy::run),
    // Only now are the loops and calls final, and is it known what a callback needs of the runtime.
    always("threads", threads::run),
];

/// Work that a pass of another name, or one that always runs, does only if `Options::enables` says so.
const OPTIONAL_PARTS: [&str; 8] =
    ["devirtualise", "inline", "inline-starts", "specialise", "thread", "split", "tail-cons", "sibling-calls"];

/// What `Options::disabled_passes` can name.
pub fn switch_names() -> impl Iterator<Item = &'static str> {
    let passes = PASSES.iter().filter(|pass| pass.is_optional).map(|pass| pass.name);
    passes.chain(OPTIONAL_PARTS)
}

/// Runs every pass that the options ask for, showing the program to `inspect` after each.
pub fn run(program: &mut Program<'_>, options: &Options, inspect: &mut dyn FnMut(&str, &Program<'_>)) {
    let mut finished = |name: &str, program: &Program<'_>| {
        if options.verify {
            program.assert_valid_after(name);
        }
        inspect(name, program);
    };
    finished("lower", program);
    for pass in PASSES {
        program.phase = pass.enters.unwrap_or(program.phase);
        if !pass.is_optional || options.enables(pass.name) {
            (pass.run)(program, options);
            finished(pass.name, program);
        }
    }
}
