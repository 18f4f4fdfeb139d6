//! Exact roots: which references each function shows the collector, and where.
//!
//! The collector does not scan the frames of generated code. Each thread has a *root stack* instead. A function that
//! may collect is given the first free slot of that stack. Before each *safepoint*, which is an operation that may
//! collect, it stores the references that it still needs, and passes on the first slot above them:
//!
//! ```text
//! tree make(int depth) =>                      left = make(roots, depth - 1);
//!     Node[make(depth - 1), make(depth - 1)];  roots[0] = left;
//!                                              right = make(roots + 1, depth - 1);
//!                                              return new_tree_Node(roots, left, right);
//! ```
//!
//! Cells never move, so nothing is read back, and there is nothing to undo on the way out. The slots below the one that
//! is passed on hold exactly what is live.
//!
//! The steps, in order: `safepoints` finds what may collect; `references` lists what a function's locals refer to;
//! `liveness` finds which of those each safepoint needs; `anchored` leaves out those that something else keeps alive;
//! and `slots` chooses the stores. `lending` tells the first step which boxed results are not allocated.

mod anchored;
mod lending;
mod liveness;
mod references;
mod safepoints;
mod set;
mod slots;

pub use references::{Reference, reference_paths};
pub use safepoints::Safepoints;
pub use slots::{Plan, Stores};

use crate::ir::{FunctionId, Program};
use anchored::Anchored;
use liveness::Liveness;
use references::References;
use rustc_hash::FxHashMap;

pub struct Roots {
    pub safepoints: Safepoints,
    /// For each function that may collect.
    pub plans: FxHashMap<FunctionId, Plan>,
}

/// What is known of one function that may collect.
struct Analysed {
    id: FunctionId,
    references: References,
    liveness: Liveness,
}

/// Plans the root stores of a program on which every pass has run.
pub fn plan(program: &Program<'_>, optimise: bool) -> Roots {
    let safepoints = Safepoints::of(program, optimise);
    let analyse = |id: FunctionId| {
        let function = &program.functions[id];
        let references = References::of(program, function);
        let liveness = Liveness::of(program, function, &references, &safepoints);
        Analysed { id, references, liveness }
    };
    let collecting = program.live_functions().into_iter().filter(|&id| safepoints.function_collects(id));
    let functions: Vec<Analysed> = collecting.map(analyse).collect();
    let anchored = Anchored::of(program, &functions);
    let plan = |function: &Analysed| (function.id, slots::plan(program, function, &anchored, optimise));
    Roots { plans: functions.iter().map(plan).collect(), safepoints }
}
