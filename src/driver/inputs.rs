//! The files that something was made from, and whether they still hold what they did.

use super::files::{Disk, Files};
use super::{Error, Result};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub type Digest = blake3::Hash;

/// Stands for a file that was looked for in vain: its appearing is a change too.
const ABSENT: Digest = Digest::from_bytes([0; blake3::OUT_LEN]);
/// Matches no file.
const UNKNOWN: Digest = Digest::from_bytes([1; blake3::OUT_LEN]);

/// A hash of any value, wide enough to name it.
pub fn digest(value: impl Hash) -> Digest {
    struct Wide(blake3::Hasher);
    impl Hasher for Wide {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }

        fn finish(&self) -> u64 {
            unreachable!("only the wide result is read")
        }
    }
    let mut hasher = Wide(blake3::Hasher::new());
    value.hash(&mut hasher);
    hasher.0.finalize()
}

#[derive(Clone, Debug, Default)]
pub struct Inputs(BTreeMap<PathBuf, Digest>);

/// Where a file really is decides what its imports and includes mean, so that counts beside its content.
fn fingerprint(path: &Path, bytes: &[u8]) -> Digest {
    digest((Disk.canonical(path), bytes))
}

/// Leaves a pipe unread.
fn current_fingerprint(path: &Path) -> Digest {
    if path.is_file() { fs::read(path).map_or(ABSENT, |bytes| fingerprint(path, &bytes)) } else { ABSENT }
}

impl Inputs {
    /// Notes what a file holds now, or that it is absent, and gives whether it exists.
    pub fn add(&mut self, path: &Path) -> bool {
        let now = current_fingerprint(path);
        self.note(path, now);
        now != ABSENT
    }

    /// Notes a file that was read in some state that cannot be seen again.
    pub fn add_unknown(&mut self, path: &Path) {
        self.note(path, UNKNOWN);
    }

    fn note(&mut self, path: &Path, seen: Digest) {
        let known = self.0.entry(path.to_owned()).or_insert(seen);
        if *known != seen {
            *known = UNKNOWN;
        }
    }

    pub fn extend(&mut self, other: &Inputs) {
        other.0.iter().for_each(|(path, &seen)| self.note(path, seen));
    }

    pub fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, seen)| current_fingerprint(path) == *seen)
    }

    /// Fails if writing `output` would destroy one of these files, or any other Lam source.
    pub fn protect_from(&self, output: &Path) -> Result<()> {
        let same = |input: &&PathBuf| input.is_file() && same_file::is_same_file(input, output).unwrap_or(false);
        match output.is_file().then(|| self.0.keys().find(same)).flatten() {
            Some(input) => Err(Error::Message(format!(
                "the output `{}` would overwrite the input `{}`; name another with `-o`",
                output.display(),
                input.display()
            ))),
            None if output.extension().is_some_and(|extension| extension == "lam") => {
                Err(Error::Message(format!("the output `{}` has the name of a source file", output.display())))
            }
            None => Ok(()),
        }
    }

    /// For each file: its digest, its path and a NUL.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|(path, seen)| [seen.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat()).collect()
    }

    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        let mut inputs = Self::default();
        while !bytes.is_empty() {
            let (seen, rest) = bytes.split_first_chunk()?;
            let end = rest.iter().position(|&byte| byte == 0)?;
            inputs.note(OsStr::from_bytes(&rest[..end]).as_ref(), Digest::from_bytes(*seen));
            bytes = &rest[end + 1..];
        }
        Some(inputs)
    }
}

/// The disk, noting every file that is read or missed.
#[derive(Default)]
pub struct WatchedDisk(pub RefCell<Inputs>);

impl Files for WatchedDisk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let result = Disk.read(path);
        self.0.borrow_mut().note(path, result.as_ref().map_or(ABSENT, |bytes| fingerprint(path, bytes)));
        result
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        Disk.canonical(path)
    }
}
