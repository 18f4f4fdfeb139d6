//! The names of types in messages. No two types of one program have the same.
//!
//! A user's type goes by its bare name if it is the only one so called. Otherwise it has its module's name in front,
//! and if that is not enough, its file behind. A type of the prelude gives way to a user's, and is then
//! `Prelude::name`.

use super::{DeclId, Types};
use crate::source::{Name, Sources};
use rustc_hash::{FxHashMap, FxHashSet};

const PRELUDE: &str = "Prelude";

#[derive(Clone, Debug, Default)]
pub(super) struct TypeNames {
    /// By `DeclId`.
    of_decl: Vec<Name>,
    declared_by_user: FxHashSet<Name>,
}

impl Types {
    /// Chooses every type's name. To be called once all declarations have been entered.
    pub fn choose_names(&mut self, sources: &Sources) {
        let mut homes: FxHashMap<Name, FxHashSet<_>> = FxHashMap::default();
        for decl in self.decls.iter().filter(|decl| !self.modules[decl.module].standard) {
            homes.entry(decl.name).or_default().insert(decl.module);
        }
        self.names.declared_by_user = homes.keys().copied().collect();
        let short_names = self.decls.iter().map(|decl| match &self.modules[decl.module] {
            module if module.standard && module.name == PRELUDE => self.built_in_name(&decl.name),
            module if module.standard || homes[&decl.name].len() > 1 => {
                format!("{}::{}", module.name, decl.name).into()
            }
            _ => decl.name,
        });
        let mut names: Vec<Name> = short_names.collect();

        let mut files: FxHashMap<Name, FxHashSet<_>> = FxHashMap::default();
        for (&name, decl) in names.iter().zip(&self.decls) {
            files.entry(name).or_default().insert(decl.span.file);
        }
        for (name, decl) in names.iter_mut().zip(&self.decls) {
            if files[name].len() > 1 && !self.modules[decl.module].standard {
                *name = format!("{name} (in {})", sources.files[decl.span.file].path.display()).into();
            }
        }
        self.names.of_decl = names;
    }

    pub fn name_of(&self, decl: DeclId) -> Name {
        self.names.of_decl.get(decl.index()).copied().unwrap_or(self.decls[decl].name)
    }

    /// The name of a basic type, of `list`, `array` or `ptr`, or of a type of the prelude.
    pub(super) fn built_in_name(&self, name: &str) -> Name {
        let name = name.into();
        if self.names.declared_by_user.contains(&name) { format!("{PRELUDE}::{name}").into() } else { name }
    }
}
