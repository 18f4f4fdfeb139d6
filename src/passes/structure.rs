//! Turns jumps back into structure. It drops the statements that cannot be reached, the jumps to where control goes
//! anyway, and the labels that nothing jumps to.
//!
//! ```text
//! if (n < 0) { sign = -1; goto done; }         if (n < 0) sign = -1;
//! sign = 1;                                    else sign = 1;
//! goto done;
//! done:
//! ```

use crate::ir::{Block, Expr, Function, Label, Op, Raising, RuntimeFunction, Stmt, diverges};

pub fn restore(function: &mut Function) {
    let mut restorer = Restorer { breaks: vec![0; function.labels as usize] };
    restorer.block(&mut function.body);
}

#[derive(Clone, Copy)]
enum Jump {
    Break(Label),
    Continue(Label),
}

impl Jump {
    fn is(self, statement: &Stmt) -> bool {
        match (self, statement) {
            (Jump::Break(label), Stmt::Break(target)) => label == *target,
            (Jump::Continue(label), Stmt::Continue(target)) => label == *target,
            _ => false,
        }
    }

    /// Whether a statement is an `If` or a `Switch`, one of whose branches ends in this jump.
    fn ends_a_branch_of(self, statement: &Stmt) -> bool {
        let ends_in_jump = |branch: &Block| branch.last().is_some_and(|it| self.is(it) || self.ends_a_branch_of(it));
        matches!(statement, Stmt::If(..) | Stmt::Switch(..)) && statement.blocks().any(ends_in_jump)
    }
}

struct Restorer {
    /// How many reachable `Break`s there are for each label.
    breaks: Vec<u32>,
}

impl Restorer {
    fn is_jumped_to(&self, label: Label) -> bool {
        self.breaks[label.0 as usize] > 0
    }

    /// Gives whether the end of the block can be reached.
    fn block(&mut self, block: &mut Block) -> bool {
        for mut statement in std::mem::take(block) {
            let reaches_end = self.statement(&mut statement);
            match statement {
                Stmt::Labeled(label, body) if !self.is_jumped_to(label) => block.extend(body),
                Stmt::Switch(_, cases, default) if cases.is_empty() => block.extend(default),
                Stmt::Try { body, handler, .. } if only_sends_on(&handler) => block.extend(body),
                other => block.push(other),
            }
            if !reaches_end {
                return false;
            }
        }
        true
    }

    /// Gives whether the end of the statement can be reached.
    fn statement(&mut self, statement: &mut Stmt) -> bool {
        match statement {
            Stmt::Break(label) => {
                self.breaks[label.0 as usize] += 1;
                false
            }
            Stmt::Labeled(label, body) => {
                let reaches_end = self.block(body) || self.is_jumped_to(*label);
                self.drop_final(Jump::Break(*label), body);
                reaches_end
            }
            Stmt::Loop { label, body, step } => {
                self.block(body);
                self.block(step);
                self.drop_final(Jump::Continue(*label), body);
                self.is_jumped_to(*label)
            }
            Stmt::For { label, body, .. } => {
                self.block(body);
                self.drop_final(Jump::Continue(*label), body);
                true
            }
            Stmt::If(..) | Stmt::Switch(..) | Stmt::Try { .. } => {
                let mut reaches_end = false;
                for branch in statement.blocks_mut() {
                    reaches_end |= self.block(branch);
                }
                reaches_end
            }
            _ => !statement.is_exit(),
        }
    }

    /// Removes a jump that leads to the end of the block, wherever the block's shape can say the same.
    fn drop_final(&mut self, jump: Jump, block: &mut Block) {
        move_skipped_code_into_branches(jump, block);
        match block.last_mut() {
            Some(last) if jump.is(last) => {
                if let Jump::Break(label) = jump {
                    self.breaks[label.0 as usize] -= 1;
                }
                block.pop();
            }
            Some(last @ (Stmt::If(..) | Stmt::Switch(..) | Stmt::Labeled(..) | Stmt::Try { .. })) => {
                last.blocks_mut().for_each(|inner| self.drop_final(jump, inner));
            }
            _ => {}
        }
    }
}

/// Whether a handler does nothing but raise again what it caught, as when a loop turns out to need no cleaning up.
fn only_sends_on(handler: &Block) -> bool {
    let reads_site = |expr: &Expr| expr.op == Op::Runtime(RuntimeFunction::RaiseSite);
    matches!(&handler[..], [Stmt::Let(_, site), Stmt::Raise(Raising::Again, _)] if reads_site(site))
}

/// Where a branch jumps over the rest of the block, and only one other branch goes on, the rest moves into that one.
fn move_skipped_code_into_branches(jump: Jump, block: &mut Block) {
    for place in (0..block.len().saturating_sub(1)).rev() {
        let fork = &block[place];
        if jump.ends_a_branch_of(fork) && fork.blocks().filter(|branch| !diverges(branch)).count() == 1 {
            let rest = block.split_off(place + 1);
            block[place].blocks_mut().find(|branch| !diverges(branch)).expect("there is one").extend(rest);
        }
    }
}
