//! What each module declares and imports.

use crate::check::tree::{ExternId, FunctionId, GlobalId, LocalId, TraitId};
use crate::check::{HeaderNames, ParsedModule, is_built_in_type};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Span};
use crate::syntax::ast::Ident;
use crate::types::{DeclId, ModuleId, Type};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub const PRELUDE: ModuleId = ModuleId(0);
/// The standard modules that only other standard modules can name.
pub const INTERNAL_MODULES: &[&str] = &[
    "Bytes",
    "Chain",
    "Descriptor",
    "Exchange",
    "Guard",
    "Items",
    "Jobs",
    "Lock",
    "Mailbox",
    "Pool",
    "Prelude",
    "Prim",
    "Races",
    "Ring",
    "Scope",
    "Slots",
    "Sort",
    "Spin",
    "Stalls",
    "Stream",
    "Testing",
    "Threads",
    "Waiters",
    "Waiting",
    "Workers",
];

#[derive(Default)]
pub struct Scope {
    values: Namespace<Value>,
    types: Namespace<TypeName>,
    traits: Namespace<TraitId>,
    imports: IndexMap<Name, Import, FxBuildHasher>,
    /// The modules that those imports found, and the ones among them that are imported with `::*`.
    imported: Modules,
    starred: Modules,
}

type Modules = IndexSet<ModuleId, FxBuildHasher>;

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

/// How the names of another module are written. The nearer way comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Unqualified,
    Qualified,
}

pub type Lookup<T> = Result<Entry<T>, Miss<T>>;

/// Why a name has no meaning.
#[derive(Clone, Copy, Debug)]
pub enum Miss<T> {
    /// Because of another error, which has its own message.
    Reported,
    Unknown,
    Private(Entry<T>),
    Ambiguous(Entry<T>, Entry<T>),
}

/// What a name can stand for. Values, types and traits have separate namespaces.
pub trait Meaning: Copy {
    fn namespace(scope: &Scope) -> &Namespace<Self>;
}

impl Meaning for Value {
    fn namespace(scope: &Scope) -> &Namespace<Self> {
        &scope.values
    }
}

impl Meaning for TypeName {
    fn namespace(scope: &Scope) -> &Namespace<Self> {
        &scope.types
    }
}

impl Meaning for TraitId {
    fn namespace(scope: &Scope) -> &Namespace<Self> {
        &scope.traits
    }
}

/// The top-level names of every module. In the methods, `here` is the module in which a name is written.
pub struct Names<'a> {
    modules: &'a [ParsedModule],
    scopes: Vec<Scope>,
    standard_modules: FxHashMap<Name, ModuleId>,
    /// The modules that declare a value or a type of each name.
    declaring_modules: FxHashMap<Name, Modules>,
    /// By union and name.
    constructors: FxHashMap<(DeclId, Name), Entry<Value>>,
    /// Pairs of a module and another whose names it uses.
    uses: FxHashSet<(ModuleId, ModuleId)>,
}

impl<'a> Names<'a> {
    pub fn new(modules: &'a [ParsedModule]) -> Self {
        let standard = modules.iter().enumerate().filter(|(_, module)| module.standard);
        Self {
            modules,
            scopes: modules.iter().map(|_| Scope::default()).collect(),
            standard_modules: standard.map(|(index, module)| (module.name, ModuleId::new(index))).collect(),
            declaring_modules: FxHashMap::default(),
            constructors: FxHashMap::default(),
            uses: FxHashSet::default(),
        }
    }

    pub fn modules(&self) -> &'a [ParsedModule] {
        self.modules
    }

    /// Fails with the place of an earlier import that is just the same.
    pub fn add_import(&mut self, here: ModuleId, name: Ident, starred: bool) -> Result<(), Span> {
        let module = self.modules[here.index()].imports.get(&name.name).copied();
        let scope = &mut self.scopes[here.index()];
        scope.imported.extend(module);
        if starred {
            scope.starred.extend(module);
        }
        match scope.imports.get_mut(&name.name) {
            Some(earlier) if earlier.starred == starred => return Err(earlier.span),
            Some(earlier) => earlier.starred = true,
            None => _ = scope.imports.insert(name.name, Import { module, starred, span: name.span }),
        }
        Ok(())
    }

    /// Fails with the place of an earlier definition that it clashes with.
    pub fn add_value(&mut self, name: Name, entry: Entry<Value>) -> Result<(), Span> {
        self.declaring_modules.entry(name).or_default().insert(entry.module);
        let entries = self.scopes[entry.module.index()].values.entry(name).or_default();
        let clashes = |earlier: &&Entry<Value>| match (entry.item, earlier.item) {
            (Value::Constructor(new), Value::Constructor(old)) => new.union == old.union,
            _ => true,
        };
        let clash = if let Value::Constructor(Tag { union: Some(union), .. }) = entry.item {
            self.constructors.entry((union, name)).or_insert(entry);
            // A union's constructors are entered together, so only the last entry can be one of them.
            entries.last().filter(clashes)
        } else {
            entries.iter().rfind(clashes)
        };
        if let Some(earlier) = clash {
            return Err(earlier.span);
        }
        entries.push(entry);
        Ok(())
    }

    /// Fails with the place of an earlier type of that name.
    pub fn add_type(&mut self, name: Name, entry: Entry<TypeName>) -> Result<(), Span> {
        self.declaring_modules.entry(name).or_default().insert(entry.module);
        add_unique(&mut self.scopes[entry.module.index()].types, name, entry)
    }

    /// Fails with the place of an earlier trait of that name.
    pub fn add_trait(&mut self, name: Name, entry: Entry<TraitId>) -> Result<(), Span> {
        self.declaring_modules.entry(name).or_default().insert(entry.module);
        add_unique(&mut self.scopes[entry.module.index()].traits, name, entry)
    }

    /// All that one module declares, private or not.
    pub fn declared_in<T: Meaning>(&self, module: ModuleId) -> &Namespace<T> {
        T::namespace(&self.scopes[module.index()])
    }

    pub fn constructor(&self, union: DeclId, name: Name) -> Option<Entry<Value>> {
        self.constructors.get(&(union, name)).copied()
    }

    pub fn imports(&self, here: ModuleId) -> &IndexMap<Name, Import, FxBuildHasher> {
        &self.scopes[here.index()].imports
    }

    pub fn starred_modules(&self, here: ModuleId) -> impl Iterator<Item = ModuleId> {
        self.scopes[here.index()].starred.iter().copied()
    }

    pub fn is_standard(&self, module: ModuleId) -> bool {
        self.modules[module.index()].standard
    }

    pub fn header_of(&self, module: ModuleId) -> Option<&'a HeaderNames> {
        self.modules[module.index()].header.as_ref()
    }

    pub fn standard_module(&self, here: ModuleId, name: Name) -> Option<ModuleId> {
        let module = *self.standard_modules.get(&name)?;
        (self.is_standard(here) || !INTERNAL_MODULES.contains(&name.as_str())).then_some(module)
    }

    /// The standard modules share their private names, which keeps unchecked helpers out of users' reach.
    pub fn sees_all_of(&self, here: ModuleId, module: ModuleId) -> bool {
        module == here || self.is_standard(here) && self.is_standard(module)
    }

    /// How the names of `module` are written in `here`, if `here` knows of it at all.
    pub fn access(&self, here: ModuleId, module: ModuleId) -> Option<Access> {
        let scope = &self.scopes[here.index()];
        if module == here || scope.starred.contains(&module) {
            return Some(Access::Unqualified);
        }
        let mentioned = &self.modules[here.index()].syntax.mentioned_modules;
        let is_known = scope.imported.contains(&module)
            || self.is_standard(module) && mentioned.contains(&self.modules[module.index()].name);
        is_known.then_some(Access::Qualified)
    }

    /// Finds a name in the module `qualifier`, or else in the nearest of `here`, its starred imports and the prelude.
    /// Starred standard modules and headers come last, so that a name added to one never changes what a program means.
    pub fn find<T: Meaning>(
        &self,
        here: ModuleId,
        qualifier: Option<ModuleId>,
        name: Name,
        is_wanted: impl Fn(T) -> bool,
    ) -> Lookup<T> {
        let mut search =
            Search { names: self, here, name, is_qualified: qualifier.is_some(), is_wanted, private: None };
        let found = match qualifier {
            Some(module) => search.among([module]),
            None => search.among([here]).or_else(|| search.outside_own_module()),
        };
        found.unwrap_or(Err(search.private.map_or(Miss::Unknown, Miss::Private)))
    }

    /// The starred imports that declare a name, in their order. Either set may be huge, so this walks the smaller.
    fn starred_modules_with(&self, here: ModuleId, name: Name) -> Vec<ModuleId> {
        let Some(declaring) = self.declaring_modules.get(&name) else { return Vec::new() };
        let starred = &self.scopes[here.index()].starred;
        let (smaller, larger) =
            if starred.len() <= declaring.len() { (starred, declaring) } else { (declaring, starred) };
        let mut both: Vec<_> = smaller.intersection(larger).copied().collect();
        both.sort_by_key(|module| starred.get_index_of(module));
        both
    }

    pub fn note_use(&mut self, here: ModuleId, module: ModuleId) {
        if module != here && module != PRELUDE {
            self.uses.insert((here, module));
        }
    }

    pub fn unused_imports(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for here in (0..self.modules.len()).map(ModuleId::new).filter(|&module| self.modules[module.index()].is_users())
        {
            for (name, import) in self.imports(here) {
                let is_used =
                    |module| self.uses.contains(&(here, module)) || import.starred && self.is_mentioned(module);
                if import.module.is_some_and(|module| !is_used(module)) {
                    warnings.push(Diagnostic::warning(import.span, format!("`{name}` is imported but never used")));
                }
            }
        }
        warnings
    }

    /// Whether a module is a header, some of whose names the program has. They may have been found in an earlier one.
    fn is_mentioned(&self, module: ModuleId) -> bool {
        self.header_of(module).is_some_and(|header| !header.places.is_empty())
    }
}

fn add_unique<T>(namespace: &mut Namespace<T>, name: Name, entry: Entry<T>) -> Result<(), Span> {
    let entries = namespace.entry(name).or_default();
    if let Some(earlier) = entries.first() {
        return Err(earlier.span);
    }
    entries.push(entry);
    Ok(())
}

/// One search for a name.
struct Search<'n, T, F> {
    names: &'n Names<'n>,
    here: ModuleId,
    name: Name,
    is_qualified: bool,
    is_wanted: F,
    /// The first definition that was passed over for being private, to explain a miss.
    private: Option<Entry<T>>,
}

impl<T: Meaning, F: Fn(T) -> bool> Search<'_, T, F> {
    fn outside_own_module(&mut self) -> Option<Lookup<T>> {
        let names = self.names;
        let starred = names.starred_modules_with(self.here, self.name);
        let users = starred.iter().copied().filter(|&module| names.modules[module.index()].is_users());
        let standard = starred.iter().copied().filter(|&module| names.is_standard(module));
        let found = self.among(users).or_else(|| self.among([PRELUDE])).or_else(|| self.among(standard));
        if is_built_in_type(self.name) {
            return found;
        }
        // C has one namespace, so a name means the same in every header that offers it.
        let mut headers = starred.into_iter().filter(|&module| names.header_of(module).is_some());
        found.or_else(|| headers.find_map(|header| self.among([header])))
    }

    /// Looks in modules that are equally near. Gives nothing if none of them has the name.
    fn among(&mut self, modules: impl IntoIterator<Item = ModuleId>) -> Option<Lookup<T>> {
        let (names, name) = (self.names, self.name);
        let mut found: Option<Entry<T>> = None;
        for &entry in modules.into_iter().filter_map(|module| names.declared_in(module).get(&name)).flatten() {
            if !self.can_see(entry) {
                if entry.module != PRELUDE {
                    self.private.get_or_insert(entry);
                }
            } else if (self.is_wanted)(entry.item) {
                match found {
                    Some(first) if first.span != entry.span => return Some(Err(Miss::Ambiguous(first, entry))),
                    _ => found = Some(entry),
                }
            }
        }
        found.map(Ok)
    }

    fn can_see(&self, entry: Entry<T>) -> bool {
        entry.public
            || entry.module == self.here
            || self.is_qualified && self.names.sees_all_of(self.here, entry.module)
    }
}
