//! The messages for names that mean nothing, with what may have been meant.

use super::scope::{Entry, Miss, Namespace, PRELUDE, Scope, Tag, TypeName, Value};
use crate::check::Checker;
use crate::check::report::habits;
use crate::check::report::index::Candidate;
use crate::diagnostic::Diagnostic;
use crate::source::Name;
use crate::syntax::ast::{Ident, Path};
use crate::syntax::is_capitalised;
use crate::types::{ModuleId, Type};

/// A suggestion looks at every name in scope, so only the first faults get one.
const MOST_SUGGESTIONS: usize = 50;
const BUILT_IN_TYPES: &str = "int i8 i16 i32 i64 u8 u16 u32 u64 float f32 void bool char string exn list array ptr";

impl Candidate {
    pub fn built_in<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<Self> {
        names.into_iter().map(|name| Self { name: name.into(), definition: None }).collect()
    }
}

impl Checker<'_> {
    /// Adds the candidate that is spelt most like `wrong` to an error, if it has no help yet.
    pub fn suggest(
        &mut self,
        error: Diagnostic,
        wrong: Ident,
        candidates: impl FnOnce(&Self) -> Vec<Candidate>,
    ) -> Diagnostic {
        if !self.is_at_cursor(wrong.span) && self.diagnostics.len() >= MOST_SUGGESTIONS {
            return error;
        }
        let candidates = candidates(self);
        let nearest = nearest_spelling(wrong.name, &candidates).filter(|_| error.help.is_none());
        if self.is_at_cursor(wrong.span)
            && let Some(index) = &mut self.index
        {
            index.candidates = candidates;
        }
        match nearest {
            Some(name) => error.help(format!("did you mean `{name}`?")),
            None => error,
        }
    }

    /// The names of one namespace that a path could use.
    fn candidates<T>(
        &self,
        qualifier: Option<ModuleId>,
        namespace: impl Fn(&Scope) -> &Namespace<T>,
    ) -> Vec<Candidate> {
        let modules: Vec<ModuleId> = match qualifier {
            Some(module) => vec![module],
            None => std::iter::once(self.body.module).chain(self.starred_modules()).chain([PRELUDE]).collect(),
        };
        let entries = modules.into_iter().flat_map(|module| namespace(&self.scopes[module.index()]));
        let usable = |entry: &&Entry<T>| {
            entry.public || entry.module == self.body.module || self.privacy.exposed.contains(&entry.span)
        };
        let candidate = |(&name, entries): (&Name, &Vec<Entry<T>>)| {
            Some(Candidate { name, definition: Some(entries.iter().find(usable)?.span) })
        };
        entries.filter_map(candidate).collect()
    }

    fn module_candidates(&self) -> Vec<Candidate> {
        Candidate::built_in(self.scope().imports.keys().map(Name::as_str).chain(habits::STANDARD_MODULES))
    }

    pub fn report_unknown_module(&mut self, module: Ident) {
        let name = module.name;
        let mut error = Diagnostic::error(module.span, format!("there is no module `{name}` here"));
        error.help = habits::for_module(&name).map(String::from);
        if self.scope().types.contains_key(&name) {
            error = error.help("a constructor is written alone, without its type's name");
        }
        let error = self.suggest(error, module, Self::module_candidates);
        self.report(match error.help {
            Some(_) => error,
            None => error.help(format!("a module of your own needs `import {name};`")),
        });
    }

    /// The error for any miss but an unknown name. A starred import that failed may have held that name.
    fn explain_miss<T>(&self, path: Path, miss: Miss<T>) -> Option<Diagnostic> {
        let Ident { name, span } = path.name;
        match miss {
            Miss::Private(entry) => Some(self.private_name(path.name, entry.module, entry.span)),
            Miss::Ambiguous(first, second) => Some(
                Diagnostic::error(span, format!("`{name}` has more than one meaning here"))
                    .related(first.span, "it could be this")
                    .related(second.span, "or this")
                    .help(if first.module == second.module {
                        "write the type where the value is declared".to_owned()
                    } else {
                        format!("write its module before it: `{}::{name}`", self.types.modules[first.module].name)
                    }),
            ),
            Miss::Reported | Miss::Unknown => None,
        }
    }

    /// The start of the error for an unknown name, and the module that was searched. Any other miss is reported here.
    fn unknown<T: Copy>(
        &mut self,
        path: Path,
        miss: Miss<T>,
        noun: &str,
        namespace: impl Fn(&Scope) -> &Namespace<T>,
    ) -> Option<(Diagnostic, Option<ModuleId>)> {
        let Ident { name, span } = path.name;
        if !matches!(miss, Miss::Unknown) {
            self.diagnostics.extend(self.explain_miss(path, miss));
            return None;
        }
        if let Some(module) = path.module {
            let error = Diagnostic::error(span, format!("the module `{}` has no {noun} named `{name}`", module.name));
            return Some((error, self.qualifier::<T>(path).ok()?));
        }
        let imports = &self.scope().imports;
        if imports.values().any(|import| import.starred && import.module.is_none()) {
            return None;
        }
        let has_it = |module: ModuleId| self.search(Some(module), name, &namespace, |_| true).is_ok();
        let home = imports.iter().find(|(_, import)| import.module.is_some_and(has_it));
        let help = home.map(|(module, _)| format!("write `{module}::{name}`, or `import {module}::*;`"));
        Some((Diagnostic { help, ..Diagnostic::error(span, format!("there is no {noun} named `{name}`")) }, None))
    }

    pub fn report_missing_value(&mut self, path: Path, expected: Option<Type>, miss: Miss<Value>) {
        let name = path.name.name;
        let union = expected.map(|ty| self.constructed_type(ty)).filter(|&ty| self.types.decl_of(ty).is_some());
        let noun = if is_capitalised(&name) { "constructor or constant" } else { "variable or function" };
        let Some((mut error, qualifier)) = self.unknown(path, miss, noun, |scope| &scope.values) else { return };
        if qualifier.is_none() {
            error.help = error.help.or_else(|| self.other_meaning(path.name));
        } else if let Some(module) =
            qualifier.map(|module| &self.types.modules[module]).filter(|module| module.standard)
        {
            let has = |own: &str| self.search(qualifier, own.into(), |scope| &scope.values, |_| true).is_ok();
            error.help = habits::for_member(&module.name, &name, has);
        }
        let error = self.suggest(error, path.name, |checker| {
            let mut candidates = Vec::new();
            if qualifier.is_none() {
                let locals = checker.body.visible.iter();
                candidates.extend(
                    locals.map(|(&name, &id)| Candidate { name, definition: Some(checker.body.locals[id].span) }),
                );
                candidates.extend(checker.constructor_candidates(union));
                candidates.extend(checker.module_candidates());
            }
            candidates.extend(checker.candidates(qualifier, |scope| &scope.values));
            // What is being typed may yet turn out to be a declaration.
            if checker.is_at_cursor(path.name.span) {
                candidates.extend(checker.type_candidates(qualifier));
            }
            candidates
        });
        self.report(error);
    }

    fn constructor_candidates(&self, expected: Option<Type>) -> Vec<Candidate> {
        let is_open =
            |&ty: &Type| self.types.decl_of(ty).is_some_and(|decl| decl.public || decl.module == self.body.module);
        let constructors = expected.filter(is_open).map_or(&[][..], |ty| self.types.constructors(ty));
        constructors.iter().map(|each| Candidate { name: each.name, definition: Some(each.span) }).collect()
    }

    /// What an unknown value's name is instead, here or in other languages.
    fn other_meaning(&self, Ident { name, span }: Ident) -> Option<String> {
        let is_module = self.scope().imports.contains_key(&name) || habits::STANDARD_MODULES.contains(&name.as_str());
        let is_before_dot = self.sources.files[span.file].text[span.end as usize..].starts_with('.');
        if is_module {
            Some(format!("`{name}` is a module, whose names come after `::`, as in `{name}::name`"))
        } else if let Some(habit) = habits::for_module(&name).filter(|_| is_before_dot) {
            Some(habit.to_owned())
        } else if self.body.class.is_some_and(|class| self.member(class, name).is_some()) {
            Some(format!("write `this.{name}`"))
        } else if let Some(entries) = self.scope().types.get(&name) {
            let is_class =
                matches!(entries[0].item, TypeName::Decl(decl) if self.types.decls[decl].as_class().is_some());
            Some(if is_class {
                format!("make an object with `new {name} {{ ... }}`")
            } else {
                format!("`{name}` is a type, not a value")
            })
        } else {
            habits::for_value(&name)
        }
    }

    pub fn report_missing_type(&mut self, path: Path, miss: Miss<TypeName>) {
        let name = path.name.name;
        let Some((mut error, qualifier)) = self.unknown(path, miss, "type", |scope| &scope.types) else { return };
        let value = self.search(qualifier, name, |scope| &scope.values, |_| true).map(|entry| entry.item);
        if let Ok(Value::Constructor(Tag { union, .. })) = value {
            let owner = union.map_or("exn", |union| self.types.decls[union].name.as_str());
            error =
                error.help(format!("`{name}` is a constructor of `{owner}`; a payload goes in brackets: `{name}[x]`"));
        } else if matches!(value, Ok(Value::Function(_))) {
            error = error.help(format!("`{name}` is a function; its arguments go in parentheses: `{name}(x)`"));
        } else if self.sources.files[path.name.span.file].text[..path.name.span.start as usize].ends_with("let ") {
            error = error.help(habits::NESTED_FUNCTIONS);
        } else if qualifier.is_none() {
            error.help = error.help.or_else(|| habits::for_type(&name));
        }
        let error = self.suggest(error, path.name, |checker| checker.type_candidates(qualifier));
        self.report(error);
    }

    fn type_candidates(&self, qualifier: Option<ModuleId>) -> Vec<Candidate> {
        let mut candidates = self.candidates(qualifier, |scope| &scope.types);
        if qualifier.is_none() {
            candidates.extend(Candidate::built_in(BUILT_IN_TYPES.split(' ')));
            candidates.extend(self.module_candidates());
        }
        candidates
    }
}

fn nearest_spelling(wrong: Name, candidates: &[Candidate]) -> Option<Name> {
    let folded = wrong.to_lowercase();
    let allowed = (wrong.chars().count() / 3).min(3);
    let near =
        candidates.iter().filter(|each| each.name != wrong && each.name.len().abs_diff(wrong.len()) <= 4 * allowed);
    // A different case alone is the nearest of all, and one of the same case breaks a tie.
    let scored = near.map(|&Candidate { name, .. }| {
        (
            strsim::osa_distance(&folded, &name.to_lowercase()),
            is_capitalised(&name) != is_capitalised(&wrong),
            name.as_str(),
        )
    });
    scored.filter(|&(distance, ..)| distance <= allowed).min().map(|(.., name)| name.into())
}
