//! The loader's view of files. The caller supplies them, so the loader itself never touches the disk.

use super::{HeaderModule, HeaderRequest};
use crate::diagnostic::Diagnostic;
use std::collections::HashMap;
use std::io;
use std::path::{Component, Path, PathBuf};

/// The files that a program may import.
pub trait Files {
    /// A file's bytes; an error of kind `NotFound` if there is no such file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The one name of a file or folder, however it is reached.
    fn canonical(&self, path: &Path) -> PathBuf {
        without_dots(path)
    }

    /// A module for each of the request's imports. That takes a C compiler, which only the [`Disk`](crate::Disk) has.
    #[doc(hidden)]
    fn import_headers(&self, request: &HeaderRequest) -> Result<Vec<HeaderModule>, Vec<Diagnostic>> {
        Err(request.refusal("C headers can be imported only by a program on the disk"))
    }
}

/// Texts by path, and nothing else.
impl Files for HashMap<PathBuf, String> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let text = self.get(path).or_else(|| self.get(&without_dots(path)));
        text.map(|text| text.clone().into_bytes()).ok_or(io::ErrorKind::NotFound.into())
    }
}

/// The path with `.` and `folder/..` taken out, which names the same file unless `folder` is a link.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

/// The folder that holds a file, past any link to the file: where its imports and headers are looked for.
pub fn folder_of(path: &Path, files: &dyn Files) -> PathBuf {
    let written = path.parent().unwrap_or(path);
    match files.canonical(path).parent() {
        Some(real) if real != files.canonical(written) => real.to_owned(),
        _ => written.to_owned(),
    }
}

/// The system's reason for a failure, without its number.
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}
