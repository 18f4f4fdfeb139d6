//! Writes files whole or not at all.

use super::{Error, Result};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

/// Permissions of a new file, before the umask.
pub const PLAIN: u32 = 0o666;
pub const EXECUTABLE: u32 = 0o777;

const DESCRIPTORS: [&str; 3] = ["/dev/stdout", "/dev/stderr", "/dev/fd"];
const PRIVATE: u32 = 0o600;

/// Replaces the file at `path`, or the one that it links to, in one step. A device or pipe is written to instead.
pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let written = match fs::metadata(path) {
        // Renaming would part `/dev/stdout` from the file that the shell opened.
        Ok(existing) if !existing.is_file() || DESCRIPTORS.iter().any(|name| path.starts_with(name)) => {
            fs::File::options().append(true).open(path).and_then(|mut file| file.write_all(bytes))
        }
        Ok(_) => path.canonicalize().and_then(|target| replace(&target, bytes, mode)),
        Err(_) => replace(path, bytes, mode),
    };
    written.map_err(Error::cannot("write", path))
}

/// Like [`write`] for a source file: it keeps its permissions exactly, and is refused if it may not be written.
pub fn rewrite(path: &Path, bytes: &[u8]) -> Result<()> {
    let attempt = || {
        let target = path.canonicalize()?;
        let existing = fs::metadata(&target)?;
        if !existing.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        fs::File::options().write(true).open(&target)?;
        let file = write_beside(&target, bytes, PRIVATE)?;
        // Only root may give a file away; for anyone else it is already theirs, or becomes so.
        let _ = std::os::unix::fs::fchown(&file, Some(existing.uid()), Some(existing.gid()));
        file.as_file().set_permissions(existing.permissions())?;
        file.as_file().sync_all()?;
        Ok(file.into_temp_path().persist(target)?)
    };
    attempt().map_err(Error::cannot("write", path))
}

pub(super) fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    Ok(write_beside(path, bytes, mode)?.into_temp_path().persist(path)?)
}

fn write_beside(path: &Path, bytes: &[u8], mode: u32) -> io::Result<tempfile::NamedTempFile> {
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    let mut builder = tempfile::Builder::new();
    let builder = builder.prefix(".lamc-").permissions(Permissions::from_mode(mode));
    let mut file = builder.tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file)
}

/// Writes to standard output. A reader that has gone, as `head` does, is no fault.
pub fn print(text: &str) -> Result<()> {
    match write_all(io::stdout(), text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Message(format!("cannot write to standard output: {}", crate::load::reason(&error))))
        }
        _ => Ok(()),
    }
}

/// Unlike the standard library's streams, this reports a closed descriptor, and waits for one that does not block.
pub(super) fn write_all(stream: impl AsFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match retry_on_intr(|| rustix::io::write(&stream, bytes)) {
            Ok(count) => bytes = &bytes[count..],
            Err(Errno::AGAIN) => drop(retry_on_intr(|| poll(&mut [PollFd::new(&stream, PollFlags::OUT)], None))?),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Like [`write`] for a plain file, first creating the folders that lead to it.
pub fn write_with_folders(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(Error::cannot("create", folder))?;
    write(path, bytes, PLAIN)
}
