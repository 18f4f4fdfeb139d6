//! The types that an instance's first type decides: inferring those that are left out, and checking the rest.
//!
//! ```lam
//! instance <<'k>bag, _, 'k>iterable { start(b) => Seq::start(b.items); ... }
//! ```
//!
//! The first function whose type has a `_` is checked at once, like any function with an inferred type. The type that
//! it finds for the `_` then holds for the other functions, and for every use.

use super::goals::Goal;
use crate::check::Checker;
use crate::check::tree::resolve::{LONGEST_CHAIN, Resolved, Resolver};
use crate::check::tree::{Demand, FunctionId, Instance, InstanceId, Obligation, TraitId};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::types::{Type, TypeKind, Types};
use rustc_hash::{FxHashMap, FxHashSet};

impl Checker<'_> {
    pub fn settle_instances(&mut self) {
        while let Some((&id, _)) = self.unsettled.first_key_value() {
            self.settle(id);
        }
    }

    /// Settles the instance that a goal picks. Fails if the goal arose while that very instance was being settled.
    pub fn settle_instance_for(&mut self, goal: &Goal, first: Type) -> bool {
        let found = self.program.traits.instance_id_for(self.types(), goal.of, first);
        let Some((id, _)) = found.filter(|(id, _)| self.unsettled.contains_key(id)) else { return true };
        if self.unsettled[&id].is_some() {
            self.settle(id);
            return true;
        }
        let error = Diagnostic::error(goal.span, "this uses an instance whose types are still being inferred");
        self.report(error.related(self.program.traits.instances[id].span, "write a type in place of each `_` here"));
        self.body.requirements.forget(goal.span);
        false
    }

    fn settle(&mut self, id: InstanceId) {
        let functions = self.unsettled.insert(id, None).flatten().unwrap_or_default();
        self.declare_implementations(id, functions, |checker, function| checker.learn_types_from(id, function));
        self.unsettled.remove(&id);
        let instance = &mut self.program.traits.instances[id];
        instance.is_settled = true;
        if instance.types.iter().any(|&ty| self.unifier.types().has_vars(ty)) {
            for ty in &mut instance.types {
                self.unifier.give_up_on(*ty);
                *ty = self.unifier.resolve(*ty, &mut FxHashMap::default(), &|_| Type::ERROR);
            }
            let error = Diagnostic::error(instance.span, "the functions of this instance do not decide its `_`");
            self.report(error.help("write a type in its place"));
        }
    }

    fn learn_types_from(&mut self, id: InstanceId, function: FunctionId) {
        let declared = self.definitions.type_of(function);
        if self.types().has_vars(declared) {
            self.check_if_waiting(function);
            if !self.definitions.is_done(function) {
                return;
            }
            // It may have found more type parameters, such as the position in a container whose type is one.
            self.program.traits.instances[id].params.clone_from(&self.program.functions[function].type_params);
        }
        let decided: FxHashSet<Type> = self.unifier.open_variables(&[declared]).into_iter().collect();
        let mut known = self.definitions.variables(function).iter().copied().zip((0..).map(Type::param)).collect();
        let fallback = |var| if decided.contains(&var) { self.unifier.default_of(var) } else { var };
        for ty in &mut self.program.traits.instances[id].types {
            *ty = self.unifier.resolve(*ty, &mut known, &fallback);
        }
    }

    /// Refuses a key that always holds a value of the type whose key it is.
    pub fn check_keys_come_to_an_end(&mut self) {
        let is_own_key =
            |instance: &&Instance| instance.of == TraitId::KEYED && !self.names.is_standard(instance.module);
        let endless = self.program.traits.instances.iter().filter(is_own_key).filter(|it| self.key_leads_back(it));
        for span in endless.map(|instance| instance.span).collect::<Vec<_>>() {
            let error = Diagnostic::error(span, "this key leads back to the type whose key it is")
                .label("comparing two keys would ask for their keys, without end")
                .help("let the key be a tuple of the parts that matter");
            self.report(error);
        }
    }

    fn key_leads_back(&self, instance: &Instance) -> bool {
        let (types, resolved) = (self.types(), Resolved::default());
        let resolver = Resolver::new(&self.program, types, &[], &resolved);
        let (mut pending, mut seen) = (vec![instance.types[1]], FxHashSet::default());
        while let Some(ty) = pending.pop().filter(|_| seen.len() < LONGEST_CHAIN) {
            match resolver.trait_types(TraitId::KEYED, ty) {
                _ if ty == instance.types[0] => return true,
                _ if !seen.insert(ty) => {}
                Some(keyed) => pending.push(keyed[1]),
                None if types.is_record(ty) || matches!(types.kind(ty), TypeKind::Tuple(_)) => {
                    pending.extend(types.field_types(ty, 0));
                }
                None => {}
            }
        }
        false
    }

    /// A type variable that an instance's first type lacks must follow from a demand on one that it has.
    pub fn check_instances_decide_their_types(&mut self) {
        let undecided = self.program.traits.instances.iter().filter_map(|instance| self.undecided_param(instance));
        for (span, name) in undecided.collect::<Vec<_>>() {
            let error = Diagnostic::error(span, format!("nothing decides `'{name}` in this instance"));
            let help = "the first type must decide the others: write a type in its place, or `_` to have it inferred";
            self.report(error.help(help));
        }
    }

    fn undecided_param(&self, instance: &Instance) -> Option<(Span, Name)> {
        let types = self.types();
        let mut decided = vec![instance.types[0]];
        let params = || (0..instance.params.len() as u32).map(Type::param);
        for &function in instance.functions.iter().flatten() {
            let known = with_types_decided_by(types, &self.program.functions[function].demands, decided.clone());
            decided.extend(params().filter(|&param| any_mentions(types, &known, param)));
        }
        let position = params().position(|param| !any_mentions(types, &decided, param))?;
        Some((instance.span, instance.params[position]))
    }
}

/// Adds to `known` the types of each demand on a type parameter in it, until that adds no more.
fn with_types_decided_by(types: &Types, demands: &[Obligation], mut known: Vec<Type>) -> Vec<Type> {
    loop {
        let is_usable = |demand: &&Demand| demand.is_on_a_param(types) && any_mentions(types, &known, demand.subject());
        let usable = demands.iter().map(|each| &each.demand).filter(is_usable);
        let learnt: Vec<_> = usable.flat_map(|demand| &demand.types).filter(|ty| !known.contains(ty)).collect();
        if learnt.is_empty() {
            return known;
        }
        known.extend(learnt);
    }
}

fn any_mentions(types: &Types, among: &[Type], param: Type) -> bool {
    among.iter().any(|&ty| types.mentions(ty, param))
}
