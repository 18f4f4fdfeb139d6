//! The compilers, and how each builds a program. Built twins are kept under the target folder between runs.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Output};
use std::{env, fs, thread};

use crate::Result;
use crate::cases::{Companion, Program, project_path};

#[derive(Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Language {
    #[value(skip)]
    Lam,
    #[value(name = "ocaml")]
    OCaml,
    Go,
    C,
    Rust,
}

impl Language {
    pub const ALL: [Language; 5] = [Language::Lam, Language::OCaml, Language::Go, Language::C, Language::Rust];
    pub const PEERS: [Language; 4] = [Language::OCaml, Language::Go, Language::C, Language::Rust];
    /// Lam is held to the faster of these on each program. The others have no collector, and show the limit.
    pub const YARDSTICKS: [Language; 2] = [Language::OCaml, Language::Go];

    pub fn name(self) -> &'static str {
        match self {
            Language::Lam => "Lam",
            Language::OCaml => "OCaml",
            Language::Go => "Go",
            Language::C => "C",
            Language::Rust => "Rust",
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Language::Lam => "lam",
            Language::OCaml => "ml",
            Language::Go => "go",
            Language::C => "c",
            Language::Rust => "rs",
        }
    }
}

pub struct Toolchain {
    lamc: PathBuf,
    disabled_passes: Vec<String>,
    peers: Option<PathBuf>,
    versions: Vec<(Language, String)>,
    /// Holds what lasts only for this run.
    scratch: tempfile::TempDir,
    built: HashMap<(Program, Language), PathBuf>,
}

impl Toolchain {
    /// Finds the compilers of Lam, C and the languages in `against`.
    pub fn new(lamc: &Path, disabled_passes: &[String], peers: Option<&Path>, against: &[Language]) -> Result<Self> {
        fs::create_dir_all(lasting_folder())?;
        let mut tools = Toolchain {
            lamc: absolute(lamc)?,
            disabled_passes: disabled_passes.to_vec(),
            peers: peers.map(absolute).transpose()?,
            versions: Vec::new(),
            scratch: tempfile::tempdir_in(lasting_folder())?,
            built: HashMap::new(),
        };
        for language in Language::ALL {
            if matches!(language, Language::Lam | Language::C) || against.contains(&language) {
                tools.versions.push((language, tools.version(language)?));
            }
        }
        Ok(tools)
    }

    fn version(&self, language: Language) -> Result<String> {
        let ask_peer = |tool, argument| {
            run(self.peer(tool).arg(argument)).map_err(|error| {
                format!(
                    "{error}\nInstall it as docs/performance.md says and pass --peers, or leave it out with --against."
                )
            })
        };
        let text = match language {
            Language::Lam => run(self.lamc().arg("--version"))?,
            Language::OCaml => format!("OCaml {}", ask_peer("ocamlopt", "-version")?),
            Language::Go => ask_peer("go", "version")?,
            Language::C => run(Command::new("cc").arg("--version"))?,
            Language::Rust => run(Command::new("rustc").arg("--version"))?,
        };
        Ok(text.lines().next().unwrap_or_default().to_owned())
    }

    /// A line that names the compilers and the machine.
    pub fn describe(&self) -> String {
        let versions: Vec<&str> = self.versions.iter().map(|(_, version)| version.as_str()).collect();
        let cores = thread::available_parallelism().map_or(1, usize::from);
        format!("{}; {cores} cores, {} {}.", versions.join("; "), env::consts::ARCH, env::consts::OS)
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn lamc(&self) -> Command {
        let mut command = Command::new(&self.lamc);
        command.env("XDG_CACHE_HOME", self.scratch().join("cache"));
        command
    }

    /// An OCaml or Go tool. Only these get the conda environment on their PATH, since it has a C compiler of its own.
    pub fn peer(&self, tool: &str) -> Command {
        let mut command = Command::new(tool);
        if let Some(prefix) = &self.peers {
            let mut path = prefix.join("bin").into_os_string();
            path.push(":");
            path.push(env::var_os("PATH").unwrap_or_default());
            command.env("PATH", path).env("OCAMLLIB", prefix.join("lib/ocaml"));
        }
        command
    }

    pub fn cc(&self) -> Command {
        let mut command = Command::new("cc");
        command.arg("-O2");
        command
    }

    /// The command that runs a program in one language, which is built first.
    pub fn command(&mut self, program: Program, language: Language, arguments: &str) -> Result<Command> {
        Ok(with(Command::new(self.build(program, language)?), arguments.split_whitespace()))
    }

    fn build(&mut self, program: Program, language: Language) -> Result<PathBuf> {
        if let Some(executable) = self.built.get(&(program, language)) {
            return Ok(executable.clone());
        }
        let executable = match language {
            Language::Lam => self.build_lam(program)?,
            _ => self.build_twin(program, language)?,
        };
        self.built.insert((program, language), executable.clone());
        Ok(executable)
    }

    fn build_lam(&self, program: Program) -> Result<PathBuf> {
        let executable = self.scratch().join(program.stem);
        let mut lamc = self.lamc();
        lamc.arg("build").arg(program.source(Language::Lam));
        lamc.args(self.disabled_passes.iter().flat_map(|pass| ["--no-pass", pass]));
        match program.companion {
            None => run(lamc.arg("-o").arg(&executable))?,
            Some(Companion::Callee(file)) => run(lamc.arg(program.beside(file)).arg("-o").arg(&executable))?,
            Some(Companion::Host(file)) => {
                let archive = self.scratch().join(format!("lib{}.a", program.stem));
                run(lamc.args(["--lib", "-o"]).arg(&archive))?;
                // The library's header is beside it.
                let mut cc = self.cc();
                cc.arg("-I").arg(self.scratch());
                run(cc.arg(program.beside(file)).arg(archive).args(["-lm", "-pthread", "-o"]).arg(&executable))?
            }
        };
        Ok(executable)
    }

    fn build_twin(&self, program: Program, language: Language) -> Result<PathBuf> {
        let mut sources = vec![program.source(language)];
        if let Some(Companion::Callee(file) | Companion::Host(file)) = program.companion {
            sources.push(program.beside(file));
        }
        let folder = tempfile::tempdir_in(self.scratch())?;
        let mut command = match language {
            Language::OCaml => {
                // ocamlopt leaves its object files beside the source, so it gets a copy.
                let copy = format!("{}.ml", program.stem);
                fs::copy(&sources[0], folder.path().join(&copy))?;
                let mut command = with(self.peer("ocamlopt"), ["-inline", "200", "-o", "twin"]);
                if fs::read_to_string(&sources[0])?.contains("Thread.create") {
                    command.args(["-I", "+unix", "-I", "+threads", "unix.cmxa", "threads.cmxa"]);
                }
                with(command, [copy])
            }
            Language::Go => {
                // Go wants all its files in one folder.
                sources.push(project_path("benches/arguments.go"));
                fs::copy(&sources[0], folder.path().join("main.go"))?;
                fs::copy(&sources[1], folder.path().join("arguments.go"))?;
                with(self.peer("go"), ["build", "-o", "twin", "main.go", "arguments.go"])
            }
            Language::Rust => with(with(Command::new("rustc"), &sources), ["-O", "--edition=2021", "-o", "twin"]),
            Language::C | Language::Lam => with(with(self.cc(), &sources), ["-lm", "-o", "twin"]),
        };

        let mut key = DefaultHasher::new();
        self.versions.iter().find(|(compiled, _)| *compiled == language).hash(&mut key);
        command.get_args().for_each(|argument| argument.hash(&mut key));
        for source in &sources {
            fs::read(source)?.hash(&mut key);
        }
        let executable = lasting_folder().join(format!("{}-{}-{:x}", program.stem, language.extension(), key.finish()));
        if !executable.exists() {
            run(command.current_dir(folder.path()))?;
            fs::rename(folder.path().join("twin"), &executable)?;
        }
        Ok(executable)
    }
}

fn lasting_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("compare")
}

/// A command with more arguments.
pub fn with(mut command: Command, arguments: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Command {
    command.args(arguments);
    command
}

/// Runs a command that must succeed, and gives its standard output.
pub fn run(command: &mut Command) -> Result<String> {
    let output =
        command.output().map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    require_success(command, &output)?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn require_success(command: &Command, output: &Output) -> Result<()> {
    if output.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(format!("{} ended with {}\n{complaint}", command.get_program().display(), output.status).into())
}
