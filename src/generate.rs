//! The back end as one call: a checked program in, C out.

use crate::check::tree::Program;
use crate::diagnostic::Diagnostic;
use crate::options::{Entry, Options};
use crate::source::Sources;
use crate::{emit, ir, lower, passes, roots};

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
    let lowered = lower::lower(checked, sources, options)?;
    // The passes change how some types are represented, and the checked program may be generated again.
    let types = &checked.types.clone();
    let mut program = ir::Program { types, ..lowered };
    passes::run(&mut program, options, inspect);
    Ok(Output {
        units: emit::emit(&program, &roots::plan(&program, options.optimise), sources, options),
        header: (options.entry == Entry::Library).then(|| emit::library_header(&program, options)),
        uses_c: program.uses_c,
        needs_sibling_calls: program.functions.iter().any(|it| it.live && it.tail_calls == ir::TailCalls::OnCycle),
    })
}
