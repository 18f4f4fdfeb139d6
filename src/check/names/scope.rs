//! What each module declares and imports, and what a name means where it is written.

use crate::check::Checker;
use crate::check::tree::{ExternId, FunctionId, GlobalId, LocalId};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::{Ident, Path};
use crate::types::{DeclId, ModuleId, Type, TypeKind};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub const PRELUDE: ModuleId = ModuleId(0);
/// The standard modules that only other standard modules can name.
pub const INTERNAL_MODULES: [&str; 6] = ["Bytes", "Prelude", "Prim", "Sort", "Stream", "Testing"];

#[derive(Default)]
pub struct Scope {
    pub values: Namespace<Value>,
    pub types: Namespace<TypeName>,
    pub imports: IndexMap<Name, Import, FxBuildHasher>,
    /// The modules that those imports found, and the ones among them that are imported with `::*`.
    pub imported: Modules,
    pub starred: Modules,
}

pub type Modules = IndexSet<ModuleId, FxBuildHasher>;

/// Only constructors can share a name.
pub type Namespace<T> = FxHashMap<Name, Vec<Entry<T>>>;

#[derive(Clone, Copy, Debug)]
pub struct Entry<T> {
    pub item: T,
    pub module: ModuleId,
    pub public: bool,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Import {
    /// Absent if the file was not found, which has been reported.
    pub module: Option<ModuleId>,
    pub starred: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Local(LocalId),
    Function(FunctionId),
    Global(GlobalId),
    Extern(ExternId),
    Constructor(Tag),
    /// A number type or `char`, used as a function.
    Conversion(Type),
}

#[derive(Clone, Copy, Debug)]
pub struct Tag {
    /// Absent for an exception.
    pub union: Option<DeclId>,
    pub index: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeName {
    Decl(DeclId),
    Alias(usize),
}

/// Why a name has no meaning.
#[derive(Clone, Copy, Debug)]
pub enum Miss<T> {
    /// Because of another fault, which has its own message.
    Reported,
    Unknown,
    Private(Entry<T>),
    Ambiguous(Entry<T>, Entry<T>),
}

impl Checker<'_> {
    pub fn scope(&self) -> &Scope {
        &self.scopes[self.body.module.index()]
    }

    pub fn in_standard_module(&self) -> bool {
        self.types.modules[self.body.module].standard
    }

    pub fn standard_module(&self, name: Name) -> Option<ModuleId> {
        let module = self.standard_modules.get(&name).copied();
        module.filter(|_| self.in_standard_module() || !INTERNAL_MODULES.contains(&name.as_str()))
    }

    /// Whether the fields, constructors and methods of a type can be used here.
    pub fn can_look_into(&self, decl: DeclId) -> bool {
        let decl = &self.types.decls[decl];
        decl.public || self.sees_all_of(decl.module)
    }

    /// The standard modules share their private names, which keeps unchecked helpers out of users' reach.
    pub fn sees_all_of(&self, module: ModuleId) -> bool {
        module == self.body.module || self.in_standard_module() && self.types.modules[module].standard
    }

    pub fn starred_modules(&self) -> impl Iterator<Item = ModuleId> {
        self.scope().starred.iter().copied()
    }

    /// The starred imports that declare a name, in their order. Either set may be huge, so it walks the smaller.
    fn starred_modules_with(&self, name: Name) -> Vec<ModuleId> {
        let (starred, Some(declaring)) = (&self.scope().starred, self.modules_with_name.get(&name)) else {
            return Vec::new();
        };
        let both = if starred.len() <= declaring.len() {
            starred.intersection(declaring)
        } else {
            declaring.intersection(starred)
        };
        let mut both: Vec<_> = both.copied().collect();
        both.sort_by_key(|module| starred.get_index_of(module));
        both
    }

    pub fn note_use_of(&mut self, module: ModuleId) {
        if module != self.body.module && module != PRELUDE {
            self.used_modules.insert((self.body.module, module));
        }
    }

    /// The module before a path's `::`, if it has one. An unknown module is reported here.
    pub fn qualifier<T>(&mut self, path: Path) -> Result<Option<ModuleId>, Miss<T>> {
        let Some(name) = path.module else { return Ok(None) };
        let module = match self.scope().imports.get(&name.name) {
            Some(import) => import.module,
            None => self.standard_module(name.name).or_else(|| {
                self.report_unknown_module(name);
                None
            }),
        };
        let module = module.ok_or(Miss::Reported)?;
        self.note_use_of(module);
        self.mention_module(name.span, module);
        Ok(Some(module))
    }

    /// Finds a name in one module, or else in the nearest of this module, its starred imports and the prelude.
    /// Starred standard modules come last, so that a name added to one never changes what a program means.
    pub fn search<T: Copy>(
        &self,
        qualifier: Option<ModuleId>,
        name: Name,
        namespace: impl Fn(&Scope) -> &Namespace<T>,
        wanted: impl Fn(T) -> bool,
    ) -> Result<Entry<T>, Miss<T>> {
        let here = self.body.module;
        let mut private = None;
        let mut search_layer = |modules: &mut dyn Iterator<Item = ModuleId>| {
            let mut found: Option<Entry<T>> = None;
            for &entry in modules.filter_map(|module| namespace(&self.scopes[module.index()]).get(&name)).flatten() {
                if !entry.public && entry.module != here && !(qualifier.is_some() && self.sees_all_of(entry.module)) {
                    private = private.or(Some(entry).filter(|_| entry.module != PRELUDE));
                } else if wanted(entry.item) {
                    match found {
                        Some(first) if first.span != entry.span => return Some(Err(Miss::Ambiguous(first, entry))),
                        _ => found = Some(entry),
                    }
                }
            }
            found.map(Ok)
        };
        let starred = |standard| {
            self.starred_modules_with(name)
                .into_iter()
                .filter(move |&module| self.types.modules[module].standard == standard)
        };
        let found = match qualifier {
            Some(module) => search_layer(&mut std::iter::once(module)),
            None => search_layer(&mut std::iter::once(here))
                .or_else(|| search_layer(&mut starred(false)))
                .or_else(|| search_layer(&mut std::iter::once(PRELUDE)))
                .or_else(|| search_layer(&mut starred(true))),
        };
        found.unwrap_or(Err(private.map_or(Miss::Unknown, Miss::Private)))
    }

    /// What a path means as a value. The expected type tells constructors of the same name apart.
    pub fn look_up_value(&mut self, path: Path, expected: Option<Type>) -> Result<Value, Miss<Value>> {
        let Ident { name, span } = path.name;
        let qualifier = self.qualifier(path)?;
        if let Some(local) = self.body.local_named(name).filter(|_| qualifier.is_none()) {
            self.mention(span, self.body.locals[local].span);
            return Ok(Value::Local(local));
        }
        let mut found = self.search(qualifier, name, |scope| &scope.values, |_| true);
        if found.map_or(true, |entry| matches!(entry.item, Value::Constructor(_))) {
            found = expected.and_then(|expected| self.constructor_of(expected, qualifier, name)).map_or(found, Ok);
        }
        match found {
            Ok(entry) => {
                self.note_use_of(entry.module);
                self.mention(span, entry.span);
                Ok(entry.item)
            }
            Err(Miss::Ambiguous(..)) if expected.is_some_and(|ty| self.shallow(ty) == Type::ERROR) => {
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

    /// The type that a function gives, or else the type itself.
    pub fn constructed_type(&self, expected: Type) -> Type {
        match self.kind(expected) {
            TypeKind::Function(signature) => self.shallow(signature.result),
            _ => self.shallow(expected),
        }
    }

    fn constructor_of(&self, expected: Type, qualifier: Option<ModuleId>, name: Name) -> Option<Entry<Value>> {
        match self.types.kind(self.constructed_type(expected)) {
            TypeKind::Exn => {
                let is_exception = |value| matches!(value, Value::Constructor(Tag { union: None, .. }));
                self.search(qualifier, name, |scope| &scope.values, is_exception).ok()
            }
            TypeKind::Named(union, _) if self.can_look_into(union) => {
                let entry = self.constructors.get(&(union, name)).copied();
                entry.filter(|entry| qualifier.is_none_or(|module| module == entry.module))
            }
            _ => None,
        }
    }

    fn conversion_named(&mut self, path: Path, qualifier: Option<ModuleId>) -> Option<Type> {
        let ty = Type::basic(&path.name.name).filter(|_| qualifier.is_none()).or_else(|| {
            let entry = self.search(qualifier, path.name.name, |scope| &scope.types, |_| true).ok()?;
            let TypeName::Alias(alias) = entry.item else { return None };
            self.note_use_of(entry.module);
            self.mention(path.name.span, entry.span);
            Some(self.alias_target(alias))
        })?;
        (ty.is_number() || ty == Type::CHAR).then_some(ty)
    }

    pub fn report_unused_imports(&mut self) {
        for (index, scope) in self.scopes.iter().enumerate().filter(|&(index, _)| !self.modules[index].standard) {
            for (name, import) in &scope.imports {
                if import.module.is_some_and(|module| !self.used_modules.contains(&(ModuleId::new(index), module))) {
                    self.diagnostics
                        .push(Diagnostic::warning(import.span, format!("`{name}` is imported but never used")));
                }
            }
        }
    }
}
