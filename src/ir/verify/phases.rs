//! Checks the promises that `Phase` makes.

use super::{Outcome, require};
use crate::ir::{Expr, Function, FunctionId, Linkage, Op, Phase, Program, Stmt, Storage, TailCalls, each_stmt};
use std::fmt::Debug;

pub fn check_function(program: &Program<'_>, function: &Function) -> Outcome {
    if matches!(function.linkage, Linkage::Closure { .. } | Linkage::Method | Linkage::Callback) {
        only_from(Phase::EntryPoints, program, function.linkage)?;
    }
    if function.tail_calls != TailCalls::Unconstrained {
        only_from(Phase::SiblingCalls, program, function.tail_calls)?;
    }
    check_storage(program, function)?;

    let mut statements = Vec::new();
    each_stmt(&function.body, &mut |statement| statements.push(statement));
    statements.into_iter().try_for_each(|statement| check_statement(program, function, statement))
}

/// Checks that each function that the program reaches has the linkage for the way that it is used.
pub fn check_linkages(program: &Program<'_>) -> Outcome {
    if program.phase < Phase::EntryPoints {
        return Ok(());
    }
    let mut uses: Vec<_> = program.method_tables.values().flatten().map(|&id| (id, Linkage::Method)).collect();
    program.each_reachable_expr(|_, expr| uses.extend(needed_linkage(expr)));
    for (id, needed) in uses {
        let found = program.functions[id].linkage;
        require(found == needed, || format!("`{}` has linkage {found:?}, not {needed:?}", program.function_name(id)))?;
    }
    Ok(())
}

fn needed_linkage(expr: &Expr) -> Option<(FunctionId, Linkage)> {
    match expr.op {
        Op::Call(function) => Some((function, Linkage::Internal)),
        Op::Closure(ty, function) => Some((function, Linkage::Closure { ty, captures: expr.args.len() })),
        Op::FunctionAddress(_, function) => Some((function, Linkage::Callback)),
        _ => None,
    }
}

fn check_storage(program: &Program<'_>, function: &Function) -> Outcome {
    for storage in function.locals.iter().map(|local| local.storage).chain([function.result_storage]) {
        match storage {
            Storage::Standard => {}
            Storage::Flat => only_from(Phase::FlatStorage, program, storage)?,
            Storage::Stack => only_from(Phase::StackStorage, program, storage)?,
        }
    }
    let params = function.params.iter().map(|&param| function.locals[param].storage);
    let has_flat_signature = params.chain([function.result_storage]).any(|storage| storage == Storage::Flat);
    require(!has_flat_signature || function.linkage == Linkage::Internal, || {
        "a function with a fixed convention takes or gives a flat value".into()
    })
}

fn check_statement(program: &Program<'_>, function: &Function, statement: &Stmt) -> Outcome {
    match (statement, statement.expr()) {
        (Stmt::Try { .. }, _) => only_before(Phase::Unwound, program, "Try"),
        (Stmt::Raise(..), _) => only_before(Phase::Unwound, program, "Raise"),
        (_, Some(expr)) => check_operation(program, function, expr),
        _ => Ok(()),
    }
}

fn check_operation(program: &Program<'_>, function: &Function, expr: &Expr) -> Outcome {
    match expr.op {
        Op::CallAt(..) => only_before(Phase::Lowered, program, "CallAt"),
        Op::IsClosureOf(_) | Op::Capture(..) => only_from(Phase::EntryPoints, program, expr.op),
        Op::SetTag | Op::Ownership(_) | Op::SetOwnership(_) | Op::Fill | Op::LocalAddress => {
            only_from(Phase::MutableCells, program, expr.op)
        }
        Op::SetField(..) if program.is_immutable(program.atom_type(&function.locals, expr.args[0])) => {
            only_from(Phase::MutableCells, program, expr.op)
        }
        Op::Runtime(called) if called.is_for_unwinding() => only_from(Phase::Unwound, program, called),
        _ => Ok(()),
    }
}

fn only_from(first: Phase, program: &Program<'_>, form: impl Debug) -> Outcome {
    require(program.phase >= first, || format!("{form:?} comes before phase {first:?}, in {:?}", program.phase))
}

fn only_before(end: Phase, program: &Program<'_>, form: &str) -> Outcome {
    require(program.phase < end, || format!("{form} must be gone by phase {end:?}"))
}
