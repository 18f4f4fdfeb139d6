//! Chooses the types that lose their cells. The innermost come first, since a type's size depends on its fields'.

use super::encoding::{Encoding, Encodings, is_like_option};
use super::sharing::shared_types;
use super::uses::Uses;
use crate::ir::Program;
use crate::types::layout::WORD;
use crate::types::{Part, Representation, Type, TypeKind, Types};
use crate::worklist;
use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// Up to this size, a value pays even if it is often copied, as sorting and filtering do.
const MOST_WORDS: u32 = 3;
/// The limit for a tuple or struct whose values each stay in one place. It is one line of the cache.
const MOST_UNSHARED_WORDS: u32 = 8;
/// A union with several payloads is as large as its largest, though most values may be small. Up to this size, C passes
/// and returns it in registers.
const MOST_WORDS_OF_MIXED_UNION: u32 = 2;

type TypeSet = IndexSet<Type, FxBuildHasher>;

/// Gives each chosen type its representation, and says how the chosen unions are encoded.
pub fn represent_types(program: &Program<'_>, uses: &Uses) -> Encodings {
    let types = program.types;
    let mut in_place = candidates_and_records(program, uses);
    break_cycles(types, &mut in_place);
    let chooser = Chooser { types, uses, in_place: &in_place, shared: shared_types(program, uses) };

    let mut encodings = Encodings::default();
    for ty in components(types, &in_place).concat().into_iter().filter(|&ty| !types.is_record(ty)) {
        if !types.is_union(ty) {
            chooser.offer(ty, as_record(types, ty));
        } else if let Some(encoding) = Encoding::of(types, ty)
            && chooser.offer(ty, encoding.representation())
        {
            encodings.insert(ty, encoding);
        }
    }
    encodings
}

/// Whether nothing could tell if the type had no cells.
fn is_candidate(program: &Program<'_>, uses: &Uses, ty: Type) -> bool {
    program.is_immutable(ty)
        && ty != Type::EXN
        && !matches!(program.types.kind(ty), TypeKind::List(_))
        && uses.constructed.contains(&ty)
        && !uses.addressed.contains(&ty)
        && !program.exposed.contains(&ty)
}

fn all_fields(types: &Types, ty: Type) -> impl Iterator<Item = Type> {
    (0..types.variant_count(ty)).flat_map(move |variant| types.field_types(ty, variant))
}

/// The candidates, and the records in them, which may hold others in turn.
fn candidates_and_records(program: &Program<'_>, uses: &Uses) -> TypeSet {
    let types = program.types;
    let mut found = TypeSet::default();
    worklist::run(uses.constructed.iter().copied().filter(|&ty| is_candidate(program, uses, ty)), |ty, pending| {
        if found.insert(ty) {
            pending.extend(all_fields(types, ty).filter(|&field| types.is_record(field)));
        }
    });
    found
}

/// Groups the types that would hold one another in place. Each group comes after those that it holds.
fn components(types: &Types, in_place: &TypeSet) -> Vec<Vec<Type>> {
    let mut graph = DiGraph::<Type, ()>::new();
    let nodes: Vec<_> = in_place.iter().map(|&ty| graph.add_node(ty)).collect();
    for (&ty, &node) in in_place.iter().zip(&nodes) {
        let held = all_fields(types, ty).filter_map(|field| in_place.get_index_of(&field));
        held.for_each(|index| _ = graph.add_edge(node, nodes[index], ()));
    }
    kosaraju_scc(&graph).into_iter().map(|group| group.into_iter().map(|node| graph[node]).collect()).collect()
}

/// No value can hold itself in place, so some type on each cycle must keep its cells. Unions are given up first, so
/// that a struct lies in the cell of `Binary[{left, right}]`. Options are given up last, so that `{next = Some[node]}`
/// is one cell.
fn break_cycles(types: &Types, in_place: &mut TypeSet) {
    let rank = |ty| match types.kind(ty) {
        _ if types.is_record(ty) => None,
        _ if types.is_union(ty) => Some(if is_like_option(types, ty) { 3 } else { 0 }),
        TypeKind::Tuple(_) => Some(2),
        _ => Some(1),
    };
    for given_up in 0..=3 {
        let mut cycles = components(types, in_place);
        cycles.retain(|group| group.len() > 1 || all_fields(types, group[0]).any(|field| field == group[0]));
        for ty in cycles.concat().into_iter().filter(|&ty| rank(ty) == Some(given_up)) {
            in_place.swap_remove(&ty);
        }
    }
}

/// A tuple or a struct as a record with the same fields.
fn as_record(types: &Types, ty: Type) -> Representation {
    let name = |index: usize| match types.decl_of(ty) {
        Some(decl) => decl.fields()[index].name,
        None => format!("part_{index}").into(),
    };
    let fields = types.field_types(ty, 0).into_iter().enumerate();
    Representation::Record(fields.map(|(index, ty)| Part { name: name(index), ty }).collect())
}

struct Chooser<'c> {
    types: &'c Types,
    uses: &'c Uses,
    /// The types that may lie in place.
    in_place: &'c TypeSet,
    shared: FxHashSet<Type>,
}

impl Chooser<'_> {
    /// Gives a type a representation if that pays, and says whether it did.
    fn offer(&self, ty: Type, representation: Representation) -> bool {
        let pays = match &representation {
            Representation::Word(word) => !word.is_number() || !self.is_only_in_slots(ty),
            Representation::Record(parts) => {
                self.uses.suit_record(ty)
                    && self.types.record_size(parts) <= self.most_words(ty) * WORD
                    && !self.gives_way_to_union(ty)
                    && !self.is_copied_between_lists(ty)
            }
        };
        if pays {
            self.types.represent(ty, representation);
        }
        pays
    }

    /// Whether a type is only ever held in the cells of one list or union, where a byte would take a whole word too.
    fn is_only_in_slots(&self, ty: Type) -> bool {
        self.uses.only_holder(ty).is_some_and(|holder| self.types.has_slots(holder) && !self.in_place.contains(&holder))
    }

    /// Whether a type is held only in lists, and goes from one to another, as it does when a list is reversed. Links
    /// that are twice as large then cost more than the cells that they save.
    fn is_copied_between_lists(&self, ty: Type) -> bool {
        let is_list = |holder| matches!(self.types.kind(holder), TypeKind::List(_));
        self.shared.contains(&ty) && self.uses.only_holder(ty).is_some_and(is_list)
    }

    fn payload_count(&self, ty: Type) -> usize {
        self.types.constructors(ty).iter().filter(|constructor| constructor.payload.is_some()).count()
    }

    /// The most words that a type may take as a record.
    fn most_words(&self, ty: Type) -> u32 {
        match self.payload_count(ty) {
            0 if !self.shared.contains(&ty) => MOST_UNSHARED_WORDS,
            0 | 1 => MOST_WORDS,
            _ => MOST_WORDS_OF_MIXED_UNION,
        }
    }

    /// Whether a type is only ever one payload of a union that has others, and that fits in place if its payloads are
    /// single words. It is then better for the union to lose its cell, since that serves the other constructors too.
    fn gives_way_to_union(&self, ty: Type) -> bool {
        let Some(holder) = self.uses.only_holder(ty) else { return false };
        let has_one_field = |variant| self.types.field_types(holder, variant).len() <= 1;
        self.in_place.contains(&holder)
            && self.uses.suit_record(holder)
            && self.payload_count(holder) > 1
            && (0..self.types.variant_count(holder)).all(has_one_field)
    }
}
