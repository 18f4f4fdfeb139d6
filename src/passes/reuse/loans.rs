//! Follows the trees that are read from places. Such a tree is on *loan*: the place still points at it.
//!
//! ```text
//! tree old = shop.stock;          // a loan begins
//! tree grown = add(old, key);     // it is consumed, so `shop.stock` may now point at a wreck
//! shop.stock = grown;             // it is repaid, and nothing has looked at the place meanwhile
//! ```
//!
//! The reader owns the tree if the place did, provided that it keeps to these rules:
//!
//! - Once it has consumed any part, it stores to the same place before anything may read that place, and before it
//!   returns.
//! - While it still needs any part, nothing else writes to the place, or reads a tree that this reader will consume.
//!
//! A read that may break a rule *shares* the tree instead, and the place loses its flag.

use super::aliases::Definition;
use super::locals::{Var, VarSet};
use super::places::{Access, Use};
use crate::ir::{Location, Stmt};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
struct Loan {
    from: Use,
    /// The locals that may hold some part of the tree.
    parts: VarSet,
    /// Whether some part may be consumed, sooner or later.
    is_taken: bool,
    /// Whether some part may have been consumed by now.
    is_consumed: bool,
}

/// The loans that may be outstanding at one point of a function, by the address of the statement that read the place.
#[derive(Clone, Default, PartialEq)]
pub struct Loans(FxHashMap<*const Stmt, Loan>);

impl Loans {
    /// In a loop, a local may still hold part of the tree that the same statement read before. It stays on loan.
    pub fn begin(&mut self, read: &Stmt, from: Use, var: Var, is_taken: bool) {
        let loan = Loan { from, parts: VarSet::default(), is_taken, is_consumed: false };
        self.0.entry(read).or_insert(loan).parts.insert(var);
    }

    /// Adds what may be true on another path to the same point.
    pub fn join(&mut self, other: Self) {
        for (read, other) in other.0 {
            let loan = self.0.entry(read).or_insert(other);
            loan.parts = loan.parts.union(other.parts);
            loan.is_consumed |= other.is_consumed;
        }
    }

    pub fn define(&mut self, var: Var, definition: Definition) {
        for loan in self.0.values_mut() {
            match definition {
                Definition::Copy(source) | Definition::Child { parent: source, .. } if loan.parts.contains(source) => {
                    loan.parts.insert(var);
                }
                _ => loan.parts.remove(var),
            }
        }
    }

    /// Ends the loans of which nothing was consumed, and nothing is needed any more. Gives their locals, whose cells
    /// belong to the place again.
    pub fn end_unneeded(&mut self, needed: VarSet) -> VarSet {
        let ended = self.0.extract_if(|_, loan| !loan.is_consumed && loan.parts.is_disjoint(needed));
        ended.fold(VarSet::default(), |parts, (_, loan)| parts.union(loan.parts))
    }

    pub fn consume(&mut self, var: Var) {
        self.0.values_mut().for_each(|loan| loan.is_consumed |= loan.parts.contains(var));
    }

    pub fn repay(&mut self, store: Use) {
        self.0.retain(|_, loan| loan.from != store);
    }

    /// Whether a local may hold part of a tree that must stay as it is, since no store is owed to its place.
    pub fn protects(&self, var: Var) -> bool {
        self.0.values().any(|loan| !loan.is_consumed && loan.parts.contains(var))
    }

    /// The reads whose rules a statement breaks. `read` is the place that the statement itself reads.
    pub fn broken_by(
        &self,
        statement: &Stmt,
        read: Option<Use>,
        access_to: impl Fn(Location) -> Option<Access>,
    ) -> Vec<*const Stmt> {
        let is_broken = |loan: &Loan| {
            // After that, a store through the same local would go to another struct.
            let loses_holder = statement.target().is_some_and(|local| loan.from.holder == Some(local.into()));
            let access = access_to(loan.from.place);
            if loan.is_consumed {
                return access.is_some() || loses_holder || matches!(statement, Stmt::Return(_));
            }
            let is_read_again = loan.is_taken && read.is_some_and(|read| read.place == loan.from.place);
            access == Some(Access::Write) || is_read_again || loses_holder
        };
        self.0.iter().filter(|(_, loan)| is_broken(loan)).map(|(&read, _)| read).collect()
    }
}
