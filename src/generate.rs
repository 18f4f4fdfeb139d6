//! The back end as one call: a checked program in, C out.

use crate::check::tree::Program;
use crate::diagnostic::Diagnostic;
use crate::source::{Name, Sources};
use crate::{emit, ir, lower, passes, roots};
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

#[derive(Clone, Debug)]
pub struct Output {
    /// The C files: one, unless `Options::split` is set. Each needs only the runtime's headers and the program's own.
    pub units: Vec<String>,
    /// For a library, the header that declares its exports.
    pub header: Option<String>,
    /// Whether the program uses C pointers or headers, and so needs `-fno-strict-aliasing`.
    pub uses_c: bool,
    /// Whether some tail calls take no stack only if the C compiler optimises sibling calls, as it does at `-O2`.
    pub needs_sibling_calls: bool,
}

/// Turns a program without errors into C.
pub fn generate(checked: &Program, sources: &Sources, options: &Options) -> Result<Output, Diagnostic> {
    generate_inspecting(checked, sources, options, &mut |_, _| {})
}

/// The same, showing the IR to `inspect` after lowering and after each pass, with that stage's name.
pub fn generate_inspecting(
    checked: &Program,
    sources: &Sources,
    options: &Options,
    inspect: &mut dyn FnMut(&str, &ir::Program<'_>),
) -> Result<Output, Diagnostic> {
    let mut program = lower::lower(checked, sources, options)?;
    passes::run(&mut program, options, inspect);
    Ok(Output {
        units: emit::emit(&program, &roots::plan(&program, options.optimise), sources, options),
        header: (options.entry == Entry::Library).then(|| emit::library_header(checked)),
        uses_c: program.uses_c,
        needs_sibling_calls: program.functions.iter().any(|it| it.live && it.tail_calls == ir::TailCalls::OnCycle),
    })
}
