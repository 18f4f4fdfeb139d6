//! The editor's open documents over the disk, and the programs that they are part of.

use super::disk::{self, WatchedFiles};
use super::snapshot::Snapshot;
use super::uris;
use crate::diagnostic::Diagnostic;
use crate::driver::Disk;
use crate::load::{Files, HeaderModule, HeaderRequest, STANDARD_FOLDER};
use crate::source::{FileId, Span};
use crate::{driver, embedded};
use lsp_types::{Location, TextDocumentPositionParams, Uri};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use walkdir::{DirEntry, WalkDir};

pub struct Document {
    pub uri: Uri,
    pub version: Option<i32>,
    pub text: String,
    /// Whether the document stands for no file, as an old revision or an untitled buffer does. It has a made-up path,
    /// so it can import files but nothing imports it.
    is_detached: bool,
}

/// Every path here is canonical.
pub struct Workspace {
    pub documents: BTreeMap<PathBuf, Document>,
    /// The document that was changed last.
    pub latest: Option<PathBuf>,
    /// Counts the times that files on the disk may have changed.
    pub disk_version: u64,
    folders: BTreeSet<PathBuf>,
    /// Where the standard library's sources are written, if the cache can be used.
    standard_folder: Option<PathBuf>,
    /// By root, until anything changes.
    snapshots: HashMap<PathBuf, Rc<Snapshot>>,
    /// What those snapshots read from the disk, or looked for in vain.
    watched: WatchedFiles,
}

/// A workspace in which some files have other text.
pub struct Edited<'w>(pub &'w Workspace, pub &'w HashMap<PathBuf, String>);

impl Files for Workspace {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let open = self.documents.get(&self.canonical(path));
        open.map_or_else(|| self.watched.read(path), |document| Ok(document.text.clone().into_bytes()))
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        uris::canonical(path)
    }

    fn import_headers(&self, request: &HeaderRequest) -> Result<Vec<HeaderModule>, Vec<Diagnostic>> {
        // Reading a header beside its module has it watched.
        for (binding, folder) in &request.bindings {
            let _ = self.watched.read(&folder.join(&binding.header.value));
        }
        Disk.import_headers(request)
    }
}

impl Files for Edited<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.1.get(&self.canonical(path)).map_or_else(|| self.0.read(path), |text| Ok(text.clone().into_bytes()))
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        self.0.canonical(path)
    }

    fn import_headers(&self, request: &HeaderRequest) -> Result<Vec<HeaderModule>, Vec<Diagnostic>> {
        self.0.import_headers(request)
    }
}

impl Workspace {
    pub fn new() -> Self {
        Self {
            documents: BTreeMap::new(),
            latest: None,
            disk_version: 0,
            folders: BTreeSet::new(),
            standard_folder: driver::standard_sources().ok().map(|folder| Disk.canonical(&folder)),
            snapshots: HashMap::new(),
            watched: WatchedFiles::default(),
        }
    }

    pub fn change_folders(&mut self, added: &[Uri], removed: &[Uri]) {
        for folder in removed.iter().filter_map(uris::file_of) {
            self.folders.remove(&folder);
        }
        self.folders.extend(added.iter().filter_map(uris::file_of));
    }

    /// The path of the document that was opened with exactly this URI.
    fn opened_as(&self, uri: &Uri) -> Option<PathBuf> {
        self.documents.iter().find(|(_, document)| document.uri == *uri).map(|(path, _)| path.clone())
    }

    /// The path of an open document, or else of a local file.
    pub fn path_of(&self, uri: &Uri) -> Option<PathBuf> {
        self.opened_as(uri).or_else(|| uris::file_of(uri))
    }

    pub fn document(&self, uri: &Uri) -> Option<(&PathBuf, &Document)> {
        self.documents.get_key_value(&self.path_of(uri)?)
    }

    /// A file that is already open under another name, through a link, keeps that buffer.
    pub fn open(&mut self, uri: Uri, version: Option<i32>, text: String) {
        self.close(&uri);
        let file = uris::file_of(&uri).filter(|path| !self.documents.contains_key(path));
        let is_detached = file.is_none();
        let path = file.unwrap_or_else(|| self.made_up_path(&uri));
        self.documents.insert(path.clone(), Document { uri, version, text, is_detached });
        self.latest = Some(path);
    }

    /// `git:/app/main.lam?HEAD` gets `/app/main.lam#1`, which gives it that module's name and imports.
    fn made_up_path(&self, uri: &Uri) -> PathBuf {
        let written = self.folders.first().map_or(Path::new("."), |folder| folder).join(uris::written_path(uri));
        let mut path = uris::canonical(&written);
        if path.is_dir() {
            path.push("untitled");
        }
        let mut numbered = (1..).map(|number| path.with_extension(format!("lam#{number}")));
        numbered.find(|path| !self.documents.contains_key(path)).expect("some number is free")
    }

    pub fn change(&mut self, uri: Uri, version: Option<i32>, text: String) {
        self.latest = self.path_of(&uri);
        match self.latest.as_ref().and_then(|path| self.documents.get_mut(path)) {
            Some(document) => (document.version, document.text) = (version, text),
            None => self.open(uri, version, text),
        }
        self.forget_snapshots();
    }

    pub fn close(&mut self, uri: &Uri) {
        if let Some(path) = self.opened_as(uri) {
            self.documents.remove(&path);
        }
        self.forget_snapshots();
    }

    fn forget_snapshots(&mut self) {
        self.snapshots.clear();
        self.watched.forget();
    }

    pub fn disk_has_changed(&self) -> bool {
        self.watched.have_changed()
    }

    /// Drops all that was worked out from the disk.
    pub fn forget_the_disk(&mut self) {
        self.disk_version += 1;
        self.forget_snapshots();
    }

    pub fn is_standard(&self, path: &Path) -> bool {
        self.standard_folder.as_ref().is_some_and(|folder| path.starts_with(folder))
    }

    /// The checked program that holds a file, and which of its files that is.
    pub fn snapshot(&mut self, path: &Path) -> Option<(Rc<Snapshot>, FileId)> {
        if !self.snapshots.contains_key(path) {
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

    /// The snapshot, file and offset that a request is about.
    pub fn cursor(&mut self, place: &TextDocumentPositionParams) -> Option<(Rc<Snapshot>, FileId, u32)> {
        let (snapshot, file) = self.snapshot(&self.path_of(&place.text_document.uri)?)?;
        let offset = snapshot.offset(file, place.position);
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
            None => uris::uri_of(path).filter(|_| path.is_absolute()),
        }
    }

    pub fn location(&self, snapshot: &Snapshot, span: Span) -> Option<Location> {
        let uri = self.uri(&self.path_in(snapshot, span.file))?;
        Some(Location { uri, range: snapshot.range(span) })
    }

    /// Programs, each with its root, that between them hold every file of the workspace in which `word` is written.
    pub fn programs_with(&mut self, word: &str, beside: &Path) -> Vec<(PathBuf, Rc<Snapshot>)> {
        let mut roots = Vec::new();
        for path in self.user_sources(beside) {
            // Files that only this search reads need no watching.
            let bytes = if self.documents.contains_key(&path) { self.read(&path) } else { disk::read(&path) };
            let bytes = bytes.unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            if text.contains(word) {
                roots.push((text.matches("import").count(), path));
            }
        }
        // Those with the most imports are likely to hold the others.
        roots.sort_by_key(|&(imports, _)| std::cmp::Reverse(imports));
        let mut programs: Vec<(PathBuf, Rc<Snapshot>)> = Vec::new();
        for (_, root) in roots {
            let is_covered = programs.iter().any(|(_, program)| program.paths.contains(&root));
            if !is_covered && let Some((program, _)) = self.snapshot(&root) {
                programs.push((root, program));
            }
        }
        programs
    }

    /// The sources in the workspace's folders, those in the same folder as `beside`, and the open ones.
    fn user_sources(&self, beside: &Path) -> BTreeSet<PathBuf> {
        let mut paths = BTreeSet::new();
        for folder in &self.folders {
            paths.extend(sources_in(WalkDir::new(folder)));
        }
        if let Some(folder) = beside.parent() {
            paths.extend(sources_in(WalkDir::new(folder).max_depth(1)));
        }
        for (path, document) in &self.documents {
            if !document.is_detached || path == beside {
                paths.insert(path.clone());
            }
        }
        paths.retain(|path| !self.is_standard(path));
        paths
    }
}

/// The canonical paths of the `.lam` files in a tree, apart from hidden files and folders.
fn sources_in(tree: WalkDir) -> impl Iterator<Item = PathBuf> {
    let is_hidden = |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let paths = tree.into_iter().filter_entry(move |entry| !is_hidden(entry)).flatten().map(DirEntry::into_path);
    paths.filter(|path| path.extension() == Some("lam".as_ref()) && path.is_file()).map(|path| uris::canonical(&path))
}
