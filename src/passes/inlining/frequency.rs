//! Estimates how often each call runs, from the loops and the recursion that lead to it.
//!
//! ```text
//! int square(int n) => multiply(n, n);        // repeated: `square` is called from a loop
//! void main() {
//!     int count = read_count();               // once
//!     for (i in 0..<count) {
//!         if (square(i) < 0)                  // in a loop
//!             raise Failure[describe(i)];     // once: it ends in a raise
//!     }
//! }
//! ```

use crate::ir::call_graph::CallGraph;
use crate::ir::{Block, FunctionId, Linkage, Op, Program, Stmt};
use crate::worklist::Implications;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Frequency {
    /// No loop leads to it, or it is on the way to a raise.
    Once,
    /// In a function that may be called again and again.
    Repeated,
    /// In a loop of its own function. Recursion is a loop.
    InLoop,
}

impl Frequency {
    /// How often a block directly inside a statement runs, where the statement runs this often.
    pub fn of_block(self, statement: &Stmt, block: &Block) -> Self {
        match (statement, block.last()) {
            (Stmt::Loop { .. } | Stmt::For { .. }, _) => Self::InLoop,
            (Stmt::If(..) | Stmt::Switch(..), Some(last @ Stmt::Raise(..))) if last.is_exit() => Self::Once,
            _ => self,
        }
    }
}

/// Visits each direct call in a block that runs this often.
pub fn each_call(block: &Block, frequency: Frequency, visit: &mut impl FnMut(FunctionId, Frequency)) {
    for statement in block {
        if let Some(Op::Call(callee)) = statement.expr().map(|expr| expr.op) {
            visit(callee, frequency);
        }
        statement.blocks().for_each(|inner| each_call(inner, frequency.of_block(statement, inner), visit));
    }
}

/// How often the outermost block of each function runs.
pub struct Frequencies {
    by_function: FxHashMap<FunctionId, Frequency>,
    /// For each recursive function, one of the functions on its cycles, which stands for them all.
    cycles: FxHashMap<FunctionId, FunctionId>,
}

impl Frequencies {
    pub fn of(program: &Program<'_>) -> Self {
        let mut cycles = FxHashMap::default();
        for cycle in CallGraph::of_direct_calls(program).cycles() {
            cycles.extend(cycle.iter().map(|&member| (member, cycle[0])));
        }
        let mut repeated = Implications::default();
        for caller in program.live_functions() {
            let function = &program.functions[caller];
            if matches!(function.linkage, Linkage::Export(_)) {
                repeated.add_fact(caller);
            }
            each_call(&function.body, Frequency::Repeated, &mut |callee, frequency| {
                if callee == caller {
                    cycles.entry(caller).or_insert(caller);
                }
                match frequency {
                    Frequency::Once => {}
                    Frequency::Repeated => repeated.add_rule(caller, callee),
                    Frequency::InLoop => repeated.add_fact(callee),
                }
            });
        }
        // Nothing is known of the calls of closures, callbacks and methods.
        program.each_reachable_expr(|_, expr| {
            if let Op::Closure(_, function) | Op::FunctionAddress(_, function) = expr.op {
                repeated.add_fact(function);
            }
        });
        program.method_tables.values().flatten().chain(cycles.keys()).for_each(|&id| repeated.add_fact(id));
        let frequency = |id| if cycles.contains_key(&id) { Frequency::InLoop } else { Frequency::Repeated };
        let by_function = repeated.solve().into_iter().map(|id| (id, frequency(id))).collect();
        Self { by_function, cycles }
    }

    pub fn of_function(&self, id: FunctionId) -> Frequency {
        self.by_function.get(&id).copied().unwrap_or(Frequency::Once)
    }

    /// Takes a new function to run as often as the one that it is a copy of.
    pub fn add_copy(&mut self, copy: FunctionId, original: FunctionId) {
        self.by_function.insert(copy, self.of_function(original));
    }

    /// Whether each of two functions may lead to a call of the other. They may be the same one.
    pub fn are_on_one_cycle(&self, first: FunctionId, second: FunctionId) -> bool {
        self.cycles.get(&first).is_some_and(|cycle| self.cycles.get(&second) == Some(cycle))
    }
}
