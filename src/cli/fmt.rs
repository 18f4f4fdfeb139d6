//! `lamc fmt`: finds the files, and replaces those that the formatter changes.

use lamc::driver::{Console, Error, Result, output};
use lamc::internal::syntax::decode;
use lamc::source::{LARGEST_FILE, Sources};
use lamc::{Disk, Files};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const STANDARD_INPUT: &str = "-";

/// A fault in one file does not stop the others from being formatted.
pub fn run(paths: &[PathBuf], check: bool, console: &Console) -> Result<()> {
    let default = [PathBuf::from(STANDARD_INPUT)];
    let paths = if paths.is_empty() { &default } else { paths };
    let results = paths.iter().flat_map(|path| find_sources(path)).map(|file| format_file(&file?, check, console));
    let faults = results.filter_map(Result::err).inspect(|error| console.error(error)).count();
    if faults == 0 { Ok(()) } else { Err(Error::Reported) }
}

/// The path itself, or the .lam files under a folder, leaving out hidden entries and links to other folders.
fn find_sources(path: &Path) -> Vec<Result<PathBuf>> {
    if path == Path::new(STANDARD_INPUT) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_hidden = |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries =
        WalkDir::new(path).min_depth(1).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry));
    let is_source = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "lam") && file.is_file();
    let unreadable = |error: walkdir::Error| {
        let folder = error.path().unwrap_or(path).to_owned();
        Error::cannot("read", &folder)(error.into())
    };
    let files = entries.map(|entry| entry.map(walkdir::DirEntry::into_path).map_err(unreadable));
    files.filter(|file| file.as_ref().map_or(true, is_source)).collect()
}

fn format_file(path: &Path, check: bool, console: &Console) -> Result<()> {
    let is_piped = path == Path::new(STANDARD_INPUT);
    let name = if is_piped { Path::new("<stdin>") } else { path };
    let bytes = if is_piped { read_standard_input() } else { Disk.read(path) };
    let mut sources = Sources::default();
    let (file, fault) = decode(&mut sources, name.to_owned(), bytes.map_err(Error::cannot("read", name))?);
    let text = &sources.files[file].text;
    match fault.map_or_else(|| lamc::format::format(text), |fault| Err(vec![fault])) {
        Err(errors) => console.report(&errors, &sources),
        Ok(formatted) if is_piped && !check => output::print(&formatted),
        Ok(formatted) if formatted == *text => Ok(()),
        Ok(_) if check => output::print(&format!("{} is not formatted\n", name.display())).and(Err(Error::Reported)),
        Ok(formatted) => output::rewrite(path, formatted.as_bytes()),
    }
}

fn read_standard_input() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}
