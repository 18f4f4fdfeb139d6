//! Generalises a recursive group: the variables that its signatures leave open become type parameters.

use super::definitions::Checked;
use super::group_goals::goals_decided_by;
use crate::check::Checker;
use crate::check::tree::Role;
use crate::diagnostic::Diagnostic;
use crate::source::Name;
use crate::types::Type;
use rustc_hash::FxHashSet;

impl Checker<'_> {
    pub fn complete_group(&mut self, mut group: Vec<Checked>) {
        for checked in &mut group {
            self.settle_header_constants(&mut checked.body.preferred_types);
        }
        let generic = loop {
            self.share_goals(&mut group);
            let generic = self.generic_variables(&group);
            if !self.default_goals(&mut group, &generic) {
                break generic;
            }
        };
        for checked in &group {
            self.check_global_is_decided(checked);
        }
        for checked in &group {
            self.check_variables_stay_apart(checked);
            self.generalise(checked, &generic);
        }
        // The calls within the group lack the type parameters that only goals mention.
        self.share_goals(&mut group);
        let constraints: Vec<_> = group.into_iter().map(|checked| self.finish(checked)).collect();
        self.check_needs(&constraints);
        for member in constraints {
            self.definitions.mark_done(member.function);
        }
    }

    /// The open variables that become type parameters, with those that their goals decide. Neither a global nor `main`
    /// can be generic.
    fn generic_variables(&self, group: &[Checked]) -> FxHashSet<Type> {
        let is_fixed = |checked: &&Checked| {
            matches!(self.program.functions[checked.id].role, Role::Initialiser(_))
                || self.program.main == Some(checked.id)
        };
        let fixed: Vec<Type> = group.iter().filter(is_fixed).map(|checked| checked.ty).collect();
        let fixed: FxHashSet<Type> = self.unifier.open_variables(&fixed).into_iter().collect();
        let mut generic: FxHashSet<Type> = group.iter().flat_map(|checked| self.left_open(checked)).collect();
        let written = group.iter().flat_map(|checked| self.definitions.variables(checked.id));
        generic.extend(written.map(|&variable| self.unifier.shallow(variable)));
        generic.retain(|var| !fixed.contains(var));
        for checked in group {
            goals_decided_by(self, &checked.body.requirements.goals.waiting, &mut generic);
        }
        generic.retain(|var| !fixed.contains(var));
        generic
    }

    /// The variables that a signature leaves open. A literal's type counts only if a parameter has it.
    fn left_open(&self, checked: &Checked) -> Vec<Type> {
        if !self.types().has_vars(checked.ty) {
            return Vec::new();
        }
        let signature = self.unifier.function_signature(checked.ty);
        let mut open = self.unifier.open_variables(&signature.params);
        let in_result = self.unifier.open_variables(&[signature.result]).into_iter();
        open.extend(in_result.filter(|&var| self.unifier.has_no_default(var)));
        open
    }

    fn check_global_is_decided(&mut self, checked: &Checked) {
        let Role::Initialiser(global) = self.program.functions[checked.id].role else { return };
        if !self.left_open(checked).is_empty() {
            self.report_open_global(global, self.program.globals[global].ty);
            self.unifier.give_up_on(checked.ty);
        }
    }

    /// A function's `'a` and `'b` can become equal by way of another function in its group.
    fn check_variables_stay_apart(&mut self, checked: &Checked) {
        let mut seen = FxHashSet::default();
        if checked.body.type_variables.values().all(|&var| seen.insert(self.unifier.shallow(var))) {
            return;
        }
        let function = &self.program.functions[checked.id];
        let message = format!("recursion makes two type variables of `{}` the same", function.name);
        let error = Diagnostic::error(function.span, message);
        self.report(error.help("write every parameter and result type of the functions that call each other"));
    }

    /// Settles a function's type parameters: those that its signature names, those that it leaves open, and those
    /// that goals on all these decide.
    fn generalise(&mut self, checked: &Checked, generic: &FxHashSet<Type>) {
        let id = checked.id;
        let mut variables: Vec<Type> =
            self.definitions.variables(id).iter().map(|&it| self.unifier.shallow(it)).collect();
        let mut open = self.unifier.open_variables(&[checked.ty]);
        open.retain(|var| generic.contains(var));
        let goals = &checked.body.requirements.goals.waiting;
        for goal in goals_decided_by(self, goals, &mut variables.iter().chain(&open).copied().collect()) {
            open.extend(self.unifier.open_variables(&goal.types).into_iter().filter(|var| generic.contains(var)));
        }

        let written = &checked.body.type_variables;
        let mut unused_names = (0..).map(type_variable_name).filter(|name| !written.contains_key(name));
        let mut seen: FxHashSet<Type> = variables.iter().copied().collect();
        for var in open.into_iter().filter(|&var| seen.insert(var)) {
            // The body may have given the variable a name that the signature does not mention.
            let written_name =
                written.iter().find(|&(_, &other)| self.unifier.shallow(other) == var).map(|(&name, _)| name);
            self.program.functions[id].type_params.extend(written_name.or_else(|| unused_names.next()));
            variables.push(var);
        }
        self.definitions.set_variables(id, variables);
    }
}

/// `a` to `z`, then `t26` and up.
pub fn type_variable_name(index: u32) -> Name {
    match char::from_digit(index + 10, 36) {
        Some(letter) => letter.to_string().into(),
        None => format!("t{index}").into(),
    }
}
