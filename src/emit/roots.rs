//! Writes the stores to the root stack that `crate::roots` has planned.

use super::body::Body;
use super::c::{self, call, word};
use super::calls::Passed;
use super::gates::Param;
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
    /// Each pointer in a value.
    pub fn pointers_in(&mut self, value: &c::Expr, ty: Type) -> Vec<c::Expr> {
        reference_paths(self.types, ty).into_iter().map(|path| self.follow(value.clone(), ty, path)).collect()
    }

    /// Each pointer in an argument or a result.
    pub fn pointers_passed(&mut self, value: c::Expr, passed: Passed) -> Vec<c::Expr> {
        if passed.is_box(self.types) { vec![value] } else { self.pointers_in(&value, passed.ty) }
    }
}

impl Body<'_, '_> {
    pub fn name_roots(&mut self) {
        if self.plan.is_some() {
            // A debugger should find the program's own variable under its name.
            let is_taken = self.function.locals.iter().any(|local| local.name.is_some_and(|name| name == "roots"));
            self.roots = self.fresh_name(if is_taken { "gc_roots" } else { "roots" });
        }
    }

    /// Once the body is written, adds the parameter for its roots, or else asks the runtime for them at `start`.
    pub fn receive_roots(&mut self, start: usize, params: &mut Vec<Param>) {
        let (name, c_type) = (self.roots.clone(), self.unit.in_register("void **"));
        if self.unit.takes_roots(self.id) {
            if !self.uses_roots {
                self.out.insert(start, c::Stmt::Expr(word(&name).cast("void")));
            }
            params.insert(0, Param { c_type, name });
        } else if self.uses_roots {
            self.out.insert(start, c::Stmt::Declare(c::declaration(&c_type, &name), Some(call("lam_get_roots", []))));
        }
    }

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
            // Its operands are evaluated after the runtime is told of the roots, so none of them may tell it again.
            self.flush_writes();
        }
    }

    /// A call of the runtime, which is first told where the roots end if the call is a safepoint.
    pub fn with_roots(&mut self, runtime_call: c::Expr) -> c::Expr {
        if self.top.is_some() { call("lam_with_roots", [self.free_roots(), runtime_call]) } else { runtime_call }
    }

    pub fn is_safepoint(&self, statement: &Stmt) -> bool {
        statement.expr().is_some() && self.plan.is_some_and(|plan| plan.before(statement).is_some())
    }

    /// Whether a store before this statement reads a local.
    pub fn is_rooted_before(&self, statement: &Stmt, local: LocalId) -> bool {
        let Some(stores) = self.plan.and_then(|plan| plan.before(statement)) else { return false };
        stores.writes.iter().any(|(_, reference)| reference.as_ref().is_some_and(|it| it.local == local))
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
            Some(test) => self.out.push(c::Stmt::when(test, vec![c::Stmt::Expr(c::Expr::Comma(writes))])),
            None => self.out.extend(writes.into_iter().map(c::Stmt::Expr)),
        }
    }

    fn reference(&mut self, reference: &Reference) -> c::Expr {
        let (local, variable) = (self.function.locals[reference.local], word(self.name(reference.local)));
        match (local.storage, &reference.path[..]) {
            (Storage::Flat, &[part, ref rest @ ..]) => {
                let member = variable.dot(&self.unit.flat_member_names(local.ty)[part as usize]);
                self.unit.follow(member, self.unit.types.simple_parts(local.ty)[part as usize], rest.iter().copied())
            }
            (_, path) => self.unit.follow(variable, local.ty, path.iter().copied()),
        }
    }
}
