//! Writes the stores to the root stack that `crate::roots` has planned.

use super::body::Body;
use super::c::{self, call, word};
use super::unit::Unit;
use crate::ir::{Access, LocalId, Op, Stmt, Storage};
use crate::roots::{Reference, Stores, reference_paths};
use crate::types::Type;

/// The slot `index` places above `roots`, as a pointer.
pub fn above(roots: &str, index: usize) -> c::Expr {
    if index == 0 { word(roots) } else { word(roots).binary("+", word(index)) }
}

pub fn store(roots: &str, index: usize, value: c::Expr) -> c::Expr {
    word(roots).index(word(index)).binary("=", value.implicit())
}

impl Unit<'_> {
    /// Follows fields from a struct, object or C struct.
    fn follow(&mut self, mut value: c::Expr, mut ty: Type, path: &[u32]) -> c::Expr {
        for &index in path {
            value = self.member(value, ty, index);
            ty = self.types.field_type(ty, 0, index);
        }
        value
    }

    /// Each pointer in a value.
    pub fn pointers_in(&mut self, value: &c::Expr, ty: Type) -> Vec<c::Expr> {
        reference_paths(self.types, ty).iter().map(|path| self.follow(value.clone(), ty, path)).collect()
    }
}

impl Body<'_, '_> {
    /// The function's own slots start here.
    pub fn first_root(&mut self) -> c::Expr {
        self.uses_roots = true;
        word(&self.roots)
    }

    /// The first free slot, for the safepoint that is being written.
    pub fn free_roots(&mut self) -> c::Expr {
        self.uses_roots = true;
        above(&self.roots, self.top.expect("every safepoint has a plan"))
    }

    /// The slot that a local lives in, if it has no variable.
    pub fn pinned_slot(&mut self, local: LocalId) -> Option<c::Expr> {
        let index = self.plan?.pinned.iter().position(|&pinned| pinned == local)?;
        Some(self.first_root().index(word(index)))
    }

    /// Writes whatever the collector needs before a statement.
    pub fn prepare_for_collection(&mut self, statement: &Stmt) {
        let stores = self.plan.and_then(|plan| plan.before(statement));
        self.top = stores.map(|stores| stores.top);
        let Some(stores) = stores else { return };
        self.flush_references(statement.atoms());
        if !stores.writes.is_empty() {
            self.flush_writes();
            self.write_stores(statement, stores);
        }
        if self.calls_runtime(statement) {
            self.flush_writes();
            let top = self.free_roots();
            self.out.push(c::Stmt::Expr(call("lam_set_roots", [top])));
        }
    }

    /// Whether a safepoint's collection happens in the runtime, which takes no argument for the roots.
    fn calls_runtime(&self, statement: &Stmt) -> bool {
        statement.expr().is_some_and(|expr| match expr.op {
            Op::Extern(id) => self.unit.program.externs[id.index()].access == Access::Runtime,
            op => matches!(op, Op::Runtime(_) | Op::NewArray(_) | Op::ArrayOf(_)),
        })
    }

    fn write_stores(&mut self, statement: &Stmt, stores: &Stores) {
        self.uses_roots = true;
        let write = |(index, reference): &(usize, Option<Reference>)| {
            let value = reference.as_ref().map_or(word("NULL"), |reference| self.reference(reference));
            store(&self.roots, *index, value)
        };
        let writes: Vec<_> = stores.writes.iter().map(write).collect();
        let allocation = statement.expr().filter(|_| stores.is_conditional);
        match allocation.and_then(|expr| self.unit.refill_test(expr.op)) {
            Some(test) => self.out.push(c::Stmt::If(test, vec![c::Stmt::Expr(c::Expr::Comma(writes))], Vec::new())),
            None => self.out.extend(writes.into_iter().map(c::Stmt::Expr)),
        }
    }

    fn reference(&mut self, reference: &Reference) -> c::Expr {
        let (local, variable) = (self.function.locals[reference.local], word(self.name(reference.local)));
        match (local.storage, &reference.path[..]) {
            (Storage::Flat, &[part, ref rest @ ..]) => {
                let member = variable.dot(&self.unit.flat_member_names(local.ty)[part as usize]);
                self.unit.follow(member, self.unit.types.simple_parts(local.ty)[part as usize], rest)
            }
            (_, path) => self.unit.follow(variable, local.ty, path),
        }
    }
}
