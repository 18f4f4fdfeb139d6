//! Compares `extern` declarations with the headers that they name, and in `import`, writes them from the headers.
//!
//! A probe, a small C file, asks for the type of each name. The C compiler's errors tell which names are missing, and
//! the debugging information of its object tells the exact types of the rest. Nothing is run, so a cross compiler
//! will do, and the compiler's own words about the probe are never shown.

mod addresses;
mod c_tokens;
mod c_type;
mod compare;
mod dwarf;
mod import;
mod includes;
mod jumps;
mod layouts;
mod messages;
mod passing;
mod probe;
mod probe_text;
mod search;
mod transparent;

pub use import::import_headers;
pub use search::HeaderSearch;

use super::compile::Object;
use super::flags::language_flags;
use super::inputs::digest;
use super::toolchain::Toolchain;
use super::{Error, Project, Result};
use crate::diagnostic::Diagnostic;
use c_type::Answers;
use probe::Probe;
use probe_text::{ANSWER, probe_text};
use std::ffi::OsString;

const PROBE_FLAGS: &[&str] = &[
    "-O0",
    // These undo what a wrapper may have put in front.
    "-g2",
    "-gdwarf-4",
    "-gno-split-dwarf",
    "-fno-debug-types-section",
    "-fno-lto",
    "-Wno-error",
    "-Werror=implicit-function-declaration",
    "-Werror=int-conversion",
    "-fdiagnostics-color=never",
];

const CLANG_MESSAGE_FLAGS: &[&str] = &["-ferror-limit=0", "-fno-caret-diagnostics", "-fno-spell-checking"];
const GCC_MESSAGE_FLAGS: &[&str] = &["-fno-diagnostics-show-caret"];

const NO_DEBUGGING_INFORMATION: &str = "cannot check `extern` blocks: the C compiler wrote no ELF object with DWARF \
    types; if it is a wrapper, have it put flags such as `-g0`, `-gsplit-dwarf` and `-flto` before its arguments";

fn unreadable(messages: String) -> Error {
    Error::Message(format!("cannot read the C headers\n{messages}"))
}

/// Flags that change messages or debugging information, and not what a header declares.
fn disturbs_probe(flag: &OsString) -> bool {
    let flag = flag.to_string_lossy();
    let of_messages = ["-W", "-w", "-pedantic", "-fmax-errors", "-fdiagnostics"];
    let of_objects = ["-g", "-fsanitize", "-femit-struct-debug"];
    of_messages.iter().chain(&of_objects).any(|prefix| flag.starts_with(prefix)) && !flag.starts_with("-Wp,")
}

impl HeaderSearch {
    fn probe_flags(&self, toolchain: &Toolchain) -> Result<Vec<OsString>> {
        let mut flags = self.flags(toolchain)?;
        flags.extend(toolchain.user_flags.iter().filter(|flag| !disturbs_probe(flag)).cloned());
        flags.extend(language_flags(true, &toolchain.runtime_headers()?));
        flags.extend(PROBE_FLAGS.iter().map(OsString::from));
        // Every rejection is wanted at once, and with no quotation of the source.
        let is_clang = toolchain.survey()?.arguments.iter().any(|word| word == "-cc1");
        let of_messages = if is_clang { CLANG_MESSAGE_FLAGS } else { GCC_MESSAGE_FLAGS };
        flags.extend(of_messages.iter().map(OsString::from));
        Ok(flags)
    }
}

impl Project<'_> {
    /// Also finds out what the headers call the structs that generated code must name, and how they lay them out.
    pub(super) fn check_declarations(&mut self) -> Result<Vec<Diagnostic>> {
        let program = &self.analysis.program;
        let flags = self.search.probe_flags(self.toolchain()?)?;
        let mut probe = Probe::new(program, &self.extern_blocks().collect(), &self.headers);
        if probe.asks_only_for_imported_headers() {
            return Ok(Vec::new());
        }
        let Some(object) = self.answer_probe(&mut probe, &flags)? else { return Ok(probe.errors()) };

        let mut answers = read_answers(&read_output(&object)?, probe.control_question())?;
        transparent::see_through_unions(&mut answers, || self.preprocess(&self.include_lines(), &flags))?;
        let structs = layouts::find_structs(&probe, &answers);
        layouts::settle_layouts(&probe, &answers, &structs, &mut self.headers);
        let mut diagnostics = compare::compare(&probe, &answers, &structs);
        let calls = jumps::Calls::new(&probe, &diagnostics);
        if !calls.text().is_empty() {
            diagnostics.extend(calls.refusals(&self.preprocess(&(self.include_lines() + &calls.text()), &flags)?));
        }
        diagnostics.extend(addresses::check_addresses(program));
        diagnostics.extend(passing::check_passing(program));
        diagnostics.extend(probe.errors());
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);

        self.headers.struct_names = probe.struct_names();
        self.headers.record_parameters = probe.record_parameters(&answers);
        self.headers.assumptions = layouts::size_assumptions(&probe, &structs);
        self.offset_assumptions = layouts::offset_assumptions(&probe, &structs);
        self.inputs.extend(&object.inputs);
        Ok(diagnostics)
    }

    /// The cache keeps no failed compilation. So it is told in which forms the questions were at last accepted.
    fn answer_probe(&self, probe: &mut Probe, flags: &[OsString]) -> Result<Option<Object>> {
        let toolchain = self.toolchain()?;
        let key = digest((toolchain.identity, probe_text(probe), flags, std::env::current_dir().ok()));
        let path = toolchain.cache.path(key, "json");
        if let Some((forms, _)) = toolchain.cache.find_value(&path) {
            probe.set_forms(forms);
        }
        let first_forms = probe.forms();
        let object = self.compile_probe(probe, flags)?;
        if let Some(object) = object.as_ref().filter(|_| probe.forms() != first_forms) {
            toolchain.cache.store_value(&path, &probe.forms(), &object.inputs)?;
        }
        Ok(object)
    }

    /// Compiles the probe until the compiler accepts every question that is left. Gives nothing if a header is missing
    /// or does not compile.
    fn compile_probe(&self, probe: &mut Probe, flags: &[OsString]) -> Result<Option<Object>> {
        let toolchain = self.toolchain()?;
        while !probe.lacks_a_header() {
            let source = toolchain.place_source(&probe_text(probe))?;
            let messages = match toolchain.compile(&source, flags)? {
                Ok(object) => return Ok(Some(object)),
                Err(messages) => messages,
            };
            if !probe.learn_from(&messages) {
                return Err(unreadable(messages));
            }
        }
        Ok(None)
    }

    fn preprocess(&self, text: &str, flags: &[OsString]) -> Result<String> {
        let toolchain = self.toolchain()?;
        let flags = [flags, &["-E".into(), "-P".into()]].concat();
        let output = toolchain.compile(&toolchain.place_source(text)?, &flags)?.map_err(unreadable)?;
        Ok(String::from_utf8_lossy(&read_output(&output)?).into_owned())
    }
}

fn read_output(output: &Object) -> Result<Vec<u8>> {
    std::fs::read(&output.path).map_err(Error::cannot("read", &output.path))
}

/// `control` is the number of a question that always has an answer.
fn read_answers(object: &[u8], control: usize) -> Result<Answers> {
    match dwarf::read(object, ANSWER) {
        Ok(answers) if answers.types.contains_key(&control) => Ok(answers),
        _ => Err(Error::Message(NO_DEBUGGING_INFORMATION.to_owned())),
    }
}
