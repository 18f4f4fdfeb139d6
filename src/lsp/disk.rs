//! Reads files that are not open, and notices when one of them changes, appears or goes.

use super::uris;
use crate::driver::Disk;
use crate::load::Files;
use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

/// Where a file really was and what it held, or why it could not be read.
type State = Result<(PathBuf, blake3::Hash), io::ErrorKind>;

#[derive(Default)]
pub struct WatchedFiles {
    seen: RefCell<HashMap<PathBuf, State>>,
}

impl WatchedFiles {
    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let result = read(path);
        self.seen.borrow_mut().entry(path.to_owned()).or_insert_with(|| state(path, &result));
        result
    }

    pub fn have_changed(&self) -> bool {
        self.seen.borrow().iter().any(|(path, seen)| state(path, &read(path)) != *seen)
    }

    pub fn forget(&mut self) {
        self.seen.get_mut().clear();
    }
}

fn state(path: &Path, result: &io::Result<Vec<u8>>) -> State {
    result.as_ref().map(|bytes| (uris::canonical(path), blake3::hash(bytes))).map_err(io::Error::kind)
}

/// A file as an editor would show it, so without a byte-order mark.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    // A pipe might never answer, or be the server's own input.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Disk.read(path)?;
    let mark = "\u{feff}".as_bytes();
    if bytes.starts_with(mark) {
        bytes.drain(..mark.len());
    }
    Ok(bytes)
}
