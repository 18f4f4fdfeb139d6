//! The variables of one top-level function, and which of them are in scope.

use crate::check::tree::{Literal, Local, LocalId};
use crate::source::Name;
use crate::syntax::ast::Ident;
use crate::types::Type;
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

#[derive(Default)]
pub struct Locals {
    all: Vec<Local>,
    /// One for each local.
    facts: Vec<LocalFacts>,
    visible: FxHashMap<Name, LocalId>,
    /// Each name that is declared in the open scopes, with the local that it shadows.
    shadowed: Vec<(Name, Option<LocalId>)>,
}

/// What the checker knows of a local beyond what the typed tree holds.
#[derive(Default)]
pub struct LocalFacts {
    /// If it cannot be assigned, what a message calls it.
    pub fixed: Option<&'static str>,
    /// The value of a `const`, if it is known when compiling.
    pub value: Option<Literal>,
    /// While its pattern is checked: whether the current alternative has bound it.
    pub matched: bool,
    /// For a lambda or nested function: the parameters, counted from 1, whose types its uses decide.
    pub open_parameters: Vec<usize>,
}

/// Where a scope begins.
pub struct ScopeStart(usize);

impl Locals {
    /// The id that the next variable will get.
    pub fn next_id(&self) -> LocalId {
        LocalId::new(self.all.len())
    }

    /// Adds a variable to the innermost scope.
    pub fn declare(&mut self, Ident { name, span }: Ident, ty: Type) -> LocalId {
        let id = self.next_id();
        self.all.push(Local { name, ty, assigned: false, addressed: false, used_as_constant: false, span });
        self.facts.push(LocalFacts::default());
        self.shadowed.push((name, self.visible.insert(name, id)));
        id
    }

    pub fn named(&self, name: Name) -> Option<LocalId> {
        self.visible.get(&name).copied()
    }

    pub fn in_scope(&self) -> impl Iterator<Item = &Local> {
        self.visible.values().map(|&id| &self.all[id])
    }

    pub fn facts(&self, id: LocalId) -> &LocalFacts {
        &self.facts[id.index()]
    }

    pub fn facts_mut(&mut self, id: LocalId) -> &mut LocalFacts {
        &mut self.facts[id.index()]
    }

    pub fn open_scope(&self) -> ScopeStart {
        ScopeStart(self.shadowed.len())
    }

    pub fn close_scope(&mut self, start: ScopeStart) {
        for (name, shadowed) in self.shadowed.drain(start.0..).rev() {
            match shadowed {
                Some(local) => self.visible.insert(name, local),
                None => self.visible.remove(&name),
            };
        }
    }

    pub fn into_vec(self) -> Vec<Local> {
        self.all
    }
}

impl Index<LocalId> for Locals {
    type Output = Local;

    fn index(&self, id: LocalId) -> &Local {
        &self.all[id]
    }
}

impl IndexMut<LocalId> for Locals {
    fn index_mut(&mut self, id: LocalId) -> &mut Local {
        &mut self.all[id]
    }
}
