//! Definite assignment: what becomes of the value that a variable is declared with.

use super::{Atom, Label, LocalId, Op, Stmt};
use rustc_hash::FxHashMap;
use std::mem::take;

pub struct InitialValue {
    /// Whether every path assigns the variable before reading it, or else leaves the statements.
    pub is_dead: bool,
    /// For a dead value, how many of the statements it takes until every path has done so.
    pub lifetime: usize,
    /// Whether some path through those statements may assign the variable more than once.
    pub is_replaced_twice: bool,
}

impl InitialValue {
    /// `statements` follow the variable's declaration, and have no `Try`.
    pub fn of(variable: LocalId, statements: &[Stmt]) -> Self {
        let mut walk = Walk {
            variable,
            is_read: false,
            is_replaced_twice: false,
            at_break: FxHashMap::default(),
            at_continue: FxHashMap::default(),
        };
        let (mut holds, mut lifetime) = (Holds { initial: true, assigned: false }, 0);
        while holds.initial && !walk.is_read && lifetime < statements.len() {
            walk.statement(&statements[lifetime], &mut holds);
            lifetime += 1;
        }
        Self { is_dead: !holds.initial && !walk.is_read, lifetime, is_replaced_twice: walk.is_replaced_twice }
    }
}

/// Which values the variable may hold at some point. It holds neither where control cannot reach.
#[derive(Clone, Copy, Default)]
struct Holds {
    initial: bool,
    assigned: bool,
}

impl Holds {
    fn join(&mut self, other: Self) {
        self.initial |= other.initial;
        self.assigned |= other.assigned;
    }
}

struct Walk {
    variable: LocalId,
    is_read: bool,
    is_replaced_twice: bool,
    at_break: FxHashMap<Label, Holds>,
    at_continue: FxHashMap<Label, Holds>,
}

impl Walk {
    fn block(&mut self, block: &[Stmt], holds: &mut Holds) {
        block.iter().for_each(|statement| self.statement(statement, holds));
    }

    fn statement(&mut self, statement: &Stmt, holds: &mut Holds) {
        self.is_read |= holds.initial && statement.atoms().contains(&Atom::Local(self.variable));
        match statement {
            Stmt::Assign(local, value) if *local == self.variable => {
                // The collector is shown a held variable wherever it is in scope.
                self.is_read |= value.op == Op::Hold;
                self.is_replaced_twice |= holds.assigned;
                *holds = Holds { initial: false, assigned: true };
            }
            Stmt::If(..) | Stmt::Switch(..) => {
                let before = take(holds);
                for branch in statement.blocks() {
                    let mut after = before;
                    self.block(branch, &mut after);
                    holds.join(after);
                }
            }
            Stmt::Labeled(label, body) => {
                self.block(body, holds);
                holds.join(self.at_break.remove(label).unwrap_or_default());
            }
            Stmt::Loop { label, body, step } => {
                self.turn(*label, body, step, *holds);
                *holds = self.at_break.remove(label).unwrap_or_default();
            }
            Stmt::For { label, body, .. } => {
                holds.join(self.turn(*label, body, &[], *holds));
                holds.join(self.at_break.remove(label).unwrap_or_default());
            }
            Stmt::Break(label) => self.at_break.entry(*label).or_default().join(take(holds)),
            Stmt::Continue(label) => self.at_continue.entry(*label).or_default().join(take(holds)),
            Stmt::Return(_) | Stmt::Unreachable => *holds = Holds::default(),
            _ => {}
        }
    }

    /// Walks a loop's first turn, and gives what the second starts with. Later turns read no more of the initial value.
    fn turn(&mut self, label: Label, body: &[Stmt], step: &[Stmt], at_start: Holds) -> Holds {
        let mut holds = at_start;
        self.block(body, &mut holds);
        holds.join(self.at_continue.remove(&label).unwrap_or_default());
        self.block(step, &mut holds);
        self.is_replaced_twice |= holds.assigned && !at_start.assigned;
        holds
    }
}
