//! Enters every top-level name, and then the types that definitions declare. No body is looked at.

pub mod annotation;
mod classes;
pub mod constant;
mod foreign;

use crate::check::Checker;
use crate::check::bodies::members::{Member, MemberKind};
use crate::check::generalise::group::{Definition, Source};
use crate::check::names::scope::{Entry, Import, Tag, TypeName, Value};
use crate::check::tree::{Function, FunctionId, Global, GlobalId, Lambda, Role};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident, ItemKind};
use crate::syntax::is_capitalised;
use crate::types::{ClassDecl, Constructor, Decl, DeclId, DeclKind, Field, ModuleId, Type};
use annotation::{Alias, Lazy, NewVariables};
use classes::ClassSyntax;
use constant::Constant;

/// What is left to do for a definition once all names are known.
pub enum Later<'a> {
    Signature(FunctionId, &'a ast::Function),
    Global(GlobalId),
    Fields(DeclId, &'a [Ident], &'a [ast::Fields]),
    Payloads(DeclId, &'a [Ident], &'a [ast::Constructor]),
    Exception(usize, &'a ast::Constructor),
    Alias(usize),
    Extern(crate::check::tree::ExternId, &'a ast::ExternKind),
}

#[derive(Default)]
pub struct Agenda<'a> {
    /// Each with its module, and whether it is `pub`.
    tasks: Vec<(ModuleId, bool, Later<'a>)>,
    classes: Vec<ClassSyntax<'a>>,
}

impl<'a> Checker<'a> {
    pub fn declare_program(&mut self) {
        let mut agenda = Agenda::default();
        for (index, module) in self.modules.iter().enumerate() {
            self.body.module = ModuleId::new(index);
            for item in &module.syntax.items {
                self.body.public = item.public;
                self.enter_item(item, &mut agenda);
            }
        }
        self.types.choose_names(self.sources);
        for (module, public, task) in agenda.tasks {
            self.at_top_of(module, |checker| {
                checker.body.public = public;
                checker.complete(task);
            });
        }
        self.declare_classes(&agenda.classes);
        self.check_c_struct_sizes();
    }

    pub fn defer(&self, task: Later<'a>, agenda: &mut Agenda<'a>) {
        agenda.tasks.push((self.body.module, self.body.public, task));
    }

    fn enter_item(&mut self, item: &'a ast::Item, agenda: &mut Agenda<'a>) {
        match &item.kind {
            ItemKind::Import { name, starred, .. } => self.enter_import(*name, *starred),
            ItemKind::Function(function) => {
                let intrinsic = function.body.is_none() && self.in_standard_module();
                self.enter_function(function, if intrinsic { Role::Intrinsic } else { Role::Plain }, item, agenda);
            }
            ItemKind::Export(function) => {
                self.check_export_name(function.name);
                self.enter_function(function, Role::Export, item, agenda);
            }
            ItemKind::Variables(variables) => self.enter_globals(variables, item, agenda),
            ItemKind::Struct { name, params, nullable, fields } => {
                let decl = self.enter_decl(*name, params, DeclKind::Struct { fields: Vec::new(), nullable: *nullable });
                self.defer(Later::Fields(decl, params, fields), agenda);
            }
            ItemKind::Union { name, params, constructors } => {
                let decl = self.enter_decl(*name, params, DeclKind::Union { constructors: Vec::new() });
                if constructors.is_empty() {
                    self.report(Diagnostic::error(name.span, "a union needs at least one constructor"));
                }
                for (index, constructor) in constructors.iter().enumerate() {
                    self.enter_constructor(constructor.name, Tag { union: Some(decl), index: index as u32 });
                }
                self.defer(Later::Payloads(decl, params, constructors), agenda);
            }
            ItemKind::Typedef { name, params, target } => {
                let (alias, module) = (self.aliases.len(), self.body.module);
                self.aliases.push(Alias { name: *name, module, params, syntax: target, target: Lazy::Waiting });
                self.enter_type(*name, TypeName::Alias(alias));
                self.defer(Later::Alias(alias), agenda);
            }
            ItemKind::Exception(constructor) => {
                let (index, Ident { name, span }) = (self.types.exceptions.len(), constructor.name);
                self.types.exceptions.push(Constructor { name, payload: None, span });
                self.enter_constructor(constructor.name, Tag { union: None, index: index as u32 });
                self.defer(Later::Exception(index, constructor), agenda);
            }
            ItemKind::Class { name, parent, members } => {
                let class = ClassDecl { parent: None, fields: Vec::new(), slots: Vec::new() };
                let decl = self.enter_decl(*name, &[], DeclKind::Class(class));
                agenda.classes.push(ClassSyntax { decl, parent: *parent, members });
            }
            ItemKind::Extern { header, links, items } => self.enter_extern_block(header, links, items, agenda),
            ItemKind::Test { name, body } => {
                let ident = Ident { name: "test".into(), span: name.span };
                let id = self.add_function(ident, Role::Test(name.value.clone()), Source::Test(body));
                self.definitions[id.index()].ty = self.types.function(&[], Type::VOID);
            }
        }
    }

    fn complete(&mut self, task: Later<'a>) {
        match task {
            Later::Signature(id, function) => self.declare_signature(id, function),
            Later::Global(global) => self.declare_global(global),
            Later::Fields(decl, params, lines) => {
                self.body.fully_annotated = Some("fields");
                self.enter_type_parameters(params);
                let mut fields = Vec::new();
                lines.iter().for_each(|line| self.declare_fields(decl, &line.variables, &mut fields));
                fields.iter().for_each(|field| self.structs_with_field.entry(field.name).or_default().push(decl));
                match &mut self.types.decls[decl].kind {
                    DeclKind::Struct { fields: place, .. } | DeclKind::CStruct { fields: Some(place), .. } => {
                        *place = fields
                    }
                    _ => {}
                }
            }
            Later::Payloads(decl, params, constructors) => {
                self.body.fully_annotated = Some("constructors");
                self.enter_type_parameters(params);
                let constructors = constructors.iter().map(|constructor| self.constructor(constructor)).collect();
                self.types.decls[decl].kind = DeclKind::Union { constructors };
            }
            Later::Exception(index, constructor) => {
                self.require_full_annotation("an exception");
                self.types.exceptions[index] = self.constructor(constructor);
            }
            Later::Alias(alias) => {
                let target = self.alias_target(alias);
                if let Some(decl) = self.types.decl_of(target).filter(|_| self.body.public) {
                    self.privacy.exposed.insert(decl.span);
                }
            }
            Later::Extern(id, syntax) => self.declare_extern(id, syntax),
        }
    }

    /// Refuses both `_` and `'a` in the annotations that follow.
    pub fn require_full_annotation(&mut self, what: &'static str) {
        self.body.fully_annotated = Some(what);
        self.body.new_variables = NewVariables::Refused(what);
    }

    fn enter_import(&mut self, name: Ident, starred: bool) {
        let here = self.body.module.index();
        let module = self.modules[here].imports.get(&name.name).copied();
        self.require_capital(name, "a module");
        if let Some(module) = module {
            self.mention_module(name.span, module);
        }
        match self.scopes[here].imports.get_mut(&name.name) {
            Some(earlier) if earlier.starred != starred => earlier.starred = true,
            Some(&mut Import { span, .. }) => self.report(
                Diagnostic::error(name.span, format!("`{}` is imported twice", name.name)).related(span, "first here"),
            ),
            None => drop(self.scopes[here].imports.insert(name.name, Import { module, starred, span: name.span })),
        }
        self.scopes[here].imported.extend(module);
        self.scopes[here].starred.extend(module.filter(|_| starred));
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

    pub fn enter_value(&mut self, name: Ident, value: Value) {
        let entry = self.entry(name, value);
        self.modules_with_name.entry(name.name).or_default().insert(entry.module);
        let entries = self.scopes[entry.module.index()].values.entry(name.name).or_default();
        let clashes = |other: &&Entry<Value>| match (value, other.item) {
            (Value::Constructor(new), Value::Constructor(old)) => new.union == old.union,
            _ => true,
        };
        // A union's constructors are entered together, so only an exception need look further back than the last.
        let reach = if matches!(value, Value::Constructor(Tag { union: Some(_), .. })) { 1 } else { entries.len() };
        match entries.iter().rev().take(reach).find(clashes) {
            Some(&Entry { span, .. }) => self.report_duplicate(name, span),
            None => entries.push(entry),
        }
    }

    fn enter_type(&mut self, name: Ident, item: TypeName) {
        let entry = self.entry(name, item);
        self.modules_with_name.entry(name.name).or_default().insert(entry.module);
        let entries = self.scopes[entry.module.index()].types.entry(name.name).or_default();
        match entries.first() {
            Some(&Entry { span, .. }) => self.report_duplicate(name, span),
            None => entries.push(entry),
        }
    }

    pub fn enter_decl(&mut self, name: Ident, params: &[Ident], kind: DeclKind) -> DeclId {
        let id = DeclId::new(self.types.decls.len());
        let (module, public) = (self.body.module, self.body.public);
        let params = params.iter().map(|param| param.name).collect();
        self.types.decls.push(Decl { name: name.name, module, public, params, kind, span: name.span });
        self.enter_type(name, TypeName::Decl(id));
        id
    }

    fn enter_constructor(&mut self, name: Ident, tag: Tag) {
        self.require_capital(name, if tag.union.is_some() { "a constructor" } else { "an exception" });
        self.enter_value(name, Value::Constructor(tag));
        if let Some(union) = tag.union {
            let entry = self.entry(name, Value::Constructor(tag));
            self.constructors.entry((union, name.name)).or_insert(entry);
        }
    }

    fn constructor(&mut self, syntax: &ast::Constructor) -> Constructor {
        let payload = Some(self.annotation(&syntax.payload)).filter(|&ty| ty != Type::VOID);
        Constructor { name: syntax.name.name, payload, span: syntax.name.span }
    }

    /// Adds a function whose type and body are yet to be filled in.
    pub fn add_function(&mut self, name: Ident, role: Role, source: Source<'a>) -> FunctionId {
        let Ident { name, span } = name;
        let lambda = Lambda { params: Vec::new(), result: Type::ERROR, body: Vec::new(), span };
        self.definitions.push(Definition::new(source));
        self.program.functions.push(Function {
            name,
            module: self.body.module,
            role,
            public: false,
            doc: None,
            type_params: Vec::new(),
            locals: Vec::new(),
            lambda,
            span,
        });
        FunctionId::new(self.definitions.len() - 1)
    }

    fn enter_function(&mut self, function: &'a ast::Function, role: Role, item: &ast::Item, agenda: &mut Agenda<'a>) {
        let is_root = self.body.module.index() + 1 == self.modules.len();
        let id = self.add_function(function.name, role, Source::Function(function));
        self.program.functions[id].public = item.public;
        self.program.functions[id].doc.clone_from(&item.doc);
        if is_root && function.name.name == "main" {
            self.program.main.get_or_insert(id);
        }
        self.enter_value(function.name, Value::Function(id));
        self.defer(Later::Signature(id, function), agenda);
    }

    fn declare_signature(&mut self, id: FunctionId, function: &ast::Function) {
        match self.program.functions[id].role {
            Role::Export => self.require_full_annotation("an `export` function"),
            _ => self.body.new_variables = NewVariables::Declared,
        }
        let ty = self.signature(function);
        self.program.functions[id].type_params = self.body.type_variables.keys().copied().collect();
        self.definitions[id.index()].ty = ty;
    }

    /// Parameters come first, so a function over a container numbers its type parameters as the container does.
    pub fn signature(&mut self, function: &ast::Function) -> Type {
        let params: Vec<Type> = function
            .params
            .iter()
            .map(|param| self.optional_annotation(param.ty.as_ref(), param.pattern.span))
            .collect();
        let result = self.optional_annotation(function.result.as_ref(), function.name.span);
        self.types.function(&params, result)
    }

    fn enter_globals(&mut self, variables: &'a ast::Variables, item: &ast::Item, agenda: &mut Agenda<'a>) {
        let ast::Variables { constant, ref ty, .. } = *variables;
        for (name, value) in &variables.names {
            let id = GlobalId::new(self.program.globals.len());
            let initialiser =
                value.as_ref().map(|value| self.add_function(*name, Role::Initialiser(id), Source::Value(value)));
            self.program.globals.push(Global {
                name: name.name,
                module: self.body.module,
                ty: Type::ERROR,
                public: item.public,
                constant,
                doc: item.doc.clone(),
                initialiser,
                span: name.span,
            });
            self.constants.push(Constant {
                ty,
                initialiser: value.as_ref().filter(|_| constant),
                value: Lazy::Waiting,
            });
            self.enter_value(*name, Value::Global(id));
            self.defer(Later::Global(id), agenda);
        }
    }

    fn declare_global(&mut self, id: GlobalId) {
        let Global { name, span, initialiser, constant, .. } = self.program.globals[id];
        let mut ty = self.annotation(self.constants[id.index()].ty);
        match initialiser {
            Some(function) => self.definitions[function.index()].ty = self.types.function(&[], ty),
            None if constant => self.report(constant_without_value(Ident { name, span })),
            None if self.types.has_vars(ty) => {
                self.report_open_global(id, ty);
                ty = Type::ERROR;
            }
            None if !self.types.has_zero(ty) => self.report(
                Diagnostic::error(span, format!("the global `{name}` needs an initialiser"))
                    .label(format!("{} has no zero value", self.show(ty))),
            ),
            None => {}
        }
        self.program.globals[id].ty = ty;
    }

    pub fn report_open_global(&mut self, id: GlobalId, ty: Type) {
        let Global { name, span, .. } = self.program.globals[id];
        self.report(
            Diagnostic::error(span, format!("the type of the global `{name}` is not fully known"))
                .label(format!("it is only known to be {}", self.show(ty)))
                .help("write the whole type: a global cannot be generic"),
        );
    }

    /// Adds one line of fields to those of a struct or class.
    pub fn declare_fields(&mut self, owner: DeclId, line: &'a ast::Variables, fields: &mut Vec<Field>) {
        let ty = self.annotation(&line.ty);
        let is_c_struct = matches!(self.types.decls[owner].kind, DeclKind::CStruct { .. });
        if is_c_struct && ty == Type::VOID {
            self.report(Diagnostic::error(line.ty.span, "a field of a C struct cannot be `void`"));
        }
        for (name, default) in &line.names {
            if let Some(first) = self.member(owner, name.name) {
                self.report_duplicate(*name, first.span);
                continue;
            }
            if let Some(default) = default.as_ref().filter(|_| is_c_struct) {
                self.report(Diagnostic::error(default.span, "a field of a C struct cannot have a default"));
            }
            let default = default.as_ref().map(|value| {
                let id = self.add_function(*name, Role::FieldDefault(owner), Source::Value(value));
                let params: &[Name] = &self.types.decls[owner].params;
                self.program.functions[id].type_params = params.to_vec();
                self.definitions[id.index()].ty = self.types.function(&[], ty);
                id
            });
            let kind = MemberKind::Field { index: fields.len() as u32, default, constant: line.constant };
            self.members.insert((owner, name.name), Member { kind, ty, span: name.span });
            fields.push(Field { name: name.name, ty, span: name.span });
        }
    }
}

pub fn constant_without_value(name: Ident) -> Diagnostic {
    Diagnostic::error(name.span, format!("the constant `{}` needs a value", name.name))
}
