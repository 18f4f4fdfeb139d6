//! Compares `extern` declarations with the headers that they name.
//!
//! A probe, a small C file, asks for the type of each name. The C compiler's errors tell which names are missing, and
//! the debugging information of its object tells the exact types of the rest. Nothing is run, so a cross compiler
//! will do, and the compiler's own words about the probe are never shown.

mod c_type;
mod compare;
mod dwarf;
mod jumps;
mod locate;
mod messages;
mod probe;
mod probe_text;

use super::compile::Object;
use super::flags::language_flags;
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

impl Project<'_> {
    /// Also finds out what the headers call the structs that generated code must name.
    pub(super) fn check_declarations(&mut self) -> Result<Vec<Diagnostic>> {
        let flags = self.probe_flags()?;
        let mut probe = Probe::new(&self.analysis.program, &self.extern_blocks().collect(), &self.headers);
        let Some(object) = self.compile_probe(&mut probe, &flags)? else { return Ok(probe.errors()) };

        let answers = read_answers(&probe, &object)?;
        let mut diagnostics = compare::compare(&probe, &answers);
        let calls = jumps::Calls::new(&probe, &diagnostics);
        let expanded = self.preprocess(&(self.include_lines() + &calls.text()), &flags)?;
        diagnostics.extend(calls.refusals(&expanded));
        diagnostics.extend(probe.errors());
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);

        self.headers.struct_tags = probe.struct_tags();
        self.headers.record_parameters = probe.record_parameters(&answers);
        self.inputs.extend(&object.inputs);
        Ok(diagnostics)
    }

    fn probe_flags(&self) -> Result<Vec<OsString>> {
        let toolchain = self.toolchain()?;
        let mut flags = self.preprocessor_flags()?;
        flags.extend(toolchain.user_flags.iter().filter(|flag| !disturbs_probe(flag)).cloned());
        flags.extend(language_flags(true, &toolchain.runtime_headers()?));
        flags.extend(PROBE_FLAGS.iter().map(OsString::from));
        Ok(flags)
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
        let bytes = std::fs::read(&output.path).map_err(Error::cannot("read", &output.path))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn read_answers(probe: &Probe, object: &Object) -> Result<Answers> {
    let bytes = std::fs::read(&object.path).map_err(Error::cannot("read", &object.path))?;
    match dwarf::read(&bytes, ANSWER) {
        Ok(answers) if answers.types.contains_key(&probe.control_question()) => Ok(answers),
        _ => Err(Error::Message(NO_DEBUGGING_INFORMATION.to_owned())),
    }
}
