//! The statements that keep a value alive for its finalizer's sake. A local that `Op::Hold` assigns is a *keeper*.

use super::{Atom, Expr, LocalId, Op, Stmt};
use crate::types::Type;

impl Stmt {
    pub fn hold(keeper: LocalId, value: Atom) -> Self {
        Stmt::Assign(keeper, Expr::new(Op::Hold, [value]))
    }

    /// Has a keeper let go.
    pub fn release(keeper: LocalId, ty: Type) -> Self {
        Self::hold(keeper, Atom::zero(ty))
    }

    fn held_value(&self) -> Option<Atom> {
        self.expr().filter(|expr| expr.op == Op::Hold).map(|expr| expr.args[0])
    }

    /// The keeper that the statement assigns, if any.
    pub fn keeper(&self) -> Option<LocalId> {
        self.held_value().and(self.target())
    }

    pub fn is_hold(&self) -> bool {
        self.held_value().is_some_and(|value| !value.is_constant())
    }

    pub fn is_release(&self) -> bool {
        self.held_value().is_some_and(Atom::is_constant)
    }
}
