//! Keeps a value alive to the end of the scope or statement that holds it, if it may have a finalizer, or C may have a
//! pointer into it.
//!
//! In `mpz_add(sum.p, a.p, make(1).p)` nothing reads `a` or the new struct once their pointers are out, so the
//! collector could finalize them while C still uses the pointers. So each variable and temporary of such a type is
//! copied with `Op::Hold` into a local of its own, its *keeper*, which is cleared when the scope or statement ends. A
//! `return` clears the keepers before its last operation, which `passes::releases` then puts right.

use super::{Job, Lowerer};
use crate::check::tree::library::StandardFunction;
use crate::ir::{Atom, Local, LocalId, Stmt};
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

/// The keepers of the function being built.
#[derive(Default)]
pub struct Keepers {
    /// Those of each scope and statement around this point, outermost first.
    extents: Vec<Extent>,
    /// By the variable that each follows.
    of_variable: FxHashMap<LocalId, LocalId>,
}

/// A scope or a statement.
struct Extent {
    kind: ExtentKind,
    keepers: Vec<LocalId>,
    /// How many loops and `try`s are around it.
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ExtentKind {
    /// A statement whose variables belong to the extent around it.
    Declaration,
    Other,
}

impl Lowerer<'_> {
    /// The types that the program gives to `Gc::finalize` or points into, once all of it has been lowered.
    pub(super) fn find_lasting_types(&self) -> FxHashSet<Type> {
        let finalize = self.library.function(StandardFunction::Finalize);
        let finalized = |job: &Job| {
            let Job::Source(id, type_args) = job else { return None };
            (Some(*id) == finalize).then(|| type_args[0])
        };
        let finalized = self.jobs.all().filter_map(finalized).filter(|&ty| self.has_identity(ty));
        finalized.chain(self.pointed_into.iter().copied()).collect()
    }

    /// Whether a value of the type must last, or may lead to one that must.
    fn needs_holding(&mut self, ty: Type) -> bool {
        // The library takes no C pointer out of its callers' values, and its recursion must stay free to be a loop.
        let module = self.frame.builder.function.origin.module;
        if self.lasting_types.is_empty() || module.is_none_or(|module| self.types.modules[module].standard) {
            return false;
        }
        if let Some(&known) = self.held_types.get(&ty) {
            return known;
        }
        let mut within = FxHashSet::default();
        self.reach.collect(ty, &mut within);
        // An object is finalized whichever of its ancestors' types it was given as.
        let must_last = |ty: Type| {
            let mut ancestors = self.program.class_of(ty).into_iter().flat_map(|class| self.types.ancestry(class));
            self.lasting_types.contains(&ty)
                || ancestors.any(|class| self.lasting_types.contains(&self.types.named(class, &[])))
        };
        let leads_to_lasting = within.into_iter().any(must_last);
        *self.held_types.entry(ty).or_insert(leads_to_lasting)
    }

    /// Builds a scope or a statement, and lets go at its end of what it has come to hold.
    pub(super) fn holding(&mut self, kind: ExtentKind, build: impl FnOnce(&mut Self)) {
        if self.lasting_types.is_empty() {
            return build(self);
        }
        let start = self.frame.builder.function.body.len();
        self.frame.keepers.extents.push(Extent { kind, keepers: Vec::new(), depth: self.frame.scopes.len() });
        build(self);
        let extent = self.frame.keepers.extents.pop().expect("it was pushed above");

        let has_diverged = self.frame.builder.has_diverged();
        let function = &mut self.frame.builder.function;
        let types = extent.keepers.iter().map(|&keeper| (keeper, function.locals[keeper].ty));
        function.body.splice(start..start, types.clone().map(|(keeper, ty)| Stmt::Let(keeper, Atom::zero(ty).into())));
        if !has_diverged {
            function.body.extend(types.map(|(keeper, ty)| Stmt::release(keeper, ty)));
            // This sets them apart from the releases of a `return` that follows, which are moved behind its call.
            function.body.extend((!extent.keepers.is_empty()).then(|| Stmt::Do(Atom::VOID.into())));
        }
    }

    /// Gives a value a new keeper, if its type needs one. `extent` counts outwards from the innermost.
    fn hold(&mut self, value: Atom, extent: usize) -> Option<LocalId> {
        let ty = self.type_of(value);
        if value.is_constant() || self.frame.keepers.extents.is_empty() || !self.needs_holding(ty) {
            return None;
        }
        let keeper = self.frame.builder.function.add_local(Local::variable(Some("held".into()), ty));
        self.frame.keepers.extents.iter_mut().nth_back(extent)?.keepers.push(keeper);
        self.push(Stmt::hold(keeper, value));
        Some(keeper)
    }

    pub(super) fn hold_temporary(&mut self, temporary: Atom) {
        self.hold(temporary, 0);
    }

    /// Holds a variable that has just been declared.
    pub(super) fn hold_variable(&mut self, variable: LocalId) {
        let is_in_declaration = self.frame.keepers.extents.last().is_some_and(|it| it.kind == ExtentKind::Declaration);
        if let Some(keeper) = self.hold(variable.into(), usize::from(is_in_declaration)) {
            self.frame.keepers.of_variable.insert(variable, keeper);
        }
    }

    /// Has a variable's keeper follow an assignment to it.
    pub(super) fn hold_again(&mut self, variable: LocalId) {
        if let Some(&keeper) = self.frame.keepers.of_variable.get(&variable) {
            self.push(Stmt::hold(keeper, variable.into()));
        }
    }

    /// Before a jump, lets go of all that is held inside at least `depth` loops and `try`s.
    pub(super) fn release_within(&mut self, depth: usize) {
        let left = self.frame.keepers.extents.iter().filter(|extent| extent.depth >= depth);
        let function = &mut self.frame.builder.function;
        let keepers = left.flat_map(|extent| &extent.keepers);
        function.body.extend(keepers.map(|&keeper| Stmt::release(keeper, function.locals[keeper].ty)));
    }
}
