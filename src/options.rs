//! What the caller asks of code generation.

use crate::source::Name;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

/// What the generated C is for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Entry {
    /// An executable that runs `main`.
    #[default]
    Main,
    /// An executable that runs the `test` blocks of every module but the standard ones.
    Tests,
    /// A library of the `export` functions.
    Library,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub entry: Entry,
    pub optimise: bool,
    /// Adds `#line` directives, so that debuggers show Lam source.
    pub line_directives: bool,
    /// Readies the C for ThreadSanitizer. It goes with `line_directives`, and without `optimise`.
    pub race: bool,
    /// Optimiser passes to leave out, for bisecting.
    pub disabled_passes: Vec<Name>,
    /// Checks the IR after every pass.
    pub verify: bool,
    /// Splits a large program into units that compile separately.
    pub split: bool,
    /// Where `split` is set, deals the functions among this many units, however small the program. For testing.
    pub forced_units: Option<NonZeroUsize>,
    /// Compiles a library as if only one thread could run it, and nothing could handle its failures. For testing, with
    /// exports as the roots of a small example.
    pub assumes_no_host: bool,
    /// Whether the program is linked with a Lam library. The library may use their one runtime on any thread.
    pub hosts_library: bool,
    /// For a program with `extern` blocks, what [`check_headers`](crate::check_headers) found out.
    pub headers: HeaderFacts,
}

impl Options {
    /// Whether a host may ask to handle the code's failures.
    pub(crate) fn has_host(&self) -> bool {
        self.entry == Entry::Library && !self.assumes_no_host
    }

    /// Whether an optional pass, or an optional part of one, is on.
    pub(crate) fn enables(&self, name: &str) -> bool {
        self.optimise && !self.disabled_passes.iter().any(|disabled| *disabled == name)
    }
}

/// What code generation needs to know about one program's C headers, and cannot tell from its source. The default
/// takes every name as the source has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HeaderFacts {
    /// By the index of the `extern` block.
    pub(crate) includes: BTreeMap<usize, Include>,
    /// The declared names of the structs that have no typedef, so that C must write `struct name`.
    pub(crate) struct_tags: BTreeSet<String>,
    /// The header's type for each parameter that is declared as a record, by the function's C name and the position.
    pub(crate) record_parameters: BTreeMap<(String, usize), String>,
}

/// How C includes the header of an `extern` block.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Include {
    pub path: String,
    /// The path of the first block that names the same file. A header may have no include guard, so a C file includes
    /// only one of the paths that agree in this.
    pub first_path: String,
}

impl HeaderFacts {
    /// `written` is the header's name in that block.
    pub(crate) fn include(&self, block: usize, written: &str) -> Include {
        let as_written = || Include { path: written.to_owned(), first_path: written.to_owned() };
        self.includes.get(&block).cloned().unwrap_or_else(as_written)
    }

    /// How C writes the type of a struct that is declared with this name.
    pub(crate) fn struct_name(&self, declared: &str) -> String {
        if self.struct_tags.contains(declared) { format!("struct {declared}") } else { declared.to_owned() }
    }
}
