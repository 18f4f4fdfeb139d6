//! A private, bounded folder of things that were built before.
//!
//! An entry is a file named by its key, beside a record of the inputs that it was made from. The record starts with
//! one checksum of both, so an entry that is damaged, half-written or mixed up by a race is simply absent. Files
//! arrive by renaming, and nothing needs a lock to be right.

use super::inputs::{Digest, Inputs, digest};
use super::{Error, Result, output};
use crate::embedded;
use rustix::fs::{Access, FlockOperation, StatVfsMountFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};
use std::{env, io};
use tempfile::TempDir;

const PRIVATE: u32 = 0o700;
const LARGEST_SIZE: u64 = 256 << 20;
/// Measuring a full cache takes longer than a small build.
const TRIM_INTERVAL: Duration = Duration::from_secs(60);
/// A folder that nothing has used for this long belongs to an older lamc, or to a build that was killed.
const FOLDER_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const TRIM_STAMP: &str = "trimmed";

pub struct Cache {
    root: PathBuf,
    /// What has been found unchanged since the cache was opened. Most entries of one program share their headers.
    confirmed: Mutex<Inputs>,
}

impl Cache {
    /// Opens the first usual place that can be made private to this user.
    pub fn open() -> Result<Self> {
        let root = usual_places().into_iter().find(|place| claim(place).unwrap_or(false));
        let advice = "found no folder for the build cache; set XDG_CACHE_HOME to one that you can write";
        Ok(Self { root: root.ok_or_else(|| Error::Message(advice.to_owned()))?, confirmed: Mutex::default() })
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.root)
    }

    /// Where the entry with this key is, or would be.
    pub fn path(&self, key: Digest, extension: &str) -> PathBuf {
        self.root.join(&key.to_hex()[..32]).with_extension(extension)
    }

    /// The inputs of the entry at `path`, if it is whole and none of them has changed.
    pub fn find(&self, path: &Path) -> Option<Inputs> {
        let record_path = path.with_extension("record");
        let record = read_intact(&record_path)?;
        let (checksum, listed) = record.split_first_chunk()?;
        let inputs = Inputs::from_bytes(listed)?;
        let is_current = inputs.are_unchanged(&mut *self.confirmed.lock().ok()?);
        (is_current && digest((listed, read_intact(path)?)) == *checksum).then_some(inputs)
    }

    pub fn store(&self, path: &Path, bytes: &[u8], inputs: &Inputs) -> Result<()> {
        let listed = inputs.to_bytes();
        self.place(path, bytes)?;
        self.place(&path.with_extension("record"), &[digest((&listed[..], bytes)).as_bytes(), &listed[..]].concat())
    }

    /// Like `find`, for an entry that `store_value` made.
    pub fn find_value<T: DeserializeOwned>(&self, path: &Path) -> Option<(T, Inputs)> {
        let inputs = self.find(path)?;
        Some((serde_json::from_slice(&fs::read(path).ok()?).ok()?, inputs))
    }

    pub fn store_value(&self, path: &Path, value: &impl Serialize, inputs: &Inputs) -> Result<()> {
        let bytes = serde_json::to_vec(value).map_err(|error| Error::cannot("write", path)(error.into()))?;
        self.store(path, &bytes, inputs)
    }

    /// Makes sure that a file in the cache holds exactly `bytes`.
    pub fn place(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        if read_intact(path).is_some_and(|present| present == bytes) {
            return Ok(());
        }
        if path.is_dir() {
            let _ = fs::remove_dir_all(path);
        }
        output::replace(path, bytes, PRIVATE).map_err(Error::cannot("write", path))
    }

    /// A folder of embedded files that lasts from one build to the next.
    pub fn folder(&self, name: &str, files: &[embedded::File]) -> Result<PathBuf> {
        let path = self.path(digest((name, embedded::FINGERPRINT)), "");
        if !path.is_dir() {
            // Unlinking cannot remove a folder that another build has just made.
            let _ = fs::remove_file(&path);
        }
        claim(&path).map_err(Error::cannot("create", &path))?;
        mark_used(&path);
        for file in files {
            if let Some((inner, _)) = file.path.split_once('/') {
                claim(&path.join(inner)).map_err(Error::cannot("create", &path))?;
            }
            self.place(&path.join(file.path), file.text.as_bytes())?;
        }
        Ok(path)
    }

    /// A folder for one build's temporary files.
    pub fn scratch(&self) -> Result<TempDir> {
        TempDir::with_prefix_in("scratch-", &self.root).map_err(Error::cannot("write in", &self.root))
    }

    /// Waits for any other build that is making the same slow entry. The system frees the lock of a killed build.
    pub fn take_turn(&self, path: &Path) -> Option<File> {
        let lock = File::create(path.with_extension("lock")).ok()?;
        rustix::fs::flock(&lock, FlockOperation::LockExclusive).ok().map(|()| lock)
    }

    /// Now and then, removes what was used longest ago. What cannot be removed is left.
    pub fn trim(&self) {
        let stamp = self.root.join(TRIM_STAMP);
        if fs::metadata(&stamp).is_ok_and(|stamp| idle_time(&stamp) < TRIM_INTERVAL) {
            return;
        }
        let _ = self.place(&stamp, b"");
        let entries = fs::read_dir(&self.root).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect();
        entries.sort_by_cached_key(|(_, metadata)| std::cmp::Reverse(metadata.modified().ok()));
        let mut size = 0;
        for (path, metadata) in entries {
            size += metadata.len().next_multiple_of(metadata.blksize().max(1));
            if metadata.is_dir() && idle_time(&metadata) > FOLDER_LIFETIME {
                let _ = fs::remove_dir_all(path);
            } else if size > LARGEST_SIZE && idle_time(&metadata) > TRIM_INTERVAL {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// Where the cache may be, best first.
fn usual_places() -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let mut places = Vec::new();
    places.extend(variable("XDG_CACHE_HOME").map(|cache| cache.join("lamc")));
    places.extend(variable("HOME").map(|home| home.join(".cache/lamc")));
    // Other users share these.
    let own_name = format!("lamc-{}", rustix::process::geteuid().as_raw());
    for temporary in variable("TMPDIR").into_iter().chain(["/tmp".into(), "/var/tmp".into()]) {
        places.push(temporary.join(&own_name));
    }
    places
}

/// Creates a private folder, and gives whether it is this user's own and can hold programs to run.
fn claim(folder: &Path) -> io::Result<bool> {
    DirBuilder::new().recursive(true).mode(PRIVATE).create(folder)?;
    let (link, target) = (fs::symlink_metadata(folder)?, fs::metadata(folder)?);
    if [link.uid(), target.uid()] != [rustix::process::geteuid().as_raw(); 2] {
        return Ok(false);
    }
    if target.mode() & 0o777 != PRIVATE {
        fs::set_permissions(folder, Permissions::from_mode(PRIVATE))?;
    }
    rustix::fs::access(folder, Access::WRITE_OK)?;
    Ok(!rustix::fs::statvfs(folder)?.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

/// Reads a file that still has the kind and permissions that the cache gave it, and marks it as used.
fn read_intact(path: &Path) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.mode() & PRIVATE == PRIVATE)?;
    mark_used(path);
    fs::read(path).ok()
}

fn mark_used(path: &Path) {
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

/// A date in the future counts as distant too, so that a clock once set wrong cannot stop trimming.
fn idle_time(metadata: &fs::Metadata) -> Duration {
    let elapsed = metadata.modified().map(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()));
    elapsed.unwrap_or(Duration::MAX)
}
