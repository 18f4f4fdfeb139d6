//! What the caller asks of code generation.

use crate::source::Name;
use std::collections::BTreeMap;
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
    /// Goes before the names of the types in a library's header. The default is the root module's name.
    pub library_name: Option<String>,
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
    /// How C writes each struct whose declared name will not do, such as one with no typedef. By that name.
    pub(crate) struct_names: BTreeMap<String, String>,
    /// By the index of the struct's declaration, for those whose declared fields do not tell their layout.
    pub(crate) layouts: BTreeMap<usize, HeaderLayout>,
    /// Conditions in C on which the generated code rests, for a bundle to check wherever it is built.
    pub(crate) assumptions: Vec<String>,
    /// The header's type for each parameter that is declared as a record, by the function's C name and the position.
    pub(crate) record_parameters: BTreeMap<(String, usize), String>,
}

/// Where a header has put the declared fields of a struct. They may overlap, and other members may lie between them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HeaderLayout {
    pub size: u32,
    pub align: u32,
    pub fields: Vec<FieldPlace>,
    /// What each word holds, if the struct is small enough for C to pass in registers.
    pub words: Vec<WordContents>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldPlace {
    pub bit_offset: u64,
    /// Present for a bit-field.
    pub bit_width: Option<u32>,
}

/// Decides in which kind of register C passes a word of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum WordContents {
    Floats,
    Double,
    Other,
    /// A type that Lam lacks, such as a complex number.
    Unknown,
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
        self.struct_names.get(declared).map_or(declared, String::as_str).to_owned()
    }
}
