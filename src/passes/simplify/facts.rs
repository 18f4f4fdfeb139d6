//! What is known of the locals of the function being written: the expression that made each.

use crate::ir::{Atom, Expr, LocalId};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Each use of a fact looks at all its operands, so one about a huge struct would cost quadratic time.
const MOST_OPERANDS: usize = 256;

/// A count of the assignments that the walk has passed.
type Time = u32;

struct Definition {
    expr: Expr,
    made_at: Time,
}

/// Marks the start of a block, so that what is available only inside it can be forgotten at its end.
pub struct Scope {
    available_count: usize,
}

/// A fact that mentions a mutable local holds only until that is next assigned. The walk follows the order of the
/// code, and a loop's assignments are noted before its body, so comparing times is enough to tell.
#[derive(Default)]
pub struct Facts {
    now: Time,
    assigned_at: FxHashMap<LocalId, Time>,
    definitions: FxHashMap<LocalId, Definition>,
    /// Expressions whose values are in scope, and need not be computed again.
    available: IndexMap<Expr, LocalId, FxBuildHasher>,
}

impl Facts {
    /// Notes an assignment, which ends the facts that mention the local.
    pub fn assign(&mut self, local: LocalId) {
        self.now += 1;
        self.assigned_at.insert(local, self.now);
    }

    pub fn define(&mut self, local: LocalId, expr: &Expr) {
        if expr.args.len() <= MOST_OPERANDS {
            self.definitions.insert(local, Definition { expr: expr.clone(), made_at: self.now });
        }
    }

    /// The expression that made a local, if its operands still have the values that they had then.
    pub fn definition(&self, atom: Atom) -> Option<&Expr> {
        let Definition { expr, made_at } = self.definitions.get(&atom.as_local()?)?;
        let is_stale = expr.args.iter().any(|&arg| self.is_assigned_since(arg, *made_at));
        (!is_stale).then_some(expr)
    }

    fn is_assigned_since(&self, atom: Atom, time: Time) -> bool {
        let Atom::Local(local) = atom else { return false };
        self.assigned_at.get(&local).is_some_and(|&assigned_at| assigned_at > time)
    }

    pub fn make_available(&mut self, local: LocalId, expr: &Expr) {
        self.available.entry(expr.clone()).or_insert(local);
    }

    /// A local that already holds an expression's value.
    pub fn available(&self, expr: &Expr) -> Option<Atom> {
        let local = Atom::Local(*self.available.get(expr)?);
        self.definition(local).map(|_| local)
    }

    pub fn enter_scope(&self) -> Scope {
        Scope { available_count: self.available.len() }
    }

    pub fn leave_scope(&mut self, scope: Scope) {
        self.available.truncate(scope.available_count);
    }
}
