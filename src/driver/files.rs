//! Where source text comes from: the disk, or memory.

use crate::source::LARGEST_FILE;
use std::collections::HashMap;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The files that a program may import.
pub trait Files {
    /// A file's bytes; an error of kind `NotFound` if there is no such file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The one name of a file or folder, however it is reached.
    fn canonical(&self, path: &Path) -> PathBuf {
        without_dots(path)
    }
}

/// The file system.
#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = std::fs::File::open(path)?;
        // One byte past the limit is enough to have the file refused.
        let most = LARGEST_FILE as u64 + 1;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
        file.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        let path = Path::new(".").join(path);
        path.canonicalize().or_else(|_| std::path::absolute(&path).map(|path| without_dots(&path))).unwrap_or(path)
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

/// The bytes of a regular file that starts with `prefix`. Any other file is read no further than that.
pub(super) fn read_if_starts_with(path: &Path, prefix: &[u8]) -> Option<Vec<u8>> {
    let mut file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
    let mut bytes = vec![0; prefix.len()];
    file.read_exact(&mut bytes).ok().filter(|()| bytes == prefix)?;
    file.read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// When a file was last written, moved or dated. Unlike its date, no tool can set this back.
pub(super) fn change_time(file: &std::fs::Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

pub(super) fn changed_since(path: &Path, time: SystemTime) -> bool {
    std::fs::metadata(path).map_or(true, |file| change_time(&file) > time)
}

/// The system's reason for a failure, without its number.
pub fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}
