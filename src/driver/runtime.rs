//! Puts the runtime where the C compiler can use it: as it was embedded, or compiled again for another target.

use super::compile::in_parallel;
use super::inputs::{Inputs, digest};
use super::toolchain::{Toolchain, joined, run};
use super::{Console, Error, Result, embedded};
use object::{Architecture, Object};
use std::fs;
use std::path::{Path, PathBuf};

/// The unit that holds the collector, which reads memory in ways that sanitizers forbid.
const COLLECTOR_UNIT: &str = "heap.c";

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
        self.cache.folder("headers", embedded::HEADERS)
    }

    /// An archive of the runtime that links with `object`. The stress build collects very often.
    pub fn runtime_archive(&self, object: &Path, stress: bool, console: &Console) -> Result<PathBuf> {
        // The embedded archive was compiled against one C library, and without instrumentation.
        let other_libc = self.mentions("musl");
        if is_for_this_machine(object)? && !(stress || other_libc || self.mentions("-fsanitize")) {
            let path = self.cache.path(digest(("archive", embedded::FINGERPRINT)), "a");
            return self.cache.place(&path, embedded::ARCHIVE).map(|()| path);
        }
        let path = self.cache.path(digest((self.identity, stress, embedded::FINGERPRINT)), "a");
        console.stage("compiling the runtime", || {
            let _turn = self.cache.take_turn(&path);
            if self.cache.find(&path).is_none() {
                self.cache.store(&path, &self.compile_runtime(stress)?, &Inputs::default())?;
            }
            Ok(path)
        })
    }

    fn compile_runtime(&self, stress: bool) -> Result<Vec<u8>> {
        let scratch = self.cache.scratch()?;
        let folder = scratch.path();
        unpack(embedded::SOURCES, folder)?;
        let objects = in_parallel(embedded::UNITS, |&unit| {
            let object = folder.join(unit).with_extension("o");
            let mut command = self.command();
            command.args(embedded::INCLUDE_FOLDERS.iter().map(|inner| joined("-I", folder.join(inner))));
            command.args(&self.user_flags).args(embedded::FLAGS).arg("-w");
            command.args(stress.then_some(embedded::STRESS_FLAG));
            command.args((unit == COLLECTOR_UNIT && self.mentions("-fsanitize")).then_some("-fno-sanitize=all"));
            run(command.arg("-c").arg(folder.join(unit)).arg("-o").arg(&object))?
                .require("compile Lam's runtime with this C compiler")
                .map(|_| object)
        });
        let archive = folder.join("liblam.a");
        self.archive(&archive, &objects.into_iter().collect::<Result<Vec<_>>>()?)?;
        fs::read(&archive).map_err(Error::cannot("read", &archive))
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
    match object::File::parse(&bytes[..]) {
        Ok(file) if !file.is_64() => {
            Err(Error::Message("this C compiler makes 32-bit code, and Lam needs a 64-bit target".to_owned()))
        }
        Ok(file) => Ok(file.architecture() == own),
        Err(_) => Ok(false),
    }
}
