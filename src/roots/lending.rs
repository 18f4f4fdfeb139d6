//! Which boxed results need no allocation. Lam's own callers copy a float or a record out of its box at once, so a
//! closure can *lend* them the one box that the thread has.

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Function, FunctionId, Program};
use crate::types::{Type, TypeKind};
use rustc_hash::FxHashSet;

/// The size of `struct lam_result_box`.
const LARGEST_LENT_RESULT: u32 = 128;

pub struct Lending {
    optimise: bool,
    /// C is promised a fresh box. These go by result, since a tail call may pass on that of any other closure.
    results_for_c: FxHashSet<Type>,
    /// The callees that may fill the thread's box, themselves or through others.
    filling: FxHashSet<Callee>,
}

impl Lending {
    pub fn of(program: &Program<'_>, calls: &CallGraph, optimise: bool) -> Self {
        let result = |&ty: &Type| match program.types.kind(ty) {
            TypeKind::Function(signature) => Some(signature.result),
            _ => None,
        };
        let results_for_c = program.exposed.iter().filter_map(result).collect();
        let mut this = Self { optimise, results_for_c, filling: FxHashSet::default() };
        let mut lenders = program.live_functions();
        lenders.retain(|&id| {
            let function = &program.functions[id];
            program.returns_box(function, optimise) && this.lends(program, function.result)
        });
        this.filling = calls.leading_to(lenders.into_iter().map(Callee::Function));
        this
    }

    /// Whether a boxed result of this type goes in the thread's box.
    pub fn lends(&self, program: &Program<'_>, result: Type) -> bool {
        let fits = program.types.layout(result).size <= LARGEST_LENT_RESULT;
        self.optimise && fits && !self.results_for_c.contains(&result)
    }

    /// Whether a function allocates a box for its result. Nothing else is live by then.
    pub fn allocates_box(&self, program: &Program<'_>, function: &Function) -> bool {
        program.returns_box(function, self.optimise) && !self.lends(program, function.result)
    }

    pub fn may_fill_box(&self, id: FunctionId) -> bool {
        self.filling.contains(&Callee::Function(id))
    }
}
