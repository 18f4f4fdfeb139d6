//! Compares `extern` blocks with their C headers, on a thread of its own.
//!
//! The C compiler takes far longer than the checker. So it runs only when a program's `extern` declarations or the disk
//! have changed, and nothing waits for it. Its findings are kept with the text of their block, and move with that text.

use super::server::Event;
use super::snapshot::Snapshot;
use super::workspace::Workspace;
use super::{disk, uris};
use crate::analysis::Analysis;
use crate::diagnostic::Diagnostic;
use crate::driver::{COptions, Disk, check_headers};
use crate::load::{Files, HeaderModule, HeaderRequest};
use crate::source::Span;
use crate::syntax::ast::ItemKind;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};

/// The path and text of an `extern` block.
type Block = (PathBuf, String);

/// All that a check depends on.
#[derive(Clone, PartialEq, Eq)]
struct Question {
    blocks: Vec<Block>,
    /// The declared types written out, since a `typedef` outside the blocks may change them.
    types: Vec<String>,
    local_headers: Vec<Option<blake3::Hash>>,
    disk_version: u64,
}

struct Job {
    root: PathBuf,
    question: Question,
    open_texts: OpenTexts,
}

/// The outcome of one check.
pub struct Findings {
    root: PathBuf,
    question: Question,
    /// Each span counts from the start of its block.
    by_block: HashMap<Block, Vec<Diagnostic>>,
}

pub struct HeaderChecks {
    jobs: Sender<Job>,
    /// By root: the latest question, and the latest findings, which may be for an earlier one.
    asked: HashMap<PathBuf, Question>,
    answered: HashMap<PathBuf, Findings>,
}

impl HeaderChecks {
    pub fn start(events: Sender<Event>) -> io::Result<Self> {
        let (jobs, queue) = mpsc::channel();
        std::thread::Builder::new().spawn(move || work(&queue, &events))?;
        Ok(Self { jobs, asked: HashMap::new(), answered: HashMap::new() })
    }

    pub fn receive(&mut self, findings: Findings) {
        self.answered.insert(findings.root.clone(), findings);
    }

    /// Starts a check of a program, unless it has other errors or nothing that matters has changed. Says whether one
    /// is under way.
    pub fn bring_up_to_date(&mut self, root: &Path, snapshot: &Snapshot, workspace: &Workspace) -> bool {
        let analysis = &snapshot.analysis;
        let blocks: Vec<Block> = blocks(analysis).map(|(block, _)| block).collect();
        if blocks.is_empty() || analysis.diagnostics.iter().any(Diagnostic::is_error) {
            return false;
        }
        let question = Question {
            blocks,
            types: declared_types(analysis),
            local_headers: local_headers(snapshot, workspace),
            disk_version: workspace.disk_version,
        };
        if self.asked.get(root) != Some(&question) {
            self.asked.insert(root.to_owned(), question.clone());
            let texts = workspace.documents.iter().map(|(path, document)| (path.clone(), document.text.clone()));
            let job = Job { root: root.to_owned(), question: question.clone(), open_texts: OpenTexts(texts.collect()) };
            if self.jobs.send(job).is_err() {
                return false;
            }
        }
        self.answered.get(root).is_none_or(|findings| findings.question != question)
    }

    /// The latest findings for those of a program's blocks that have not been edited since.
    pub fn diagnostics(&self, root: &Path, snapshot: &Snapshot) -> Vec<Diagnostic> {
        let Some(findings) = self.answered.get(root) else { return Vec::new() };
        let mut placed = Vec::new();
        for (block, Span { file, start, .. }) in blocks(&snapshot.analysis) {
            for diagnostic in findings.by_block.get(&block).into_iter().flatten() {
                let span = Span { file, start: start + diagnostic.span.start, end: start + diagnostic.span.end };
                placed.push(Diagnostic { span, ..diagnostic.clone() });
            }
        }
        placed
    }
}

/// The user's `extern` blocks, each with its span.
fn blocks(analysis: &Analysis) -> impl Iterator<Item = (Block, Span)> {
    let items = analysis.modules.iter().filter(|module| module.is_users()).flat_map(|module| &module.syntax.items);
    items.filter(|item| matches!(item.kind, ItemKind::Extern { .. })).map(|item| {
        let path = uris::canonical(&analysis.sources.files[item.span.file].path);
        ((path, analysis.sources.text(item.span).to_owned()), item.span)
    })
}

fn declared_types(analysis: &Analysis) -> Vec<String> {
    let (program, types) = (&analysis.program, &analysis.program.types);
    let is_users = |block: usize| !types.modules[program.extern_blocks[block].module].standard;
    let items = program.externs.iter().filter(|item| is_users(item.block)).map(|item| item.ty);
    let structs = program.extern_blocks.iter().flat_map(|block| &block.structs);
    let fields = structs.flat_map(|&decl| types.decls[decl].fields()).map(|field| field.ty);
    items.chain(fields).map(|ty| types.show(ty, &[])).collect()
}

/// The header that is, or could be, beside each block's module. Reading it also has the workspace watch it.
fn local_headers(snapshot: &Snapshot, workspace: &Workspace) -> Vec<Option<blake3::Hash>> {
    let program = &snapshot.analysis.program;
    let blocks = program.extern_blocks.iter().filter(|block| !program.types.modules[block.module].standard);
    let headers = blocks.map(|block| &block.binding.header);
    let paths = headers.map(|header| snapshot.paths[header.span.file.index()].with_file_name(&header.value));
    paths.map(|path| workspace.read(&path).ok().map(|bytes| blake3::hash(&bytes))).collect()
}

/// A copy of the editor's texts, over the disk.
struct OpenTexts(HashMap<PathBuf, String>);

impl Files for OpenTexts {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(&self.canonical(path)).map_or_else(|| disk::read(path), |text| Ok(text.clone().into_bytes()))
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        uris::canonical(path)
    }

    fn import_headers(&self, request: &HeaderRequest) -> Result<Vec<HeaderModule>, Vec<Diagnostic>> {
        Disk.import_headers(request)
    }
}

/// Does the newest job for each root, until the server ends.
fn work(queue: &Receiver<Job>, events: &Sender<Event>) {
    while let Ok(first) = queue.recv() {
        let waiting = std::iter::once(first).chain(queue.try_iter());
        let newest: BTreeMap<_, _> = waiting.map(|job| (job.root.clone(), job)).collect();
        for Job { root, question, open_texts } in newest.into_values() {
            let by_block = crate::stack::on_large_stack(|| check(&root, &open_texts));
            if events.send(Event::HeadersChecked(Findings { root, question, by_block })).is_err() {
                return;
            }
        }
    }
}

fn check(root: &Path, files: &OpenTexts) -> HashMap<Block, Vec<Diagnostic>> {
    // An import may have been changed on the disk since the job was made. Another job then follows.
    let is_sound = |analysis: &Analysis| !analysis.diagnostics.iter().any(Diagnostic::is_error);
    let Some(analysis) = crate::analysis::analyse(root, files).ok().filter(is_sound) else { return HashMap::new() };
    let blocks: Vec<_> = blocks(&analysis).collect();
    let Some(&(_, first)) = blocks.first() else { return HashMap::new() };
    let diagnostics = match check_headers(&analysis, &COptions::default()) {
        Ok(checked) => checked.diagnostics,
        Err(error) => {
            let keyword = Span { end: first.start + "extern".len() as u32, ..first };
            vec![Diagnostic::warning(keyword, "the `extern` blocks could not be checked").label(error.to_string())]
        }
    };
    blocks.into_iter().map(|(block, span)| (block, diagnostics_within(span, &diagnostics))).collect()
}

/// The diagnostics inside a block, with spans that count from its start.
fn diagnostics_within(block: Span, diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut inside = Vec::new();
    for diagnostic in diagnostics {
        let Span { file, start, end } = diagnostic.span;
        if file == block.file && block.start <= start && end <= block.end {
            let span = Span { file, start: start - block.start, end: end - block.start };
            inside.push(Diagnostic { span, related: Vec::new(), ..diagnostic.clone() });
        }
    }
    inside
}
