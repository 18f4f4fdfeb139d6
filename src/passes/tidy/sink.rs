//! Moves a value that is read once down to that read, past checks and into branches, so that it needs no variable.
//!
//! ```text
//! let size = box.size;                         if (box.is_open) return 0;
//! if (box.is_open) return 0;                   return box.size;
//! return size;
//! ```
//!
//! It passes no store, which could change the value, and no safepoint, across which its operands would stay alive.

use super::usage::{Fixed, block_mentions, is_guard, mentions, only_reads};
use crate::ir::{Block, Function, LocalId, Op, Stmt};

const FURTHEST_MOVE: usize = 16;

pub fn move_to_uses(function: &mut Function) {
    let (fixed, reads) = (Fixed::of(function), function.read_counts());
    let locals = &function.locals;
    let can_move = |local: LocalId| reads[local.index()] == 1 && !locals[local].mutable && !fixed.contains(local);
    sink_in_block(&mut function.body, &can_move);
}

/// Goes backwards, so that a value's user has already moved.
fn sink_in_block(block: &mut Block, can_move: &impl Fn(LocalId) -> bool) {
    for place in (0..block.len()).rev() {
        if let Stmt::Let(local, value) = &block[place]
            && only_reads(value.op)
            && can_move(*local)
        {
            sink(*local, place, block);
        }
    }
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| sink_in_block(inner, can_move));
}

/// Moves the declaration of `local`, which is at `place`.
fn sink(local: LocalId, place: usize, block: &mut Block) {
    let mut following = (place + 1..block.len()).take(FURTHEST_MOVE);
    let Some(user) = following.find(|&next| !is_harmless(&block[next]) || mentions(&block[next], local)) else {
        return;
    };
    if block[user].atoms().contains(&local.into()) {
        // Without a branch in between, the emitter does this itself, and keeps the order of the source.
        if block[place..user].iter().any(|passed| !matches!(passed, Stmt::Let(..))) {
            block[place..user].rotate_left(1);
        }
    } else if matches!(block[user], Stmt::If(..) | Stmt::Switch(..)) && mentions(&block[user], local) {
        let declaration = block.remove(place);
        let mut branches = block[user - 1].blocks_mut();
        branches.find(|branch| block_mentions(branch, local)).expect("one reads it").insert(0, declaration);
    }
}

/// Whether nothing has been stored or allocated when control reaches the end of a statement.
fn is_harmless(statement: &Stmt) -> bool {
    match statement {
        Stmt::Let(_, expr) | Stmt::Do(expr) => {
            only_reads(expr.op) || matches!(expr.op, Op::CheckIndex | Op::CheckedElement)
        }
        _ => is_guard(statement),
    }
}
