//! The editor's open documents over the disk, and the programs that they are part of.

use super::places;
use super::snapshot::Snapshot;
use crate::driver::{self, embedded, load::STANDARD_FOLDER};
use crate::source::{FileId, Sources, Span};
use crate::{Disk, Files};
use lsp_types::{InitializeParams, Location, TextDocumentPositionParams, Uri};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use walkdir::WalkDir;

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub text: String,
}

impl Document {
    /// The text as a source file, for finding places in it without checking it.
    pub fn alone(&self) -> (Sources, FileId) {
        let mut sources = Sources::default();
        let file = sources.add(PathBuf::new(), self.text.clone());
        (sources, file)
    }
}

/// Every path here is canonical.
pub struct Workspace {
    pub documents: BTreeMap<PathBuf, Document>,
    /// The document that was changed last.
    pub latest: Option<PathBuf>,
    folders: Vec<PathBuf>,
    /// Where the standard library's sources are written, if the cache can be used.
    standard_folder: Option<PathBuf>,
    /// By root, until anything changes.
    snapshots: HashMap<PathBuf, Rc<Snapshot>>,
}

/// A workspace in which some files have other text.
pub struct Edited<'w>(pub &'w Workspace, pub &'w HashMap<PathBuf, String>);

impl Files for Workspace {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let open = self.documents.get(&self.canonical(path));
        open.map_or_else(|| Disk.read(path), |document| Ok(document.text.clone().into_bytes()))
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        Disk.canonical(path)
    }
}

impl Files for Edited<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.1.get(&self.canonical(path)).map_or_else(|| self.0.read(path), |text| Ok(text.clone().into_bytes()))
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        Disk.canonical(path)
    }
}

impl Workspace {
    pub fn new(params: &InitializeParams) -> Self {
        #[expect(deprecated, reason = "some editors send nothing else")]
        let root = params.root_uri.iter();
        let folders = params.workspace_folders.iter().flatten().map(|folder| &folder.uri).chain(root);
        Self {
            documents: BTreeMap::new(),
            latest: None,
            folders: folders.map(places::path_of).collect::<BTreeSet<_>>().into_iter().collect(),
            standard_folder: driver::standard_sources().ok().map(|folder| Disk.canonical(&folder)),
            snapshots: HashMap::new(),
        }
    }

    pub fn set_text(&mut self, uri: Uri, version: i32, text: String) {
        let path = places::path_of(&uri);
        self.latest = Some(path.clone());
        self.documents.insert(path, Document { uri, version, text });
        self.forget_snapshots();
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.remove(&places::path_of(uri));
        self.forget_snapshots();
    }

    pub fn forget_snapshots(&mut self) {
        self.snapshots.clear();
    }

    pub fn is_standard(&self, path: &Path) -> bool {
        self.standard_folder.as_ref().is_some_and(|folder| path.starts_with(folder))
    }

    /// The checked program that holds a file, and which of its files that is.
    pub fn snapshot(&mut self, path: &Path) -> Option<(Rc<Snapshot>, FileId)> {
        if !self.snapshots.get(path).is_some_and(|snapshot| self.is_standard(path) || self.is_current(snapshot)) {
            let snapshot = match embedded::STANDARD_MODULES.iter().find(|file| path.ends_with(file.path)) {
                // A standard module can only be checked as one, so it is imported into an empty program.
                Some(file) if self.is_standard(path) => {
                    let root = PathBuf::from("main.lam");
                    let text = format!("import {};", embedded::module_name(file));
                    Snapshot::take(&root, &HashMap::from([(root.clone(), text)]), None)?
                }
                _ => Snapshot::take(path, self, None)?,
            };
            self.snapshots.insert(path.to_owned(), Rc::new(snapshot));
        }
        let snapshot = Rc::clone(&self.snapshots[path]);
        let file = self.file_in(&snapshot, path)?;
        Some((snapshot, file))
    }

    /// A file that is not open can change on disk without notice.
    fn is_current(&self, snapshot: &Snapshot) -> bool {
        snapshot.analysis.modules.iter().filter(|module| !module.standard).all(|module| {
            let path = &snapshot.paths[module.file.index()];
            self.documents.contains_key(path)
                || Disk.read(path).is_ok_and(|bytes| bytes == snapshot.file(module.file).text.as_bytes())
        })
    }

    /// The snapshot, file and offset that a request is about.
    pub fn cursor(&mut self, place: &TextDocumentPositionParams) -> Option<(Rc<Snapshot>, FileId, u32)> {
        let (snapshot, file) = self.snapshot(&places::path_of(&place.text_document.uri))?;
        let offset = places::offset(snapshot.file(file), place.position);
        Some((snapshot, file, offset))
    }

    pub fn file_in(&self, snapshot: &Snapshot, path: &Path) -> Option<FileId> {
        (0..snapshot.paths.len()).map(FileId::new).find(|&file| self.path_in(snapshot, file) == path)
    }

    /// Where the editor finds a file.
    pub fn path_in(&self, snapshot: &Snapshot, file: FileId) -> PathBuf {
        let path = &snapshot.paths[file.index()];
        match (path.strip_prefix(STANDARD_FOLDER), &self.standard_folder) {
            (Ok(name), Some(folder)) => folder.join(name),
            _ => path.clone(),
        }
    }

    pub fn uri(&self, path: &Path) -> Option<Uri> {
        match self.documents.get(path) {
            Some(document) => Some(document.uri.clone()),
            None => places::uri_of(path).filter(|_| path.is_absolute()),
        }
    }

    pub fn location(&self, snapshot: &Snapshot, span: Span) -> Option<Location> {
        let uri = self.uri(&self.path_in(snapshot, span.file))?;
        Some(Location { uri, range: places::range(snapshot.file(span.file), span) })
    }

    /// Programs, each with its root, that between them hold every file of the workspace in which `word` is written.
    pub fn programs_with(&mut self, word: &str, beside: &Path) -> Vec<(PathBuf, Rc<Snapshot>)> {
        let is_skipped =
            |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        let trees = self
            .folders
            .iter()
            .map(WalkDir::new)
            .chain(beside.parent().map(|folder| WalkDir::new(folder).max_depth(1)));
        let entries = trees.flat_map(|tree| tree.into_iter().filter_entry(|entry| !is_skipped(entry))).flatten();
        let sources = entries
            .filter(|entry| entry.path().extension().is_some_and(|kind| kind == "lam") && entry.path().is_file());
        let paths: BTreeSet<PathBuf> =
            sources.map(|entry| Disk.canonical(entry.path())).chain(self.documents.keys().cloned()).collect();
        let mut roots = Vec::new();
        for path in paths.into_iter().filter(|path| !self.is_standard(path)) {
            let bytes = self.read(&path).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            if text.contains(word) {
                roots.push((text.matches("import").count(), path));
            }
        }
        // Those with the most imports are likely to hold the others.
        roots.sort_by_key(|&(imports, _)| std::cmp::Reverse(imports));
        let mut programs: Vec<(PathBuf, Rc<Snapshot>)> = Vec::new();
        for (_, root) in roots {
            if !programs.iter().any(|(_, program)| program.paths.contains(&root)) {
                programs.extend(self.snapshot(&root).map(|(program, _)| (root, program)));
            }
        }
        programs
    }
}
