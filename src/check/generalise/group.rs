//! Generalises a recursive group: the variables that its signatures leave open become type parameters.

use super::definitions::{Checked, TypeParameter};
use super::needs::Instance;
use crate::check::Checker;
use crate::check::tree::Role;
use crate::diagnostic::Diagnostic;
use crate::source::Name;
use crate::types::Type;
use rustc_hash::FxHashSet;

impl Checker<'_> {
    pub fn complete_group(&mut self, mut group: Vec<Checked>) {
        self.share_traits(&mut group);
        let mut generic = self.generic_variables(&group);
        for checked in &group {
            self.keep_monomorphic(checked, &mut generic);
        }
        for checked in &group {
            self.check_variables_stay_apart(checked);
            self.generalise(checked, &generic);
        }
        let constraints: Vec<_> = group.into_iter().map(|checked| self.finish(checked)).collect();
        self.check_needs(&constraints);
        for member in constraints {
            self.definitions.mark_done(member.function);
        }
    }

    /// Applies to the calls within a group what the callees' bodies have since demanded of their type parameters.
    fn share_traits(&mut self, group: &mut [Checked]) {
        let mut changed = true;
        while changed {
            changed = false;
            for instance in group.iter_mut().flat_map(|checked| &mut checked.body.wants.instances) {
                if !self.definitions.is_done(instance.function) {
                    changed |= self.restrict_arguments(instance);
                }
            }
        }
    }

    /// Says whether any of the type arguments was narrowed.
    fn restrict_arguments(&mut self, instance: &mut Instance) -> bool {
        let mut narrowed = false;
        for (arg, variable) in instance.args.iter_mut().zip(self.definitions.variables(instance.function)) {
            let traits = self.unifier.traits_of(variable);
            let before = self.unifier.traits_of(*arg);
            if self.unifier.restrict(*arg, traits) {
                narrowed |= self.unifier.traits_of(*arg) != before;
            } else {
                let name = self.program.functions[instance.function].name;
                let message = format!("`{name}` needs {}, not {}", traits.describe(), self.show(*arg));
                self.reporter.add(Diagnostic::error(instance.span, message));
                *arg = Type::ERROR;
            }
        }
        narrowed
    }

    /// The open variables that become type parameters. A literal's type does only if a parameter has it.
    fn generic_variables(&self, group: &[Checked]) -> FxHashSet<Type> {
        let mut generic = FxHashSet::default();
        for checked in group.iter().filter(|checked| self.types().has_vars(checked.ty)) {
            let signature = self.unifier.function_signature(checked.ty);
            generic.extend(self.unifier.open_variables(&signature.params));
            let in_result = self.unifier.open_variables(&[signature.result]).into_iter();
            generic.extend(in_result.filter(|&var| self.unifier.has_no_default(var)));
        }
        generic
    }

    /// Neither a global nor `main` can be generic, so their variables are taken out of `generic`.
    fn keep_monomorphic(&mut self, checked: &Checked, generic: &mut FxHashSet<Type>) {
        let global = match self.program.functions[checked.id].role {
            Role::Initialiser(global) => Some(global),
            _ if self.program.main == Some(checked.id) => None,
            _ => return,
        };
        let mut is_open = false;
        for var in self.unifier.open_variables(&[checked.ty]) {
            is_open |= generic.remove(&var) && self.unifier.has_no_default(var);
        }
        if is_open && let Some(global) = global {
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

    /// Settles a function's type parameters: those that its signature names, and then those left open.
    fn generalise(&mut self, checked: &Checked, generic: &FxHashSet<Type>) {
        let id = checked.id;
        let parameter = |variable, needs| TypeParameter { variable, traits: self.unifier.traits_of(variable), needs };
        let declared = self.definitions.parameters(id);
        let mut parameters: Vec<_> =
            declared.iter().map(|old| parameter(self.unifier.shallow(old.variable), old.needs.clone())).collect();

        let written = &checked.body.type_variables;
        let mut unused_names = (0..).map(type_variable_name).filter(|name| !written.contains_key(name));
        for var in self.unifier.open_variables(&[checked.ty]) {
            let is_declared = parameters[..declared.len()].iter().any(|parameter| parameter.variable == var);
            if is_declared || !generic.contains(&var) {
                continue;
            }
            // The body may have given the variable a name that the signature does not mention.
            let written_name =
                written.iter().find(|&(_, &other)| self.unifier.shallow(other) == var).map(|(&name, _)| name);
            self.program.functions[id].type_params.extend(written_name.or_else(|| unused_names.next()));
            parameters.push(parameter(var, Vec::new()));
        }
        self.definitions.set_parameters(id, parameters);
    }
}

/// `a` to `z`, then `t26` and up.
fn type_variable_name(index: u32) -> Name {
    match char::from_digit(index + 10, 36) {
        Some(letter) => letter.to_string().into(),
        None => format!("t{index}").into(),
    }
}
