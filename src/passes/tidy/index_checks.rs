//! Makes one operation of a bounds check that ends the program, and of the load that follows it.
//!
//! ```text
//! let length = items.length;                   let item = checked element(items, i);
//! if (i is outside length) fail(...);
//! let item = element(items, i);
//! ```
//!
//! The emitter can then write it as an expression.

use crate::ir::{Atom, Atoms, Block, Expr, Function, Op, Program, RuntimeFunction, Stmt, each_block_mut};
use crate::types::Type;
use std::mem::take;

pub fn abbreviate(program: &Program<'_>, function: &mut Function) {
    let locals = &function.locals;
    each_block_mut(&mut function.body, &mut |block| {
        for mut statement in take(block) {
            if let Some(operands) = block.last().and_then(|test| check_operands(test, &statement)) {
                block.push(Stmt::Do(Expr { op: Op::CheckIndex, args: operands }));
                continue;
            }
            // An element of type `void` is never loaded.
            if let Some(load) = statement.expr_mut().filter(|load| program.expr_type(locals, load) != Type::VOID) {
                absorb_check(block, load);
            }
            block.push(statement);
        }
    });
}

/// The operands of `Op::CheckIndex`, if `unwinding` made these two statements for a check that nothing can catch.
///
/// Its failure loads the length again, which shows that the test has only just loaded it too. Where the length comes
/// from further back, such as before a loop, the check is left to use that value.
fn check_operands(test: &Stmt, check: &Stmt) -> Option<Atoms> {
    let (Stmt::Let(is_outside, test), Stmt::If(condition, failure, otherwise)) = (test, check) else { return None };
    let [Stmt::Do(_), Stmt::Let(_, length), Stmt::Do(report), Stmt::Unreachable] = &failure[..] else { return None };
    let &[exception, site, index, _] = &report.args[..] else { return None };
    let is_index_check = report.op == Op::Runtime(RuntimeFunction::FailIndex)
        && (test.op, length.op) == (Op::Outside, Op::Length)
        && test.args[0] == index
        && *condition == Atom::Local(*is_outside)
        && otherwise.is_empty();
    is_index_check.then(|| [length.args[0], index, exception, site].into_iter().collect())
}

/// If a block ends with the check of this load's element, moves the check into the load.
fn absorb_check(block: &mut Block, load: &mut Expr) {
    if let Some(Stmt::Do(check)) = block.last()
        && (check.op, load.op) == (Op::CheckIndex, Op::Element)
        && check.args.starts_with(&load.args)
    {
        *load = Expr { op: Op::CheckedElement, args: check.args.clone() };
        block.pop();
    }
}
