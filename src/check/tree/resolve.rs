//! Finds the function that serves a trait at some types, and the type arguments at which it does.
//!
//! ```lam
//! instance <<'s>counted_from_one, 'at, int>iterable { start(c) => Seq::start(c.source); ... }
//! ```
//!
//! Matching `<<int>list>counted_from_one` against the first type gives `'s`, but not `'at`. That follows from a demand:
//! `start` needs `<'s, 'at, 'item>iterable`, and the instance for lists decides the other two.

use super::{Demand, FunctionId, Instance, Need, Program, Role, TraitId, TypeList};
use crate::types::{Type, TypeKind, Types};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A longer chain of instances, each of which demands the next, is taken to have no end.
pub const LONGEST_CHAIN: usize = 1000;

/// What is known so far of each type parameter.
type Bindings = Vec<Option<Type>>;

/// The answers of `trait_types` so far, by trait, first type, and whether anything was given. A chain of instances asks
/// for the same ones at every link.
pub type Resolved = RefCell<FxHashMap<(TraitId, Type, bool), TypeList>>;

#[derive(Clone, Copy)]
pub struct Resolver<'p> {
    pub program: &'p Program,
    pub types: &'p Types,
    /// Inside a generic function, its own demands, which stand in for the instances of its type parameters.
    pub given: &'p [Demand],
    resolved: &'p Resolved,
    depth: usize,
}

impl<'p> Resolver<'p> {
    pub fn new(program: &'p Program, types: &'p Types, given: &'p [Demand], resolved: &'p Resolved) -> Self {
        Self { program, types, given, resolved, depth: 0 }
    }

    pub fn instance_for(self, of: TraitId, ty: Type) -> Option<(&'p Instance, Type)> {
        self.program.traits.instance_for(self.types, of, ty)
    }

    /// All of a trait's types, from its first.
    pub fn trait_types(self, of: TraitId, first: Type) -> Option<TypeList> {
        if let Some(given) = self.given.iter().find(|given| given.need == of.into() && given.subject() == first) {
            return Some(given.types.clone());
        }
        let question = (of, first, !self.given.is_empty());
        if let Some(known) = self.resolved.borrow().get(&question) {
            return Some(known.clone());
        }
        let (instance, served) = self.instance_for(of, first)?;
        let params = self.instance_params(instance, served)?;
        let others = instance.types[1..].iter().map(|&ty| self.types.substitute(ty, &params));
        let types: TypeList = [first].into_iter().chain(others).collect();
        self.resolved.borrow_mut().insert(question, types.clone());
        Some(types)
    }

    /// Whether a type is one that the instance is for, and not just built by the same constructor.
    pub fn fits(self, instance: &Instance, ty: Type) -> bool {
        self.bind(instance.types[0], ty, &mut vec![None; instance.params.len()])
    }

    /// An instance's type arguments where it serves a type.
    pub fn instance_params(self, instance: &Instance, served: Type) -> Option<Vec<Type>> {
        let count = instance.params.len();
        let mut known = vec![None; count];
        if !instance.is_settled || !self.bind(instance.types[0], served, &mut known) {
            return None;
        }
        for &function in instance.functions.iter().flatten() {
            if !known.contains(&None) {
                break;
            }
            known.resize(self.program.functions[function].type_params.len().max(count), None);
            self.follow_demands(function, &mut known)?;
            known.truncate(count);
        }
        known.into_iter().collect()
    }

    /// All of a function's type arguments, from the first few. Its demands decide the rest.
    pub fn type_arguments(self, function: FunctionId, first: &[Type]) -> Option<Vec<Type>> {
        let mut known: Bindings = first.iter().copied().map(Some).collect();
        known.resize(self.program.functions[function].type_params.len(), None);
        self.follow_demands(function, &mut known)?;
        known.into_iter().collect()
    }

    /// The function that runs for a trait's function at these type arguments, with the first few of its own.
    pub fn implementation(self, declared: FunctionId, args: &[Type]) -> Option<(FunctionId, Vec<Type>)> {
        let Role::Declared(of, position) = self.program.functions[declared].role else { return None };
        let definition = &self.program.traits.all[of];
        let (instance, served) = self.instance_for(of, args[0])?;
        let Some(own) = instance.functions[position] else {
            return Some((definition.functions[position].default?, args.to_vec()));
        };
        let mut own_args = self.instance_params(instance, served)?;
        own_args.extend(&args[definition.params.len()..]);
        Some((own, own_args))
    }

    /// Learns type parameters from the demands on those that are known, until there is nothing more to learn.
    fn follow_demands(self, function: FunctionId, known: &mut Bindings) -> Option<()> {
        let deeper = Self { depth: self.depth + 1, ..self };
        let demands = self.program.functions[function].demands.iter().map(|each| &each.demand);
        let mut unused: Vec<&Demand> = demands.filter(|demand| demand.types.len() > 1).collect();
        while known.contains(&None) {
            let decided = unused.iter().enumerate().find_map(|(position, demand)| {
                let (Need::Trait(of), TypeKind::Param(index)) = (demand.need, self.types.kind(demand.subject())) else {
                    return None;
                };
                Some((position, of, known[index as usize]?))
            });
            let Some((position, of, first)) = decided else { break };
            if self.depth >= LONGEST_CHAIN {
                return None;
            }
            for (&pattern, ty) in unused.remove(position).types.iter().zip(deeper.trait_types(of, first)?) {
                self.bind(pattern, ty, known);
            }
        }
        Some(())
    }

    /// Matches a type against one with parameters, and notes what each stands for.
    fn bind(self, pattern: Type, ty: Type, known: &mut Bindings) -> bool {
        match (self.types.kind(pattern), self.types.kind(ty)) {
            (TypeKind::Param(index), _) => *known[index as usize].get_or_insert(ty) == ty || ty == Type::ERROR,
            (pattern, TypeKind::Error) => pattern.parts().all(|part| self.bind(part, ty, known)),
            _ if !self.types.has_params(pattern) && pattern == ty => true,
            (pattern, kind) => {
                pattern.has_same_outside(&kind)
                    && pattern.parts().zip(kind.parts()).all(|(pattern, part)| self.bind(pattern, part, known))
            }
        }
    }
}
