//! The variables through which the members of a merged function get their arguments.
//!
//! They are shared, as a calling convention shares registers: every member's first `int` arrives in the same variable.
//!
//! A variable that the running member does not use must hold no reference. Any of them may be read at the loop's next
//! iteration, so the collector would keep whatever was left in one.

use crate::ir::{Atom, Block, Function, FunctionId, Local, LocalId, Stmt};
use crate::types::{Type, TypeKind, Types};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct SharedParams<'t> {
    types: &'t Types,
    /// Whether references of different types share variables. That hides values from the optimiser, but keeps a very
    /// large cycle from having a parameter for every type.
    mixes_references: bool,
    all: Vec<LocalId>,
    by_kind: FxHashMap<Kind, Vec<LocalId>>,
    by_member: FxHashMap<FunctionId, Vec<LocalId>>,
}

/// The arguments that can use the same variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Exactly(Type),
    AnyReference,
    AnyCPointer,
}

impl<'t> SharedParams<'t> {
    pub fn new(types: &'t Types, mixes_references: bool) -> Self {
        Self {
            types,
            mixes_references,
            all: Vec::new(),
            by_kind: FxHashMap::default(),
            by_member: FxHashMap::default(),
        }
    }

    /// In the order in which they were added.
    pub fn all(&self) -> &[LocalId] {
        &self.all
    }

    /// The variable for each of a member's parameters.
    pub fn of_member(&self, id: FunctionId) -> &[LocalId] {
        &self.by_member[&id]
    }

    fn kind(&self, ty: Type) -> Kind {
        match self.types.kind(ty) {
            _ if !self.mixes_references || self.types.is_record(ty) => Kind::Exactly(ty),
            TypeKind::Pointer { .. } => Kind::AnyCPointer,
            _ if self.types.layout(ty).holds_pointers => Kind::AnyReference,
            _ => Kind::Exactly(ty),
        }
    }

    /// Gives a member's n-th parameter of a kind the n-th variable of that kind, which is added to `merged` if need be.
    pub fn add_member(&mut self, merged: &mut Function, id: FunctionId, member: &Function) {
        let mut used_counts: FxHashMap<Kind, usize> = FxHashMap::default();
        let mut chosen = Vec::new();
        for ty in member.param_types() {
            let kind = self.kind(ty);
            let variables = self.by_kind.entry(kind).or_default();
            let used = used_counts.entry(kind).or_default();
            if *used == variables.len() {
                let variable = merged.add_local(Local::variable(Some("argument".into()), ty));
                variables.push(variable);
                self.all.push(variable);
            }
            chosen.push(variables[*used]);
            *used += 1;
        }
        self.by_member.insert(id, chosen);
    }

    /// Clears the references in the caller's variables, apart from those that hold the callee's arguments.
    pub fn clear_unused(&self, merged: &Function, caller: FunctionId, callee: FunctionId, block: &mut Block) {
        let filled: FxHashSet<_> = self.of_member(callee).iter().collect();
        for variable in self.of_member(caller) {
            let ty = merged.locals[*variable].ty;
            if !filled.contains(variable) && self.types.layout(ty).holds_pointers {
                block.push(Stmt::Assign(*variable, Atom::zero(ty).into()));
            }
        }
    }
}
