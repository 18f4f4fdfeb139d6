//! Makes calls of closures direct. The whole program is known, and so is every function that a closure of some type
//! may have. Each call goes to a function that tries those in turn.
//!
//! That is done for two reasons. Where a type has few functions, the C compiler can then inline them, and their floats
//! and tuples need no cells. And a cycle of tail calls through closures can then be merged into a loop,
//! by `tail_calls`. With one lambda on such a cycle, which captures `n`:
//!
//! ```text
//! return k(x);    becomes    return call(k, x);
//!                            int call(k, x) => k is closure of lambda ? lambda(k.n, x) : k(x);
//! ```

use crate::ir::{Atom, Builder, Expr, Function, FunctionId, Linkage, Local, Op, Origin, Program, Stmt, each_stmt_mut};
use crate::options::Options;
use crate::types::Type;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

/// With more, the tests cost as much as a call through a pointer.
const MOST_TARGETS: usize = 8;

/// A closure's function, and the plain function that now has its body.
struct Target {
    entry: FunctionId,
    body: FunctionId,
    captures: usize,
}

/// Whether a closure may be none of the targets.
#[derive(Clone, Copy, PartialEq)]
enum Others {
    None,
    Possible,
}

/// By the type of the closures.
type Switches = FxHashMap<Type, FunctionId>;

/// Makes direct every call of a closure whose type has few functions.
pub fn run(program: &mut Program<'_>, _: &Options) {
    let mut by_type: IndexMap<Type, Vec<FunctionId>> = IndexMap::new();
    for id in program.live_functions() {
        if let Linkage::Closure { ty, .. } = program.functions[id].linkage {
            by_type.entry(ty).or_default().push(id);
        }
    }
    by_type.retain(|ty, closures| closures.len() <= MOST_TARGETS && !program.exposed.contains(ty));
    let mut switches = FxHashMap::default();
    for (ty, closures) in by_type {
        let targets: Vec<_> =
            closures.into_iter().filter_map(|id| move_body_out(program, id)).map(|(_, it)| it).collect();
        switches.insert(ty, switch(program, ty, &targets, Others::None));
    }
    for id in program.live_functions() {
        call_switches(program, id, &switches, |_| true);
    }
    program.prune();
}

/// Makes direct the tail calls of the closures on a cycle.
pub fn make_direct(program: &mut Program<'_>, cycle: &[FunctionId]) {
    let mut targets: IndexMap<Type, Vec<Target>> = IndexMap::new();
    let mut bodies = Vec::new();
    for &id in cycle {
        if let Some((ty, target)) = move_body_out(program, id) {
            bodies.push(target.body);
            targets.entry(ty).or_default().push(target);
        } else {
            bodies.push(id);
        }
    }
    let switches = targets.iter().map(|(&ty, targets)| (ty, switch(program, ty, targets, Others::Possible))).collect();
    for id in bodies {
        call_switches(program, id, &switches, |statement| matches!(statement, Stmt::Return(_)));
    }
}

/// Makes a function's chosen calls of closures go through the switch for their type, if there is one.
fn call_switches(program: &mut Program<'_>, id: FunctionId, switches: &Switches, is_chosen: fn(&Stmt) -> bool) {
    let mut function = program.functions[id].take();
    each_stmt_mut(&mut function.body, &mut |statement| {
        if is_chosen(statement)
            && let Some(call @ Expr { op: Op::CallClosure, .. }) = statement.expr_mut()
            && let Some(&switch) = switches.get(&program.atom_type(&function.locals, call.args[0]))
        {
            call.op = Op::Call(switch);
        }
    });
    program.functions[id] = function;
}

/// If a function is a closure's, leaves it only a call of a new plain function. Gives the closure's type too.
fn move_body_out(program: &mut Program<'_>, id: FunctionId) -> Option<(Type, Target)> {
    let linkage @ Linkage::Closure { ty, captures } = program.functions[id].linkage else { return None };
    let function = program.functions[id].take();
    let entry = Builder::forwarding(&function, "closure", function.params.len());
    let body = program.add_function(Function { linkage: Linkage::Internal, ..function });
    program.functions[id] = Function { linkage, ..entry.forward_to(body, None) };
    Some((ty, Target { entry: id, body, captures }))
}

/// Adds a function that takes a closure and its arguments, and tries each target in turn.
fn switch(program: &mut Program<'_>, ty: Type, targets: &[Target], others: Others) -> FunctionId {
    let signature = program.signature(ty);
    let mut builder = Builder::new(Origin::derived("call", &[ty]), signature.result);
    let closure = builder.param("closure", ty);
    let args: Vec<Atom> = signature.params.iter().map(|&ty| builder.add_param(Local::new(None, ty)).into()).collect();
    let call_target = |builder: &mut Builder, target: &Target| {
        let capture = |place| builder.compute(program, Op::Capture(target.entry, place as u32), [closure]);
        let call = Expr::new(Op::Call(target.body), (0..target.captures).map(capture).chain(args.iter().copied()));
        builder.push(Stmt::Return(call));
    };
    let (tested, last) = targets.split_at(targets.len() - usize::from(others == Others::None));
    for target in tested {
        let is_chosen = builder.compute(program, Op::IsClosureOf(target.entry), [closure]);
        let outer = builder.open();
        call_target(&mut builder, target);
        let then = builder.close(outer);
        builder.push(Stmt::If(is_chosen, then, Vec::new()));
    }
    match last.first() {
        Some(target) => call_target(&mut builder, target),
        None => builder.push(Stmt::Return(Expr::new(Op::CallClosure, [closure].into_iter().chain(args)))),
    }
    program.add_function(builder.function)
}
