//! Turns the lists of files that the compiler and the linker read into inputs.
//!
//! A tool lists only what it found. A file that later appears earlier on its search path changes the result too, so
//! every other place where each name could have been found is watched as well.

mod includes;
mod rules;

pub use rules::prerequisites;

use super::Result;
use super::files::{self, Disk};
use super::inputs::Inputs;
use super::toolchain::Toolchain;
use crate::load::Files;
use includes::{header_names, quoted_includes, tested_headers};
use object::read::archive::ArchiveFile;
use rules::linker_prerequisites;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// One run of the compiler or the linker.
pub struct Reading<'a> {
    /// The make rule in which the tool listed the files that it read.
    pub rule: &'a Path,
    pub flags: &'a [OsString],
    pub started: SystemTime,
}

impl Toolchain {
    /// What an object depends on: the compiler, the source and its headers.
    pub fn inputs_of_compiling(&self, reading: &Reading) -> Result<Inputs> {
        let read = prerequisites(&fs::read(reading.rule).unwrap_or_default());
        let mut folders = folders_in(reading.flags, &["-iquote", "-I"]);
        folders.extend_from_slice(&self.survey()?.header_folders);

        // The names that were looked for along the search path, and the other places that were tried.
        let mut names = names_within(&folders, &read);
        let mut places = BTreeSet::new();
        let texts: Vec<_> = read.iter().map(|file| read_regular(file)).collect();
        let mut tests_a_macro = false;
        for (file, text) in read.iter().zip(&texts) {
            places.extend(quoted_includes(text).map(|name| file.with_file_name(name)));
            // The compiler does not list a header that is only tested for.
            for tested in tested_headers(text) {
                if let Some(name) = tested {
                    places.insert(file.with_file_name(name));
                    names.insert(name.into());
                } else {
                    tests_a_macro = true;
                }
            }
        }
        // The macro in `__has_include(MACRO)` could stand for any header's name in the files or the flags.
        if tests_a_macro {
            let flags = reading.flags.iter().map(|flag| flag.to_string_lossy().into_owned());
            for text in texts.into_iter().chain(flags) {
                names.extend(header_names(&text).map(PathBuf::from));
            }
            folders.extend(read.iter().filter_map(|file| file.parent()).map(Path::to_owned));
        }
        places.extend(places_for(&names, &folders));
        self.inputs_of(reading, &read, &places)
    }

    /// What a linked file depends on: the linker's scripts, objects and libraries.
    pub fn inputs_of_linking(&self, reading: &Reading) -> Result<Inputs> {
        let mut read = linker_prerequisites(&fs::read(reading.rule).unwrap_or_default());
        let mut folders = folders_in(reading.flags, &["-L"]);
        folders.extend_from_slice(&self.survey()?.library_folders);
        // The linker also has folders of its own, which the compiler does not know.
        let found = read.iter().filter(|file| is_library(file) && !self.cache.holds(file));
        folders.extend(found.filter_map(|file| file.parent()).map(Path::to_owned));

        let mut names = names_within(&folders, &read);
        // `-lname` may find either kind of library.
        let libraries: Vec<_> = names.iter().filter(|name| is_library(name)).cloned().collect();
        names.extend(libraries.iter().flat_map(|name| ["a", "so"].map(|kind| name.with_extension(kind))));
        read.extend(read.iter().flat_map(|file| thin_members(file)).collect::<Vec<_>>());
        self.inputs_of(reading, &read, &places_for(&names, &folders))
    }

    /// A file that changed while the tool ran is unknown: the tool may have seen it before or after.
    fn inputs_of(&self, reading: &Reading, read: &[PathBuf], places: &BTreeSet<PathBuf>) -> Result<Inputs> {
        let mut inputs = self.survey()?.parts.clone();
        if read.is_empty() {
            inputs.add_unknown(reading.rule);
        }
        // The cache's own files are named after what they were made from.
        for file in read.iter().filter(|file| !self.cache.holds(file)) {
            if !inputs.add(file) || files::changed_since(file, reading.started) {
                inputs.add_unknown(file);
            }
        }
        for place in places.iter().filter(|place| !self.cache.holds(place)) {
            if inputs.add_place(place) && files::changed_since(place, reading.started) {
                inputs.add_unknown(place);
            }
        }
        Ok(inputs)
    }
}

/// The text of a regular file. A pipe is left unread.
fn read_regular(file: &Path) -> String {
    String::from_utf8_lossy(&files::read_if_starts_with(file, b"").unwrap_or_default()).into_owned()
}

/// The folders that lamc's own flags name. It writes each option and its value as one word.
pub fn folders_in(flags: &[OsString], options: &[&str]) -> Vec<PathBuf> {
    let value = |flag: &OsString| {
        let folder = options.iter().find_map(|option| flag.as_bytes().strip_prefix(option.as_bytes()))?;
        (!folder.is_empty()).then(|| PathBuf::from(OsStr::from_bytes(folder)))
    };
    flags.iter().filter_map(value).collect()
}

/// The names by which a search of the folders could have found the files.
fn names_within(folders: &[PathBuf], files: &[PathBuf]) -> BTreeSet<PathBuf> {
    // Tools drop a leading `./`, and gcc resolves the links in a system header's path.
    let plain = |path: &'_ PathBuf| path.strip_prefix(".").unwrap_or(path).to_owned();
    let spellings: BTreeSet<_> = folders.iter().flat_map(|folder| [plain(folder), Disk.canonical(folder)]).collect();
    let mut names = BTreeSet::new();
    for file in files.iter().map(plain) {
        let within = spellings.iter().filter_map(|folder| file.strip_prefix(folder).ok());
        names.extend(within.filter(|name| name.is_relative() && !name.starts_with("..")).map(Path::to_owned));
    }
    names
}

/// Each name in each folder. A folder that is listed under several paths is taken once.
fn places_for(names: &BTreeSet<PathBuf>, folders: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut seen = BTreeSet::new();
    let distinct = folders.iter().filter(|folder| seen.insert(Disk.canonical(folder)));
    distinct.flat_map(|folder| names.iter().map(|name| folder.join(name))).collect()
}

fn is_library(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "a" || extension == "so")
}

/// The objects that a thin archive only points to. GNU ld does not list them.
fn thin_members(archive: &Path) -> Vec<PathBuf> {
    let Some(bytes) = files::read_if_starts_with(archive, &object::archive::THIN_MAGIC) else { return Vec::new() };
    let members = ArchiveFile::parse(&bytes[..]).into_iter().flat_map(|parsed| parsed.members()).flatten();
    members.map(|member| archive.with_file_name(OsStr::from_bytes(member.name()))).collect()
}
