//! Marks the functions that the C compiler must inline. Left to itself it knows neither which code is hot, nor that a
//! flat value costs nothing to pass once the call is gone.
//!
//! ```text
//! float dot(vec a, vec b) => ...;     LAM_INLINE double dot(struct flat_vec a, struct flat_vec b) { ... }
//! ```
//!
//! A mark applies to all of a function's calls. So one that is worth inlining, but is recursive or has too many calls,
//! gets only a hint. This pass runs late, when sizes are final and it is known which values are flat.

use super::{CALL, CELL, Frequencies, Frequency, each_call, is_slow_path, overhead, worth};
use crate::ir::{Function, FunctionId, Inline, Linkage, Op, Program, Stmt, Storage, TailCalls};
use crate::ir::{any_stmt, each_stmt};
use crate::options::Options;
use rustc_hash::{FxHashMap, FxHashSet};

/// A mark costs the reader nothing, so it may add this many times the code that the hottest call is worth.
const ALLOWANCE: usize = 2;
/// Beside a counted loop, or a call that works through an array, the overhead of a call is small.
const LONG_WORK: usize = 20;

pub fn run(program: &mut Program<'_>, options: &Options) {
    let frequencies = Frequencies::of(program);
    let mut calls: FxHashMap<FunctionId, Vec<Frequency>> = FxHashMap::default();
    for id in program.live_functions() {
        each_call(&program.functions[id].body, frequencies.of_function(id), &mut |callee, frequency| {
            calls.entry(callee).or_default().push(frequency);
        });
    }
    let mut marker =
        Marker { program, calls, costs: FxHashMap::default(), recursive: FxHashSet::default(), marks: Vec::new() };
    for id in program.live_functions() {
        marker.cost_of_call(id);
    }
    // gcc merges the failures of the copies that it inlines into their own function, so a backtrace would be wrong.
    marker.marks.retain(|(id, _)| !(options.line_directives && marker.recursive.contains(id)));
    for (id, inline) in marker.marks {
        program.functions[id].inline = inline;
    }
}

struct Marker<'m> {
    program: &'m Program<'m>,
    /// For each function, how often each of its calls runs.
    calls: FxHashMap<FunctionId, Vec<Frequency>>,
    /// For each function that has been reached, the code that a call of it brings into the caller. It is absent while
    /// the function's callees are being decided.
    costs: FxHashMap<FunctionId, Option<usize>>,
    /// Those that were called meanwhile. Every cycle has one, so none is wholly `Inline::Always`, which C forbids.
    recursive: FxHashSet<FunctionId>,
    marks: Vec<(FunctionId, Inline)>,
}

impl Marker<'_> {
    /// Decides a function, after its callees.
    fn cost_of_call(&mut self, id: FunctionId) -> usize {
        if let Some(&cost) = self.costs.get(&id) {
            self.recursive.extend(cost.is_none().then_some(id));
            return cost.unwrap_or(CALL);
        }
        self.costs.insert(id, None);
        let body = self.cost_of_body(&self.program.functions[id]);
        let inline = self.choose(id, body);
        self.marks.push((id, inline));
        let cost = if inline == Inline::Always { body } else { CALL };
        self.costs.insert(id, Some(cost));
        cost
    }

    /// `Function::size`, with what its statements stand for in C.
    fn cost_of_body(&mut self, function: &Function) -> usize {
        let mut cost = function.size();
        each_stmt(&function.body, &mut |statement| {
            cost += match (statement, statement.expr().map(|expr| expr.op)) {
                (_, Some(Op::Call(callee))) => self.cost_of_call(callee),
                (_, Some(Op::Construct(..) | Op::Closure(..))) if self.allocates(function, statement) => CELL,
                (_, Some(Op::NewArray(_) | Op::CopyElements)) | (Stmt::For { .. }, _) => LONG_WORK,
                // Such a loop, which skips spaces or probes a table, often ends at once.
                (Stmt::Loop { .. }, _) => CALL,
                (_, Some(Op::Runtime(_) | Op::Extern(_))) | (Stmt::Raise(..), _) => CALL / 2,
                _ => 0,
            };
        });
        cost
    }

    fn allocates(&self, function: &Function, constructor: &Stmt) -> bool {
        let (ty, storage) = match constructor.target() {
            Some(local) => (function.locals[local].ty, function.locals[local].storage),
            None => (function.result, function.result_storage),
        };
        storage == Storage::Standard && !self.program.types.is_record(ty)
    }

    fn choose(&self, id: FunctionId, cost: usize) -> Inline {
        let function = &self.program.functions[id];
        let Some(calls) = self.calls.get(&id).filter(|_| can_be_marked(function)) else { return Inline::Unmarked };
        let overhead = overhead(self.program, function);
        let worth = worth(overhead, calls.iter().copied().max().unwrap_or(Frequency::Once));
        let is_affordable = |code| code <= ALLOWANCE * worth;
        // Each copy takes the place of a call, and the first takes the place of the function too.
        let growth = cost.saturating_sub(overhead) * (calls.len() - 1);
        match self.recursive.contains(&id) {
            false if is_affordable(cost) && is_affordable(growth) => Inline::Always,
            false if cost <= worth => Inline::Hinted,
            true if is_affordable(cost) => Inline::Hinted,
            _ => Inline::Unmarked,
        }
    }
}

fn can_be_marked(function: &Function) -> bool {
    function.linkage == Linkage::Internal
        && function.tail_calls != TailCalls::OnCycle
        && function.origin.path != ["main"]
        && !is_slow_path(function)
        && any_stmt(&function.body, |statement| matches!(statement, Stmt::Return(_)))
}
