//! Makes a module for each `import Name = extern "header.h";`.
//!
//! The module is Lam source, with an `extern` block for those of the header's names that the importing file mentions.
//! The caller's [`Files`] writes it. All the program's headers are read together, as they will be compiled, so a struct
//! that two of them share is one type.

use super::{Files, Finished, Loader, folder_of};
use crate::check::{HeaderNames, ParsedModule};
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Sources};
use crate::syntax::ast::{Binding, ImportSource, ItemKind};
use crate::syntax::lexer::lex;
use crate::syntax::token::Kind;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;

pub struct HeaderRequest {
    /// Those of the user's modules, the root's first.
    pub folders: Vec<PathBuf>,
    /// Of every import and `extern` block, in C's order, each with the folder of its module.
    pub bindings: Vec<(Binding, PathBuf)>,
    pub imports: Vec<HeaderImport>,
}

pub struct HeaderImport {
    /// An index into the request's bindings.
    pub binding: usize,
    /// What the later modules call this one, when they mention its structs. No two are the same.
    pub alias: Name,
    /// What the importing file may want. Under `::*` that is every name in it.
    pub names: BTreeSet<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HeaderModule {
    pub text: String,
    pub names: HeaderNames,
}

impl HeaderRequest {
    /// An error that belongs to no one header.
    pub fn refusal(&self, message: &str) -> Vec<Diagnostic> {
        vec![Diagnostic::error(self.bindings[self.imports[0].binding].0.header.span, message)]
    }
}

/// The folders of the user's modules, each once. The root is the last module, and its folder comes first.
pub fn module_folders<'m>(
    modules: impl DoubleEndedIterator<Item = &'m ParsedModule>,
    sources: &Sources,
    files: &dyn Files,
) -> Vec<PathBuf> {
    let users = modules.rev().filter(|module| module.is_users());
    let folders = users.map(|module| folder_of(&sources.files[module.file].path, files));
    folders.collect::<IndexSet<_>>().into_iter().collect()
}

/// An import, by the index of the finished module that has it.
struct Importer {
    module: usize,
    name: Name,
}

impl Loader<'_> {
    pub(super) fn load_headers(&mut self) {
        let is_import = |kind: &ItemKind| matches!(kind, ItemKind::Import { source: ImportSource::Header(_), .. });
        if !self.finished.iter().flat_map(|each| &each.module.syntax.items).any(|item| is_import(&item.kind)) {
            return;
        }
        let (request, importers) = self.header_request();
        let faults: Vec<_> = request.bindings.iter().flat_map(|(binding, _)| binding.faults()).collect();
        let modules = match if faults.is_empty() { self.files.import_headers(&request) } else { Err(faults) } {
            Ok(modules) => modules,
            Err(errors) => {
                self.damaged = true;
                return self.diagnostics.extend(errors);
            }
        };
        let mut earlier = Vec::new();
        for ((module, import), importer) in modules.into_iter().zip(&request.imports).zip(importers) {
            let module = self.parse_header_module(module, importer.name, &request.bindings[import.binding].0);
            let file = module.file;
            self.finished.push(Finished { module, imports: earlier.clone() });
            self.finished[importer.module].imports.push((importer.name, file));
            earlier.push((import.alias, file));
        }
    }

    fn header_request(&self) -> (HeaderRequest, Vec<Importer>) {
        let folders = module_folders(self.finished.iter().map(|each| &each.module), &self.sources, self.files);
        let (mut bindings, mut imports, mut importers) = (Vec::new(), Vec::<HeaderImport>::new(), Vec::new());
        for (index, Finished { module, .. }) in self.finished.iter().enumerate().filter(|(_, it)| it.module.is_users())
        {
            for item in &module.syntax.items {
                let binding = match &item.kind {
                    ItemKind::Extern { binding, .. } => binding,
                    ItemKind::Import { name, source: ImportSource::Header(binding), .. } => {
                        let is_taken = imports.iter().any(|import| import.alias == name.name);
                        let alias =
                            if is_taken { format!("{}_{}", name.name, imports.len()).into() } else { name.name };
                        let names = self.names_wanted_from(name.name, module);
                        imports.push(HeaderImport { binding: bindings.len(), alias, names });
                        importers.push(Importer { module: index, name: name.name });
                        binding
                    }
                    _ => continue,
                };
                bindings.push((binding.clone(), folder_of(&self.sources.files[module.file].path, self.files)));
            }
        }
        (HeaderRequest { folders, bindings, imports }, importers)
    }

    fn names_wanted_from(&self, import: Name, module: &ParsedModule) -> BTreeSet<String> {
        let is_starred =
            |kind: &ItemKind| matches!(kind, ItemKind::Import { name, starred: true, .. } if name.name == import);
        let is_starred = module.syntax.items.iter().any(|item| is_starred(&item.kind));
        let text = &self.sources.files[module.file].text;
        let mut names = BTreeSet::new();
        for tokens in lex(module.file, text).tokens.windows(3).filter(|tokens| tokens[2].kind == Kind::Name) {
            let is_wanted = match tokens[1].kind {
                Kind::DoubleColon => tokens[0].text(text) == import.as_str(),
                Kind::Dot => false,
                _ => is_starred,
            };
            if is_wanted {
                names.insert(tokens[2].text(text).to_owned());
            }
        }
        names
    }

    /// The module's block takes the import's own heading, so that messages about the header point there.
    fn parse_header_module(&mut self, module: HeaderModule, name: Name, written: &Binding) -> ParsedModule {
        let file = self.sources.add(format!("<{}>", written.header.value).into(), module.text);
        let mut syntax = self.parse(file);
        for item in &mut syntax.items {
            if let ItemKind::Extern { binding, .. } = &mut item.kind {
                binding.clone_from(written);
            }
        }
        ParsedModule { name, file, standard: false, syntax, imports: FxHashMap::default(), header: Some(module.names) }
    }
}
