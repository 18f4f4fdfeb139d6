//! Which of a few chosen locals may still be read after each statement.

use crate::ir::{Block, Function, LocalId, Stmt};
use rustc_hash::FxHashMap;

/// A set of the chosen locals, a bit each.
pub type Set = u128;

pub struct Liveness<'l> {
    bits: &'l FxHashMap<LocalId, usize>,
    /// By label, what is live where a `Break` and a `Continue` lead.
    at_labels: Vec<[Set; 2]>,
    has_changed: bool,
    /// By the statement's address. The old value of a local that the statement assigns does not count.
    after: FxHashMap<*const Stmt, Set>,
}

impl<'l> Liveness<'l> {
    pub fn of(function: &Function, bits: &'l FxHashMap<LocalId, usize>) -> Self {
        let mut this = Self {
            bits,
            at_labels: vec![[0; 2]; function.labels as usize],
            has_changed: true,
            after: FxHashMap::default(),
        };
        while std::mem::take(&mut this.has_changed) {
            this.block(&function.body, 0, 0);
        }
        this
    }

    pub fn after(&self, statement: &Stmt) -> Set {
        self.after[&std::ptr::from_ref(statement)]
    }

    fn set_of(&self, local: Option<LocalId>) -> Set {
        local.and_then(|local| self.bits.get(&local)).map_or(0, |bit| 1 << bit)
    }

    /// `in_handler` is what the enclosing handlers read: any statement may raise.
    fn block(&mut self, block: &Block, at_end: Set, in_handler: Set) -> Set {
        block.iter().rfold(at_end, |after, statement| self.statement(statement, after, in_handler))
    }

    fn statement(&mut self, statement: &Stmt, after: Set, in_handler: Set) -> Set {
        let before = match statement {
            Stmt::Break(label) => self.at_labels[label.0 as usize][0],
            Stmt::Continue(label) => self.at_labels[label.0 as usize][1],
            _ if statement.is_exit() => 0,
            Stmt::Labeled(label, body) => {
                self.at_labels[label.0 as usize][0] = after;
                self.block(body, after, in_handler)
            }
            Stmt::Loop { label, body, .. } | Stmt::For { label, body, .. } => {
                let at_turns_end = self.at_labels[label.0 as usize][1];
                self.at_labels[label.0 as usize][0] = after;
                let at_start = self.block(body, at_turns_end, in_handler);
                let (at_start, needed) = match statement {
                    Stmt::Loop { step, .. } => (at_start, self.block(step, at_start, in_handler)),
                    _ => (at_start | after, at_start | after),
                };
                self.has_changed |= needed & !at_turns_end != 0;
                self.at_labels[label.0 as usize][1] |= needed;
                at_start
            }
            Stmt::Try { body, handler, .. } => {
                let in_handler = self.block(handler, after, in_handler) | in_handler;
                self.block(body, after, in_handler)
            }
            Stmt::If(..) | Stmt::Switch(..) => {
                statement.blocks().fold(0, |live, block| live | self.block(block, after, in_handler))
            }
            _ => after & !self.set_of(statement.target()),
        } | in_handler;
        self.after.insert(statement, before);
        statement.atoms().iter().fold(before, |live, atom| live | self.set_of(atom.as_local()))
    }
}
