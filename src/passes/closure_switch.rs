//! Makes a cycle's tail calls of closures direct, so that `tail_calls` can merge the cycle into a loop.
//!
//! The whole program is known, and so is every closure on the cycle. Each call goes to a function that tries those in
//! turn. With one lambda on the cycle, which captures `n`:
//!
//! ```text
//! return k(x);    becomes    return call(k, x);
//!                            int call(k, x) => k is closure of lambda ? lambda(k.n, x) : k(x);
//! ```

use crate::ir::{Atom, Builder, Expr, Function, FunctionId, Linkage, Local, Op, Origin, Program, Stmt, each_stmt_mut};
use crate::types::Type;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

/// A closure's function, and the plain function that now has its body.
struct Target {
    entry: FunctionId,
    body: FunctionId,
    captures: usize,
}

pub fn make_direct(program: &mut Program<'_>, cycle: &[FunctionId]) {
    let mut targets: IndexMap<Type, Vec<Target>> = IndexMap::new();
    let mut bodies = Vec::new();
    for &id in cycle {
        if let Linkage::Closure { ty, captures } = program.functions[id].linkage {
            let body = move_body_out(program, id);
            targets.entry(ty).or_default().push(Target { entry: id, body, captures });
            bodies.push(body);
        } else {
            bodies.push(id);
        }
    }
    let switches: FxHashMap<_, _> = targets.iter().map(|(&ty, targets)| (ty, switch(program, ty, targets))).collect();
    for id in bodies {
        let mut function = program.functions[id].take();
        each_stmt_mut(&mut function.body, &mut |statement| {
            if let Stmt::Return(call @ Expr { op: Op::CallClosure, .. }) = statement
                && let Some(&switch) = switches.get(&program.atom_type(&function.locals, call.args[0]))
            {
                call.op = Op::Call(switch);
            }
        });
        program.functions[id] = function;
    }
}

/// Leaves a closure's function only a call of a new plain function, and gives that.
fn move_body_out(program: &mut Program<'_>, id: FunctionId) -> FunctionId {
    let function = program.functions[id].take();
    let (linkage, entry) = (function.linkage, Builder::forwarding(&function, "closure", function.params.len()));
    let body = program.add_function(Function { linkage: Linkage::Internal, ..function });
    program.functions[id] = Function { linkage, ..entry.forward_to(body, None) };
    body
}

fn switch(program: &mut Program<'_>, ty: Type, targets: &[Target]) -> FunctionId {
    let signature = program.signature(ty);
    let mut builder = Builder::new(Origin::derived("call", &[ty]), signature.result);
    let closure = builder.param("closure", ty);
    let args: Vec<Atom> = signature.params.iter().map(|&ty| builder.add_param(Local::new(None, ty)).into()).collect();
    for target in targets {
        let is_chosen = builder.compute(program, Op::IsClosureOf(target.entry), [closure]);
        let outer = builder.open();
        let capture = |place| builder.compute(program, Op::Capture(target.entry, place as u32), [closure]);
        let call = Expr::new(Op::Call(target.body), (0..target.captures).map(capture).chain(args.iter().copied()));
        builder.push(Stmt::Return(call));
        let then = builder.close(outer);
        builder.push(Stmt::If(is_chosen, then, Vec::new()));
    }
    builder.push(Stmt::Return(Expr::new(Op::CallClosure, [closure].into_iter().chain(args))));
    program.add_function(builder.function)
}
