//! Checks each body when its type is first needed, and completes each recursive group as soon as it is known.

use super::definitions::{Checked, LAST_GROUP, Progress, Source};
use super::needs::GenericUse;
use crate::check::Checker;
use crate::check::bodies::body::Body;
use crate::check::bodies::mismatch::Site;
use crate::check::bodies::pattern::binding;
use crate::check::declare::annotation::NewVariables;
use crate::check::tree::library::STANDARD_FUNCTIONS;
use crate::check::tree::{Function, FunctionId, GlobalId, Lambda, Reason, Role};
use crate::check::unify::Rigid;
use crate::check::unify::trait_set::TraitSet;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::Ident;
use crate::types::{ModuleId, Type};
use rustc_hash::FxHashSet;

impl Checker<'_> {
    pub fn check_bodies(&mut self) {
        self.settle_instances();
        for id in self.roots() {
            self.check_if_waiting(id);
        }
        while let Some(id) = self.definitions.used.pop() {
            self.check_if_waiting(id);
        }
        let last_group = self.definitions.take_last_group();
        self.complete_group(last_group);
        self.check_instances_decide_their_types();
        self.check_keys_come_to_an_end();
        self.check_postponed_needs();
    }

    /// The functions that are checked whether or not anything uses them. That is all but the plain functions of the
    /// standard modules, most of which a program never reaches. Those of instances come first, so that what they
    /// demand is known where they serve.
    fn roots(&self) -> Vec<FunctionId> {
        let users = self.names.modules().iter().filter(|module| !module.standard);
        let imported: FxHashSet<ModuleId> = users.flat_map(|module| module.imports.values().copied()).collect();
        let is_root = |&id: &FunctionId| {
            let Function { role, module, .. } = &self.program.functions[id];
            *role != Role::Plain || !self.names.is_standard(*module) || imported.contains(module)
        };
        let mut roots: Vec<FunctionId> = self.definitions.ids().filter(is_root).collect();
        roots.sort_by_key(|&id| !matches!(self.program.functions[id].role, Role::Default(_) | Role::Implementation(_)));
        roots.extend(STANDARD_FUNCTIONS.iter().filter_map(|row| self.program.library.function(row.2)));
        roots
    }

    /// Makes as much known about a function as can be before the current body goes on.
    pub fn depend_on(&mut self, id: FunctionId) {
        let is_inferred = self.types().has_vars(self.definitions.type_of(id));
        let is_generic = !self.program.functions[id].type_params.is_empty();
        if !is_inferred && !is_generic {
            if self.definitions.progress(id) == Progress::Waiting {
                self.definitions.used.push(id);
            }
            return;
        }
        self.check_if_waiting(id);
        if let Progress::Active { earliest, .. } = self.definitions.progress(id) {
            self.body.earliest = self.body.earliest.min(earliest);
        }
    }

    pub fn global_type(&mut self, global: GlobalId) -> Type {
        if let Some(initialiser) = self.program.globals[global].initialiser {
            self.depend_on(initialiser);
        }
        self.program.globals[global].ty
    }

    /// The type of one use of a function, and its type arguments. Within its group, a function whose type is still
    /// being inferred has just one type, and `finish` supplies the arguments.
    pub fn instantiate(&mut self, function: FunctionId, span: Span) -> (Type, Vec<Type>) {
        self.depend_on(function);
        let declared = self.definitions.type_of(function);
        let count = self.program.functions[function].type_params.len();
        let (ty, args) = match self.definitions.progress(function) {
            Progress::Active { ty, .. } if self.types().has_vars(declared) => (ty, Vec::new()),
            _ if count == 0 => return (declared, Vec::new()),
            _ => {
                let args: Vec<Type> = (0..count).map(|_| self.unifier.fresh()).collect();
                (self.types().substitute(declared, &args), args)
            }
        };
        if !self.program.functions[function].demands.is_empty() || !self.definitions.is_done(function) {
            let used = GenericUse { function, args: args.clone(), span };
            self.steer_by_demands(&used, |position| Reason::Use(function, position));
            self.body.requirements.uses.push(used);
        }
        (ty, args)
    }

    pub fn check_if_waiting(&mut self, id: FunctionId) {
        if self.definitions.progress(id) != Progress::Waiting {
            return;
        }
        let module = self.program.functions[id].module;
        let interrupted = std::mem::replace(&mut self.body, Body::new(module));
        let ty = self.begin_body(id);
        let visit = self.definitions.begin_visit(id, ty);
        self.body.earliest = visit.order;
        let lambda = self.check_body(id, ty);
        self.pursue_goals();
        let mut body = std::mem::replace(&mut self.body, interrupted);

        // In `_ names = #[];` a later use may decide the type, so the global and all that use it wait for the end.
        if self.is_open_global(id, ty) {
            body.earliest = LAST_GROUP;
        }
        if let Some(group) = self.definitions.end_visit(visit, Checked { id, ty, lambda, body }) {
            self.complete_group(group);
        }
    }

    fn is_open_global(&self, id: FunctionId, ty: Type) -> bool {
        matches!(self.program.functions[id].role, Role::Initialiser(_))
            && self.unifier.open_variables(&[ty]).into_iter().any(|var| self.unifier.has_no_default(var))
    }

    /// Gives each type parameter a variable, and the function's type in terms of those.
    fn begin_body(&mut self, id: FunctionId) -> Type {
        let function = &self.program.functions[id];
        self.body.function = Some(id);
        if let Role::Method(class) = function.role {
            self.body.class = Some(class);
        }
        self.body.new_variables = match function.role {
            Role::Method(_) => NewVariables::Refused("a method"),
            Role::Initialiser(_) => NewVariables::Refused("a global"),
            Role::FieldDefault(_) => NewVariables::Unlisted,
            _ => NewVariables::Named,
        };
        for &name in &function.type_params {
            let variable = self.unifier.fresh_rigid(TraitSet::NONE, Rigid { name, function: id });
            self.body.type_variables.entry(name).or_insert(variable);
        }
        let variables: Vec<Type> = function.type_params.iter().map(|name| self.body.type_variables[name]).collect();
        let ty = self.types().substitute(self.definitions.type_of(id), &variables);
        self.assume_own_trait(id, &variables);
        self.definitions.set_variables(id, variables);
        ty
    }

    fn check_body(&mut self, id: FunctionId, ty: Type) -> Lambda {
        let signature = self.unifier.function_signature(ty);
        let name_span = self.program.functions[id].span;
        let this = self.body.class.map(|class| {
            let span = Span { end: name_span.start, ..name_span };
            let ty = self.types().named(class, &[]);
            binding(self.body.locals.declare(Ident { name: "this".into(), span }, ty), ty, span)
        });
        let mut lambda = match self.definitions.source(id) {
            Source::Function(function) => self.named_function(function, &signature),
            Source::Test(block) => self.function_body(&[], &signature, block.span, |checker| checker.block(block)).0,
            Source::Value(value) => {
                let site = Site::Variable(self.program.functions[id].name);
                self.function_body(&[], &signature, value.span, |checker| checker.returning(value, site)).0
            }
        };
        lambda.params.splice(0..0, this);
        lambda
    }

    pub fn check_main(&mut self) {
        let Some(main) = self.program.main else { return };
        let function = &self.program.functions[main];
        let signature = self.unifier.function_signature(self.definitions.type_of(main));
        let error = if !signature.params.is_empty() {
            Diagnostic::error(function.span, "`main` takes no parameters").help("`Sys::args()` gives the command line")
        } else if ![Type::VOID, Type::INT, Type::ERROR].contains(&signature.result) {
            let found = self.show_resolved(signature.result, &function.type_params);
            Diagnostic::error(function.span, format!("`main` must return `void` or `int`, not {found}"))
        } else {
            return;
        };
        self.report(error);
    }
}
