//! Closure conversion, and the same for method tables and C callbacks.
//!
//! A function that is called through a closure, a method table or a C function pointer needs a fixed calling
//! convention: its `Linkage`. One that is used in only one way takes that convention itself. Any other gets a small
//! *entry point* for each such use, which calls on. The function itself then stays free for later passes to change.
//!
//! ```text
//! int twice(int n) => n * 2;
//!
//! // Before           // After
//! kept = twice;       kept = twice_closure;       // int twice_closure(int n) => twice(n);
//! twice(3);           twice(3);
//! ```

use crate::ir::{Builder, Function, FunctionId, Linkage, Op, Program};
use crate::options::Options;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

/// A function, and one way in which it is called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Use {
    function: FunctionId,
    linkage: Linkage,
}

/// Every use in the program.
struct Uses {
    all: IndexSet<Use>,
    by_op: FxHashMap<Op, Use>,
}

pub fn run(program: &mut Program<'_>, _: &Options) {
    let uses = find_uses(program);
    let entry_points = set_linkages(program, &uses.all);
    program.redirect_indirect_uses(|op, _| entry_points.get(uses.by_op.get(&op)?).copied());
    for method in program.method_tables.values_mut().flatten() {
        if let Some(&entry_point) = entry_points.get(&Use { function: *method, linkage: Linkage::Method }) {
            *method = entry_point;
        }
    }
}

fn find_uses(program: &Program<'_>) -> Uses {
    let methods = program.method_tables.values().flatten();
    let all = methods.map(|&function| Use { function, linkage: Linkage::Method }).collect();
    let mut uses = Uses { all, by_op: FxHashMap::default() };
    program.each_reachable_expr(|_, expr| {
        if let Some(found) = use_by(program, expr.op) {
            uses.all.insert(found);
            uses.by_op.insert(expr.op, found);
        }
    });
    uses
}

fn use_by(program: &Program<'_>, op: Op) -> Option<Use> {
    match op {
        Op::Call(function) => Some(Use { function, linkage: Linkage::Internal }),
        Op::FunctionAddress(_, function) => Some(Use { function, linkage: Linkage::Callback }),
        Op::Closure(ty, function) => {
            let captures = program.functions[function].params.len() - program.signature(ty).params.len();
            Some(Use { function, linkage: Linkage::Closure { ty, captures } })
        }
        _ => None,
    }
}

/// Gives each use a function with its linkage. Returns the entry points that had to be added.
fn set_linkages(program: &mut Program<'_>, uses: &IndexSet<Use>) -> FxHashMap<Use, FunctionId> {
    let mut use_counts = vec![0; program.functions.len()];
    for Use { function, .. } in uses {
        use_counts[function.index()] += 1;
    }
    let mut entry_points = FxHashMap::default();
    for &Use { function: id, linkage } in uses {
        let variant = match linkage {
            Linkage::Closure { .. } => "closure",
            Linkage::Method => "method",
            Linkage::Callback => "callback",
            _ => continue,
        };
        let function = &mut program.functions[id];
        if use_counts[id.index()] == 1 {
            function.linkage = linkage;
            continue;
        }
        let forwarder = Builder::forwarding(function, variant, function.params.len()).forward_to(id, None);
        entry_points.insert(Use { function: id, linkage }, program.add_function(Function { linkage, ..forwarder }));
    }
    entry_points
}
