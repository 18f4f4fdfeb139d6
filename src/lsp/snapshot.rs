//! One checked program, and what each name in it refers to.

use super::outline::{self, Symbol};
use super::places::Lines;
use crate::analysis::Analysis;
use crate::check::{Index, ParsedModule};
use crate::load::{Files, load};
use crate::options::Entry;
use crate::source::{FileId, SourceFile, Span};
use lsp_types::{Position, Range, SymbolKind};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub struct Snapshot {
    pub analysis: Analysis,
    pub index: Index,
    /// By `FileId`: canonical, but for the standard modules and those of headers.
    pub paths: Vec<PathBuf>,
    /// By `FileId`.
    lines: Vec<OnceCell<Lines>>,
    symbols: OnceCell<FxHashMap<Span, Symbol>>,
}

impl Snapshot {
    /// `cursor` is an offset in the root, at which the index gathers the names that could stand there.
    pub fn take(root: &Path, files: &dyn Files, cursor: Option<u32>) -> Option<Self> {
        let loaded = load(root, files, &Entry::Main).ok()?;
        let mut index = Index { cursor: loaded.modules.last().map(|root| root.file).zip(cursor), ..Index::default() };
        let analysis = Analysis::of(loaded, Some(&mut index));
        let mut paths: Vec<_> = analysis.sources.files.iter().map(|file| file.path.clone()).collect();
        for module in analysis.modules.iter().filter(|module| module.is_users()) {
            paths[module.file.index()] = files.canonical(&paths[module.file.index()]);
        }
        let lines = analysis.sources.files.iter().map(|_| OnceCell::new()).collect();
        Some(Self { analysis, index, paths, lines, symbols: OnceCell::new() })
    }

    pub fn file(&self, file: FileId) -> &SourceFile {
        &self.analysis.sources.files[file]
    }

    fn lines(&self, file: FileId) -> &Lines {
        self.lines[file.index()].get_or_init(|| Lines::of(&self.file(file).text))
    }

    pub fn range(&self, span: Span) -> Range {
        self.lines(span.file).range(&self.file(span.file).text, span.start as usize, span.end as usize)
    }

    pub fn offset(&self, file: FileId, position: Position) -> u32 {
        self.lines(file).offset(&self.file(file).text, position) as u32
    }

    pub fn module(&self, file: FileId) -> Option<&ParsedModule> {
        self.analysis.modules.iter().find(|module| module.file == file)
    }

    /// Every definition, by the span of its name.
    fn symbols(&self) -> &FxHashMap<Span, Symbol> {
        self.symbols.get_or_init(|| {
            let mut symbols = FxHashMap::default();
            let mut waiting = outline::everything(&self.analysis);
            while let Some(mut symbol) = waiting.pop() {
                waiting.append(&mut symbol.children);
                // An instance has no name of its own, and would hide the names in its heading.
                if symbol.kind != SymbolKind::OBJECT {
                    symbols.insert(symbol.name, symbol);
                }
            }
            symbols
        })
    }

    pub fn symbol(&self, name: Span) -> Option<&Symbol> {
        self.symbols().get(&name)
    }

    /// The name at an offset, and the name in its definition.
    pub fn name_at(&self, file: FileId, offset: u32) -> Option<(Span, Span)> {
        let is_here =
            |span: &Span| span.file == file && span.start < span.end && (span.start..=span.end).contains(&offset);
        let defined = self.symbols().keys().copied().find(is_here).map(|name| (name, name));
        // The last of two is the variable in a pattern's `{y}`, which also names a field.
        let used = || self.index.mentions.iter().rfind(|mention| is_here(&mention.span));
        defined.or_else(|| used().map(|mention| (mention.span, mention.definition)))
    }

    /// For an override, the method that it replaces; for an instance's function, the trait's.
    pub fn overridden(&self, definition: Span) -> Option<Span> {
        self.symbol(definition).filter(|symbol| symbol.kind == SymbolKind::METHOD)?;
        self.index.mentions.iter().find(|mention| mention.span == definition).map(|mention| mention.definition)
    }

    /// The first declaration of a virtual method, or else the definition itself.
    pub fn origin(&self, definition: Span) -> Span {
        std::iter::successors(Some(definition), |&method| self.overridden(method)).last().unwrap_or(definition)
    }

    /// Every use of a definition; for a virtual method, its overrides and their uses too.
    pub fn uses(&self, origin: Span) -> Vec<Span> {
        let mut uses = Vec::new();
        let mut waiting = vec![origin];
        while let Some(definition) = waiting.pop() {
            for mention in self.index.mentions.iter().filter(|mention| mention.definition == definition) {
                uses.push(mention.span);
                if self.symbol(mention.span).is_some_and(|symbol| symbol.kind == SymbolKind::METHOD) {
                    waiting.push(mention.span);
                }
            }
        }
        uses
    }
}
