//! Holds `extern` declarations against the headers that they name.
//!
//! A probe, a small C file, asks for the type of each name. The C compiler's errors tell which names are missing, and
//! the debugging information of its object tells the exact types of the rest. Nothing is run, so a cross compiler
//! will do, and the compiler's own words about the probe are never shown.

mod c_type;
mod compare;
mod dwarf;
mod probe;

use super::toolchain::generated_flags;
use super::{Error, Project, Result};
use crate::Diagnostic;
use crate::types::DeclKind;
use probe::Probe;
use std::ffi::OsString;

const PROBE_FLAGS: &[&str] = &[
    "-O0",
    "-gdwarf-4",
    "-fno-lto",
    "-Werror=implicit-function-declaration",
    "-Werror=int-conversion",
    "-fdiagnostics-color=never",
];

/// Flags that change messages or debugging information, and not what a header declares.
fn disturbs_probe(flag: &OsString) -> bool {
    let flag = flag.to_string_lossy();
    let prefixes = ["-W", "-w", "-g", "-pedantic", "-fsanitize", "-fmax-errors", "-fdiagnostics", "-fdebug-types"];
    prefixes.iter().any(|prefix| flag.starts_with(prefix)) && !flag.starts_with("-Wp,")
}

impl Project<'_> {
    /// Also completes the C name of a struct that its header knows only by its tag.
    pub(super) fn check_headers(&mut self) -> Result<Vec<Diagnostic>> {
        let toolchain = self.toolchain()?;
        let mut flags = [generated_flags(true), self.preprocessor_flags()?].concat();
        flags.extend(toolchain.user_flags.iter().filter(|flag| !disturbs_probe(flag)).cloned());
        flags.extend(PROBE_FLAGS.iter().map(OsString::from));

        let program = &self.analysis.program;
        let mut probe = Probe::new(program, self.extern_blocks());
        let object = loop {
            if probe.lacks_a_header() {
                return Ok(probe.into_errors());
            }
            match toolchain.compile(&toolchain.place_source(&probe.text())?, &flags, &self.header_places)? {
                Ok(object) => break object,
                Err(messages) if probe.learn_from(&messages) => {}
                Err(messages) => return Err(Error::Message(format!("cannot read the C headers\n{messages}"))),
            }
        };
        let bytes = std::fs::read(&object.path).map_err(Error::cannot("read", &object.path))?;
        let answers = dwarf::read(&bytes, probe::ANSWER).map_err(|fault| {
            Error::Message(format!("cannot check `extern` blocks: the C compiler must write ELF and DWARF ({fault})"))
        })?;
        let mut diagnostics = compare::compare(program, &probe, &answers);
        let struct_names = probe.struct_names();
        diagnostics.extend(probe.into_errors());
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);

        self.inputs.extend(&object.inputs);
        for (decl, name) in struct_names {
            if let DeclKind::CStruct { c_name, .. } = &mut self.analysis.program.types.decls[decl].kind {
                *c_name = name;
            }
        }
        Ok(diagnostics)
    }
}
