//! Lets the instances of a generic struct or function share one definition, where their C would be the same.
//!
//! An array of references is one C type whatever it holds. So `<string, tree>Map::t` and `<string, string>Map::t` are
//! both a `struct Map_pointer_pointer`, and one `map_rebuild_string` serves them both.
//!
//! Two functions are compared by writing them, so that whatever could tell them apart is sure to be seen.

use super::types::plain_type;
use super::unit::Unit;
use super::{Context, body, names};
use crate::ir::call_graph::CallGraph;
use crate::ir::{FunctionId, Linkage, Origin, Program};
use crate::types::{Type, TypeKind};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

/// For each function that is not written, the instance that is called instead.
pub type StandIns = FxHashMap<FunctionId, FunctionId>;

impl Unit<'_> {
    /// The type whose C struct and maker this one uses: the same but for its arguments, or else itself.
    pub fn shared_type(&self, ty: Type) -> Type {
        let (types, shared) = (self.types, self.with_plain_pointers(ty));
        let is_alike = match types.kind(ty) {
            _ if shared == ty || self.program.exposed.contains(&shared) => false,
            TypeKind::List(_) => true,
            _ if types.has_slots(ty) => false,
            _ => {
                let mut fields = types.field_types(ty, 0).into_iter().zip(types.field_types(shared, 0));
                fields.all(|(own, other)| self.are_stored_alike(own, other))
            }
        };
        if is_alike { shared } else { ty }
    }

    /// The same, for a value that is held as its parts.
    pub fn shared_flat_type(&self, ty: Type) -> Type {
        let shared = self.with_plain_pointers(ty);
        if self.types.simple_parts(shared) == self.types.simple_parts(ty) { shared } else { ty }
    }

    /// A type with `<void>ptr` for each of its arguments that is a pointer of any kind, if it may be shared at all.
    fn with_plain_pointers(&self, ty: Type) -> Type {
        let types = self.types;
        let shared = match types.kind(ty) {
            _ if !self.context.shares_instances || self.program.exposed.contains(&ty) => ty,
            TypeKind::List(item) => types.intern(TypeKind::List(self.element_storage(item))),
            kind @ TypeKind::Named(decl, _) => {
                types.named(decl, &Vec::from_iter(kind.parts().map(|arg| self.element_storage(arg))))
            }
            _ => ty,
        };
        // Each instance has a representation of its own.
        if types.is_represented(ty) || types.is_represented(shared) { ty } else { shared }
    }

    /// All of a function's C but its name. Generic code cannot look inside a struct that is its type argument, so in
    /// terse C it does not matter which struct that is.
    fn comparable_text(&mut self, id: FunctionId) -> String {
        let mut text = body::anonymous_text(self, id);
        for &ty in &self.program.functions[id].origin.type_args {
            let is_struct = self.types.decl_of(ty).is_some() && self.is_pointer(ty) && !self.types.is_union(ty);
            if self.context.is_terse && is_struct {
                text = text.replace(&self.c_type(ty), "void *");
            }
        }
        text
    }

    fn are_stored_alike(&self, one: Type, other: Type) -> bool {
        let types = self.types;
        match (types.kind(one), types.kind(other)) {
            _ if one == other => true,
            (TypeKind::Array(one), TypeKind::Array(other)) => self.element_storage(one) == self.element_storage(other),
            _ => {
                plain_type(types, one).is_some_and(|c_type| Some(c_type) == plain_type(types, other))
                    && types.layout(one).holds_pointers == types.layout(other).holds_pointers
            }
        }
    }
}

impl Context<'_> {
    pub fn share_functions(&mut self) {
        let groups = self.groups_of_equal_functions();
        for group in groups.iter().filter(|group| group.len() > 1) {
            self.stand_ins.extend(group[1..].iter().map(|&id| (id, group[0])));
            self.name_after_common_types(group);
        }
    }

    /// Callees go first, since two functions are equal only once the functions that they call have one name.
    fn groups_of_equal_functions(&self) -> Vec<Vec<FunctionId>> {
        let mut draft = Unit::of(self, &[]);
        let mut groups: IndexMap<_, Vec<FunctionId>> = IndexMap::new();
        for id in instances_with_siblings(self.program) {
            let key = (self.program.functions[id].origin.span, draft.comparable_text(id));
            let group = groups.entry(key).or_default();
            draft.stand_ins.extend(group.first().map(|&first| (id, first)));
            group.push(id);
        }
        groups.into_values().collect()
    }

    /// The first function stands for the whole group, so its name must not mention a type that the others lack.
    fn name_after_common_types(&mut self, group: &[FunctionId]) {
        let (program, own) = (self.program, &self.program.functions[group[0]].origin);
        let is_common = |&(place, ty): &(usize, &Type)| {
            group.iter().all(|&id| program.functions[id].origin.type_args.get(place) == Some(ty))
        };
        let type_args = own.type_args.iter().enumerate().filter(is_common).map(|(_, &ty)| ty).collect();
        let words = names::function_words(program.types, &Origin { type_args, ..own.clone() });
        if words != names::function_words(program.types, own) {
            self.function_names[group[0].index()] = self.fresh(&words);
        }
    }
}

/// The functions that have the same source as another, and whose addresses nothing can see. Callees come first.
fn instances_with_siblings(program: &Program<'_>) -> Vec<FunctionId> {
    let source = |id: FunctionId| program.functions[id].origin.span;
    let mut functions = CallGraph::of_direct_calls(program).callees_first();
    functions.retain(|&id| program.functions[id].linkage == Linkage::Internal && source(id).is_some());
    let mut instance_counts: FxHashMap<_, usize> = FxHashMap::default();
    for &id in &functions {
        *instance_counts.entry(source(id)).or_default() += 1;
    }
    functions.retain(|&id| instance_counts[&source(id)] > 1);
    functions
}
