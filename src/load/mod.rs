//! Finds and parses the modules of a program, starting from its root file.
//!
//! The search is depth first, and lists each module after those that it uses. `import Name;` means a file beside the
//! importing one, or else the standard module. A standard module is also loaded when it is only mentioned, as in
//! `List::map`. Last, a module is made for each import of a C header.

mod files;
mod headers;

pub use files::{Files, folder_of, reason, without_dots};
pub use headers::{HeaderModule, HeaderRequest, module_folders};

use crate::check::{INTERNAL_MODULES, ParsedModule};
use crate::diagnostic::Diagnostic;
use crate::embedded;
use crate::options::Entry;
use crate::source::{FileId, Name, Sources, Span};
use crate::syntax::ast::{self, ImportSource};
use crate::syntax::{self, decode};
use crate::types::ModuleId;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;
use std::path::{Path, PathBuf};

/// Stands for a folder in the paths of the standard modules, which are inside the compiler.
pub const STANDARD_FOLDER: &str = "<std>";

/// A program's modules, in the order that the checker wants.
#[derive(Debug)]
pub struct Loaded {
    pub sources: Sources,
    pub modules: Vec<ParsedModule>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether the program has holes: a file with a syntax error, or a header that could not be imported.
    pub damaged: bool,
}

/// Fails only if the root cannot be read; any other fault is a diagnostic.
pub fn load(root: &Path, files: &dyn Files, entry: &Entry) -> io::Result<Loaded> {
    let bytes = files.read(root)?;
    let mut loader = Loader {
        files,
        sources: Sources::default(),
        diagnostics: Vec::new(),
        damaged: false,
        finished: Vec::new(),
        standard: FxHashMap::default(),
        users: FxHashMap::default(),
        importing: Vec::new(),
    };
    let prelude = loader.standard_module("Prelude".into());
    if *entry == Entry::Tests {
        loader.standard_module("Testing".into());
    }
    loader.user_module(root.to_owned(), bytes);
    loader.load_headers();
    let Loader { sources, diagnostics, damaged, finished, .. } = loader;
    Ok(Loaded { sources, modules: number_modules(finished, prelude), diagnostics, damaged })
}

/// Puts the prelude first, and the user's modules last. Only then are the ids known by which imports name modules.
fn number_modules(mut finished: Vec<Finished>, prelude: Option<FileId>) -> Vec<ParsedModule> {
    finished.sort_by_key(|Finished { module, .. }| (module.is_users(), !module.standard, Some(module.file) != prelude));
    let files = finished.iter().map(|each| each.module.file);
    let ids: FxHashMap<FileId, ModuleId> = files.zip((0..).map(ModuleId)).collect();
    let mut modules = Vec::new();
    for Finished { mut module, imports } in finished {
        module.imports = imports.into_iter().map(|(name, file)| (name, ids[&file])).collect();
        modules.push(module);
    }
    modules
}

/// The names of the standard modules that a program may use.
pub fn standard_module_names() -> impl Iterator<Item = Name> {
    let names = embedded::STANDARD_MODULES.iter().map(|file| Name::from(&embedded::module_name(file)));
    names.filter(|name| !INTERNAL_MODULES.contains(&name.as_str()))
}

/// `lexer` gives `Lexer`.
fn module_name(stem: &str) -> Name {
    let mut letters = stem.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>().into()
}

/// The files that `import TypeCheck;` may mean: `typeCheck.lam`, then `typecheck.lam`.
fn file_names(module: Name) -> Vec<String> {
    let mut letters = module.chars();
    let stem: String = letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
    let mut names = vec![format!("{stem}.lam"), format!("{}.lam", module.to_lowercase())];
    names.dedup();
    names
}

/// A module whose imports have all been loaded.
struct Finished {
    module: ParsedModule,
    imports: Vec<(Name, FileId)>,
}

struct Loader<'a> {
    files: &'a dyn Files,
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    damaged: bool,
    /// Each module after those that it uses.
    finished: Vec<Finished>,
    standard: FxHashMap<Name, FileId>,
    /// By canonical path.
    users: FxHashMap<PathBuf, FileId>,
    /// The imports that led from the root to the file in hand.
    importing: Vec<Span>,
}

impl Loader<'_> {
    fn standard_module(&mut self, name: Name) -> Option<FileId> {
        if let Some(&file) = self.standard.get(&name) {
            return Some(file);
        }
        let source = embedded::standard_module(&name)?;
        let file = self.sources.add(Path::new(STANDARD_FOLDER).join(source.path), source.text.to_owned());
        self.standard.insert(name, file);
        let syntax = self.parse(file);
        self.finish(ParsedModule { name, file, standard: true, syntax, imports: FxHashMap::default(), header: None });
        Some(file)
    }

    fn user_module(&mut self, path: PathBuf, bytes: Vec<u8>) -> FileId {
        let name = module_name(&path.file_stem().unwrap_or_default().to_string_lossy());
        let canonical = self.files.canonical(&path);
        let (file, fault) = decode(&mut self.sources, path, bytes);
        self.users.insert(canonical, file);
        let syntax = if fault.is_some() { ast::File::default() } else { self.parse(file) };
        self.damaged |= fault.is_some();
        self.diagnostics.extend(fault);
        self.finish(ParsedModule { name, file, standard: false, syntax, imports: FxHashMap::default(), header: None });
        file
    }

    fn parse(&mut self, file: FileId) -> ast::File {
        let (syntax, diagnostics) = syntax::parse(file, &self.sources.files[file].text);
        self.damaged |= diagnostics.iter().any(Diagnostic::is_error);
        self.diagnostics.extend(diagnostics);
        syntax
    }

    /// Loads what the module uses, then lists the module.
    fn finish(&mut self, module: ParsedModule) {
        let mut imports = Vec::new();
        let mut imported = FxHashSet::default();
        for (name, source) in written_imports(&module.syntax) {
            imported.insert(name.name);
            let found = match source {
                ImportSource::Header(_) => None,
                _ if module.standard => self.standard_module(name.name),
                ImportSource::Named => self.import(name, None),
                ImportSource::File(path) => self.import(name, Some(path)),
            };
            imports.extend(found.map(|file| (name.name, file)));
        }
        for &name in module.syntax.mentioned_modules.iter().filter(|name| !imported.contains(*name)) {
            if module.standard || !INTERNAL_MODULES.contains(&name.as_str()) {
                self.standard_module(name);
            }
        }
        self.finished.push(Finished { module, imports });
    }

    /// Loads the module of `import Name;` or `import Name = "path";`. Gives nothing after reporting an error.
    fn import(&mut self, name: ast::Ident, path: Option<&ast::Text>) -> Option<FileId> {
        let span = path.map_or(name.span, |path| path.span);
        let folder = folder_of(&self.sources.files[span.file].path, self.files);
        let candidates = path.map_or_else(|| file_names(name.name), |path| vec![path.value.clone()]);
        let may_be_standard = path.is_none() && standard_module_names().any(|standard| standard == name.name);
        for candidate in &candidates {
            let path = self.shortest(folder.join(candidate));
            if let Some(&loaded) = self.users.get(&self.files.canonical(&path)) {
                // `import Json;` in json.lam can only mean the standard module.
                if may_be_standard && loaded == span.file {
                    break;
                }
                return self.unless_cycle(loaded, span);
            }
            match self.files.read(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                read => return self.imported_file(path, read, span),
            }
        }
        if may_be_standard {
            return self.standard_module(name.name);
        }
        let error = Diagnostic::error(span, format!("cannot find module `{}`", name.name))
            .label(format!("there is no file `{}`", folder.join(&candidates[0]).display()))
            .help(missing_module_help(name.name, path));
        self.diagnostics.push(error);
        None
    }

    /// Loads a file that the import at `span` found, if it could be read.
    fn imported_file(&mut self, path: PathBuf, read: io::Result<Vec<u8>>, span: Span) -> Option<FileId> {
        let bytes = match read {
            Ok(bytes) => bytes,
            Err(error) => {
                let message = format!("cannot read `{}`: {}", path.display(), reason(&error));
                self.diagnostics.push(Diagnostic::error(span, message));
                return None;
            }
        };
        self.importing.push(span);
        let file = self.user_module(path, bytes);
        self.importing.pop();
        Some(file)
    }

    /// The path without its detours, if that is the same file.
    fn shortest(&self, path: PathBuf) -> PathBuf {
        let plain = without_dots(&path);
        if plain == path || self.files.canonical(&plain) == self.files.canonical(&path) { plain } else { path }
    }

    /// Gives `file`, which the import at `span` names, unless that file is still waiting for this one.
    fn unless_cycle(&mut self, file: FileId, span: Span) -> Option<FileId> {
        let cycle: Vec<Span> = self.importing.iter().copied().chain([span]).skip_while(|at| at.file != file).collect();
        let Some((_, earlier)) = cycle.split_last() else { return Some(file) };
        let files = cycle.iter().map(|import| import.file).chain([file]);
        let names: Vec<_> = files.map(|file| self.sources.files[file].path.display().to_string()).collect();
        let mut error = Diagnostic::error(span, format!("import cycle: {}", names.join(" -> ")));
        for (&import, name) in earlier.iter().zip(&names[1..]) {
            error = error.related(import, format!("imports {name}"));
        }
        self.diagnostics.push(match earlier {
            [] => error.label("this is the importing file itself"),
            _ => error.label("this closes the cycle").help("move what the modules share into a module of its own"),
        });
        None
    }
}

fn written_imports(file: &ast::File) -> Vec<(ast::Ident, &ImportSource)> {
    let mut imports = Vec::new();
    for item in &file.items {
        if let ast::ItemKind::Import { name, source, .. } = &item.kind {
            imports.push((*name, source));
        }
    }
    // `import Name::*;` beside `import Name = "file";` means that file.
    let has_source = |source: &ImportSource| !matches!(source, ImportSource::Named);
    let with_source: FxHashSet<_> = imports.iter().filter(|it| has_source(it.1)).map(|it| it.0.name).collect();
    imports.retain(|(name, source)| has_source(source) || !with_source.contains(&name.name));
    imports
}

fn missing_module_help(name: Name, path: Option<&ast::Text>) -> String {
    match path.map(|path| &path.value) {
        Some(path) if path.ends_with(".h") => return format!("for a C header, write `extern \"{path}\"`"),
        Some(_) => return "the path starts from the folder of the importing file".to_owned(),
        None => {}
    }
    match standard_module_names().find(|standard| strsim::osa_distance(standard, &name) == 1) {
        Some(similar) => format!("the standard module `{similar}` has a similar name, and needs no import"),
        None => format!("name a file elsewhere with `import {name} = \"folder/{}\";`", file_names(name)[0]),
    }
}
