//! Removes or simplifies result variables: those that are declared blank, and get their value in a branch.

use super::usage::{Fixed, block_mentions, jumps_out, rename};
use crate::ir::{Atom, Block, Function, InitialValue, Local, LocalId, Program, Stmt};
use crate::ir::{assigned_in, diverges, each_block_mut, each_stmt};
use std::mem::take;

/// How many statements may come between an assignment and the `Return` of its value: a test for an exception.
const MOST_BEFORE_RETURN: usize = 2;

fn copied_local(statement: &Stmt) -> Option<LocalId> {
    statement.expr()?.as_copy()?.as_local()
}

/// A result that is only copied into another variable is replaced by that variable.
///
/// ```text
/// int t; if (c) t = f(); else t = 1; x = t;    if (c) x = f(); else x = 1;
/// ```
pub fn assign_directly(function: &mut Function) {
    let (fixed, reads) = (Fixed::of(function), function.read_counts());
    let locals = &function.locals;
    each_block_mut(&mut function.body, &mut |block| {
        for statement in take(block) {
            if let (&Stmt::Assign(variable, _), Some(result)) = (&statement, copied_local(&statement))
                && locals[result].mutable
                && reads[result.index()] == 1
                && !fixed.contains(result)
                && !fixed.contains(variable)
                && replace_result(block, result, variable)
            {
                continue;
            }
            block.push(statement);
        }
    });
}

/// Makes the end of a block, from the declaration of `result` on, assign `variable` instead. Gives whether it could.
fn replace_result(block: &mut Block, result: LocalId, variable: LocalId) -> bool {
    let declares_result = |statement: &Stmt| matches!(statement, Stmt::Let(local, _) if *local == result);
    let Some(start) = block.iter().rposition(declares_result) else { return false };
    let (declaration, scope) = (&block[start], &block[start + 1..]);
    let is_blank = declaration.expr().is_some_and(|value| value.as_copy().is_some());
    // Where a jump leads, the variable's old value may be needed.
    if !is_blank || block_mentions(scope, variable) || jumps_out(scope) || !InitialValue::of(result, scope).is_dead {
        return false;
    }
    block.remove(start);
    rename(&mut block[start..], result, variable);
    true
}

/// A result that is only returned is returned by each branch.
///
/// ```text
/// int t; if (c) t = f(); else t = 1; return t;    if (c) return f(); else return 1;
/// ```
pub fn return_directly(function: &mut Function) {
    let fixed = Fixed::of(function);
    let mut body = take(&mut function.body);
    return_in_block(function, &fixed, &mut body);
    function.body = body;
}

fn return_in_block(function: &mut Function, fixed: &Fixed, block: &mut Block) {
    if let Some(last @ Stmt::Return(_)) = block.last()
        && let Some(result) = copied_local(last).filter(|&result| !fixed.contains(result))
    {
        move_return_into_branches(block, result);
        declare_before_return(function, block, result);
    }
    for inner in block.iter_mut().flat_map(Stmt::blocks_mut) {
        return_in_block(function, fixed, inner);
    }
}

fn move_return_into_branches(block: &mut Block, result: LocalId) {
    let [.., fork @ (Stmt::If(..) | Stmt::Switch(..)), last] = &mut block[..] else { return };
    if !fork.blocks().all(|branch| diverges(branch) || assigned_in(branch).contains(&result)) {
        return;
    }
    fork.blocks_mut().filter(|branch| !diverges(branch)).for_each(|branch| branch.push(last.clone()));
    block.pop();
}

/// Turns an assignment just before a block's `Return` into the declaration of a new local.
fn declare_before_return(function: &mut Function, block: &mut Block, result: LocalId) {
    let assigns_result = |statement: &Stmt| matches!(statement, Stmt::Assign(local, _) if *local == result);
    let Some(start) = block.iter().rposition(assigns_result) else { return };
    let rest = &block[start + 1..];
    if rest.len() > MOST_BEFORE_RETURN + 1 || jumps_out(rest) || assigned_in(rest).contains(&result) {
        return;
    }
    let value = function.add_local(Local { mutable: false, ..function.locals[result] });
    block[start] = Stmt::Let(value, block[start].expr().expect("it is an assignment").clone());
    rename(&mut block[start + 1..], result, value);
}

/// A result that some branches set to a constant starts as that constant. This often makes a `break` of a `goto`.
///
/// ```text
/// int found;                                   int found = -1;
/// for (...) if (...) { found = i; goto done; } for (...) if (...) { found = i; break; }
/// found = -1;
/// done:
/// ```
pub fn start_with_default(program: &Program<'_>, function: &mut Function) {
    let (fixed, locals) = (Fixed::of(function), &function.locals);
    // A reference would then be live for longer, and might need a root.
    let is_candidate = |local: LocalId| {
        locals[local].mutable && !fixed.contains(local) && !program.types.layout(locals[local].ty).holds_pointers
    };
    each_block_mut(&mut function.body, &mut |block| {
        for place in 0..block.len() {
            if let Stmt::Let(result, blank) = &block[place]
                && blank.as_copy().is_some()
                && is_candidate(*result)
            {
                hoist_default(*result, &mut block[place..]);
            }
        }
    });
}

/// `block` starts with the declaration of `result`.
fn hoist_default(result: LocalId, block: &mut [Stmt]) {
    let initial = InitialValue::of(result, &block[1..]);
    if !initial.is_dead || initial.is_replaced_twice {
        return;
    }
    let definition = &mut block[1..=initial.lifetime];
    let mut default = None;
    each_stmt(definition, &mut |statement| default = constant_assigned(statement, result).or(default));
    let Some(default) = default else { return };
    let is_needless = |statement: &Stmt| constant_assigned(statement, result) == Some(default);
    // Only inner blocks change, so the caller's places stay valid.
    for inner in definition.iter_mut().flat_map(Stmt::blocks_mut) {
        each_block_mut(inner, &mut |block| block.retain(|statement| !is_needless(statement)));
    }
    block[0] = Stmt::Let(result, default.into());
}

fn constant_assigned(statement: &Stmt, variable: LocalId) -> Option<Atom> {
    match statement {
        Stmt::Assign(local, value) if *local == variable => value.as_copy().filter(|atom| atom.is_constant()),
        _ => None,
    }
}
