//! Enters every top-level name, and then the types that definitions declare. No body is looked at.
//!
//! A definition may mention any other, so this takes two passes. The first enters the names, and leaves a `Task` for
//! whatever has a type to read. The second does the tasks.

pub mod annotation;
mod classes;
pub mod constant;
mod fields;
pub mod foreign;
pub mod globals;
mod instances;
mod library;
pub mod on_demand;
mod records;
mod traits;

use crate::check::Checker;
use crate::check::generalise::definitions::Source;
use crate::check::names::table::{Entry, Tag, TypeName, Value};
use crate::check::tree::{
    Demand, Function, FunctionId, GlobalId, Lambda, Obligation, Pattern, PatternKind, Reason, Role, TraitId,
};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident, ItemKind};
use crate::syntax::is_capitalised;
use crate::types::{ClassDecl, Constructor, Decl, DeclId, DeclKind, ModuleId, Type};
use annotation::{Alias, NewVariables};
use classes::ClassSyntax;
use rustc_hash::FxHashMap;

/// What is left to do for a definition once all names are known.
enum Task<'a> {
    Signature(FunctionId, &'a ast::Function),
    Global(GlobalId),
    Fields(DeclId, &'a [Ident], &'a [ast::Fields]),
    Payloads(DeclId, &'a [Ident], &'a [ast::Constructor]),
    Exception(usize, &'a ast::Constructor),
    Alias(usize),
    Trait(TraitId, &'a [Ident], &'a [ast::DocumentedFunction]),
    Extern(crate::check::tree::ExternId, &'a ast::ExternKind),
}

struct Deferred<'a> {
    module: ModuleId,
    public: bool,
    task: Task<'a>,
}

/// What the first pass gathers.
#[derive(Default)]
pub struct Agenda<'a> {
    tasks: Vec<Deferred<'a>>,
    classes: Vec<ClassSyntax<'a>>,
    instances: Vec<(ModuleId, &'a ast::Type, &'a [ast::DocumentedFunction])>,
    /// The names that are exported to C, which has one namespace for all modules.
    exports: FxHashMap<Name, Span>,
}

impl<'a> Checker<'a> {
    pub fn declare_program(&mut self) {
        let mut agenda = Agenda::default();
        for (index, module) in self.names.modules().iter().enumerate() {
            self.body.module = ModuleId::new(index);
            for item in &module.syntax.items {
                self.body.public = item.public;
                self.enter_item(item, &mut agenda);
            }
        }
        self.unifier.types_mut().choose_names(self.reporter.sources());
        for Deferred { module, public, task } in agenda.tasks {
            self.at_top_of(module, |checker| {
                checker.body.public = public;
                checker.complete(task);
            });
        }
        self.declare_classes(&agenda.classes);
        self.check_records();
        self.check_zero_globals();
        self.declare_stack_overflow();
        self.program.library = self.find_library();
        for (module, head, functions) in agenda.instances {
            self.at_top_of(module, |checker| checker.declare_instance(head, functions));
        }
    }

    fn defer(&self, task: Task<'a>, agenda: &mut Agenda<'a>) {
        agenda.tasks.push(Deferred { module: self.body.module, public: self.body.public, task });
    }

    fn enter_item(&mut self, item: &'a ast::Item, agenda: &mut Agenda<'a>) {
        match &item.kind {
            ItemKind::Import { name, starred, .. } => self.enter_import(*name, *starred),
            ItemKind::Function(function) => {
                let intrinsic = function.body.is_none().then(|| self.intrinsic_named(function.name.name)).flatten();
                let role = intrinsic.map_or(Role::Plain, |(intrinsic, _)| Role::Intrinsic(intrinsic));
                self.enter_function(function, role, item, agenda);
            }
            ItemKind::Export(function) => {
                self.check_export_name(function.name, agenda);
                self.enter_function(function, Role::Export, item, agenda);
            }
            ItemKind::Variables(variables) => self.enter_globals(variables, item, agenda),
            ItemKind::Struct { name, params, keyword, fields } => {
                let decl = self.enter_decl(*name, params, fields::without_fields(*keyword, fields));
                self.defer(Task::Fields(decl, params, fields), agenda);
            }
            ItemKind::Union { name, params, constructors } => {
                let decl = self.enter_decl(*name, params, DeclKind::Union { constructors: Vec::new() });
                if constructors.is_empty() {
                    self.report(Diagnostic::error(name.span, "a union needs at least one constructor"));
                }
                for (index, constructor) in constructors.iter().enumerate() {
                    self.enter_constructor(constructor.name, Tag { union: Some(decl), index: index as u32 });
                }
                self.defer(Task::Payloads(decl, params, constructors), agenda);
            }
            ItemKind::Typedef { name, params, target } => self.enter_alias(*name, params, target, agenda),
            ItemKind::Exception(constructor) => {
                let (index, Ident { name, span }) = (self.types().exceptions.len(), constructor.name);
                self.unifier.types_mut().exceptions.push(Constructor { name, payload: None, span });
                self.enter_constructor(constructor.name, Tag { union: None, index: index as u32 });
                self.defer(Task::Exception(index, constructor), agenda);
            }
            ItemKind::Class { name, parent, members } => {
                let class = ClassDecl { parent: None, fields: Vec::new(), slots: Vec::new() };
                let decl = self.enter_decl(*name, &[], DeclKind::Class(class));
                agenda.classes.push(ClassSyntax { decl, parent: *parent, members });
            }
            ItemKind::Extern { binding, items } => self.enter_extern_block(binding, items, agenda),
            ItemKind::Trait { name, params, functions } => self.enter_trait(*name, params, functions, agenda),
            ItemKind::Instance { head, functions } => agenda.instances.push((self.body.module, head, functions)),
            ItemKind::Test { name, body } => {
                let ident = Ident { name: "test".into(), span: name.span };
                let id = self.add_function(ident, Role::Test(name.value.clone()), Source::Test(body));
                self.definitions.set_type(id, self.types().function(&[], Type::VOID));
            }
        }
    }

    fn complete(&mut self, task: Task<'a>) {
        match task {
            Task::Signature(id, function) => self.declare_signature(id, function),
            Task::Global(global) => self.declare_global(global),
            Task::Fields(decl, params, lines) => self.declare_struct(decl, params, lines),
            Task::Payloads(decl, params, constructors) => {
                self.body.fully_annotated = Some("constructors");
                self.enter_type_parameters(params);
                let constructors = constructors.iter().map(|constructor| self.constructor(constructor)).collect();
                self.unifier.types_mut().decls[decl].kind = DeclKind::Union { constructors };
            }
            Task::Exception(index, constructor) => {
                self.require_full_annotation("an exception");
                self.unifier.types_mut().exceptions[index] = self.constructor(constructor);
            }
            Task::Alias(alias) => {
                let target = self.alias_target(alias);
                if let Some(decl) = self.types().decl_of(target).filter(|_| self.body.public) {
                    self.privacy.expose(decl.span);
                }
            }
            Task::Trait(id, params, functions) => self.declare_trait(id, params, functions),
            Task::Extern(id, syntax) => self.declare_extern(id, syntax),
        }
    }

    /// Refuses both `_` and `'a` in the annotations that follow.
    pub fn require_full_annotation(&mut self, what: &'static str) {
        self.body.fully_annotated = Some(what);
        self.body.new_variables = NewVariables::Refused(what);
    }

    fn enter_import(&mut self, name: Ident, starred: bool) {
        let here = self.body.module;
        self.require_capital(name, "a module");
        if let Err(first) = self.names.add_import(here, name, starred) {
            let error = Diagnostic::error(name.span, format!("`{}` is imported twice", name.name));
            self.report(error.related(first, "first here"));
        }
        if let Some(module) = self.names.imports(here)[&name.name].module {
            self.mention_module(name.span, module);
        }
    }

    fn require_capital(&mut self, name: Ident, what: &str) {
        if !is_capitalised(&name.name) {
            self.report(Diagnostic::error(name.span, format!("the name of {what} must start with a capital letter")));
        }
    }

    pub fn report_duplicate(&mut self, name: Ident, first: Span) {
        let message = format!("`{}` is defined twice", name.name);
        self.report(Diagnostic::error(name.span, message).related(first, "first defined here"));
    }

    fn entry<T>(&self, name: Ident, item: T) -> Entry<T> {
        Entry { item, module: self.body.module, public: self.body.public, span: name.span }
    }

    fn enter_value(&mut self, name: Ident, value: Value) {
        if let Err(first) = self.names.add_value(name.name, self.entry(name, value)) {
            self.report_duplicate(name, first);
        }
    }

    fn enter_type(&mut self, name: Ident, item: TypeName) {
        if let Err(first) = self.names.add_type(name.name, self.entry(name, item)) {
            self.report_duplicate(name, first);
        }
    }

    pub fn enter_decl(&mut self, name: Ident, params: &[Ident], kind: DeclKind) -> DeclId {
        let id = DeclId::new(self.types().decls.len());
        let (module, public) = (self.body.module, self.body.public);
        let params = params.iter().map(|param| param.name).collect();
        self.unifier.types_mut().decls.push(Decl { name: name.name, module, public, params, kind, span: name.span });
        self.enter_type(name, TypeName::Decl(id));
        id
    }

    fn enter_alias(&mut self, name: Ident, params: &'a [Ident], target: &'a ast::Type, agenda: &mut Agenda<'a>) {
        let alias = self.aliases.add(Alias { name, module: self.body.module, params, syntax: target });
        self.enter_type(name, TypeName::Alias(alias));
        self.defer(Task::Alias(alias), agenda);
    }

    fn enter_constructor(&mut self, name: Ident, tag: Tag) {
        self.require_capital(name, if tag.union.is_some() { "a constructor" } else { "an exception" });
        self.enter_value(name, Value::Constructor(tag));
    }

    /// Adds a function whose type and body are yet to be filled in.
    pub fn add_function(&mut self, name: Ident, role: Role, source: Source<'a>) -> FunctionId {
        let Ident { name, span } = name;
        let lambda = Lambda { params: Vec::new(), result: Type::ERROR, body: Vec::new(), span };
        self.program.functions.push(Function {
            name,
            module: self.body.module,
            role,
            public: false,
            doc: None,
            type_params: Vec::new(),
            demands: Vec::new(),
            served_by: Vec::new(),
            locals: Vec::new(),
            lambda,
            has_body: false,
            span,
        });
        self.definitions.add(source)
    }

    fn enter_function(&mut self, function: &'a ast::Function, role: Role, item: &ast::Item, agenda: &mut Agenda<'a>) {
        let is_root = self.body.module.index() + 1 == self.names.modules().len();
        let id = self.add_function(function.name, role, Source::Function(function));
        self.program.functions[id].public = item.public;
        self.program.functions[id].doc.clone_from(&item.doc);
        if is_root && function.name.name == "main" {
            self.program.main.get_or_insert(id);
        }
        self.enter_value(function.name, Value::Function(id));
        self.defer(Task::Signature(id, function), agenda);
    }

    fn declare_signature(&mut self, id: FunctionId, function: &ast::Function) {
        match self.program.functions[id].role {
            Role::Export => self.require_full_annotation("an `export` function"),
            _ => self.body.new_variables = NewVariables::Declared,
        }
        let ty = self.signature(function);
        self.program.functions[id].type_params = self.body.type_variables.keys().copied().collect();
        self.definitions.set_type(id, ty);
        if let Role::Intrinsic(_) = self.program.functions[id].role {
            self.declare_intrinsic(id);
        }
    }

    /// Finishes a function that has its type, and no body to infer demands from.
    fn declare_without_body(&mut self, id: FunctionId, demands: Vec<Demand>) {
        let signature = self.unifier.function_signature(self.definitions.type_of(id));
        let function = &mut self.program.functions[id];
        let span = function.span;
        let param = |&ty| Pattern { kind: PatternKind::Wildcard, ty, span };
        function.lambda.params = signature.params.iter().map(param).collect();
        function.lambda.result = signature.result;
        let obligation = |demand| Obligation { demand, reason: Reason::Signature, span };
        function.demands = demands.into_iter().map(obligation).collect();
        self.definitions.mark_done(id);
    }

    pub fn signature(&mut self, function: &ast::Function) -> Type {
        let params: Vec<Type> = function
            .params
            .iter()
            .map(|param| match &param.ty {
                Some(written) => self.parameter_annotation(written),
                None => self.optional_annotation(None, param.pattern.span),
            })
            .collect();
        let result = match &function.result {
            Some(result) => self.result_annotation(result),
            None => self.optional_annotation(None, function.name.span),
        };
        self.types().function(&params, result)
    }
}
