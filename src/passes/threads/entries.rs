//! The functions that C or the runtime can call on a thread of its choice, and which of them need the runtime there.
//!
//! One that only computes, as a comparison for `qsort` does, reads what it is given just as its caller in C could.
//! It can run on any thread at any time, and so costs the program nothing.

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Expr, Function, FunctionId, Linkage, Op, Program, ThreadUse, any_stmt};
use indexmap::IndexSet;

pub type Entries = IndexSet<FunctionId>;

pub fn needing_runtime(program: &Program<'_>, calls: &CallGraph, optimise: bool) -> Entries {
    let functions = program.live_functions().into_iter();
    let needy = functions.clone().filter(|&id| needs_runtime_itself(program, &program.functions[id], optimise));
    let always_has_gate = |&id: &FunctionId| match program.functions[id].linkage {
        Linkage::Closure { ty, .. } => program.exposed.contains(&ty),
        Linkage::Method => is_method_for_c(program, id),
        _ => false,
    };
    functions.filter(always_has_gate).chain(leading_to(program, calls, needy)).collect()
}

/// The callbacks and exports that may call any of some functions.
pub fn leading_to(program: &Program<'_>, calls: &CallGraph, targets: impl Iterator<Item = FunctionId>) -> Entries {
    let callers = calls.leading_to(targets.map(Callee::Function));
    let is_entry = |id: FunctionId| program.functions[id].linkage.is_entry_from_c();
    program.live_functions().into_iter().filter(|&id| is_entry(id) && callers.contains(&Callee::Function(id))).collect()
}

/// Whether it is the program's own C that can call an entry. The runtime calls finalizers and starts tasks too.
pub fn is_for_own_c(program: &Program<'_>, entry: FunctionId) -> bool {
    match program.functions[entry].linkage {
        Linkage::Callback => program.uses_c && !(program.is_standard(entry) && program.starts_tasks()),
        Linkage::Closure { ty, .. } => program.reached_by_c.contains(&ty),
        _ => program.uses_c,
    }
}

fn is_method_for_c(program: &Program<'_>, id: FunctionId) -> bool {
    let is_exposed = |class| program.exposed.contains(&program.types.named(class, &[]));
    program.method_tables.iter().any(|(&class, table)| is_exposed(class) && table.contains(&id))
}

fn needs_runtime_itself(program: &Program<'_>, function: &Function, optimise: bool) -> bool {
    program.returns_box(function, optimise)
        || any_stmt(&function.body, |statement| {
            statement.expr().is_some_and(|expr| needs_runtime(program, function, expr))
        })
}

/// Whether an operation uses the thread's state, or makes or moves a reference that a collection could then miss.
fn needs_runtime(program: &Program<'_>, function: &Function, expr: &Expr) -> bool {
    let type_of = |atom| program.atom_type(&function.locals, atom);
    let gives_reference = || program.types.holds_references(program.expr_type(&function.locals, expr));
    match expr.op {
        // A failure that ends the program makes its thread known by itself.
        Op::Runtime(called) => called.uses_thread() && !called.never_returns(),
        Op::Extern(id) => {
            let declared = &program.externs[id.index()];
            declared.may_collect || declared.thread_use != ThreadUse::None
        }
        Op::CallPointer | Op::CallClosure | Op::CallMethod(_) => true,
        Op::Copy | Op::Retype(_) | Op::Call(_) => false,
        Op::Field(..) if program.keeps_its_fields(type_of(expr.args[0])) => false,
        Op::Element | Op::ElementPart if program.pointer_target(type_of(expr.args[0])).is_some() => false,
        Op::CopyElements => program.types.holds_references(program.element_type(type_of(expr.args[0]))),
        _ if let Some(store) = expr.as_store() => program.types.holds_references(type_of(store.value)),
        _ => gives_reference(),
    }
}
