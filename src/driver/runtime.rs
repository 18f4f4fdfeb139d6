//! Puts the runtime where the C compiler can use it: as it was embedded, or compiled again for another target.

use super::compile::in_parallel;
use super::inputs::{Inputs, digest};
use super::toolchain::{Toolchain, joined};
use super::{Console, Error, Result};
use crate::embedded;
use object::{Architecture, Object};
use std::fs;
use std::path::{Path, PathBuf};

/// The unit that holds the collector, which reads memory in ways that sanitizers forbid.
const COLLECTOR_UNIT: &str = "heap.c";
/// The embedded archive was compiled against this machine's C library, without instrumentation or assertions. A
/// command that holds any of these asks for something else. The compiler turns `--sysroot` into `-isysroot`.
const NEEDS_OWN_RUNTIME: [&str; 4] = ["musl", "-isysroot", "-fsanitize", "GC_ASSERTIONS"];

/// The text of `lam.h`.
pub fn public_header() -> &'static str {
    embedded::HEADERS.iter().find(|header| header.path == "lam.h").expect("lam.h is embedded").text
}

/// Writes files of the runtime under a folder.
pub fn unpack(files: &[embedded::File], folder: &Path) -> Result<()> {
    files.iter().try_for_each(|file| super::output::write_with_folders(&folder.join(file.path), file.text.as_bytes()))
}

impl Toolchain {
    /// The folder that holds `lam.h` and the headers of generated code.
    pub fn runtime_headers(&self) -> Result<PathBuf> {
        if let Some(folder) = self.placed_runtime_headers.get() {
            return Ok(folder.clone());
        }
        let folder = self.cache.folder("headers", embedded::HEADERS)?;
        Ok(self.placed_runtime_headers.get_or_init(|| folder).clone())
    }

    /// An archive of the runtime that links with `object`, and what it was made from. The `variant` flags choose a
    /// special build.
    pub fn runtime_archive(&self, object: &Path, variant: &[&str], console: &Console) -> Result<(PathBuf, Inputs)> {
        let mut embedded_fits = variant.is_empty() && is_for_this_machine(object)?;
        for text in NEEDS_OWN_RUNTIME {
            embedded_fits &= !self.mentions(text)?;
        }
        if embedded_fits {
            let path = self.cache.path(digest(("archive", embedded::FINGERPRINT)), "a");
            return self.cache.place(&path, embedded::ARCHIVE).map(|()| (path, Inputs::default()));
        }
        let path = self.cache.path(digest((self.identity, variant)), "a");
        console.stage("compiling the runtime", || {
            let _turn = self.cache.take_turn(&path);
            if let Some(inputs) = self.cache.find(&path) {
                return Ok((path, inputs));
            }
            let (archive, inputs) = self.compile_runtime(variant)?;
            self.cache.store(&path, &archive, &inputs).map(|()| (path, inputs))
        })
    }

    fn compile_runtime(&self, variant: &[&str]) -> Result<(Vec<u8>, Inputs)> {
        let scratch = self.cache.scratch()?;
        let folder = scratch.path();
        unpack(embedded::SOURCES, folder)?;
        let mut flags: Vec<_> =
            embedded::INCLUDE_FOLDERS.iter().map(|inner| joined("-I", folder.join(inner))).collect();
        flags.extend_from_slice(&self.user_flags);
        flags.extend(embedded::FLAGS.iter().chain(&["-w"]).map(Into::into));
        flags.extend(variant.iter().map(Into::into));
        let is_sanitized = self.mentions("-fsanitize")?;
        let results = in_parallel(embedded::UNITS, |&unit| {
            let mut flags = flags.clone();
            flags.extend((unit == COLLECTOR_UNIT && is_sanitized).then(|| "-fno-sanitize=all".into()));
            let source = folder.join(unit);
            self.compile_to(&source.with_extension("o"), &source, &flags)
        });
        let (mut objects, mut inputs) = (Vec::new(), Inputs::default());
        for result in results {
            let refusal = |messages| format!("cannot compile Lam's runtime with this C compiler\n{messages}");
            let object = result?.map_err(|messages| Error::Message(refusal(messages)))?;
            inputs.extend(&object.inputs);
            objects.push(object.path);
        }
        let archive = folder.join("liblam.a");
        self.archive(&archive, &objects)?;
        Ok((fs::read(&archive).map_err(Error::cannot("read", &archive))?, inputs))
    }
}

/// Whether an object was compiled for the processor that lamc was. Reading it is quicker than asking the compiler.
fn is_for_this_machine(object: &Path) -> Result<bool> {
    let bytes = fs::read(object).map_err(Error::cannot("read", object))?;
    let own = match std::env::consts::ARCH {
        "x86_64" => Architecture::X86_64,
        "aarch64" => Architecture::Aarch64,
        _ => Architecture::Unknown,
    };
    Ok(object::File::parse(&bytes[..]).is_ok_and(|file| file.architecture() == own))
}
