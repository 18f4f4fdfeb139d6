//! Holds `extern` declarations against the headers that they name.
//!
//! A probe, a small C file, asks for the type of each name. The C compiler's errors tell which names are missing, and
//! the debugging information of its object tells the exact types of the rest. Nothing is run, so a cross compiler
//! will do, and the compiler's own words about the probe are never shown.

mod c_type;
mod compare;
mod dwarf;
mod jumps;
mod locate;
mod probe;

use super::flags::language_flags;
use super::{Error, Project, Result};
use crate::diagnostic::Diagnostic;
use probe::Probe;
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
    /// Also finds out which structs their headers know only by their tags.
    pub(super) fn check_declarations(&mut self) -> Result<Vec<Diagnostic>> {
        let toolchain = self.toolchain()?;
        let mut flags = self.preprocessor_flags()?;
        flags.extend(toolchain.user_flags.iter().filter(|flag| !disturbs_probe(flag)).cloned());
        flags.extend(language_flags(true, &toolchain.runtime_headers()?));
        flags.extend(PROBE_FLAGS.iter().map(OsString::from));

        let program = &self.analysis.program;
        let mut probe = Probe::new(program, self.extern_blocks(), &self.headers);
        let object = loop {
            if probe.lacks_a_header() {
                return Ok(probe.into_errors());
            }
            match toolchain.compile(&toolchain.place_source(&probe.text())?, &flags)? {
                Ok(object) => break object,
                Err(messages) if probe.learn_from(&messages) => {}
                Err(messages) => return Err(unreadable(messages)),
            }
        };
        let bytes = std::fs::read(&object.path).map_err(Error::cannot("read", &object.path))?;
        let answers = dwarf::read(&bytes, probe::ANSWER).ok();
        let answers = answers.filter(|answers| answers.contains_key(&probe.control_question()));
        let answers = answers.ok_or_else(|| Error::Message(NO_DEBUGGING_INFORMATION.to_owned()))?;
        let mut diagnostics = compare::compare(program, &probe, &answers);

        let calls = jumps::Calls::new(program, &probe, &diagnostics);
        flags.extend(["-E", "-P"].map(OsString::from));
        let expanded = toolchain
            .compile(&toolchain.place_source(&(self.include_lines() + &calls.text()))?, &flags)?
            .map_err(unreadable)?;
        let text = std::fs::read(&expanded.path).map_err(Error::cannot("read", &expanded.path))?;
        diagnostics.extend(calls.refusals(&String::from_utf8_lossy(&text)));

        self.headers.struct_tags = probe.struct_tags();
        diagnostics.extend(probe.into_errors());
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);

        self.inputs.extend(&object.inputs);
        Ok(diagnostics)
    }
}
