//! What is known of the locals of the function being written: the expression that made each.

use crate::ir::{Atom, Expr, LocalId};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Each use of a fact looks at all its operands, so one about a huge struct would cost quadratic time.
const MOST_OPERANDS: usize = 256;

/// A fact that mentions a mutable local holds only until that is next assigned. The walk follows the order of the
/// code, and a loop's assignments are noted before its body, so comparing times is enough to tell.
#[derive(Default)]
pub struct Facts {
    clock: u32,
    assigned_at: FxHashMap<LocalId, u32>,
    definitions: FxHashMap<LocalId, (Expr, u32)>,
    /// Expressions whose values are in scope, and need not be computed again.
    available: IndexMap<Expr, LocalId, FxBuildHasher>,
}

impl Facts {
    pub fn assign(&mut self, local: LocalId) {
        self.clock += 1;
        self.assigned_at.insert(local, self.clock);
    }

    pub fn define(&mut self, local: LocalId, expr: &Expr) {
        if expr.args.len() <= MOST_OPERANDS {
            self.definitions.insert(local, (expr.clone(), self.clock));
        }
    }

    pub fn definition(&self, atom: Atom) -> Option<&Expr> {
        let (expr, time) = self.definitions.get(&atom.as_local()?)?;
        let is_stale =
            |arg: &Atom| arg.as_local().and_then(|local| self.assigned_at.get(&local)).is_some_and(|at| at > time);
        (!expr.args.iter().any(is_stale)).then_some(expr)
    }

    pub fn make_available(&mut self, local: LocalId, expr: &Expr) {
        self.available.entry(expr.clone()).or_insert(local);
    }

    pub fn available(&self, expr: &Expr) -> Option<Atom> {
        self.available.get(expr).map(|&local| Atom::Local(local)).filter(|&atom| self.definition(atom).is_some())
    }

    pub fn enter_scope(&self) -> usize {
        self.available.len()
    }

    pub fn leave_scope(&mut self, mark: usize) {
        self.available.truncate(mark);
    }
}
