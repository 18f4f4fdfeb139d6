//! Runs the lamc that cargo built, and the programs that it builds, in folders of their own.

#![allow(dead_code, reason = "each test crate uses its own share")]

pub mod case;
mod process;

#[allow(unused_imports, reason = "each test crate uses its own share")]
pub use process::{TIME_LIMIT, Watchdog, run, run_with_input, run_with_output, run_within, spawn_watched};

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use tempfile::TempDir;

/// The value of `CFLAGS` under which all generated C must be clean.
pub const STRICT: &str = "-Wall -Wextra -Werror";

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Makes any lamc that the command starts ignore the caller's settings, and keep its cache under `target/`.
pub fn isolate(command: &mut Command) -> &mut Command {
    for variable in ["CC", "CFLAGS", "CLICOLOR_FORCE"] {
        command.env_remove(variable);
    }
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
}

/// The `lamc` command, with a cache that the tests share.
pub fn lamc() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lamc"));
    isolate(&mut command);
    command
}

/// How a process ended.
#[derive(Debug)]
pub struct Outcome {
    /// Absent if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Asserts status 0, and gives standard output.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts the status, and that standard error holds each text; gives standard error.
    #[track_caller]
    pub fn failure(self, status: i32, texts: &[&str]) -> String {
        assert_eq!(self.status, Some(status), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        for text in texts {
            assert!(self.stderr.contains(text), "standard error lacks {text:?}:\n{}", self.stderr);
        }
        self.stderr
    }
}

/// A temporary working folder.
pub struct Folder(TempDir);

impl Folder {
    /// Holds the given files, each a relative path and a text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Any command, to be run here. A program whose name starts with `./` is one in this folder.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let program = Path::new(program.as_ref());
        let mut command = Command::new(if program.starts_with(".") { self.path(program) } else { program.to_owned() });
        isolate(&mut command).current_dir(self.0.path());
        command
    }

    /// Runs a script here, up to its first failure. `$LAMC` is lamc, and programs find the shared libraries here.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Outcome {
        let variables = [("LAMC", env!("CARGO_BIN_EXE_lamc")), ("LD_LIBRARY_PATH", ".")];
        run(self.command("sh").args(["-ec", script]).envs(variables))
    }

    /// `lamc` with these arguments, to be run here.
    pub fn lamc_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_lamc"));
        command.args(arguments);
        command
    }

    /// Runs `lamc` here.
    #[track_caller]
    pub fn lamc(&self, arguments: &[&str]) -> Outcome {
        run(&mut self.lamc_command(arguments))
    }
}

/// Checks every case on all cores, then fails with all the faults that were found. There must be a case.
#[track_caller]
pub fn check_all<T: Sync>(cases: &[T], check: impl Fn(&T) -> Result<(), String> + Sync) {
    assert!(!cases.is_empty(), "found no cases");
    let (waiting, faults) = (Mutex::new(cases.iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                for fault in std::iter::from_fn(next).filter_map(|case| check(case).err()) {
                    faults.lock().unwrap().push(fault);
                }
            });
        }
    });
    let faults = faults.into_inner().unwrap();
    assert!(faults.is_empty(), "{} of {} failed:\n\n{}", faults.len(), cases.len(), faults.join("\n\n"));
}

/// Runs `lamc test` on some files in a folder of the repository.
pub fn check_test_blocks(source_folder: &str, names: &[&str], flags: &[&str]) {
    check_all(names, |name| {
        let folder = Folder::with(&[]);
        let mut command = folder.lamc_command(&["test"]);
        let outcome =
            run(command.args(flags).arg(repository(&format!("{source_folder}/{name}.lam"))).env("CFLAGS", STRICT));
        let passed = outcome.status == Some(0) && outcome.stdout.starts_with("ok") && outcome.stderr.is_empty();
        if passed { Ok(()) } else { Err(format!("{name}.lam:\n{}{}", outcome.stdout, outcome.stderr)) }
    });
}
