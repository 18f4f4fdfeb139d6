//! What `build.rs` puts inside the compiler, so that an installed `lamc` needs nothing but a C compiler.

/// A text file of the runtime.
#[derive(Clone, Copy, Debug)]
pub struct File {
    /// Relative, with `/` between folders.
    pub path: &'static str,
    pub text: &'static str,
}

mod tables {
    use crate::embedded::File;
    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}

/// The standard modules' sources: module `Name` has the path `name.lam`.
pub static STANDARD_MODULES: &[File] = tables::LIBRARY;

/// The source of the standard module with this name, such as `List`.
pub fn standard_module(name: &str) -> Option<&'static File> {
    STANDARD_MODULES.iter().find(|file| module_name(file) == name)
}

/// The name by which Lam source mentions one of [`STANDARD_MODULES`].
pub fn module_name(file: &File) -> String {
    let (initial, rest) = file.path.trim_end_matches(".lam").split_at(1);
    initial.to_ascii_uppercase() + rest
}

/// The runtime and the collector as one static archive for this machine. It is position-independent, so it serves
/// executables and shared libraries alike.
pub static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/liblam.a"));

/// The headers that generated code includes. `lam.h`, the public one, includes none of the others.
pub static HEADERS: &[File] = tables::HEADERS;

/// The C file that each library compiles for itself, with [`FLAGS`], and the files that this needs.
pub const GUEST_UNIT: &str = tables::GUEST_UNIT;
pub static GUEST: &[File] = tables::GUEST;

/// The functions of `lam.h`.
pub const PUBLIC_FUNCTIONS: &[&str] = tables::PUBLIC_FUNCTIONS;

/// The names through which libraries share one runtime. `lam_guest.h` explains them.
pub const SHARED_NAMES: [&str; 3] = ["lam_runtime", "lam_runtime_data", "lam_runtime_thread"];

/// Every file needed to build [`ARCHIVE`] again: [`HEADERS`], the runtime's C, and the collector with its licence.
pub static SOURCES: &[File] = tables::SOURCES;

/// The paths in [`SOURCES`] that are compiled, each to one object of the archive.
pub const UNITS: &[&str] = tables::UNITS;

/// The flags that compile each of [`UNITS`], together with an `-I` for each of [`INCLUDE_FOLDERS`].
pub const FLAGS: &[&str] = tables::FLAGS;

/// Relative to the folder that [`SOURCES`] were written to.
pub const INCLUDE_FOLDERS: &[&str] = tables::INCLUDE_FOLDERS;

/// Added to [`FLAGS`], builds a runtime that collects very often and poisons what it frees. Programs compile as usual.
pub const STRESS_FLAG: &str = "-DLAM_STRESS";

/// Added to [`FLAGS`] and to a program's own, readies both for ThreadSanitizer, which only the program is built with.
pub const RACE_FLAG: &str = "-DLAM_RACE";

/// What follows the archive on a command that links it.
pub const LINK_FLAGS: &[&str] = &["-Wl,--gc-sections", "-lm", "-pthread"];

/// Changes whenever anything in this module does.
pub const FINGERPRINT: u64 = tables::FINGERPRINT;
