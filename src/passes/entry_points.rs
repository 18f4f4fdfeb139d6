//! Closure conversion, and its like for method tables and C callbacks. Each such use needs a function with a fixed
//! convention. One that is used in no other way takes that convention itself; any other gets a small function that
//! has it and calls on, and so stays free for later passes to change.

use crate::ir::{Builder, Function, FunctionId, Linkage, Op, Program};
use crate::options::Options;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

fn linkage_for(program: &Program<'_>, op: Op) -> Option<Linkage> {
    match op {
        Op::Closure(ty, function) => Some(Linkage::Closure {
            ty,
            captures: program.functions[function].params.len() - program.signature(ty).params.len(),
        }),
        Op::FunctionAddress(..) => Some(Linkage::Callback),
        Op::Call(_) => Some(Linkage::Internal),
        _ => None,
    }
}

pub fn run(program: &mut Program<'_>, _: &Options) {
    let mut uses: IndexSet<(FunctionId, Linkage)> =
        program.method_tables.values().flatten().map(|&id| (id, Linkage::Method)).collect();
    let mut linkage_of_op = FxHashMap::default();
    program.each_reachable_expr(|_, expr| {
        if let (Some(function), Some(linkage)) = (expr.op.function(), linkage_for(program, expr.op)) {
            uses.insert((function, linkage));
            linkage_of_op.insert(expr.op, linkage);
        }
    });
    let mut use_counts = vec![0; program.functions.len()];
    uses.iter().for_each(|(function, _)| use_counts[function.index()] += 1);

    let mut entries = FxHashMap::default();
    for (id, linkage) in uses {
        let variant = match linkage {
            Linkage::Closure { .. } => "closure",
            Linkage::Method => "method",
            Linkage::Callback => "callback",
            _ => continue,
        };
        let function = &mut program.functions[id];
        if use_counts[id.index()] == 1 {
            function.linkage = linkage;
        } else {
            let entry = Builder::forwarding(function, variant, function.params.len()).forward_to(id, None);
            entries.insert((id, linkage), program.add_function(Function { linkage, ..entry }));
        }
    }
    program.redirect_indirect_uses(|op, function| entries.get(&(function, *linkage_of_op.get(&op)?)).copied());
    for method in program.method_tables.values_mut().flatten() {
        *method = entries.get(&(*method, Linkage::Method)).copied().unwrap_or(*method);
    }
}
