//! The C compiler: which one, with what flags, and how it is run.

use super::cache::Cache;
use super::inputs::{Digest, digest};
use super::{Error, Result};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

/// What generated C needs at every level: floats are never fused, and nothing reads `errno` after a square root.
/// Its own integer arithmetic is unsigned, but gcc turns `k - f(n - 1)` into a loop with a signed running total, and
/// then takes it that the total cannot overflow.
const LANGUAGE_FLAGS: &[&str] = &["-std=gnu11", "-ffp-contract=off", "-fno-math-errno", "-fwrapv"];
const OPTIMISED_FLAGS: &[&str] = &["-O2"];
const QUICK_FLAGS: &[&str] = &["-O0"];
/// A program that uses C may read the same memory at two types.
const USES_C_FLAGS: &[&str] = &["-fno-strict-aliasing"];

const USUAL_COMPILERS: [&str; 3] = ["cc", "gcc", "clang"];
/// The environment variables through which gcc and clang find files.
const SEARCH_VARIABLES: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH"];

/// The flags for the user's own C files.
pub fn level_flags(optimise: bool, debug: bool) -> Vec<OsString> {
    let level = if optimise { OPTIMISED_FLAGS } else { QUICK_FLAGS };
    level.iter().copied().chain(debug.then_some("-g")).map(OsString::from).collect()
}

/// The flags that generated C needs beside those.
pub fn generated_flags(uses_c: bool) -> Vec<OsString> {
    LANGUAGE_FLAGS.iter().chain(if uses_c { USES_C_FLAGS } else { &[] }).map(OsString::from).collect()
}

/// What the command line says about C.
#[derive(Clone, Debug, Default, Hash)]
pub struct COptions {
    /// The compiler's command, in place of `CC`.
    pub compiler: Option<OsString>,
    /// `.c` files to compile, and objects and libraries to link.
    pub files: Vec<PathBuf>,
    pub include_folders: Vec<PathBuf>,
    pub library_folders: Vec<PathBuf>,
    pub libraries: Vec<OsString>,
    /// `NAME` or `NAME=VALUE`.
    pub macros: Vec<OsString>,
    pub static_link: bool,
}

impl COptions {
    pub fn is_source(file: &Path) -> bool {
        file.extension().is_some_and(|extension| extension == "c")
    }
}

pub struct Toolchain {
    /// The program, then any words that follow it in `CC`.
    words: Vec<OsString>,
    /// `CFLAGS`. They come last, and so override lamc's.
    pub user_flags: Vec<OsString>,
    /// Changes whenever the compiler, its flags or its environment do.
    pub identity: Digest,
    pub cache: Cache,
}

/// How a tool ended, and what it said.
pub struct Outcome {
    pub succeeded: bool,
    pub output: Vec<u8>,
    pub messages: String,
}

impl Toolchain {
    pub fn find(options: &COptions) -> Result<Self> {
        let chosen = options.compiler.clone().or_else(|| env::var_os("CC"));
        let mut words = match chosen {
            Some(path) if Path::new(&path).is_file() => vec![path],
            Some(command) => split_words("the C compiler's command", &command)?,
            None => Vec::new(),
        };
        if words.is_empty() {
            let usual = USUAL_COMPILERS.into_iter().find(|name| locate(name.as_ref()).is_some());
            words.push(usual.unwrap_or(USUAL_COMPILERS[0]).into());
        }
        if locate(&words[0]).is_none() {
            return Err(Error::Message(format!(
                "cannot find the C compiler `{}`; install gcc or clang, or name one with `--cc` or CC",
                words[0].display()
            )));
        }
        let user_flags = split_words("CFLAGS", &env::var_os("CFLAGS").unwrap_or_default())?;
        // In `ccache gcc`, either word may be upgraded.
        let programs: Vec<_> = words.iter().filter_map(|word| locate(word)).map(|path| version_of(&path)).collect();
        let identity = digest((&words, programs, &user_flags, SEARCH_VARIABLES.map(env::var_os)));
        Ok(Self { words, user_flags, identity, cache: Cache::open()? })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    /// Whether any word of the compiler's command or flags holds `text`.
    pub fn mentions(&self, text: &str) -> bool {
        self.words.iter().chain(&self.user_flags).any(|word| word.to_string_lossy().contains(text))
    }

    /// Chooses gold, which links a small program in two thirds of the time, if it is installed and the user has set
    /// up nothing that it might not suit.
    pub fn quick_linker_flag(&self) -> Option<&'static str> {
        let is_usual = matches!(&self.words[..], [name] if USUAL_COMPILERS.iter().any(|usual| name == usual));
        (is_usual && self.user_flags.is_empty() && locate("ld.gold".as_ref()).is_some()).then_some("-fuse-ld=gold")
    }

    /// Adds objects to an archive, with the archiver that belongs to this compiler.
    pub fn archive(&self, archive: &Path, objects: &[PathBuf]) -> Result<()> {
        let named = run(self.command().args(&self.user_flags).arg("-print-prog-name=ar"))?.require("find `ar`")?;
        let mut command = Command::new(OsStr::from_bytes(named.trim_ascii()));
        run(command.arg("rcsD").arg(archive).args(objects))?.require("make an archive").map(drop)
    }
}

impl Outcome {
    /// The tool's output, or its complaint.
    pub fn require(self, task: &str) -> Result<Vec<u8>> {
        if self.succeeded { Ok(self.output) } else { Err(Error::Message(format!("cannot {task}\n{}", self.messages))) }
    }
}

/// Runs a tool, leaving standard input for the program that `lamc run` will start.
pub fn run(command: &mut Command) -> Result<Outcome> {
    // Messages are read to find the Lam line at fault, so they must not be translated.
    let result = command.env("LC_ALL", "C").stdin(Stdio::null()).output();
    let result = result.map_err(Error::cannot("run", command.get_program().as_ref()))?;
    let mut messages = String::from_utf8_lossy(&result.stderr).into_owned();
    if messages.is_empty() && !result.status.success() {
        messages = format!("`{}` ended with {}\n", command.get_program().display(), result.status);
    }
    Ok(Outcome { succeeded: result.status.success(), output: result.stdout, messages })
}

/// A path that no tool can take for an option or a response file.
pub fn operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_bytes().first() {
        None | Some(b'-' | b'@' | b'=' | b'$') => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}

/// An option with its value in one word, such as `-Ifolder`.
pub fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    [option.as_ref(), value.as_ref()].into_iter().collect()
}

/// Differs once a program has been replaced.
pub fn version_of(program: &Path) -> impl std::hash::Hash + use<> {
    fs::metadata(program).ok().map(|file| (file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}

fn locate(program: &OsStr) -> Option<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return Some(PathBuf::from(program)).filter(|path| path.is_file());
    }
    let folders = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    env::split_paths(&folders).map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn split_words(what: &str, text: &OsStr) -> Result<Vec<OsString>> {
    let words = shlex::bytes::split(text.as_bytes());
    let words = words.ok_or_else(|| Error::Message(format!("{what} has an unclosed quote: {}", text.display())))?;
    Ok(words.into_iter().map(OsString::from_vec).collect())
}
