//! Copy propagation: a local that copies another is replaced by it, if the other does not change while it is in use.
//!
//! ```text
//! let t = left;                                return eval(left);
//! let e = t;
//! return eval(e);
//! ```

use super::usage::Fixed;
use crate::ir::{Block, Function, LocalId, Stmt};
use std::mem::take;

pub fn propagate(function: &mut Function) {
    let mut propagator = Propagator {
        ranges: Ranges::of(function),
        fixed: Fixed::of(function),
        replacements: (0..function.locals.len()).map(LocalId::new).collect(),
        function,
    };
    let mut body = take(&mut propagator.function.body);
    propagator.block(&mut body);
    function.body = body;
}

/// A statement's number, in the order of the text. Only a loop leads back to a lower one.
type Place = usize;

/// Where each local is declared, assigned and in use.
struct Ranges {
    declared: Vec<Place>,
    /// In rising order.
    assigned: Vec<Vec<Place>>,
    /// Its last read. If that is in a loop that starts after the declaration, the end of the loop instead.
    needed_until: Vec<Place>,
    next_place: Place,
}

impl Ranges {
    fn of(function: &Function) -> Self {
        let count = function.locals.len();
        let mut ranges = Self {
            declared: vec![0; count],
            assigned: vec![Vec::new(); count],
            needed_until: vec![0; count],
            next_place: 1,
        };
        ranges.add_block(&function.body);
        ranges
    }

    fn add_block(&mut self, block: &Block) {
        for statement in block {
            let place = self.next_place;
            self.next_place += 1;
            for local in statement.atoms().iter().filter_map(|atom| atom.as_local()) {
                self.needed_until[local.index()] = place;
            }
            match statement {
                Stmt::Let(local, _) => self.declared[local.index()] = place,
                Stmt::Assign(local, _) => self.assigned[local.index()].push(place),
                _ => statement.blocks().for_each(|inner| self.add_block(inner)),
            }
            if let Stmt::Loop { .. } | Stmt::For { .. } = statement {
                self.extend_over_loop(place);
            }
        }
    }

    /// What a loop reads from outside is needed again on its next turn.
    fn extend_over_loop(&mut self, start: Place) {
        for (declared, needed_until) in self.declared.iter().zip(&mut self.needed_until) {
            if *declared < start && *needed_until > start {
                *needed_until = self.next_place;
            }
        }
    }

    fn changes_while_needed(&self, source: LocalId, copy: LocalId) -> bool {
        let assignments = &self.assigned[source.index()];
        let first_after = assignments.partition_point(|&place| place < self.declared[copy.index()]);
        assignments.get(first_after).is_some_and(|&place| place < self.needed_until[copy.index()])
    }
}

struct Propagator<'f> {
    function: &'f mut Function,
    ranges: Ranges,
    fixed: Fixed,
    replacements: Vec<LocalId>,
}

impl Propagator<'_> {
    fn block(&mut self, block: &mut Block) {
        block.retain_mut(|statement| {
            statement.rename_locals(|local| self.replacements[local.index()]);
            statement.blocks_mut().for_each(|inner| self.block(inner));
            !self.replace_copy(statement)
        });
    }

    /// Gives whether the statement declared a copy, which is no longer needed.
    fn replace_copy(&mut self, statement: &Stmt) -> bool {
        let Stmt::Let(copy, value) = statement else { return false };
        let Some(source) = value.as_copy().and_then(|atom| atom.as_local()) else { return false };
        let locals = &mut self.function.locals;
        let is_fixed = self.fixed.contains(*copy) || self.fixed.contains(source);
        if is_fixed || locals[*copy].mutable || self.ranges.changes_while_needed(source, *copy) {
            return false;
        }
        locals[source].name = locals[source].name.or(locals[*copy].name);
        self.replacements[copy.index()] = source;
        true
    }
}
