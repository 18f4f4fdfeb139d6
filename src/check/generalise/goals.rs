//! Lets traits steer inference. As soon as a trait's first type is known, its instance decides the others:
//!
//! ```lam
//! Seq::map(names, fun (name) => name.length)    // `names` is a `<string>Vec::t`, so `name` is a `string`
//! ```
//!
//! A goal whose first type is still a variable waits. A missing instance is left for `needs` to report.

use super::needs::GenericUse;
use crate::check::Checker;
use crate::check::tree::resolve::LONGEST_CHAIN;
use crate::check::tree::{Demand, FunctionId, Instance, Need, Obligation, Reason, Role, TraitId, TypeList};
use crate::check::unify::trait_set::TraitSet;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::types::Type;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

#[derive(Clone)]
pub struct Goal {
    pub of: TraitId,
    pub types: TypeList,
    pub reason: Reason,
    pub span: Span,
}

/// The goals of one body.
#[derive(Default)]
pub struct Goals {
    pub waiting: Vec<Goal>,
    /// Uses of trait functions that have type parameters of their own, which the instance's function may decide.
    calls: Vec<GenericUse>,
    /// All of a trait's types, by trait and first type, for each goal whose instance has been picked.
    decided: FxHashMap<(TraitId, Type), TypeList>,
}

impl Goal {
    pub fn obligation(&self) -> Obligation {
        let demand = Demand { need: self.of.into(), types: self.types.clone() };
        Obligation { demand, reason: self.reason, span: self.span }
    }
}

impl Checker<'_> {
    /// Demands a trait of a type, and gives all of the trait's types.
    pub fn require_instance(&mut self, of: TraitId, first: Type, reason: Reason, span: Span) -> TypeList {
        let others = self.program.traits.all[of].params[1..].iter().map(|_| self.unifier.fresh());
        let types: TypeList = [first].into_iter().chain(others).collect();
        self.add_goal(Goal { of, types: types.clone(), reason, span });
        types
    }

    pub fn add_goal(&mut self, goal: Goal) {
        self.body.requirements.obligations.push(goal.obligation());
        self.body.requirements.goals.waiting.push(goal);
        self.pursue_goals();
    }

    pub fn has_instance(&self, of: TraitId, ty: Type) -> bool {
        self.program.traits.instance_for(self.types(), of, self.unifier.shallow(ty)).is_some()
    }

    /// Whether the type has an instance, or could yet be any type.
    pub fn may_have_instance(&self, of: TraitId, ty: Type) -> bool {
        self.unifier.open(ty).map_or_else(|| self.has_instance(of, ty), |open| !open.traits.is_scalar())
    }

    /// Applies to the new type arguments of a use whatever its function demands of them. `reason` is given the position
    /// of each demand.
    pub fn steer_by_demands(&mut self, used: &GenericUse, reason: impl Fn(usize) -> Reason) {
        let types = self.unifier.types();
        for (position, own) in self.program.functions[used.function].demands.iter().enumerate() {
            // A demand on a larger type has been traced to those on the type parameters in it.
            if !own.demand.is_on_a_param(types) {
                continue;
            }
            let with_args = || own.demand.substitute(types, &used.args).types;
            let goals = &mut self.body.requirements.goals;
            match own.demand.need {
                Need::Trait(of) if TraitSet::from(of) != TraitSet::NONE => {
                    _ = self.unifier.restrict(with_args()[0], of)
                }
                Need::Trait(of) if !of.is_built_in() => {
                    goals.waiting.push(Goal { of, types: with_args(), reason: reason(position), span: used.span });
                }
                Need::Call(function) => {
                    goals.calls.push(GenericUse { function, args: with_args().to_vec(), span: used.span })
                }
                _ => {}
            }
        }
    }

    /// Inside a trait or an instance, the trait's types for its own first type are those that it names.
    pub fn assume_own_trait(&mut self, function: FunctionId, variables: &[Type]) {
        let span = self.program.functions[function].span;
        match self.program.functions[function].role {
            Role::Default(of) => {
                let types = variables[..self.program.traits.all[of].params.len()].into();
                self.body.requirements.goals.waiting.push(Goal { of, types, reason: Reason::Signature, span });
            }
            Role::Implementation(instance) => {
                let instance = &self.program.traits.instances[instance];
                let types: TypeList = instance.types.iter().map(|&ty| self.types().substitute(ty, variables)).collect();
                self.body.requirements.goals.decided.insert((instance.of, types[0]), types);
            }
            _ => {}
        }
    }

    /// Settles every goal whose first type is known by now.
    pub fn pursue_goals(&mut self) {
        let decided_before = self.body.requirements.goals.decided.len();
        while !self.body.requirements.goals.waiting.is_empty() && self.pursue_each_goal() {
            self.pursue_calls();
            if self.body.requirements.goals.decided.len() > decided_before + LONGEST_CHAIN {
                // The chain of instances has no end, which `needs` reports.
                self.body.requirements.goals.waiting.clear();
            }
        }
    }

    /// Follows each waiting call of a trait's function into the instance, if its first type is known by now.
    fn pursue_calls(&mut self) {
        for call in std::mem::take(&mut self.body.requirements.goals.calls) {
            let Role::Declared(of, position) = self.program.functions[call.function].role else { continue };
            let first = self.unifier.shallow(call.args[0]);
            let Some((instance, served)) = self.program.traits.instance_for(self.types(), of, first) else {
                self.body.requirements.goals.calls.push(call);
                continue;
            };
            let definition = &self.program.traits.all[of];
            match (instance.functions[position], definition.functions[position].default) {
                (Some(own), _) => {
                    let (mut args, types) = self.instantiate_head(instance);
                    for (&ty, &known) in types.iter().zip([served].iter().chain(&call.args[1..])) {
                        let _ = self.unifier.unify(ty, known);
                    }
                    args.extend(&call.args[definition.params.len()..]);
                    self.follow_instance_function(own, &args, call.span);
                }
                (None, Some(default)) => self.follow_instance_function(default, &call.args, call.span),
                (None, None) => {}
            }
        }
    }

    /// A new variable for each of an instance's type parameters, and the trait's types in terms of those.
    fn instantiate_head(&self, instance: &Instance) -> (Vec<Type>, TypeList) {
        let params: Vec<Type> = instance.params.iter().map(|_| self.unifier.fresh()).collect();
        let types = instance.types.iter().map(|&ty| self.types().substitute(ty, &params)).collect();
        (params, types)
    }

    /// Says whether anything was learnt.
    fn pursue_each_goal(&mut self) -> bool {
        let goals = std::mem::take(&mut self.body.requirements.goals.waiting);
        let count = goals.len();
        let mut still_waiting: Vec<Goal> = Vec::with_capacity(count);
        let mut positions = FxHashMap::default();
        for goal in goals {
            let first = self.unifier.shallow(goal.types[0]);
            if first.as_var().is_none() {
                self.apply_instance(&goal, first);
                continue;
            }
            match positions.entry((goal.of, first)) {
                Entry::Vacant(entry) => {
                    entry.insert(still_waiting.len());
                    still_waiting.push(goal);
                }
                Entry::Occupied(same) => self.unify_other_types(&goal, &still_waiting[*same.get()].types),
            }
        }
        let has_learnt = still_waiting.len() < count;
        self.body.requirements.goals.waiting.splice(0..0, still_waiting);
        has_learnt
    }

    /// Makes a goal's other types those that its first type is known to decide.
    fn unify_other_types(&mut self, goal: &Goal, decided: &[Type]) {
        for (position, (&wanted, &found)) in goal.types.iter().zip(decided).enumerate().skip(1) {
            if self.unifier.unify(wanted, found).is_err() {
                self.report(self.disagreement(goal, position, found));
                self.unifier.give_up_on(wanted);
                self.body.requirements.forget(goal.span);
            }
        }
    }

    fn disagreement(&self, goal: &Goal, position: usize, found: Type) -> Diagnostic {
        let definition = &self.program.traits.all[goal.of];
        let what = match (goal.of, position) {
            (TraitId::ITERABLE, 2) => "the items".to_owned(),
            (TraitId::INDEXABLE | TraitId::ASSIGNABLE, 1) => "the indices".to_owned(),
            (TraitId::INDEXABLE | TraitId::ASSIGNABLE, 2) => "the elements".to_owned(),
            _ => format!("the `'{}` of `{}`", definition.params[position], definition.name),
        };
        let [wanted, found] = self.show_both(goal.types[position], found);
        let wanted = match self.unifier.open(goal.types[position]) {
            Some(open) if open.rigid.is_none() => open.traits.describe().to_owned(),
            _ => wanted,
        };
        let (subject, first) = (self.demander(goal.reason, goal.span), self.show(goal.types[0]));
        Diagnostic::error(goal.span, format!("{subject} cannot be used with {first}"))
            .label(format!("for {what}, expected {wanted}, found {found}"))
    }

    /// Unifies a goal with the instance that its first type picks.
    fn apply_instance(&mut self, goal: &Goal, first: Type) {
        if let Some(decided) = self.body.requirements.goals.decided.get(&(goal.of, first)) {
            return self.unify_other_types(goal, &decided.clone());
        }
        if !self.settle_instance_for(goal, first) {
            return self.give_up_on_other_types(goal);
        }
        let types = self.unifier.types();
        let found = self.program.traits.instance_for(types, goal.of, first).and_then(|(instance, served)| {
            let (params, decided) = self.instantiate_head(instance);
            self.unifier.unify(decided[0], served).ok().map(|()| (instance, params, decided))
        });
        let Some((instance, params, decided)) = found else {
            self.body.requirements.obligations.push(goal.obligation());
            return self.give_up_on_other_types(goal);
        };
        let first_decides_all =
            (0..params.len() as u32).all(|index| types.mentions(instance.types[0], Type::param(index)));
        let functions: Vec<FunctionId> = instance.functions.iter().flatten().copied().collect();
        self.body.requirements.goals.decided.insert((goal.of, first), decided.clone());
        if !first_decides_all {
            // What the first type leaves open follows from the demands of the instance's functions.
            functions.into_iter().for_each(|function| self.follow_instance_function(function, &params, goal.span));
        }
        self.unify_other_types(goal, &decided);
    }

    fn give_up_on_other_types(&mut self, goal: &Goal) {
        goal.types[1..].iter().for_each(|&ty| self.unifier.give_up_on(ty));
    }

    /// Takes on the goals of an instance's function. They only steer: the solver checks them with the instance.
    fn follow_instance_function(&mut self, function: FunctionId, first_args: &[Type], span: Span) {
        self.depend_on(function);
        let mut args = first_args.to_vec();
        args.resize_with(self.program.functions[function].type_params.len(), || self.unifier.fresh());
        let used = GenericUse { function, args, span };
        self.steer_by_demands(&used, |_| Reason::Signature);
        if !self.definitions.is_done(function) {
            self.body.requirements.uses.push(used);
        }
    }
}
