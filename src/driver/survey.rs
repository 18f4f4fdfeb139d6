//! Asks the C compiler which programs it runs and where it looks for files. The answer is kept in the cache.

use super::inputs::{Inputs, digest};
use super::toolchain::{Toolchain, on_search_path, run};
use super::{Result, files};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// How many scripts and response files deep the search for the compiler's parts goes.
const DEEPEST_WRAPPING: usize = 4;
/// Each starts a line on which the compiler names itself, or a file of settings.
const PART_PREFIXES: [&str; 3] = ["COLLECT_GCC=", "Reading specs from ", "Configuration file: "];
/// Options whose value is a file that the compiler reads, and does not list among a unit's dependencies.
const FILE_OPTIONS: [&str; 4] = ["-fplugin=", "-fpass-plugin=", "-fprofile-use=", "-fprofile-instr-use="];

pub struct Survey {
    /// The compiler's programs, the wrappers around them, and the files that hold their flags.
    pub parts: Inputs,
    /// Where headers are looked for under `CFLAGS`, whether or not the folders exist.
    pub header_folders: Vec<PathBuf>,
    pub library_folders: Vec<PathBuf>,
    /// The words of the commands that would compile and link, with all that wrappers and response files add.
    pub arguments: Vec<String>,
}

impl Survey {
    pub fn of(toolchain: &Toolchain) -> Result<Self> {
        let path = toolchain.cache.path(digest(("survey", toolchain.identity)), "txt");
        if let Some(parts) = toolchain.cache.find(&path)
            && let Ok(report) = fs::read(&path)
        {
            return Ok(Self::from_report(&report, parts));
        }
        let mut parts = Parts::default();
        for word in toolchain.words() {
            parts.add_program(word, DEEPEST_WRAPPING);
        }
        for word in toolchain.words().iter().chain(&toolchain.user_flags) {
            parts.add_files_of_flag(word, DEEPEST_WRAPPING);
        }
        let (report, answered) = ask(toolchain)?;
        for program in named_in_report(&report) {
            parts.add_program(OsStr::from_bytes(&program), 0);
        }
        // If the flags are at fault, compiling will say so.
        if answered {
            toolchain.cache.store(&path, &report, &parts.inputs)?;
        }
        Ok(Self::from_report(&report, parts.inputs))
    }

    fn from_report(report: &[u8], parts: Inputs) -> Self {
        let words: Vec<_> = commands(report).flatten().collect();
        let arguments = words.iter().map(|word| String::from_utf8_lossy(word).into_owned()).collect();
        Self { parts, header_folders: header_folders(report), library_folders: library_folders(&words), arguments }
    }
}

/// Gives the compiler's report on itself, and whether it succeeded. `-E -v` lists the folders of headers, and then
/// `-###` the commands of a whole build.
fn ask(toolchain: &Toolchain) -> Result<(Vec<u8>, bool)> {
    let mut report = Vec::new();
    let mut answered = true;
    for question in [&["-E", "-v"][..], &["-###"]] {
        let mut command = toolchain.command();
        let outcome = run(command.args(&toolchain.user_flags).args(question).args(["-w", "-x", "c", "/dev/null"]))?;
        answered &= outcome.succeeded;
        report.extend(outcome.raw_messages);
    }
    Ok((report, answered))
}

/// The compiler itself, its files of settings, and the programs that it runs.
fn named_in_report(report: &[u8]) -> Vec<Vec<u8>> {
    let mut named = Vec::new();
    for line in lines(report) {
        named.extend(PART_PREFIXES.iter().find_map(|prefix| after(line, prefix)).map(<[u8]>::to_vec));
    }
    named.extend(commands(report).filter_map(|words| words.into_iter().next()));
    named
}

fn header_folders(report: &[u8]) -> Vec<PathBuf> {
    let listed = lines(report)
        .skip_while(|line| !line.starts_with(b"#include "))
        .take_while(|line| !line.starts_with(b"End of search list"))
        .filter_map(|line| after(line, " "));
    let missing =
        lines(report).filter_map(|line| after(line, "ignoring nonexistent directory \"")?.strip_suffix(b"\""));
    listed.chain(missing).map(|folder| OsStr::from_bytes(folder).into()).collect()
}

/// The folders of `-Lfolder` and `-L folder` among the words of commands, then those of the environment.
fn library_folders(words: &[Vec<u8>]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for (word, next) in words.iter().zip(words.iter().skip(1)) {
        if let Some(attached) = after(word, "-L") {
            folders.push(OsStr::from_bytes(if attached.is_empty() { next } else { attached }).into());
        }
    }
    // gcc leaves out those that do not exist yet.
    folders.extend(env::var_os("LIBRARY_PATH").iter().flat_map(env::split_paths));
    folders
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n')
}

fn after<'a>(text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    text.strip_prefix(prefix.as_bytes())
}

/// The commands that `-###` printed, each on an indented line after the list of header folders.
fn commands(report: &[u8]) -> impl Iterator<Item = Vec<Vec<u8>>> {
    let second_part = lines(report).skip_while(|line| !line.starts_with(b"End of search list"));
    second_part.filter_map(|line| shlex::bytes::split(after(line, " ")?))
}

/// Finds the wrappers in front of the compiler, which it cannot report itself.
#[derive(Default)]
struct Parts {
    inputs: Inputs,
    visited: BTreeSet<PathBuf>,
}

impl Parts {
    /// Adds every program of this name on the search path, because a wrapper such as ccache runs the next one.
    fn add_program(&mut self, name: &OsStr, depth: usize) {
        if name.as_bytes().starts_with(b"-") {
            return;
        }
        for path in on_search_path(name) {
            if self.inputs.add(&path) && depth > 0 && self.visited.insert(path.clone()) {
                self.add_parts_of_script(&path, depth - 1);
            }
        }
    }

    /// Adds the programs, response files and environment variables that a script names.
    fn add_parts_of_script(&mut self, script: &Path, depth: usize) {
        let Some(text) = files::read_if_starts_with(script, b"#!") else { return };
        let text = String::from_utf8_lossy(&text);
        let code = || text.lines().filter(|line| !line.trim_start().starts_with('#'));
        for rest in code().flat_map(|line| line.split('$').skip(1)) {
            let name = rest.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
            self.inputs.add_variable(name.unwrap_or_default());
        }
        let words = code().flat_map(|line| line.split(|c: char| c.is_whitespace() || "\"'`;|&(){}<>=".contains(c)));
        for word in words.map(OsStr::new).collect::<BTreeSet<_>>() {
            self.add_files_of_flag(word, depth);
            // A script often runs a neighbour, through a folder that it computes.
            let neighbour = script.with_file_name(Path::new(word).file_name().unwrap_or_default());
            for name in [word, neighbour.as_os_str()] {
                if on_search_path(name).iter().any(|path| is_executable(path)) {
                    self.add_program(name, depth);
                }
            }
        }
    }

    /// Adds the files that a flag names, as in `@flags.txt` or `-Wl,@flags.txt`.
    fn add_files_of_flag(&mut self, flag: &OsStr, depth: usize) {
        let flag = flag.as_bytes();
        if let Some(file) = FILE_OPTIONS.iter().find_map(|option| after(flag, option)) {
            self.inputs.add(OsStr::from_bytes(file).as_ref());
        }
        for file in flag.split(|&byte| byte == b',').filter_map(|part| after(part, "@")) {
            let file = Path::new(OsStr::from_bytes(file));
            if self.inputs.add(file) && depth > 0 && self.visited.insert(file.to_owned()) {
                for word in shlex::bytes::split(&fs::read(file).unwrap_or_default()).unwrap_or_default() {
                    self.add_files_of_flag(OsStr::from_bytes(&word), depth - 1);
                }
            }
        }
    }
}

fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
