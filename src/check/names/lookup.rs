//! Resolves a path from inside the current body.

use super::table::{Entry, Lookup, Meaning, Miss, Tag, TypeName, Value};
use crate::check::Checker;
use crate::check::tree::TraitId;
use crate::source::{Name, Span};
use crate::syntax::ast::{Ident, Path};
use crate::types::{DeclId, ModuleId, Type, TypeKind};

impl Checker<'_> {
    pub fn in_standard_module(&self) -> bool {
        self.names.is_standard(self.body.module)
    }

    /// Whether the fields, constructors and methods of a type can be used here.
    pub fn can_look_into(&self, decl: DeclId) -> bool {
        let decl = &self.types().decls[decl];
        decl.public || self.names.sees_all_of(self.body.module, decl.module)
    }

    /// Records that a definition is used at `span`, for the warning on unused imports and for an editor.
    pub fn note_use<T>(&mut self, span: Span, entry: Entry<T>) {
        self.names.note_use(self.body.module, entry.module);
        self.reporter.mention(span, entry.span);
    }

    pub fn mention_module(&mut self, span: Span, module: ModuleId) {
        let file = self.types().modules[module].file;
        self.reporter.mention(span, Span { file, start: 0, end: 0 });
    }

    /// The module before a path's `::`, if it has one. An unknown module is reported here.
    pub fn qualifier<T>(&mut self, path: Path) -> Result<Option<ModuleId>, Miss<T>> {
        let Some(name) = path.module else { return Ok(None) };
        let here = self.body.module;
        let module = if let Some(import) = self.names.imports(here).get(&name.name) {
            import.module.ok_or(Miss::Reported)?
        } else if let Some(module) = self.names.standard_module(here, name.name) {
            module
        } else {
            self.report_unknown_module(name);
            return Err(Miss::Reported);
        };
        self.names.note_use(here, module);
        self.mention_module(name.span, module);
        Ok(Some(module))
    }

    /// Finds a top-level name. Nothing is reported or recorded.
    pub fn find<T: Meaning>(&self, qualifier: Option<ModuleId>, name: Name) -> Lookup<T> {
        self.names.find(self.body.module, qualifier, name, |_| true)
    }

    /// What a path means as a value. The expected type tells constructors of the same name apart.
    pub fn look_up_value(&mut self, path: Path, expected: Option<Type>) -> Result<Value, Miss<Value>> {
        let Ident { name, span } = path.name;
        let qualifier = self.qualifier(path)?;
        if let Some(local) = self.body.locals.named(name).filter(|_| qualifier.is_none()) {
            self.reporter.mention(span, self.body.locals[local].span);
            return Ok(Value::Local(local));
        }
        let mut found = self.find::<Value>(qualifier, name);
        let may_be_a_constructor = matches!(found, Err(_) | Ok(Entry { item: Value::Constructor(_), .. }));
        if may_be_a_constructor
            && let Some(expected) = expected
            && let Some(constructor) = self.constructor_of(expected, qualifier, name)
        {
            found = Ok(constructor);
        }
        match found {
            Ok(entry) => {
                self.note_use(span, entry);
                Ok(entry.item)
            }
            Err(Miss::Ambiguous(..)) if expected.is_some_and(|ty| self.unifier.shallow(ty) == Type::ERROR) => {
                Err(Miss::Reported)
            }
            Err(miss @ Miss::Ambiguous(..)) => Err(miss),
            Err(miss) => self.conversion_named(path, qualifier).map(Value::Conversion).ok_or(miss),
        }
    }

    /// Like `look_up_value`, but reports a miss.
    pub fn value(&mut self, path: Path, expected: Option<Type>) -> Option<Value> {
        self.look_up_value(path, expected).map_err(|miss| self.report_missing_value(path, expected, miss)).ok()
    }

    /// The trait that a path names. Reports a miss.
    pub fn trait_named(&mut self, path: Path) -> Option<TraitId> {
        let found = self.qualifier(path).and_then(|qualifier| self.find(qualifier, path.name.name));
        let entry = found.map_err(|miss| self.report_missing_trait(path, miss)).ok()?;
        self.note_use(path.name.span, entry);
        Some(entry.item)
    }

    /// The type that a function gives, or else the type itself.
    pub fn constructed_type(&self, expected: Type) -> Type {
        match self.kind(expected) {
            TypeKind::Function(signature) => self.unifier.shallow(signature.result),
            _ => self.unifier.shallow(expected),
        }
    }

    fn constructor_of(&self, expected: Type, qualifier: Option<ModuleId>, name: Name) -> Option<Entry<Value>> {
        match self.types().kind(self.constructed_type(expected)) {
            TypeKind::Exn => {
                let is_exception = |value| matches!(value, Value::Constructor(Tag { union: None, .. }));
                self.names.find(self.body.module, qualifier, name, is_exception).ok()
            }
            TypeKind::Named(union, _) if self.can_look_into(union) => {
                let entry = self.names.constructor(union, name);
                entry.filter(|entry| qualifier.is_none_or(|module| module == entry.module))
            }
            _ => None,
        }
    }

    /// The number type or `char` that a path names, directly or through an alias.
    fn conversion_named(&mut self, path: Path, qualifier: Option<ModuleId>) -> Option<Type> {
        let ty = match Type::basic(&path.name.name) {
            Some(basic) if qualifier.is_none() && basic != Type::NEVER => basic,
            _ => {
                let entry = self.find(qualifier, path.name.name).ok()?;
                let TypeName::Alias(alias) = entry.item else { return None };
                self.note_use(path.name.span, entry);
                self.alias_target(alias)
            }
        };
        (ty.is_number() || ty == Type::CHAR).then_some(ty)
    }
}
