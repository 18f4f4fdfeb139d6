//! Alias analysis: which locals may point into the same tree, at one point of a function.
//!
//! Copying a local or reading a child does not consume it, so several locals may lead to one cell while all of them
//! count as its owner. This analysis keeps track of them, so that when one is consumed, the others are not forgotten.
//!
//! ```text
//! case Node[a, b]:        // `a` is inside `t` through field 0, and `b` through field 1
//!     tree c = a;         // `c` may be the same as `a`, and is inside `t` through field 0
//!     keep(c);            // shares the cell if `a`, `c` or `t` is used later, but not if only `b` is
//! ```
//!
//! One local is *inside* another if it refers to the same cell, or to one that is reached by reading children. Two
//! children in different fields do not overlap: if they did, they were shared when they were stored, and their flags
//! already say so.

use super::locals::{Var, VarSet};
use super::union::MOST_FIELDS;
use std::collections::BTreeMap;

/// How one local may be reached from another. Only the first field of a path is remembered.
#[derive(Clone, Copy, Default, PartialEq)]
struct Paths {
    /// The path may be empty: both refer to one cell.
    may_be_empty: bool,
    /// A bit for each field that the path may start with.
    first_fields: u64,
}

impl Paths {
    const EMPTY: Self = Self { may_be_empty: true, first_fields: 0 };
    const ANY: Self = Self { may_be_empty: true, first_fields: u64::MAX };

    /// The later fields of a very large variant share a bit.
    fn bit(field: u32) -> u64 {
        1 << field.min(MOST_FIELDS)
    }

    fn may_start_with(self, field: u32) -> bool {
        self.first_fields & Self::bit(field) != 0
    }

    /// These paths, each made longer by one field.
    fn followed_by(self, field: u32) -> Self {
        let new_start = if self.may_be_empty { Self::bit(field) } else { 0 };
        Self { may_be_empty: false, first_fields: self.first_fields | new_start }
    }

    fn add_all(&mut self, other: Self) {
        self.may_be_empty |= other.may_be_empty;
        self.first_fields |= other.first_fields;
    }
}

/// The claim that `inner` may be inside `outer`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Nesting {
    inner: Var,
    outer: Var,
}

/// Where a local's new value comes from.
#[derive(Clone, Copy)]
pub enum Definition {
    /// Somewhere that no other local leads to, or else the value is not owned.
    Unrelated,
    Copy(Var),
    Child {
        parent: Var,
        field: u32,
    },
}

#[derive(Clone, Default, PartialEq)]
pub struct Aliases {
    /// That each local is inside itself is left out.
    nestings: BTreeMap<Nesting, Paths>,
}

impl Aliases {
    /// The local, and those that may be inside it.
    pub fn inside(&self, outer: Var) -> VarSet {
        let nestings = self.nestings.keys().filter(|nesting| nesting.outer == outer);
        nestings.map(|nesting| nesting.inner).chain([outer]).collect()
    }

    /// The local, and those that it may be inside.
    pub fn around(&self, inner: Var) -> VarSet {
        let nestings = self.nestings.range(Nesting { inner, outer: Var::MIN }..=Nesting { inner, outer: Var::MAX });
        nestings.map(|(nesting, _)| nesting.outer).chain([inner]).collect()
    }

    /// Adds what may be true on another path to the same point.
    pub fn join(&mut self, other: Self) {
        other.nestings.into_iter().for_each(|(nesting, paths)| self.add(nesting, paths));
    }

    /// Gives `var` a new value. The definition may use its old one, as in `t = t.left`.
    pub fn define(&mut self, var: Var, definition: Definition) {
        let new_nestings = match definition {
            Definition::Unrelated => Vec::new(),
            Definition::Copy(source) => self.nestings_of_copy(var, source),
            Definition::Child { parent, field } => self.nestings_of_child(var, parent, field),
        };
        self.nestings.retain(|nesting, _| nesting.inner != var && nesting.outer != var);
        new_nestings.into_iter().for_each(|(nesting, paths)| self.add(nesting, paths));
    }

    fn add(&mut self, nesting: Nesting, paths: Paths) {
        if nesting.inner != nesting.outer {
            self.nestings.entry(nesting).or_default().add_all(paths);
        }
    }

    /// Every nesting, and that of `var` inside itself.
    fn nestings_with(&self, var: Var) -> impl Iterator<Item = (Nesting, Paths)> {
        let in_itself = (Nesting { inner: var, outer: var }, Paths::EMPTY);
        self.nestings.iter().map(|(&nesting, &paths)| (nesting, paths)).chain([in_itself])
    }

    /// A copy stands to every local as its source does.
    fn nestings_of_copy(&self, copy: Var, source: Var) -> Vec<(Nesting, Paths)> {
        let mut found = Vec::new();
        for (Nesting { inner, outer }, paths) in self.nestings_with(source) {
            if inner == source {
                found.push((Nesting { inner: copy, outer }, paths));
            }
            if outer == source {
                found.push((Nesting { inner, outer: copy }, paths));
            }
        }
        found
    }

    fn nestings_of_child(&self, child: Var, parent: Var, field: u32) -> Vec<(Nesting, Paths)> {
        let mut found = Vec::new();
        for (Nesting { inner, outer }, paths) in self.nestings_with(parent) {
            // The child is inside whatever its parent is inside.
            if inner == parent {
                found.push((Nesting { inner: child, outer }, paths.followed_by(field)));
            }
            // A local that was reached through the same field may be the child itself, or anywhere below it.
            if outer == parent && paths.may_start_with(field) {
                found.push((Nesting { inner, outer: child }, Paths::ANY));
                found.push((Nesting { inner: child, outer: inner }, Paths::EMPTY));
            }
        }
        found
    }
}
