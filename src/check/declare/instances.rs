//! Declares instances: where each may stand, and how its functions get their types from the trait's.

use super::annotation::NewVariables;
use crate::check::Checker;
use crate::check::generalise::definitions::Source;
use crate::check::report::index::Candidate;
use crate::check::report::wording::{count, list_names};
use crate::check::tree::library::Form;
use crate::check::tree::{FunctionId, Instance, InstanceId, Role, TraitId, TypeList};
use crate::diagnostic::Diagnostic;
use crate::source::Name;
use crate::syntax::ast::{self, TypeArg};
use crate::types::{Type, TypeKind};
use rustc_hash::FxHashMap;

impl<'a> Checker<'a> {
    /// To be called once all types and traits have been declared.
    pub fn declare_instance(&mut self, head: &ast::Type, functions: &'a [ast::DocumentedFunction]) {
        self.body.fully_annotated = Some("an instance");
        self.body.new_variables = NewVariables::Declared;
        let Some((of, types)) = self.instance_head(head) else { return };
        let instance = Instance {
            of,
            params: self.body.type_variables.keys().copied().collect(),
            is_settled: !types.iter().any(|&ty| self.types().has_vars(ty)),
            types,
            functions: vec![None; self.program.traits.all[of].functions.len()],
            module: self.body.module,
            span: head.span,
        };
        if let Some(error) = self.misplaced(&instance) {
            self.report(error);
        }
        let id = InstanceId::new(self.program.traits.instances.len());
        if let Err(first) = self.program.traits.add_instance(self.unifier.types(), instance) {
            self.report(self.doubled(id, first));
        }
        if self.program.traits.instances[id].is_settled {
            self.declare_implementations(id, functions, |_, _| {});
        } else {
            self.unsettled.insert(id, Some(functions));
        }
    }

    /// Declares the functions in the trait's order, and calls `declared` after each.
    pub fn declare_implementations(
        &mut self,
        id: InstanceId,
        functions: &'a [ast::DocumentedFunction],
        mut declared: impl FnMut(&mut Self, FunctionId),
    ) {
        let definable = self.definable(self.program.traits.instances[id].of);
        let names: Vec<Name> = definable.iter().map(|&(_, function)| self.program.functions[function].name).collect();
        let mut functions: Vec<&ast::Function> = functions.iter().map(|each| &each.function).collect();
        functions.sort_by_key(|function| names.iter().position(|&name| name == function.name.name));
        let mut has_stray = false;
        for function in functions {
            let module = self.program.traits.instances[id].module;
            match self.at_top_of(module, |checker| checker.declare_implementation(id, function)) {
                Some(function) => declared(self, function),
                None => has_stray = true,
            }
        }
        // A misspelt function is not also a missing one.
        if !has_stray {
            self.check_complete(id);
        }
    }

    /// The trait and its types, unless there is an error in them.
    fn instance_head(&mut self, head: &ast::Type) -> Option<(TraitId, TypeList)> {
        let ast::TypeKind::Named { path, args } = &head.kind else {
            let error = Diagnostic::error(head.span, "an instance starts with a trait and its types");
            self.report(error.help("for example `instance <point>printable { ... }`"));
            return None;
        };
        let of = self.trait_named(*path)?;
        let params = &self.program.traits.all[of].params;
        if args.len() != params.len() {
            let name = path.name.name;
            let message = format!("`{name}` takes {}, not {}", count(params.len(), "type"), args.len());
            let written: Vec<_> = params.iter().map(|param| format!("'{param}")).collect();
            let help = format!("they go before the name, as in its definition: `<{}>{name}`", written.join(", "));
            self.report(Diagnostic::error(head.span, message).help(help));
            return None;
        }
        let mut types = TypeList::new();
        for arg in args {
            let TypeArg::Type(ty) = arg else {
                self.report(Diagnostic::error(head.span, "a trait takes only types"));
                return None;
            };
            types.push(self.annotation(ty));
            // The others can be inferred.
            self.body.fully_annotated = None;
        }
        if let TypeKind::Param(_) = self.types().kind(types[0]) {
            let error = Diagnostic::error(head.span, "an instance cannot be for every type");
            self.report(error.help("name a type, such as `<'a>list`; what serves every type is a generic function"));
            return None;
        }
        (types[0] != Type::ERROR).then_some((of, types))
    }

    /// An instance stands beside its trait or its type, so that every module which knows both agrees on it.
    fn misplaced(&self, instance: &Instance) -> Option<Diagnostic> {
        let definition = &self.program.traits.all[instance.of];
        let homes = [Some(definition.module), self.types().decl_of(instance.types[0]).map(|decl| decl.module)];
        if homes.contains(&Some(instance.module)) || self.in_standard_module() {
            return None;
        }
        let ty = self.show_resolved(instance.types[0], &instance.params);
        let error = Diagnostic::error(instance.span, "an instance must be in the module of its trait or of its type")
            .label(format!("neither `{}` nor {ty} is defined in this file", definition.name));
        let wrap = format!("wrap {ty} in a record of your own, and give that the instance");
        Some(match homes.into_iter().flatten().find(|&home| !self.names.is_standard(home)) {
            Some(home) => error.help(format!("move it to `{}`, or {wrap}", self.types().modules[home].name)),
            None => error.help(wrap),
        })
    }

    fn doubled(&self, second: InstanceId, first: InstanceId) -> Diagnostic {
        let [first, second] = [first, second].map(|id| &self.program.traits.instances[id]);
        let name = self.program.traits.all[first.of].name;
        let ty = self.show_resolved(first.types[0], &first.params);
        let error = Diagnostic::error(second.span, format!("`{name}` already has an instance for {ty}"));
        let error =
            if self.names.is_standard(first.module) { error } else { error.related(first.span, "defined here") };
        match first.types[0] == second.types[0] {
            true => error.help("remove one, or wrap the type in a record to give it a second meaning"),
            false => error.help("a trait has one instance for a generic type, whatever its arguments"),
        }
    }

    /// The trait's functions that an instance here may define, with their positions.
    fn definable(&self, of: TraitId) -> Vec<(usize, FunctionId)> {
        let all = self.program.traits.all[of].functions.iter().map(|function| function.declared).enumerate();
        let for_the_library = [Form::Each, Form::IsStored].map(|form| self.program.library.forms[&form]);
        all.filter(|(_, declared)| !for_the_library.contains(declared) || self.in_standard_module()).collect()
    }

    fn declare_implementation(&mut self, instance: InstanceId, syntax: &'a ast::Function) -> Option<FunctionId> {
        let Instance { of, ref functions, .. } = self.program.traits.instances[instance];
        let has_the_name =
            |&(_, declared): &(usize, FunctionId)| self.program.functions[declared].name == syntax.name.name;
        let Some((position, declared)) = self.definable(of).into_iter().find(has_the_name) else {
            self.report_not_in_trait(of, syntax.name);
            return None;
        };
        if let Some(first) = functions[position] {
            self.report_duplicate(syntax.name, self.program.functions[first].span);
            return None;
        }
        self.reporter.mention(syntax.name.span, self.program.functions[declared].span);
        let (ty, type_params) = self.implementation_type(instance, declared, syntax);
        let id = self.add_function(syntax.name, Role::Implementation(instance), Source::Function(syntax));
        self.program.functions[id].type_params = type_params;
        self.definitions.set_type(id, ty);
        self.program.traits.instances[instance].functions[position] = Some(id);
        Some(id)
    }

    fn report_not_in_trait(&mut self, of: TraitId, name: ast::Ident) {
        let functions: Vec<_> = self.definable(of).into_iter().map(|(_, id)| &self.program.functions[id]).collect();
        let candidates: Vec<_> = functions.iter().map(|each| Candidate::defined_at(each.name, each.span)).collect();
        let names: Vec<_> = functions.iter().map(|each| each.name).collect();
        let message = format!("the trait `{}` has no function `{}`", self.program.traits.all[of].name, name.name);
        let mut error = self.suggest(Diagnostic::error(name.span, message), name, |_| candidates.clone());
        if error.help.is_none() && !names.is_empty() {
            error =
                error.help(format!("it has {}; define any other function outside the instance", list_names(&names)));
        }
        self.report(error);
    }

    /// The type that the trait gives a function in this instance, and the names of the type parameters in it: the
    /// instance's, and then the function's own.
    fn type_in_instance(&self, instance: InstanceId, declared: FunctionId) -> (Type, Vec<Name>) {
        let instance = &self.program.traits.instances[instance];
        let (mut args, mut names) = (instance.types.clone(), instance.params.clone());
        for &own in &self.program.functions[declared].type_params[args.len()..] {
            args.push(Type::param(names.len() as u32));
            names.push(if names.contains(&own) { format!("{own}{}", names.len()).into() } else { own });
        }
        (self.types().substitute(self.definitions.type_of(declared), &args), names)
    }

    /// Like `type_in_instance`, and checks that whatever types are written agree with it.
    fn implementation_type(
        &mut self,
        id: InstanceId,
        declared: FunctionId,
        syntax: &ast::Function,
    ) -> (Type, Vec<Name>) {
        let (expected, mut names) = self.type_in_instance(id, declared);
        let params = self.program.traits.instances[id].params.iter().copied();
        self.body.type_variables = params.zip((0..).map(Type::param)).collect();
        self.body.new_variables = NewVariables::Declared;
        let written = self.signature(syntax);
        if self.unifier.unify(written, expected).is_ok() {
            names.iter_mut().zip(self.body.type_variables.keys()).for_each(|(name, &written)| *name = written);
            return (self.unifier.resolve(expected, &mut FxHashMap::default(), &|open| open), names);
        }
        let message = format!("`{}` does not have the type that its trait gives it", syntax.name.name);
        let help = format!("here it is {}; the types can be left out", self.heading(declared, expected, &names));
        self.report(self.pointing_at_trait(Diagnostic::error(syntax.name.span, message).help(help), declared));
        (self.types().function(&vec![Type::ERROR; syntax.params.len()], Type::ERROR), names)
    }

    fn pointing_at_trait(&self, error: Diagnostic, declared: FunctionId) -> Diagnostic {
        let function = &self.program.functions[declared];
        if self.names.is_standard(function.module) { error } else { error.related(function.span, "declared here") }
    }

    /// `` `int combine(int, int)` ``
    fn heading(&self, declared: FunctionId, ty: Type, names: &[Name]) -> String {
        let signature = self.unifier.function_signature(ty);
        let params: Vec<_> = signature.params.iter().map(|&param| self.types().show(param, names)).collect();
        let result = self.types().show(signature.result, names);
        format!("`{result} {}({})`", self.program.functions[declared].name, params.join(", "))
    }

    fn check_complete(&mut self, id: InstanceId) {
        let instance = &self.program.traits.instances[id];
        let definition = &self.program.traits.all[instance.of];
        let pairs = definition.functions.iter().zip(&instance.functions);
        let missing: Vec<_> =
            pairs.filter(|(each, own)| own.or(each.default).is_none()).map(|(each, _)| each.declared).collect();
        let Some(&first) = missing.first() else { return };
        let names: Vec<_> = missing.iter().map(|&declared| self.program.functions[declared].name).collect();
        let message = format!("this instance of `{}` lacks {}", definition.name, list_names(&names));
        let (ty, params) = self.type_in_instance(id, first);
        let error = Diagnostic::error(instance.span, message).help(format!("add {}", self.heading(first, ty, &params)));
        self.report(self.pointing_at_trait(error, first));
    }
}
