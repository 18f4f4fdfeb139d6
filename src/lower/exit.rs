//! `return`, `break` and `continue`. Each walks outward through the scopes that it leaves, doing what each needs.

use super::Lowerer;
use crate::check::tree::LoopId;
use crate::ir::{Atom, Expr, Label, LocalId, Op, Stmt};

/// A loop of the source. Each function numbers its own, and an [expansion](super::expansion) puts several functions in
/// one, so `expansion` tells which it is from.
#[derive(Clone, Copy, PartialEq)]
pub struct Loop {
    pub id: LoopId,
    pub expansion: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Return,
    Break(Loop),
    Continue(Loop),
}

/// A construct around the statement being lowered.
pub enum Scope {
    Loop(Loop, Label),
    /// The body of an expanded loop, which `continue` leaves by breaking from the label.
    Turn(Loop, Label),
    Cleanup(Cleanup),
    /// The body of a `try` that has arms.
    Catch,
    /// The body and the arms of a `try` that has a `finally`.
    Finally(Finally),
}

impl Scope {
    /// Whether a `return` from inside it can be a tail call.
    pub fn allows_tail_calls(&self) -> bool {
        matches!(self, Scope::Loop(..) | Scope::Turn(..) | Scope::Cleanup(_))
    }
}

/// A call that must be made on the way out, such as the one that unlocks a container after a loop over it.
#[derive(Clone)]
pub struct Cleanup {
    pub call: Expr,
    /// A variable that is true until the call has been made.
    pub is_pending: LocalId,
}

/// An exit that crosses a `finally` is put off: it records which exit it is, and jumps to the `finally` block.
pub struct Finally {
    /// Breaking from this label leads to the `finally` block.
    pub label: Label,
    /// A variable for the number of the exit that was taken, or 0 for none.
    pub exit_number: LocalId,
    /// A variable for the value of a `return`.
    pub result: LocalId,
    /// The exits seen so far, numbered from 1.
    pub exits: Vec<Exit>,
}

impl Finally {
    /// The statements that record an exit.
    fn record(&mut self, exit: Exit, value: Expr) -> Vec<Stmt> {
        let index = self.exits.iter().position(|&seen| seen == exit).unwrap_or_else(|| {
            self.exits.push(exit);
            self.exits.len() - 1
        });
        let set_number = Stmt::Assign(self.exit_number, Atom::int(index as i64 + 1).into());
        match exit {
            Exit::Return => vec![Stmt::Assign(self.result, value), set_number],
            Exit::Break(_) | Exit::Continue(_) => vec![set_number],
        }
    }
}

impl Lowerer<'_> {
    /// Runs `build` inside a scope, and gives the scope back.
    pub(super) fn within(&mut self, scope: Scope, build: impl FnOnce(&mut Self)) -> Scope {
        self.frame.scopes.push(scope);
        build(self);
        self.frame.scopes.pop().expect("it was pushed above")
    }

    /// Takes an exit. `value` is the result of a `return`, which has not been evaluated yet and may be a tail call.
    pub(super) fn leave(&mut self, exit: Exit, mut value: Expr) {
        for index in (0..self.frame.scopes.len()).rev() {
            let jump = match &mut self.frame.scopes[index] {
                &mut Scope::Loop(id, label) if exit == Exit::Break(id) => Stmt::Break(label),
                &mut Scope::Loop(id, label) if exit == Exit::Continue(id) => Stmt::Continue(label),
                &mut Scope::Turn(id, label) if exit == Exit::Continue(id) => Stmt::Break(label),
                Scope::Loop(..) | Scope::Turn(..) => continue,
                Scope::Catch => {
                    // The arms must see what the value raises, so it cannot be a tail call.
                    value = self.bind(value).into();
                    continue;
                }
                Scope::Cleanup(cleanup) => {
                    let cleanup = cleanup.clone();
                    value = self.clean_up(cleanup, value);
                    continue;
                }
                Scope::Finally(finally) => {
                    self.frame.builder.function.body.extend(finally.record(exit, value));
                    Stmt::Break(finally.label)
                }
            };
            self.release_within(index + 1);
            return self.push(jump);
        }
        self.release_within(0);
        self.push(Stmt::Return(value));
    }

    /// Makes a cleanup's call on the way out, and gives what is left to evaluate of `value`.
    fn clean_up(&mut self, cleanup: Cleanup, mut value: Expr) -> Expr {
        // A call of the library comes first, since `return Vec::pop(v)` is still inside the loop over `v`.
        if let Op::Call(callee) | Op::CallAt(callee, _) = value.op
            && self.program.is_standard(callee)
        {
            value = self.bind(value).into();
        }
        self.push(Stmt::Assign(cleanup.is_pending, Atom::FALSE.into()));
        self.push(Stmt::Do(cleanup.call));
        value
    }
}
