//! The types that the values of a type can lead to, through parts, fields, payloads and subclasses.
//!
//! Each type is examined once, however many questions are asked. A few generic declarations can lead to exponentially
//! many types, so the search counts the instances of generic types and stops at a limit.

use super::classes::Subclasses;
use super::{DeclId, Type, TypeKind, Types};
use crate::worklist;
use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// What is known of a type together with all that it leads to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    pub has_floats: bool,
    /// Whether the type leads back to itself.
    pub is_recursive: bool,
}

/// A limit that has been passed, with the generic declaration to point at.
#[derive(Clone, Copy, Debug)]
pub enum Excess {
    TooManyInstances(DeclId),
    TooLargeInstance(DeclId),
}

pub struct Reach<'t> {
    types: &'t Types,
    subclasses: Subclasses,
    contents: FxHashMap<Type, Contents>,
    instances: FxHashSet<Type>,
    /// The user's generic type that was counted last. A message points there rather than into the library.
    last_user_decl: Option<DeclId>,
    excess: Option<Excess>,
}

impl<'t> Reach<'t> {
    pub const MOST_INSTANCES: usize = 50_000;

    pub fn new(types: &'t Types) -> Self {
        Self {
            types,
            subclasses: types.subclasses(),
            contents: FxHashMap::default(),
            instances: FxHashSet::default(),
            last_user_decl: None,
            excess: None,
        }
    }

    /// The first limit that was passed. From then on the answers are incomplete, and the program must be refused.
    pub fn excess(&self) -> Option<Excess> {
        self.excess
    }

    /// Counts a type against the limits, if it is an instance of a generic one.
    pub fn count(&mut self, ty: Type) {
        let TypeKind::Named(decl, args) = self.types.kind(ty) else { return };
        if args.is_empty() || self.excess.is_some() || !self.instances.insert(ty) {
            return;
        }
        if !self.types.modules[self.types.decls[decl].module].standard {
            self.last_user_decl = Some(decl);
        }
        let culprit = self.last_user_decl.unwrap_or(decl);
        if self.types.size(ty) > Types::SIZE_LIMIT {
            self.excess = Some(Excess::TooLargeInstance(culprit));
        } else if self.instances.len() > Self::MOST_INSTANCES {
            self.excess = Some(Excess::TooManyInstances(culprit));
        }
    }

    /// Adds a type and all that it leads to. `found` must already hold whatever its members lead to.
    pub fn collect(&mut self, root: Type, found: &mut FxHashSet<Type>) {
        self.collect_where(root, found, |_| true);
    }

    /// Like `collect`, but looks only at the types for which `is_followed` holds.
    pub fn collect_where(&mut self, root: Type, found: &mut FxHashSet<Type>, is_followed: impl Fn(Type) -> bool) {
        worklist::run([root], |ty, pending| {
            if is_followed(ty) && found.insert(ty) {
                pending.extend(self.successors(ty));
            }
        });
    }

    pub fn contents(&mut self, ty: Type) -> Contents {
        if !self.contents.contains_key(&ty) {
            self.examine(ty);
        }
        self.contents[&ty]
    }

    /// Works out the contents of `root` and of every new type that it leads to.
    fn examine(&mut self, root: Type) {
        let (nodes, graph) = self.graph_of_new_types(root);
        // The types on a cycle share their contents. Each component comes after those that it leads to.
        for component in petgraph::algo::kosaraju_scc(&graph) {
            if self.contents.contains_key(&nodes[component[0].index()]) {
                continue;
            }
            let mut whole = Contents::default();
            for &node in &component {
                let ty = nodes[node.index()];
                whole.has_floats |= ty.is_float();
                for next in graph.neighbors(node) {
                    match self.contents.get(&nodes[next.index()]) {
                        Some(inner) => whole.has_floats |= inner.has_floats,
                        None => whole.is_recursive = true,
                    }
                }
            }
            self.contents.extend(component.iter().map(|node| (nodes[node.index()], whole)));
        }
    }

    /// The types that `root` leads to, by node index. One that has been examined is a leaf.
    fn graph_of_new_types(&mut self, root: Type) -> (IndexSet<Type, FxBuildHasher>, DiGraph<(), ()>) {
        let mut nodes = IndexSet::<_, FxBuildHasher>::from_iter([root]);
        let mut graph = DiGraph::new();
        graph.add_node(());
        let mut from = 0;
        while let Some(&ty) = nodes.get_index(from) {
            if !self.contents.contains_key(&ty) {
                let targets = self.successors(ty).into_iter().map(|next| NodeIndex::new(nodes.insert_full(next).0));
                graph.extend_with_edges(targets.map(|to| (NodeIndex::new(from), to)));
            }
            from += 1;
        }
        (nodes, graph)
    }

    /// The types that one step leads to. There are none once a limit has been passed, which ends every search.
    fn successors(&mut self, ty: Type) -> Vec<Type> {
        self.count(ty);
        if self.excess.is_some() {
            return Vec::new();
        }
        let (types, kind) = (self.types, self.types.kind(ty));
        let mut inner: Vec<_> = kind.parts().collect();
        inner.extend((0..types.variant_count(ty)).flat_map(|variant| types.field_types(ty, variant)));
        if let TypeKind::Named(decl, _) = kind
            && let Some(class) = types.decls[decl].as_class()
        {
            let subclasses = self.subclasses.get(&Some(decl)).into_iter().flatten();
            inner.extend(subclasses.map(|&child| types.named(child, &[])));
            inner.extend(class.slots.iter().map(|slot| slot.ty));
        }
        inner
    }
}
