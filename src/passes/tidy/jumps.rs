//! Jump threading: a jump to a place that only leaves again is replaced by what that place does.
//!
//! ```text
//! for (item in items) {                        for (item in items) {
//!     if (item > 9) goto done;                     if (item > 9) return true;
//! }                                            }
//! return false;                                return false;
//! done: return true;
//! ```

use crate::ir::{Block, Expr, Function, Label, Op, Stmt};
use rustc_hash::FxHashMap;

pub fn thread(function: &mut Function) {
    Threader::default().block(&mut function.body, None);
}

/// Code that is short enough to copy: at most one assignment of an atom, and then a jump or the return of an atom.
#[derive(Clone)]
struct Exit(Block);

impl Exit {
    fn of(statement: Stmt) -> Self {
        Self(vec![statement])
    }

    /// The exit that starts at a statement, given the one that starts after it.
    fn starting_at(statement: &Stmt, after: Option<Exit>) -> Option<Self> {
        match statement {
            Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return(Expr { op: Op::Copy, .. }) => {
                Some(Self::of(statement.clone()))
            }
            Stmt::Assign(_, Expr { op: Op::Copy, .. }) => match &after?.0[..] {
                [jump] => Some(Self(vec![statement.clone(), jump.clone()])),
                _ => None,
            },
            _ => None,
        }
    }
}

#[derive(Default)]
struct Threader {
    /// What to write in place of a `Break` to each label.
    shortcuts: FxHashMap<Label, Exit>,
}

impl Threader {
    /// `after` is what happens when the block ends. It goes backwards, so that what follows is already threaded.
    fn block(&mut self, block: &mut Block, mut after: Option<Exit>) {
        let mut reversed = Vec::with_capacity(block.len());
        for mut statement in block.drain(..).rev() {
            if let Stmt::Break(label) = &statement
                && let Some(shortcut) = self.shortcuts.get(label)
            {
                reversed.extend(shortcut.0.iter().rev().cloned());
                after = Some(shortcut.clone());
                continue;
            }
            self.inner_blocks(&mut statement, &after);
            after = Exit::starting_at(&statement, after);
            reversed.push(statement);
        }
        block.extend(reversed.into_iter().rev());
    }

    fn inner_blocks(&mut self, statement: &mut Stmt, after: &Option<Exit>) {
        match statement {
            Stmt::Labeled(label, body) => {
                self.shortcuts.extend(after.clone().map(|exit| (*label, exit)));
                self.block(body, after.clone().or(Some(Exit::of(Stmt::Break(*label)))));
            }
            Stmt::Loop { label, body, step } => {
                self.block(body, Some(Exit::of(Stmt::Continue(*label))));
                self.block(step, None);
            }
            Stmt::For { label, body, .. } => self.block(body, Some(Exit::of(Stmt::Continue(*label)))),
            _ => statement.blocks_mut().for_each(|branch| self.block(branch, after.clone())),
        }
    }
}
