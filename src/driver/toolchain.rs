//! The C compiler: which one, with what flags, and how it is run.

use super::cache::Cache;
use super::inputs::{Digest, digest};
use super::survey::Survey;
use super::{Error, Result};
use crate::embedded;
use std::cell::OnceCell;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

const USUAL_COMPILERS: [&str; 3] = ["cc", "gcc", "clang"];
/// The environment variables that choose the compiler's programs, or where they look for files.
const SEARCH_VARIABLES: [&str; 11] = [
    "PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "LIBRARY_PATH",
    "LD_RUN_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "CCC_OVERRIDE_OPTIONS",
    "CCACHE_CC",
    "CCACHE_COMPILER",
    "CCACHE_PATH",
];
/// How gcc, clang, the linkers and the dynamic loader say that they have run out of memory.
const OUT_OF_MEMORY: [&str; 5] =
    ["out of memory", "memory exhausted", "Cannot allocate memory", "failed to map segment", "std::bad_alloc"];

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

    pub fn is_object(file: &Path) -> bool {
        file.extension().is_some_and(|extension| extension == "o")
    }
}

pub struct Toolchain {
    /// The program, then any words that follow it in `CC`.
    words: Vec<OsString>,
    /// `CFLAGS`. They override lamc's, except those that give Lam code its meaning.
    pub user_flags: Vec<OsString>,
    /// Changes with the compiler's command, flags or environment. The survey watches the compiler's files.
    pub identity: Digest,
    pub cache: Cache,
    survey: OnceLock<Survey>,
    pub(super) placed_runtime_headers: OnceLock<PathBuf>,
}

/// The toolchain of some options, which is looked for when it is first needed.
pub struct ChosenCompiler<'a> {
    pub options: &'a COptions,
    found: OnceCell<Toolchain>,
}

impl<'a> ChosenCompiler<'a> {
    pub fn new(options: &'a COptions) -> Self {
        Self { options, found: OnceCell::new() }
    }

    pub fn toolchain(&self) -> Result<&Toolchain> {
        if let Some(toolchain) = self.found.get() {
            return Ok(toolchain);
        }
        Toolchain::find(self.options).map(|toolchain| self.found.get_or_init(|| toolchain))
    }
}

/// How a tool ended, and what it said.
pub struct Outcome {
    pub succeeded: bool,
    pub output: Vec<u8>,
    pub raw_messages: Vec<u8>,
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
        let identity = digest((&words, &user_flags, SEARCH_VARIABLES.map(env::var_os), embedded::FINGERPRINT));
        let (survey, placed_runtime_headers) = Default::default();
        Ok(Self { words, user_flags, identity, cache: Cache::open()?, survey, placed_runtime_headers })
    }

    pub fn words(&self) -> &[OsString] {
        &self.words
    }

    pub fn survey(&self) -> Result<&Survey> {
        if let Some(survey) = self.survey.get() {
            return Ok(survey);
        }
        Survey::of(self).map(|survey| self.survey.get_or_init(|| survey))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        // In its direct mode, ccache does not notice a header that has newly appeared.
        command.args(&self.words[1..]).env("CCACHE_NODIRECT", "1");
        command
    }

    /// Whether any word of the compiler's command or flags holds `text`, those that a wrapper adds included.
    pub fn mentions(&self, text: &str) -> Result<bool> {
        let written = self.words.iter().chain(&self.user_flags).any(|word| word.to_string_lossy().contains(text));
        Ok(written || self.survey()?.arguments.iter().any(|word| word.contains(text)))
    }

    /// Chooses gold, which links a small program in two thirds of the time, if the user has set up nothing that it
    /// might not suit. It must be beside the compiler: one from elsewhere may pass options that gold lacks.
    pub fn quick_linker_flag(&self) -> Option<&'static str> {
        let is_usual = matches!(&self.words[..], [name] if USUAL_COMPILERS.iter().any(|usual| name == usual));
        let has_gold = locate(&self.words[0]).is_some_and(|compiler| compiler.with_file_name("ld.gold").is_file());
        (is_usual && self.user_flags.is_empty() && has_gold).then_some("-fuse-ld=gold")
    }

    /// A tool for object files, such as `ar`, that belongs to this compiler.
    pub fn tool(&self, name: &str) -> Result<Command> {
        let asked = run(self.command().args(&self.user_flags).arg(joined("-print-prog-name=", name)))?;
        let named = asked.require(&format!("find `{name}`"))?;
        let program = OsStr::from_bytes(named.trim_ascii());
        match locate(program) {
            Some(_) => Ok(Command::new(program)),
            None => Err(Error::Message(format!("cannot find `{name}` for this C compiler; install binutils"))),
        }
    }

    /// Adds objects to an archive.
    pub fn archive(&self, archive: &Path, objects: &[PathBuf]) -> Result<()> {
        run(self.tool("ar")?.arg("rcsD").arg(archive).args(objects))?.require("make an archive").map(drop)
    }
}

impl Outcome {
    pub fn messages(&self) -> String {
        String::from_utf8_lossy(&self.raw_messages).into_owned()
    }

    /// The tool's output, or its complaint.
    pub fn require(self, task: &str) -> Result<Vec<u8>> {
        match self.succeeded {
            true => Ok(self.output),
            false => Err(Error::Message(format!("cannot {task}\n{}", self.messages()))),
        }
    }
}

/// Runs a tool, leaving standard input for the program that `lamc run` will start.
pub fn run(command: &mut Command) -> Result<Outcome> {
    // Messages are read to find the Lam line at fault, so they must not be translated.
    let result = command.env("LC_ALL", "C").stdin(Stdio::null()).output();
    let program = Path::new(command.get_program());
    let Output { status, stdout, stderr } = result.map_err(Error::cannot("run", program))?;
    let mut outcome = Outcome { succeeded: status.success(), output: stdout, raw_messages: stderr };
    if !outcome.succeeded && lacked_memory(&outcome.messages()) {
        let advice = "raise `ulimit -v` or `ulimit -d` if either is set";
        return Err(Error::Message(format!("`{}` ran out of memory; {advice}", program.display())));
    }
    if !outcome.succeeded && outcome.raw_messages.is_empty() {
        outcome.raw_messages = format!("`{}` ended with {status}\n", program.display()).into_bytes();
    }
    Ok(outcome)
}

fn lacked_memory(messages: &str) -> bool {
    // A diagnostic quotes the source, which may hold any words.
    let quotes_source = messages.lines().any(|line| line.trim_start_matches([' ', '|', '~']).starts_with('^'));
    !quotes_source && OUT_OF_MEMORY.iter().any(|phrase| messages.contains(phrase))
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

/// Each place where a program of this name is looked for.
pub fn on_search_path(program: &OsStr) -> Vec<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return vec![program.into()];
    }
    let folders = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    env::split_paths(&folders).map(|folder| folder.join(program)).collect()
}

fn locate(program: &OsStr) -> Option<PathBuf> {
    on_search_path(program).into_iter().find(|path| path.is_file())
}

pub fn split_words(what: &str, text: &OsStr) -> Result<Vec<OsString>> {
    let words = shlex::bytes::split(text.as_bytes());
    let words = words.ok_or_else(|| Error::Message(format!("{what} has an unclosed quote: {}", text.display())))?;
    Ok(words.into_iter().map(OsString::from_vec).collect())
}
