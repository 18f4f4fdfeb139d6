//! Puts a library together so that it shows only its exports and the names of `lam.h`.
//!
//! A library has two parts: the program, and a runtime. The linker leaves the runtime out if it already has another
//! library's, and `runtime/lam_guest.h` says how the program then finds that one. A part is *sealed* by merging its
//! objects into one, whose other symbols are then made local. A `.so` needs that only for the runtime.

use super::toolchain::{Outcome, Toolchain, joined, run};
use super::{Error, Project, Request, Result};
use crate::check::tree::Role;
use crate::embedded;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// These follow `CFLAGS` for a library's own C files. Symbols can be made local only in machine code.
pub const COMPILE_FLAGS: &[&str] = &["-fPIC", "-fno-lto"];

/// Have the C compiler merge objects. A linker could drop a group of sections that local symbols lead into, so the
/// groups are dissolved.
pub const MERGE_FLAGS: &[&str] =
    &["-r", "-nostdlib", "-fno-lto", "-fno-sanitize=all", "-Wl,--build-id=none,--force-group-allocation"];

/// A library's calls of `lam.h` must reach the runtime that it uses, whatever is loaded later.
pub const SHARED_FLAGS: &[&str] = &["-shared", "-Wl,-Bsymbolic-functions"];

/// The option with which `objcopy` leaves global only the names in a file.
pub const KEEP_LISTED: &str = "--keep-global-symbols=";

pub fn name_list(names: &[&str]) -> String {
    names.join("\n") + "\n"
}

impl Project<'_> {
    /// What the program's part shows.
    pub(super) fn public_names(&self) -> Vec<&str> {
        let exports = self.analysis.program.functions.iter().filter(|function| function.role == Role::Export);
        exports.map(|function| function.name.as_str()).chain(embedded::PUBLIC_FUNCTIONS.iter().copied()).collect()
    }

    /// Tells the linker what a `.so` shows.
    pub(super) fn version_script(&self) -> String {
        let names = self.public_names().into_iter().chain(embedded::SHARED_NAMES);
        format!("{{ global: {}local: *; }};\n", names.map(|name| format!("\"{name}\"; ")).collect::<String>())
    }
}

impl Toolchain {
    /// The C file that each library compiles for itself, and its flags.
    pub(super) fn guest_unit(&self) -> Result<(PathBuf, Vec<OsString>)> {
        let folder = self.cache.folder("guest", embedded::GUEST)?;
        let mut flags = vec![joined("-I", &folder)];
        flags.extend_from_slice(&self.user_flags);
        flags.extend(embedded::FLAGS.iter().chain(&["-w"]).map(Into::into));
        Ok((folder.join(embedded::GUEST_UNIT), flags))
    }

    /// Merges objects and whole archives into `sealed`, which shows only `names`.
    pub(super) fn seal(&self, files: &[PathBuf], names: &[&str], sealed: &Path) -> Result<Outcome> {
        let mut merge = self.command();
        merge.args(&self.user_flags).args(MERGE_FLAGS).arg("-o").arg(sealed);
        let merged = run(merge.arg("-Wl,--whole-archive").args(files).arg("-Wl,--no-whole-archive"))?;
        if !merged.succeeded {
            return Ok(merged);
        }
        let list = sealed.with_extension("names");
        fs::write(&list, name_list(names)).map_err(Error::cannot("write", &list))?;
        run(self.tool("objcopy")?.arg(joined(KEEP_LISTED, &list)).arg(sealed))
    }
}

impl Request {
    /// The usual name of the library's file, such as `libshapes.a`.
    pub fn library_file(&self, extension: &str) -> PathBuf {
        PathBuf::from(joined("lib", self.name())).with_added_extension(extension)
    }
}
