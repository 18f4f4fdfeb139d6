//! The messages for names that mean nothing, with what may have been meant.

use super::table::{Entry, Meaning, Miss, PRELUDE, Tag, TypeName, Value};
use crate::check::Checker;
use crate::check::report::habits;
use crate::check::report::index::Candidate;
use crate::check::tree::{Role, TraitId};
use crate::diagnostic::Diagnostic;
use crate::source::Name;
use crate::syntax::ast::{Ident, Path};
use crate::syntax::is_capitalised;
use crate::types::{ModuleId, Type};

const BUILT_IN_TYPES: &str = "int i8 i16 i32 i64 u8 u16 u32 u64 float f32 void bool char string exn list array ptr";

impl Checker<'_> {
    /// The names of one namespace that a path could use.
    fn candidates<T: Meaning>(&self, qualifier: Option<ModuleId>) -> Vec<Candidate> {
        let here = self.body.module;
        let modules: Vec<ModuleId> = match qualifier {
            Some(module) => vec![module],
            None => std::iter::once(here).chain(self.names.starred_modules(here)).chain([PRELUDE]).collect(),
        };
        let is_usable = |entry: &&Entry<T>| entry.public || entry.module == here || self.privacy.is_exposed(entry.span);
        let mut candidates = Vec::new();
        for (&name, entries) in modules.iter().flat_map(|&module| self.names.declared_in(module)) {
            if let Some(entry) = entries.iter().find(is_usable) {
                candidates.push(Candidate::defined_at(name, entry.span));
            }
        }
        for header in modules.into_iter().filter_map(|module| self.names.header_of(module)) {
            candidates.extend(Candidate::in_header(header));
        }
        candidates
    }

    fn module_candidates(&self) -> Vec<Candidate> {
        Candidate::built_in(
            self.names.imports(self.body.module).keys().map(Name::as_str).chain(habits::STANDARD_MODULES),
        )
    }

    pub fn report_unknown_module(&mut self, module: Ident) {
        let name = module.name;
        let mut error = Diagnostic::error(module.span, format!("there is no module `{name}` here"));
        error.help = habits::for_module(&name).map(String::from);
        if self.names.declared_in::<TypeName>(self.body.module).contains_key(&name) {
            error = error.help("a constructor is written alone, without its type's name");
        }
        let error = self.suggest(error, module, Self::module_candidates);
        self.report(match error.help {
            Some(_) => error,
            None => error.help(format!("a module of your own needs `import {name};`")),
        });
    }

    fn ambiguous_name<T>(&self, Ident { name, span }: Ident, first: Entry<T>, second: Entry<T>) -> Diagnostic {
        let help = if first.module == second.module {
            "write the type where the value is declared".to_owned()
        } else {
            format!("write its module before it: `{}::{name}`", self.types().modules[first.module].name)
        };
        Diagnostic::error(span, format!("`{name}` has more than one meaning here"))
            .related(first.span, "it could be this")
            .related(second.span, "or this")
            .help(help)
    }

    /// Reports any miss but an unknown name. For that it gives the start of the error, and the module that was
    /// searched, so that the caller can add a suggestion.
    fn begin_error<T: Meaning>(
        &mut self,
        path: Path,
        miss: Miss<T>,
        noun: &str,
    ) -> Option<(Diagnostic, Option<ModuleId>)> {
        match miss {
            Miss::Reported => {}
            Miss::Private(entry) => self.report(self.private_name(path.name, entry.module, entry.span)),
            Miss::Ambiguous(first, second) => self.report(self.ambiguous_name(path.name, first, second)),
            Miss::Unknown => return Some((self.unknown_name::<T>(path, noun)?, self.qualifier::<T>(path).ok()?)),
        }
        None
    }

    /// Gives nothing if a starred import has failed, for that module may have held the name.
    fn unknown_name<T: Meaning>(&self, path: Path, noun: &str) -> Option<Diagnostic> {
        let Ident { name, span } = path.name;
        if let Some(error) = self.unusable_c_name(path) {
            return Some(error);
        }
        if let Some(module) = path.module {
            let message = format!("the module `{}` has no {noun} named `{name}`", module.name);
            return Some(Diagnostic::error(span, message));
        }
        let imports = self.names.imports(self.body.module);
        if imports.values().any(|import| import.starred && import.module.is_none()) {
            return None;
        }
        let error = Diagnostic::error(span, format!("there is no {noun} named `{name}`"));
        let has_it = |module: ModuleId| self.find::<T>(Some(module), name).is_ok();
        Some(match imports.iter().find(|(_, import)| import.module.is_some_and(has_it)) {
            Some((module, _)) => error.help(format!("write `{module}::{name}`, or `import {module}::*;`")),
            None => error,
        })
    }

    pub fn report_missing_value(&mut self, path: Path, expected: Option<Type>, miss: Miss<Value>) {
        let name = path.name.name;
        let noun = if is_capitalised(&name) { "constructor or constant" } else { "variable or function" };
        let Some((mut error, qualifier)) = self.begin_error(path, miss, noun) else { return };
        match qualifier {
            None => error.help = error.help.or_else(|| self.other_meaning(path.name)),
            Some(_) if self.find::<TypeName>(qualifier, name).is_ok() => {
                error.help.get_or_insert_with(|| format!("`{name}` is a type, not a value"));
            }
            Some(module) if self.names.is_standard(module) => {
                let has = |own: &str| self.find::<Value>(qualifier, own.into()).is_ok();
                error.help = habits::for_member(&self.types().modules[module].name, &name, has);
            }
            Some(_) => {}
        }
        let error = self.suggest(error, path.name, |checker| checker.value_candidates(path.name, qualifier, expected));
        self.report(error);
    }

    fn value_candidates(&self, wrong: Ident, qualifier: Option<ModuleId>, expected: Option<Type>) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        if qualifier.is_none() {
            candidates.extend(self.body.locals.in_scope().map(|local| Candidate::defined_at(local.name, local.span)));
            candidates.extend(self.constructor_candidates(expected.map(|ty| self.constructed_type(ty))));
            candidates.extend(self.module_candidates());
        }
        candidates.extend(self.candidates::<Value>(qualifier));
        // What is being typed may yet turn out to be a declaration.
        if self.reporter.is_at_cursor(wrong.span) {
            candidates.extend(self.type_candidates(qualifier));
        }
        candidates
    }

    fn constructor_candidates(&self, expected: Option<Type>) -> Vec<Candidate> {
        let is_open =
            |&ty: &Type| self.types().decl_of(ty).is_some_and(|decl| decl.public || decl.module == self.body.module);
        let constructors = expected.filter(is_open).map_or(&[][..], |ty| self.types().constructors(ty));
        constructors.iter().map(|each| Candidate::defined_at(each.name, each.span)).collect()
    }

    /// What an unknown value's name is instead, here or in other languages.
    fn other_meaning(&self, Ident { name, span }: Ident) -> Option<String> {
        let is_module = self.names.imports(self.body.module).contains_key(&name)
            || habits::STANDARD_MODULES.contains(&name.as_str());
        let is_before_dot = self.reporter.text_after(span).starts_with('.');
        if is_module {
            Some(format!("`{name}` is a module, whose names come after `::`, as in `{name}::name`"))
        } else if let Some(habit) = habits::for_module(&name).filter(|_| is_before_dot) {
            Some(habit.to_owned())
        } else if let Some(form) = form_for_function(&name).filter(|_| self.is_in_instance()) {
            Some(format!("the functions of the predeclared traits are reached through their forms: write `{form}`"))
        } else if self.body.class.is_some_and(|class| self.member(class, name).is_some()) {
            Some(format!("write `this.{name}`"))
        } else if let Some(entries) = self.names.declared_in::<TypeName>(self.body.module).get(&name) {
            let is_class =
                matches!(entries[0].item, TypeName::Decl(decl) if self.types().decls[decl].as_class().is_some());
            Some(if is_class {
                format!("make an object with `new {name} {{ ... }}`")
            } else {
                format!("`{name}` is a type, not a value")
            })
        } else {
            habits::for_value(&name)
        }
    }

    fn is_in_instance(&self) -> bool {
        self.body.function.is_some_and(|id| matches!(self.program.functions[id].role, Role::Implementation(_)))
    }

    pub fn report_missing_type(&mut self, path: Path, miss: Miss<TypeName>) {
        let name = path.name.name;
        let Some((mut error, qualifier)) = self.begin_error(path, miss, "type") else { return };
        let value = self.find::<Value>(qualifier, name).map(|entry| entry.item);
        if let Ok(Value::Constructor(Tag { union, .. })) = value {
            let owner = union.map_or("exn", |union| self.types().decls[union].name.as_str());
            error =
                error.help(format!("`{name}` is a constructor of `{owner}`; a payload goes in brackets: `{name}[x]`"));
        } else if matches!(value, Ok(Value::Function(_))) {
            error = error.help(format!("`{name}` is a function; its arguments go in parentheses: `{name}(x)`"));
        } else if path.module.is_some_and(|module| module.name == "Seq") {
            error = error.help("each chain has a type of its own: write `_`, or end it with `Seq::to_list`");
        } else if self.find::<TraitId>(qualifier, name).is_ok() {
            error = error.help(format!(
                "`{name}` is a trait; write `'a`, and the body's use of the trait will demand it. \
                 To keep values of several types together, use a union or a class"
            ));
        } else if self.reporter.text_before(path.name.span).ends_with("let ") {
            error = error.help(habits::NESTED_FUNCTIONS);
        } else if qualifier.is_none() {
            error.help = error.help.or_else(|| habits::for_type(&name));
        }
        let error = self.suggest(error, path.name, |checker| checker.type_candidates(qualifier));
        self.report(error);
    }

    pub fn report_missing_trait(&mut self, path: Path, miss: Miss<TraitId>) {
        let name = path.name.name;
        let Some((mut error, qualifier)) = self.begin_error(path, miss, "trait") else { return };
        if self.find::<TypeName>(qualifier, name).is_ok() {
            error =
                error.help(format!("`{name}` is a type, which goes before the trait: `instance <{name}>printable`"));
        } else if let Some(habit) = trait_for_habit(&name).filter(|_| qualifier.is_none()) {
            error = error.help(habit);
        }
        let error = self.suggest(error, path.name, |checker| checker.candidates::<TraitId>(qualifier));
        self.report(error);
    }

    fn type_candidates(&self, qualifier: Option<ModuleId>) -> Vec<Candidate> {
        let mut candidates = self.candidates::<TypeName>(qualifier);
        if qualifier.is_none() {
            candidates.extend(Candidate::built_in(BUILT_IN_TYPES.split(' ')));
            candidates.extend(self.module_candidates());
        }
        candidates
    }
}

/// The predeclared trait that does what one of another language does.
fn trait_for_habit(name: &str) -> Option<&'static str> {
    Some(match name.to_lowercase().as_str() {
        "eq" | "ord" | "hash" | "equality" | "ordered" | "equatable" | "comparable" | "hashable" => {
            "`==`, order and `hash` all follow from one key: `instance <t, int>keyed { key(x) => x.id; }`"
        }
        "show" | "showable" | "display" | "debug" | "stringer" => "write `instance <t>printable { text(x) => ...; }`",
        "iterator" | "intoiterator" | "enumerable" => "`for` goes through `iterable`, with its `start` and `step`",
        "num" | "number" | "add" | "addable" | "mul" => "the operators go through `additive` and `multiplicative`",
        "index" => "`c[k]` goes through `indexable`, and `c[k] = v` through `assignable`",
        _ => return None,
    })
}

fn form_for_function(name: &str) -> Option<&'static str> {
    Some(match name {
        "add" => "a + b",
        "subtract" => "a - b",
        "negate" => "-a",
        "multiply" => "a * b",
        "divide" => "a / b",
        "text" => "show(value)",
        "key" => "compare(a, b)",
        "length" => "c.length",
        "get" => "c[k]",
        "set" => "c[k] = v",
        "start" => "Seq::start(c)",
        "step" => "Seq::step(c, at)",
        "finish" => "Seq::finish(c)",
        _ => return None,
    })
}
