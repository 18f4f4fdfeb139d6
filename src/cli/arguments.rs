//! The command line, and the request that it stands for.

use clap::builder::NonEmptyStringValueParser as NonEmpty;
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueHint};
use lamc::driver::{COptions, Request};
use lamc::{Entry, HeaderFacts, Options};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// The compiler for Lam: C's syntax, ML's types and a garbage collector.
#[derive(Parser)]
#[command(name = "lamc", version, propagate_version = true, args_override_self = true, after_help = AFTER_HELP)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the time of each stage
    #[arg(long, global = true)]
    pub timings: bool,
}

const AFTER_HELP: &str = "\
CC names the C compiler, and CFLAGS adds to its flags. The cache is in $XDG_CACHE_HOME/lamc, or ~/.cache/lamc.
Status 0 is success, 1 a fault in the program or its build, and 2 a wrong command line.";

#[derive(Subcommand)]
pub enum Command {
    /// Build a native executable, or a library for C
    Build {
        #[command(flatten)]
        program: Program,
        /// The file to write [default: the source's name, in the current folder]
        #[arg(short, long, value_name = "OUT", allow_hyphen_values = true)]
        output: Option<PathBuf>,
        /// Build the `export` functions as libNAME.a or libNAME.so, with NAME.h and lam.h beside it
        #[arg(long, conflicts_with_all = ["static_link", "race"])]
        lib: bool,
        #[command(flatten)]
        code: Code,
    },
    /// Build into the cache, unless nothing has changed, and run
    Run {
        #[command(flatten)]
        program: Program,
        #[command(flatten)]
        code: Code,
        /// The program's arguments
        #[arg(last = true, value_name = "ARGS")]
        arguments: Vec<OsString>,
    },
    /// Report errors and warnings, and build nothing
    Check {
        #[command(flatten)]
        program: Program,
    },
    /// Run the `test` blocks of a file and its imports
    #[command(mut_arg("more", |more| more.value_name("FILTER|C_FILE").help(TEST_OPERANDS)))]
    Test {
        #[command(flatten)]
        program: Program,
        #[command(flatten)]
        code: Code,
    },
    /// Print the generated C, or write a folder that `make` builds
    EmitC {
        #[command(flatten)]
        program: Program,
        /// The file to write [default: standard output]
        #[arg(short, long, value_name = "OUT.c", allow_hyphen_values = true)]
        output: Option<PathBuf>,
        /// Write the C, the runtime and a Makefile to this folder
        #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "race"])]
        #[arg(value_hint = ValueHint::DirPath)]
        bundle: Option<PathBuf>,
        /// Give the C of a library, which needs no `main`; its bundle builds libNAME.a and libNAME.so
        #[arg(long, conflicts_with = "race")]
        lib: bool,
        #[command(flatten)]
        code: Code,
    },
    /// Put source files into the standard style
    Fmt {
        /// Change nothing: list the files that would change, and fail if there are any
        #[arg(long)]
        check: bool,
        /// Files, folders to search for .lam files, or `-` [default: standard input to standard output]
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Print the size, alignment and field offsets of each type
    Layout {
        #[command(flatten)]
        program: Program,
    },
    /// Serve an editor over standard input and output, with the Language Server Protocol
    Lsp {
        /// Changes nothing; some editors always pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

const TEST_OPERANDS: &str = "Run only the tests whose names hold FILTER; C files to compile in";

/// What a program is made of.
#[derive(Args)]
pub struct Program {
    /// The program's root file
    #[arg(value_name = "FILE.lam")]
    file: PathBuf,
    /// C files to compile in, and .o, .a or .so files to link
    #[arg(value_name = "C_FILE")]
    pub more: Vec<PathBuf>,
    /// The C compiler's command [default: $CC, or cc]
    #[arg(long, value_hint = ValueHint::CommandName, help_heading = "C")]
    cc: Option<OsString>,
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "C")]
    include_folders: Vec<PathBuf>,
    /// Look for libraries in this folder too
    #[arg(short = 'L', value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "C")]
    library_folders: Vec<PathBuf>,
    /// Link this library
    #[arg(short = 'l', value_name = "NAME", help_heading = "C", value_parser = NonEmpty::new())]
    libraries: Vec<String>,
    /// Define a macro for headers and C files
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "C", value_parser = NonEmpty::new())]
    macros: Vec<String>,
}

/// How it is compiled.
#[derive(Args, Default)]
pub struct Code {
    /// -O0 builds quickly and does not optimise; any other level is the default
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    level: Option<u8>,
    /// Add debugging information, in terms of the Lam source
    #[arg(short = 'g')]
    debug: bool,
    /// Link no shared library
    #[arg(long = "static")]
    static_link: bool,
    /// Leave out a pass of the optimiser
    #[arg(long, value_name = "NAME", help_heading = "Finding faults", value_parser = pass_names())]
    no_pass: Vec<String>,
    /// Check the intermediate code after every pass
    #[arg(long, help_heading = "Finding faults")]
    verify: bool,
    /// Collect very often, and overwrite what is freed
    #[arg(long, help_heading = "Finding faults")]
    gc_stress: bool,
    /// Report the first data race that happens, with ThreadSanitizer; implies -O0 and -g
    #[arg(long, help_heading = "Finding faults", conflicts_with = "static_link")]
    race: bool,
    /// Deal the functions among this many C files, however small the program, to test the split into units
    #[arg(long, value_name = "COUNT", hide = true)]
    force_units: Option<NonZeroUsize>,
}

fn pass_names() -> PossibleValuesParser {
    PossibleValuesParser::new(lamc::internal::switch_names())
}

/// Whether an operand after the root file is one that the C compiler takes.
pub fn is_c_input(file: &Path) -> bool {
    file.extension().is_some_and(|extension| ["c", "o", "a"].iter().any(|known| extension == *known))
        || is_shared_library(file)
}

pub fn is_shared_library(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".so") || name.contains(".so.")
}

impl Program {
    /// Lets C files come before the root file, as a C compiler's operands may come in any order.
    pub fn root_first(mut self) -> Self {
        if is_c_input(&self.file)
            && let Some(root) = self.more.iter().position(|file| !is_c_input(file))
        {
            let root = self.more.remove(root);
            self.more.insert(0, std::mem::replace(&mut self.file, root));
        }
        self
    }

    pub fn request(self, code: Code, entry: Entry) -> Request {
        let options = Options {
            optimise: code.level != Some(0) && !code.race,
            line_directives: code.debug || code.race,
            race: code.race,
            disabled_passes: code.no_pass.iter().map(|name| name.as_str().into()).collect(),
            verify: code.verify || cfg!(debug_assertions),
            // Units share symbols, which a library must not show to its host.
            split: entry != Entry::Library,
            forced_units: code.force_units,
            entry,
            assumes_no_host: false,
            // The driver fills these in when it has read the headers and the libraries.
            headers: HeaderFacts::default(),
            library_name: None,
            hosts_library: false,
        };
        let c = COptions {
            compiler: self.cc,
            files: self.more,
            include_folders: self.include_folders,
            library_folders: self.library_folders,
            libraries: self.libraries.into_iter().map(Into::into).collect(),
            macros: self.macros.into_iter().map(Into::into).collect(),
            static_link: code.static_link,
        };
        Request { root: self.file, options, c, stress: code.gc_stress }
    }
}
