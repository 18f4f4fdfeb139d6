//! Declares traits. Each of a trait's functions is a generic function of its module, which demands the trait.

use super::annotation::NewVariables;
use super::{Agenda, Task};
use crate::check::Checker;
use crate::check::generalise::definitions::Source;
use crate::check::names::table::Value;
use crate::check::tree::{Demand, FunctionId, Need, Role, Trait, TraitFunction, TraitId};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{self, Ident};
use crate::types::Type;

impl<'a> Checker<'a> {
    pub fn enter_trait(
        &mut self,
        name: Ident,
        params: &'a [Ident],
        functions: &'a [ast::DocumentedFunction],
        agenda: &mut Agenda<'a>,
    ) {
        let id = TraitId::new(self.program.traits.all.len());
        let mut names: Vec<_> = params.iter().map(|param| param.name).collect();
        if names.is_empty() {
            let error = Diagnostic::error(name.span, "a trait needs a type variable, for the types that will have it");
            self.report(error.help(format!("write `trait <'a>{}`, and `'a` for the type in its functions", name.name)));
            names.push("a".into());
        }
        if let Err(first) = self.names.add_trait(name.name, self.entry(name, id)) {
            self.report_duplicate(name, first);
        }
        // The functions of a form are reached through that form, and take no global names.
        self.body.public &= !id.serves_a_form();
        let entered = functions.iter().enumerate().map(|(position, each)| self.enter_declared(id, position, each));
        let (functions_entered, module) = (entered.collect(), self.body.module);
        let span = Some(name.span);
        self.program.traits.all.push(Trait {
            name: name.name,
            module,
            params: names,
            functions: functions_entered,
            serves_subtypes: true,
            span,
        });
        self.defer(Task::Trait(id, params, functions), agenda);
    }

    fn enter_declared(&mut self, of: TraitId, position: usize, syntax: &'a ast::DocumentedFunction) -> TraitFunction {
        let function = &syntax.function;
        let source = Source::Function(function);
        let default = function.body.is_some().then(|| self.add_function(function.name, Role::Default(of), source));
        let declared = self.add_function(function.name, Role::Declared(of, position), source);
        self.program.functions[declared].public = self.body.public;
        self.program.functions[declared].doc.clone_from(&syntax.doc);
        self.enter_value(function.name, Value::Function(declared));
        TraitFunction { declared, default }
    }

    pub fn declare_trait(&mut self, id: TraitId, params: &[Ident], functions: &[ast::DocumentedFunction]) {
        self.body.fully_annotated = Some("a trait's functions");
        self.enter_type_parameters(params);
        self.body.new_variables = NewVariables::Declared;
        let shared = self.program.traits.all[id].params.clone();
        for (position, syntax) in functions.iter().enumerate() {
            self.body.type_variables = shared.iter().copied().zip((0..).map(Type::param)).collect();
            let is_listed_twice = self.body.type_variables.len() < shared.len();
            let ty = self.signature(&syntax.function);
            let own = self.body.type_variables.keys().filter(|name| !shared.contains(name));
            let type_params: Vec<_> = shared.iter().chain(own).copied().collect();
            let TraitFunction { declared, default } = self.program.traits.all[id].functions[position];
            for function in [declared].into_iter().chain(default) {
                self.program.functions[function].type_params.clone_from(&type_params);
                self.definitions.set_type(function, ty);
            }
            self.program.traits.all[id].serves_subtypes &= self.only_takes_first_type(ty);
            if !params.is_empty() && !is_listed_twice {
                self.check_picks_an_instance(declared, ty);
            }
            self.declare_without_body(declared, demands_of(id, shared.len(), declared, type_params.len()));
        }
    }

    /// Whether a function's type has the trait's first type only as whole parameters.
    fn only_takes_first_type(&self, ty: Type) -> bool {
        let (signature, first) = (self.unifier.function_signature(ty), Type::param(0));
        let others = signature.params.iter().filter(|&&param| param != first).chain([&signature.result]);
        others.into_iter().all(|&other| !self.types().mentions(other, first))
    }

    fn check_picks_an_instance(&mut self, declared: FunctionId, ty: Type) {
        if self.types().mentions(ty, Type::param(0)) || self.types().mentions(ty, Type::ERROR) {
            return;
        }
        let function = &self.program.functions[declared];
        let first = function.type_params[0];
        let message = format!("`{}` does not mention `'{first}`, so no use could pick an instance", function.name);
        let help = format!("give it a parameter or a result with `'{first}`, or move it out of the trait");
        self.report(Diagnostic::error(function.span, message).help(help));
    }
}

/// What a trait's function demands. The first `shared` of its `all` type parameters are the trait's.
fn demands_of(of: TraitId, shared: usize, declared: FunctionId, all: usize) -> Vec<Demand> {
    let params = |count| (0..count as u32).map(Type::param).collect();
    let mut demands = vec![Demand { need: of.into(), types: params(shared) }];
    if all > shared {
        demands.push(Demand { need: Need::Call(declared), types: params(all) });
    }
    demands
}
