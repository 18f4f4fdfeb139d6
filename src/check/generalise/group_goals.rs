//! The goals that are left when all the bodies of a group have been checked.
//!
//! A call within the group was checked before its callee's demands were known, so it gets them now. A goal on a type
//! that will not be generic has nothing more to wait for, so that type takes its default.

use super::definitions::Checked;
use super::goals::Goal;
use super::needs::{GenericUse, Requirements};
use crate::check::Checker;
use crate::check::tree::{FunctionId, Reason, TraitId};
use crate::diagnostic::Diagnostic;
use crate::types::{Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

/// Beyond a round for each function, the most that a goal may take to settle.
const SPARE_ROUNDS: usize = 16;

type GoalsOfCallees = FxHashMap<FunctionId, Vec<Goal>>;

impl Checker<'_> {
    /// Does some work as if the body were still being checked.
    fn within_body<T>(&mut self, checked: &mut Checked, work: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.body, &mut checked.body);
        let result = work(self);
        std::mem::swap(&mut self.body, &mut checked.body);
        result
    }

    /// Applies to the calls within a group what the callees' bodies have since demanded of their type parameters.
    pub fn share_goals(&mut self, group: &mut [Checked]) {
        let params: usize = group.iter().map(|checked| self.definitions.variables(checked.id).len()).sum();
        for _ in 0..group.len() + params + SPARE_ROUNDS {
            let waiting = group.iter().filter(|checked| !checked.body.requirements.goals.waiting.is_empty());
            let goals: GoalsOfCallees = waiting.map(|it| (it.id, it.body.requirements.goals.waiting.clone())).collect();
            let mut has_learnt = false;
            for checked in group.iter_mut() {
                has_learnt |= self.within_body(checked, |checker| checker.take_on_goals(&goals));
            }
            if !has_learnt {
                return;
            }
        }
        for checked in group {
            if let Some(goal) = std::mem::take(&mut checked.body.requirements.goals.waiting).pop() {
                checked.body.requirements = Requirements::default();
                let name = self.program.traits.all[goal.of].name;
                let message = format!("this recursion needs a chain of `{name}` instances that never ends");
                self.report(Diagnostic::error(goal.span, message).help("each call must be on the same types"));
            }
        }
    }

    /// Says whether anything was learnt.
    fn take_on_goals(&mut self, of_callees: &GoalsOfCallees) -> bool {
        let firsts = |checker: &Self| -> Vec<(TraitId, Type)> {
            checker.body.requirements.goals.waiting.iter().map(|goal| (goal.of, goal.types[0])).collect()
        };
        let before = firsts(self);
        let mut has_narrowed = false;
        let mut uses = std::mem::take(&mut self.body.requirements.uses);
        for used in &mut uses {
            if !self.definitions.is_done(used.function) {
                self.copy_goals(used, of_callees.get(&used.function).map_or(&[], Vec::as_slice));
                has_narrowed |= self.restrict_arguments(used);
            }
        }
        self.body.requirements.uses = uses;
        self.pursue_goals();
        has_narrowed || firsts(self) != before
    }

    /// A use without type arguments shares the callee's variables, and so its goals as they are.
    fn copy_goals(&mut self, used: &mut GenericUse, goals: &[Goal]) {
        let (reason, span) = (Reason::Signature, used.span);
        if used.args.is_empty() {
            let shared = goals.iter().map(|goal| Goal { reason, span, ..goal.clone() });
            return self.body.requirements.goals.waiting.extend(shared);
        }
        let variables = self.definitions.variables(used.function);
        used.args.resize_with(variables.len(), || self.unifier.fresh());
        let mut known: FxHashMap<Type, Type> =
            variables.iter().map(|&variable| self.unifier.shallow(variable)).zip(used.args.iter().copied()).collect();
        for goal in goals_decided_by(self, goals, &mut known.keys().copied().collect()) {
            let fresh = |var| self.unifier.fresh_of(self.unifier.traits_of(var));
            let types = goal.types.iter().map(|&ty| self.unifier.resolve(ty, &mut known, &fresh)).collect();
            self.body.requirements.goals.waiting.push(Goal { of: goal.of, types, reason, span });
        }
    }

    /// Says whether any of the type arguments was narrowed.
    fn restrict_arguments(&mut self, used: &mut GenericUse) -> bool {
        let mut narrowed = false;
        for (arg, &variable) in used.args.iter_mut().zip(self.definitions.variables(used.function)) {
            let traits = self.unifier.traits_of(variable);
            let before = self.unifier.traits_of(*arg);
            if self.unifier.restrict(*arg, traits) {
                narrowed |= self.unifier.traits_of(*arg) != before;
            } else {
                let name = self.program.functions[used.function].name;
                let message = format!("`{name}` needs {}, not {}", traits.describe(), self.show(*arg));
                self.reporter.add(Diagnostic::error(used.span, message));
                *arg = Type::ERROR;
            }
        }
        narrowed
    }

    /// A goal is stuck if its first type is open and will not be generic. Gives each such type its default.
    /// Says whether there was one.
    pub fn default_goals(&mut self, group: &mut [Checked], generic: &FxHashSet<Type>) -> bool {
        let mut has_defaulted = false;
        for checked in group {
            let is_stuck = |goal: &&Goal| !generic.contains(&self.unifier.shallow(goal.types[0]));
            let stuck: Vec<Goal> = checked.body.requirements.goals.waiting.iter().filter(is_stuck).cloned().collect();
            let others: Vec<Type> = stuck.iter().flat_map(|goal| &goal.types[1..]).copied().collect();
            let decided_later: FxHashSet<Type> = self.unifier.open_variables(&others).into_iter().collect();
            // One default may decide the first types of other goals, so start with those that no goal decides.
            let is_root = |goal: &&Goal| !decided_later.contains(&self.unifier.shallow(goal.types[0]));
            let mut roots: Vec<&Goal> = stuck.iter().filter(is_root).collect();
            if roots.is_empty() {
                roots.extend(stuck.first());
            }
            for goal in roots {
                self.within_body(checked, |checker| checker.default_goal(goal));
                has_defaulted = true;
            }
            self.within_body(checked, Self::pursue_goals);
        }
        has_defaulted
    }

    fn default_goal(&mut self, goal: &Goal) {
        let first = goal.types[0];
        let default = match goal.of {
            TraitId::ITERABLE if self.unifier.is_unknown(first) => self.types().intern(TypeKind::List(goal.types[2])),
            _ => self.unifier.default_of(first),
        };
        if self.unifier.open(first).is_none() || default != Type::VOID && self.unifier.unify(first, default).is_ok() {
            return;
        }
        let (subject, name) = (self.demander(goal.reason, goal.span), self.program.traits.all[goal.of].name);
        let error =
            Diagnostic::error(goal.span, format!("{subject} needs a known type, to pick an instance of `{name}`"));
        self.report(error.label("nothing decides the type here").help("write the type where the value is declared"));
        self.body.requirements.forget(goal.span);
        self.body.requirements.goals.waiting.retain(|other| other.span != goal.span);
        goal.types.iter().for_each(|&ty| self.unifier.give_up_on(ty));
    }
}

/// The goals on some variables, on the variables that those goals decide, and so on. Adds the latter to `variables`.
pub fn goals_decided_by<'g>(
    checker: &Checker<'_>,
    goals: &'g [Goal],
    variables: &mut FxHashSet<Type>,
) -> Vec<&'g Goal> {
    let (mut decided, mut rest): (Vec<&Goal>, Vec<&Goal>) = (Vec::new(), goals.iter().collect());
    loop {
        let is_decided = |goal: &mut &Goal| variables.contains(&checker.unifier.shallow(goal.types[0]));
        let found: Vec<&Goal> = rest.extract_if(.., is_decided).collect();
        if found.is_empty() {
            return decided;
        }
        variables.extend(found.iter().flat_map(|goal| checker.unifier.open_variables(&goal.types)));
        decided.extend(found);
    }
}
