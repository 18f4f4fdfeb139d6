//! Reads the disk.

use super::COptions;
use super::headers::import_headers;
use super::inputs::Inputs;
use super::toolchain::ChosenCompiler;
use crate::diagnostic::Diagnostic;
use crate::load::{Files, HeaderModule, HeaderRequest, without_dots};
use crate::source::LARGEST_FILE;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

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

    fn import_headers(&self, request: &HeaderRequest) -> Result<Vec<HeaderModule>, Vec<Diagnostic>> {
        import_headers(request, &ChosenCompiler::new(&COptions::default()), &mut Inputs::default())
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
