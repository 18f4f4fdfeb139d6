//! Finds and parses the modules of a program, starting from its root file.

mod files;

pub use files::{Files, folder_of, reason, without_dots};

use crate::check::{INTERNAL_MODULES, ParsedModule};
use crate::diagnostic::Diagnostic;
use crate::embedded;
use crate::options::Entry;
use crate::source::{FileId, Name, Sources, Span};
use crate::syntax::{self, ast, decode};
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
    /// Whether any file has a syntax error, and so holes in its tree.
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

    let mut parsed = loader.finished;
    parsed.sort_by_key(|(module, _)| (!module.standard, Some(module.file) != prelude));
    let ids: FxHashMap<FileId, ModuleId> =
        parsed.iter().enumerate().map(|(index, (module, _))| (module.file, ModuleId::new(index))).collect();
    let modules = parsed.into_iter().map(|(module, imports)| ParsedModule {
        imports: imports.into_iter().map(|(name, file)| (name, ids[&file])).collect(),
        ..module
    });
    Ok(Loaded {
        modules: modules.collect(),
        sources: loader.sources,
        diagnostics: loader.diagnostics,
        damaged: loader.damaged,
    })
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

struct Loader<'a> {
    files: &'a dyn Files,
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    damaged: bool,
    /// Each module after those that it uses, with its imports.
    finished: Vec<(ParsedModule, Vec<(Name, FileId)>)>,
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
        self.finish(ParsedModule { name, file, standard: true, syntax, imports: FxHashMap::default() });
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
        self.finish(ParsedModule { name, file, standard: false, syntax, imports: FxHashMap::default() });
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
        let written = module.syntax.items.iter().filter_map(|item| match &item.kind {
            ast::ItemKind::Import { name, path, .. } => Some((*name, path.as_ref())),
            _ => None,
        });
        // `import Name::*;` beside `import Name = "file";` means that file.
        let with_path: FxHashSet<Name> = written.clone().filter_map(|(name, path)| path.and(Some(name.name))).collect();
        for (name, path) in written.filter(|(name, path)| path.is_some() || !with_path.contains(&name.name)) {
            imported.insert(name.name);
            let found = if module.standard { self.standard_module(name.name) } else { self.import(name, path) };
            imports.extend(found.map(|file| (name.name, file)));
        }
        for &name in module.syntax.mentioned_modules.iter().filter(|name| !imported.contains(*name)) {
            if module.standard || !INTERNAL_MODULES.contains(&name.as_str()) {
                self.standard_module(name);
            }
        }
        self.finished.push((module, imports));
    }

    fn import(&mut self, name: ast::Ident, path: Option<&ast::Text>) -> Option<FileId> {
        let span = path.map_or(name.span, |path| path.span);
        let folder = folder_of(&self.sources.files[span.file].path, self.files);
        let candidates = path.map_or_else(|| file_names(name.name), |path| vec![path.value.clone()]);
        let standard = path.is_none() && standard_module_names().any(|standard| standard == name.name);
        for candidate in &candidates {
            let path = self.shortest(folder.join(candidate));
            match self.users.get(&self.files.canonical(&path)) {
                // `import Json;` in json.lam can only mean the standard module.
                Some(&file) if standard && file == span.file => break,
                Some(&file) => return self.unless_cycle(file, span),
                None => {}
            }
            match self.files.read(&path) {
                Ok(bytes) => {
                    self.importing.push(span);
                    let file = self.user_module(path, bytes);
                    self.importing.pop();
                    return Some(file);
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    let message = format!("cannot read `{}`: {}", path.display(), reason(&error));
                    self.diagnostics.push(Diagnostic::error(span, message));
                    return None;
                }
            }
        }
        if standard {
            return self.standard_module(name.name);
        }
        let missing = folder.join(&candidates[0]);
        let help = match standard_module_names().find(|other| strsim::osa_distance(other, &name.name) == 1) {
            _ if path.is_some() => "the path starts from the folder of the importing file".to_owned(),
            Some(similar) => format!("the standard module `{similar}` has a similar name, and needs no import"),
            None => format!("name a file elsewhere with `import {} = \"folder/{}\";`", name.name, candidates[0]),
        };
        let error = Diagnostic::error(span, format!("cannot find module `{}`", name.name));
        self.diagnostics.push(error.label(format!("there is no file `{}`", missing.display())).help(help));
        None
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
