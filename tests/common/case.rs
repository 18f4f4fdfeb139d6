//! A program that says how it must end.
//!
//! | In the source | Means |
//! |---|---|
//! | `// exit: N` | its status, 0 if absent |
//! | `// stderr: TEXT` | standard error holds this |
//! | `// optimised only` | it is not run at `-O0` |

use super::{Folder, STRICT, TIME_LIMIT, lamc, run, run_within};
use std::fs;
use std::path::{Path, PathBuf};

/// One way to build and run programs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Build {
    /// For `lamc build`.
    pub arguments: &'static [&'static str],
    /// `CFLAGS`, beside the strict warnings.
    pub c_flags: &'static str,
    /// What runs the executable, if this machine cannot.
    pub emulator: Option<&'static str>,
}

impl Build {
    pub const OPTIMISED: Self = Self { arguments: &[], c_flags: "", emulator: None };
    pub const UNOPTIMISED: Self = Self { arguments: &["-O0"], ..Self::OPTIMISED };
}

#[derive(Debug)]
pub struct Case {
    pub source: PathBuf,
    pub c_files: Vec<PathBuf>,
    pub input: Vec<u8>,
    /// Standard output, if it is known.
    pub output: Option<String>,
}

impl Case {
    /// Each `NAME.lam` in the folder, and each `NAME/main.lam` with its C files, beside its `.out` and any `.in`.
    pub fn all_in(folder: &Path) -> Vec<Self> {
        let case = |source: PathBuf, c_files| {
            let output = fs::read(source.with_extension("out"));
            let output = output.unwrap_or_else(|_| panic!("{} has no .out file", source.display()));
            let input = fs::read(source.with_extension("in")).unwrap_or_default();
            Self { source, c_files, input, output: Some(String::from_utf8_lossy(&output).into_owned()) }
        };
        let cases = |path: PathBuf| match path.extension() {
            _ if path.join("main.lam").exists() => {
                let c_files =
                    entries(&path).into_iter().filter(|file| file.extension().is_some_and(|kind| kind == "c"));
                vec![case(path.join("main.lam"), c_files.collect())]
            }
            _ if path.is_dir() => Self::all_in(&path),
            Some(extension) if extension == "lam" => vec![case(path, Vec::new())],
            _ => Vec::new(),
        };
        entries(folder).into_iter().flat_map(cases).collect()
    }

    fn directives(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(&self.source).unwrap();
        text.lines().filter_map(|line| Some(line.strip_prefix("// ")?.strip_prefix(name)?.trim().to_owned())).collect()
    }

    pub fn suits(&self, build: &Build) -> bool {
        !build.arguments.contains(&"-O0") || self.directives("optimised only").is_empty()
    }

    /// Builds and runs the program, and describes any fault.
    pub fn check(&self, build: &Build) -> Result<(), String> {
        let fault = |what: String| Err(format!("{} {:?}: {what}", self.source.display(), build.arguments));
        let folder = Folder::with(&[]);
        let program = folder.path("program");
        let mut command = lamc();
        command.env("CFLAGS", format!("{STRICT} {}", build.c_flags)).arg("build").arg(&self.source).args(&self.c_files);
        let built = run(command.args(build.arguments).arg("-o").arg(&program));
        if built.status != Some(0) {
            return fault(format!("the build failed\n{}", built.stderr));
        }
        let mut command = folder.command(build.emulator.unwrap_or("./program"));
        let outcome = match run_within(TIME_LIMIT, command.args(build.emulator.map(|_| &program)), &self.input) {
            Ok(outcome) => outcome,
            Err(hang) => return fault(hang),
        };
        let status = self.directives("exit:").first().map_or(0, |status| status.parse().unwrap());
        if outcome.status != Some(status) {
            return fault(format!("ended with {:?}, not {status}\n{}", outcome.status, outcome.stderr));
        }
        if let Some(expected) = self.output.as_ref().filter(|&expected| *expected != outcome.stdout) {
            return fault(first_difference(expected, &outcome.stdout));
        }
        match self.directives("stderr:").iter().find(|text| !outcome.stderr.contains(*text)) {
            Some(text) => fault(format!("standard error lacks {text:?}\n{}", outcome.stderr)),
            None => Ok(()),
        }
    }
}

/// What a folder holds, in order.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn first_difference(expected: &str, found: &str) -> String {
    let same = expected.split('\n').zip(found.split('\n')).take_while(|(a, b)| a == b).count();
    let (expected, found) = (expected.split('\n').nth(same), found.split('\n').nth(same));
    format!("line {} of the output differs\nexpected: {expected:?}\n   found: {found:?}", same + 1)
}
