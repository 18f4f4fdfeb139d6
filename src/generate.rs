//! The back end as one call: a checked program in, C out.

use crate::check::tree::Program;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Sources};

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
    /// Optimiser passes to leave out, for bisecting.
    pub disabled_passes: Vec<Name>,
    /// Checks the IR after every pass.
    pub verify: bool,
    /// Splits a large program into units that compile separately.
    pub split: bool,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// The C files: one, unless `Options::split` is set. Each needs only the runtime's headers and the program's own.
    pub units: Vec<String>,
    /// For a library, the header that declares its exports.
    pub header: Option<String>,
    /// Whether the program uses C pointers or headers, and so needs `-fno-strict-aliasing`.
    pub uses_c: bool,
}

/// Turns a program without errors into C.
pub fn generate(_program: &Program, _sources: &Sources, _options: &Options) -> Result<Output, Diagnostic> {
    todo!("the back end")
}
