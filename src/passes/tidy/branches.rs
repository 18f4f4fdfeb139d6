//! Gives branches their simplest shape.

use super::usage::{Fixed, statement_count};
use crate::ir::{Atom, Block, Case, Expr, Function, Local, Op, Stmt, diverges, each_block_mut};
use crate::operator::BinaryOp;
use crate::types::Type;
use std::mem::take;

/// The most statements in a short case, and in an `else` that may become a guard.
const SHORT_CASE: usize = 4;
const SHORT_GUARD: usize = 8;

pub fn single_case_switches_to_ifs(function: &mut Function) {
    switches_to_ifs(function, |cases, _| cases.len() == 1);
}

/// Two short cases and no default, as `If`s, often make one expression.
pub fn short_switches_to_ifs(function: &mut Function) {
    let is_short = |case: &Case| statement_count(&case.body) <= SHORT_CASE;
    switches_to_ifs(function, |cases, default| cases.len() == 2 && default.is_empty() && cases.iter().all(is_short));
}

/// Rewrites each `Switch` that is chosen by its cases and its default, and has one value to a case.
fn switches_to_ifs(function: &mut Function, is_chosen: impl Fn(&[Case], &Block) -> bool) {
    let mut body = take(&mut function.body);
    each_block_mut(&mut body, &mut |block| {
        for statement in take(block) {
            match statement {
                Stmt::Switch(subject, cases, default)
                    if is_chosen(&cases, &default) && cases.iter().all(|case| case.values.len() == 1) =>
                {
                    block.extend(chain_of_ifs(function, subject, cases, default));
                }
                other => block.push(other),
            }
        }
    });
    function.body = body;
}

fn chain_of_ifs(function: &mut Function, subject: Atom, cases: Vec<Case>, default: Block) -> Block {
    let mut chain = default;
    for case in cases.into_iter().rev() {
        let is_equal = function.add_local(Local::new(None, Type::BOOL));
        let test = Expr::new(Op::Binary(BinaryOp::Equal), [subject, case.values[0]]);
        chain = vec![Stmt::Let(is_equal, test), Stmt::If(is_equal.into(), case.body, chain)];
    }
    chain
}

/// Where one branch of an `If` leaves, the other moves out and follows it.
///
/// ```text
/// if (n >= 0) { root = sqrt(n); }              if (n < 0) raise Negative;
/// else raise Negative;                         root = sqrt(n);
/// ```
pub fn make_guards(function: &mut Function) {
    let fixed = Fixed::of(function);
    each_block_mut(&mut function.body, &mut |block| {
        for mut statement in take(block) {
            let continuation = take_continuation(&mut statement, &fixed);
            block.push(statement);
            block.extend(continuation);
        }
    });
}

/// Takes the only branch of an `If` that reaches its end, if the locals of that branch may outlive it.
fn take_continuation(statement: &mut Stmt, fixed: &Fixed) -> Block {
    let Stmt::If(_, then, otherwise) = statement else { return Vec::new() };
    let continuation = match (diverges(then), diverges(otherwise)) {
        (true, false) => otherwise,
        (false, true) if statement_count(otherwise) <= SHORT_GUARD => then,
        _ => return Vec::new(),
    };
    if fixed.is_any_declared_in(continuation) { Vec::new() } else { take(continuation) }
}
