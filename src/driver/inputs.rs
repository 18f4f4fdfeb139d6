//! The files that something was made from, and whether they still hold what they did.

use super::files::{Disk, change_time, read_if_starts_with};
use super::headers::import_headers;
use super::toolchain::ChosenCompiler;
use super::{COptions, Error, Result};
use crate::diagnostic::Diagnostic;
use crate::load::{Files, HeaderModule, HeaderRequest};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::hash::{Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

pub type Digest = blake3::Hash;

/// A file that changed more recently may change again without getting a new time, on a file system with a coarse clock.
const SETTLING_TIME: Duration = Duration::from_secs(2);
/// A larger file, such as a compiler or a library, is known by its stamp alone once that has settled.
const LARGEST_HASHED: u64 = 256 << 10;
/// Starts the key of an environment variable.
const VARIABLE_PREFIX: &str = "$";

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

/// By path. The keys are compared as text, which is several times quicker than by their parts.
#[derive(Clone, Debug, Default)]
pub struct Inputs(BTreeMap<OsString, Seen>);

/// What was at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Seen {
    /// Nothing at all. It may stand for many files below it.
    Missing,
    /// Something whose content does not matter, or could not be read.
    Present { is_file: bool },
    /// A file that is unchanged if either its stamp or its content is.
    File { stamp: Option<Digest>, content: Option<Digest> },
    /// The value of an environment variable.
    Variable(Digest),
}

/// Matches no file.
const UNKNOWN: Seen = Seen::File { stamp: None, content: None };

/// Differs once a file has been written or replaced, and is much cheaper to get than a hash of its content.
pub fn stamp(file: &Metadata) -> Digest {
    digest((file.dev(), file.ino(), file.len(), file.modified().ok(), change_time(file)))
}

/// Differs for each build of lamc.
pub fn own_stamp() -> Option<Digest> {
    env::current_exe().and_then(fs::metadata).ok().map(|lamc| stamp(&lamc))
}

/// Where a file really is decides what its imports and includes mean, so that counts beside its content.
fn fingerprint(path: &Path, bytes: &[u8]) -> Digest {
    digest((Disk.canonical(path), bytes))
}

/// Leaves a pipe unread.
fn current_fingerprint(path: &Path) -> Option<Digest> {
    read_if_starts_with(path, b"").map(|bytes| fingerprint(path, &bytes))
}

impl Seen {
    fn place(path: &Path) -> Self {
        fs::metadata(path).map_or(Self::Missing, |found| Self::Present { is_file: found.is_file() })
    }

    fn file(path: &Path) -> Self {
        let Some(file) = fs::metadata(path).ok().filter(Metadata::is_file) else { return Self::place(path) };
        let has_settled = change_time(&file).elapsed().is_ok_and(|age| age > SETTLING_TIME);
        let content = (!has_settled || file.len() <= LARGEST_HASHED).then(|| current_fingerprint(path));
        Self::File { stamp: has_settled.then(|| stamp(&file)), content: content.flatten() }
    }

    fn variable(key: &Path) -> Self {
        Self::Variable(digest(key.to_str().and_then(|key| env::var_os(key.strip_prefix(VARIABLE_PREFIX)?))))
    }

    fn still_holds(self, path: &Path) -> bool {
        match self {
            Self::Missing | Self::Present { .. } => self == Self::place(path),
            Self::Variable(_) => self == Self::variable(path),
            Self::File { stamp: known, content } => {
                known.is_some_and(|known| fs::metadata(path).is_ok_and(|file| stamp(&file) == known))
                    || (content.is_some() && content == current_fingerprint(path))
            }
        }
    }

    /// One record for two sightings of a path. If they may differ, it matches nothing.
    fn merge(self, other: Self, path: &Path) -> Self {
        match (self, other) {
            _ if self == other => self,
            (file @ Self::File { .. }, Self::Present { is_file: true }) => file,
            (Self::Present { is_file: true }, file @ Self::File { .. }) => file,
            (Self::File { .. }, Self::File { .. }) if self.still_holds(path) && other.still_holds(path) => other,
            _ => UNKNOWN,
        }
    }

    /// A tag and two digests.
    fn to_bytes(self) -> Vec<u8> {
        let (tag, digests) = match self {
            Self::Missing => (b'm', [None, None]),
            Self::Present { is_file } => (if is_file { b'p' } else { b'o' }, [None, None]),
            Self::File { stamp, content } => (b'f', [stamp, content]),
            Self::Variable(value) => (b'v', [Some(value), None]),
        };
        let [first, second] = digests.map(|digest| digest.map_or(NO_DIGEST, Digest::into));
        [&[tag], &first[..], &second[..]].concat()
    }

    /// Also gives the bytes that follow.
    fn from_bytes(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (tag, rest) = bytes.split_first()?;
        let (first, rest) = rest.split_first_chunk()?;
        let (second, rest) = rest.split_first_chunk()?;
        let [first, second] = [*first, *second].map(|bytes| (bytes != NO_DIGEST).then(|| Digest::from_bytes(bytes)));
        let seen = match tag {
            b'm' => Self::Missing,
            b'p' | b'o' => Self::Present { is_file: *tag == b'p' },
            b'f' => Self::File { stamp: first, content: second },
            b'v' => Self::Variable(first?),
            _ => return None,
        };
        Some((seen, rest))
    }
}

const NO_DIGEST: [u8; blake3::OUT_LEN] = [0; blake3::OUT_LEN];

impl Inputs {
    /// Notes what a file holds now, or that it is absent, and gives whether it exists.
    pub fn add(&mut self, path: &Path) -> bool {
        let seen = Seen::file(path);
        self.note(path, seen);
        matches!(seen, Seen::File { .. })
    }

    /// Notes only whether there is a file at a path, and gives that.
    pub fn add_place(&mut self, path: &Path) -> bool {
        let is_missing = |path: &&Path| !path.as_os_str().is_empty() && Seen::place(path) == Seen::Missing;
        // One missing folder stands for all the places in it.
        let watched = path.ancestors().take_while(is_missing).last().unwrap_or(path);
        let seen = Seen::place(watched);
        self.note(watched, seen);
        seen == Seen::Present { is_file: true }
    }

    /// Notes a file that was read in some state that cannot be seen again.
    pub fn add_unknown(&mut self, path: &Path) {
        self.note(path, UNKNOWN);
    }

    pub fn add_variable(&mut self, name: &str) {
        let key = PathBuf::from(format!("{VARIABLE_PREFIX}{name}"));
        self.note(&key, Seen::variable(&key));
    }

    fn note(&mut self, path: &Path, seen: Seen) {
        let known = self.0.entry(path.into()).or_insert(seen);
        *known = known.merge(seen, path);
    }

    pub fn extend(&mut self, other: &Inputs) {
        other.entries().for_each(|(path, seen)| self.note(path, seen));
    }

    fn entries(&self) -> impl Iterator<Item = (&Path, Seen)> {
        self.0.iter().map(|(path, &seen)| (Path::new(path), seen))
    }

    /// Looks only at what is not among `confirmed`, and adds that to it.
    pub fn are_unchanged(&self, confirmed: &mut Inputs) -> bool {
        for (path, seen) in self.entries() {
            if confirmed.0.get(path.as_os_str()) != Some(&seen) {
                if !seen.still_holds(path) {
                    return false;
                }
                confirmed.0.insert(path.into(), seen);
            }
        }
        true
    }

    /// Fails if writing `output` would destroy one of these files, or any other Lam source.
    pub fn protect_from(&self, output: &Path) -> Result<()> {
        let same = |input: &&Path| input.is_file() && same_file::is_same_file(input, output).unwrap_or(false);
        let mut read = self.entries().filter(|(_, seen)| matches!(seen, Seen::File { .. })).map(|(path, _)| path);
        match output.is_file().then(|| read.find(same)).flatten() {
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

    /// For each path: what was seen, the path and a NUL.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|(path, seen)| [&seen.to_bytes(), path.as_bytes(), b"\0"].concat()).collect()
    }

    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        let mut entries = Vec::new();
        while !bytes.is_empty() {
            let (seen, rest) = Seen::from_bytes(bytes)?;
            let end = rest.iter().position(|&byte| byte == 0)?;
            entries.push((OsStr::from_bytes(&rest[..end]).into(), seen));
            bytes = &rest[end + 1..];
        }
        Some(Self(entries.into_iter().collect()))
    }
}

/// The disk, noting every file that is read or missed.
pub struct WatchedDisk<'a> {
    pub inputs: RefCell<Inputs>,
    /// For importing headers.
    pub compiler: ChosenCompiler<'a>,
}

impl<'a> WatchedDisk<'a> {
    pub fn new(c: &'a COptions) -> Self {
        Self { inputs: RefCell::default(), compiler: ChosenCompiler::new(c) }
    }
}

impl Files for WatchedDisk<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let result = Disk.read(path);
        let seen = match &result {
            Ok(bytes) => Seen::File { stamp: None, content: Some(fingerprint(path, bytes)) },
            Err(_) => Seen::place(path),
        };
        self.inputs.borrow_mut().note(path, seen);
        result
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        Disk.canonical(path)
    }

    fn import_headers(&self, request: &HeaderRequest) -> std::result::Result<Vec<HeaderModule>, Vec<Diagnostic>> {
        import_headers(request, &self.compiler, &mut self.inputs.borrow_mut())
    }
}
