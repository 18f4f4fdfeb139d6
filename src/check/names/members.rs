//! The fields and methods of every struct and class.

use crate::check::report::index::Candidate;
use crate::check::tree::FunctionId;
use crate::source::{Name, Span};
use crate::types::{DeclId, Type, Types};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Member {
    pub kind: MemberKind,
    /// As declared; for a method, without `this`.
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum MemberKind {
    Field { index: u32, default: Option<FunctionId>, constant: bool },
    Method { owner: DeclId, body: Option<FunctionId>, slot: Option<u32> },
}

impl Member {
    /// The function that gives a field's default, if it has one.
    pub fn default(&self) -> Option<FunctionId> {
        match self.kind {
            MemberKind::Field { default, .. } => default,
            MemberKind::Method { .. } => None,
        }
    }
}

#[derive(Default)]
pub struct Members {
    /// The members that each type declares itself.
    declared: FxHashMap<(DeclId, Name), Member>,
    /// Lets a struct be found from the names of its fields. Classes are never found so.
    structs_with_field: FxHashMap<Name, Vec<DeclId>>,
}

impl Members {
    /// Of two members with one name, the first stays.
    pub fn add(&mut self, owner: DeclId, name: Name, member: Member) {
        self.declared.entry((owner, name)).or_insert(member);
    }

    pub fn note_struct_field(&mut self, owner: DeclId, name: Name) {
        self.structs_with_field.entry(name).or_default().push(owner);
    }

    /// A member that the type declares itself.
    pub fn own(&self, owner: DeclId, name: Name) -> Option<Member> {
        self.declared.get(&(owner, name)).copied()
    }

    /// A member that the type declares or inherits.
    pub fn find(&self, types: &Types, owner: DeclId, name: Name) -> Option<Member> {
        types.ancestry(owner).find_map(|decl| self.own(decl, name))
    }

    pub fn structs_with_field(&self, name: Name) -> &[DeclId] {
        self.structs_with_field.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The members of all the types for which `is_wanted` holds.
    pub fn candidates(&self, is_wanted: impl Fn(DeclId) -> bool) -> Vec<Candidate> {
        let wanted = self.declared.iter().filter(|&(&(owner, _), _)| is_wanted(owner));
        wanted.map(|(&(_, name), member)| Candidate::defined_at(name, member.span)).collect()
    }
}
