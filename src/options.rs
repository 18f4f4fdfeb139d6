//! What the caller asks of code generation.

use crate::source::Name;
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
    /// Optimiser passes to leave out, for bisecting.
    pub disabled_passes: Vec<Name>,
    /// Checks the IR after every pass.
    pub verify: bool,
    /// Splits a large program into units that compile separately.
    pub split: bool,
    /// Where `split` is set, deals the functions among this many units, however small the program. For testing.
    pub forced_units: Option<NonZeroUsize>,
}

impl Options {
    /// Whether an optional pass, or an optional part of one, is on.
    pub(crate) fn enables(&self, name: &str) -> bool {
        self.optimise && !self.disabled_passes.iter().any(|disabled| *disabled == name)
    }
}
