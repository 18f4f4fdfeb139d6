//! Links objects with the runtime, and turns the linker's complaints into errors at Lam lines.

use super::toolchain::{COptions, joined, operand, run};
use super::{Error, Project, Result, embedded};
use crate::Diagnostic;
use crate::check::tree::Role;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product<'a> {
    Executable,
    /// Runs at once, and so may look for shared libraries where the linker found them.
    CachedExecutable,
    Archive,
    /// With its file name.
    SharedLibrary(&'a OsStr),
}

impl Product<'_> {
    pub fn is_library(self) -> bool {
        matches!(self, Self::Archive | Self::SharedLibrary(_))
    }
}

impl Project<'_> {
    /// The bytes of the finished file. The first object is generated.
    pub(super) fn link(&mut self, objects: &[PathBuf], product: Product) -> Result<Vec<u8>> {
        self.watch_libraries();
        let (toolchain, options) = (self.toolchain()?, &self.request.c);
        let runtime = toolchain.runtime_archive(&objects[0], self.request.stress, self.console)?;
        let scratch = toolchain.cache.scratch()?;
        let linked = scratch.path().join("linked");
        let prebuilt = options.files.iter().filter(|file| !COptions::is_source(file)).map(|file| operand(file));
        self.console.stage("linking", || {
            if product == Product::Archive {
                fs::copy(&runtime, &linked).map_err(Error::cannot("write", &linked))?;
                let members = prebuilt.filter(|file| file.extension().is_some_and(|extension| extension == "o"));
                return toolchain.archive(&linked, &objects.iter().cloned().chain(members).collect::<Vec<_>>());
            }
            let mut command = toolchain.command();
            command.args(&toolchain.user_flags).arg("-o").arg(&linked).args(objects).args(prebuilt);
            if let Product::SharedLibrary(name) = product {
                let script = scratch.path().join("exports");
                fs::write(&script, self.version_script()).map_err(Error::cannot("write", &script))?;
                command.arg("-shared").args((!toolchain.mentions("-fsanitize")).then_some("-Wl,-z,defs"));
                linker_option(&mut command, joined("-soname=", name));
                linker_option(&mut command, joined("--version-script=", &script));
                // The host may call any function of lam.h, whether or not the program does.
                command.arg("-Wl,--whole-archive").arg(&runtime).arg("-Wl,--no-whole-archive");
            } else {
                command.arg(&runtime).args(options.static_link.then_some("-static"));
                let is_all_lam = options.files.is_empty() && self.libraries().is_empty() && !options.static_link;
                command.args(toolchain.quick_linker_flag().filter(|_| is_all_lam));
            }
            for folder in options.library_folders.iter().filter(|_| product == Product::CachedExecutable) {
                linker_option(&mut command, joined("-rpath=", std::path::absolute(folder).unwrap_or_default()));
            }
            self.run_linker(command.args(self.library_flags()).args(embedded::LINK_FLAGS))
        })?;
        toolchain.cache.trim();
        fs::read(&linked).map_err(Error::cannot("read", &linked))
    }

    /// Fails if a `link` names a library that the linker cannot find.
    pub fn check_libraries(&self) -> Result<()> {
        if self.extern_blocks().all(|(_, block)| block.links.is_empty()) {
            return Ok(());
        }
        let toolchain = self.toolchain()?;
        let scratch = toolchain.cache.scratch()?;
        let mut command = toolchain.command();
        command.args(&toolchain.user_flags).args(["-shared", "-nostdlib", "-o"]).arg(scratch.path().join("linked"));
        self.console.stage("finding libraries", || self.run_linker(command.args(self.library_flags())))
    }

    /// Those of `link`, then those of `-l`.
    pub(super) fn libraries(&self) -> Vec<OsString> {
        let linked = self.extern_blocks().flat_map(|(_, block)| &block.links).map(|(name, _)| name.into());
        linked.chain(self.request.c.libraries.iter().cloned()).collect()
    }

    fn library_flags(&self) -> Vec<OsString> {
        let folders = self.request.c.library_folders.iter().map(|folder| joined("-L", operand(folder)));
        folders.chain(self.libraries().iter().map(|name| joined("-l", name))).collect()
    }

    /// Counts the user's own libraries among the inputs.
    fn watch_libraries(&mut self) {
        for name in self.libraries() {
            for folder in &self.request.c.library_folders {
                for extension in [".a", ".so"] {
                    self.inputs.add(&folder.join(["lib".as_ref(), &name[..], extension.as_ref()].join(OsStr::new(""))));
                }
            }
        }
    }

    /// Shows only the exports and the runtime, which two Lam libraries in one process share, and with it one heap.
    fn version_script(&self) -> String {
        let exports = self.analysis.program.functions.iter().filter(|function| function.role == Role::Export);
        let names: String = exports.map(|function| format!("\"{}\"; ", function.name)).collect();
        format!("{{ global: {names}lam_*; local: *; }};\n")
    }

    fn run_linker(&self, command: &mut Command) -> Result<()> {
        let outcome = run(command)?;
        if outcome.succeeded {
            return Ok(());
        }
        let absent = named_after(&outcome.messages, &["cannot find -l", "unable to find library -l"]);
        let undefined = named_after(&outcome.messages, &["undefined reference to ", "undefined symbol: "]);
        let repeated = named_after(&outcome.messages, &["multiple definition of ", "duplicate symbol: "]);
        let mut errors = Vec::new();
        for (index, block) in self.extern_blocks() {
            for (name, span) in block.links.iter().filter(|(name, _)| absent.contains(&name.as_str())) {
                let file = if self.request.c.static_link { ".a" } else { ".so` or `.a" };
                let error = Diagnostic::error(*span, format!("cannot find the library `{name}`"));
                let error = error.label(format!("the linker found no `lib{name}{file}`"));
                errors.push(error.help("install its development package, or give its folder with `-L`"));
            }
            let items = self.analysis.program.externs.iter().filter(|item| item.block == index);
            for item in items.filter(|item| undefined.contains(&item.c_name.as_str())) {
                let error = Diagnostic::error(item.span, format!("nothing defines `{}`", item.c_name));
                let error = error.label(format!("`{}` only declares it", block.header.0));
                errors.push(error.help("name its C file on the command line, or its library with `link \"name\"`"));
            }
        }
        self.report(&errors)?;
        Err(Error::Message(match (&absent[..], &undefined[..], &repeated[..]) {
            ([library, ..], ..) => format!("cannot find the library `{library}`; give its folder with `-L`"),
            (_, [symbol, ..], _) => {
                format!("C code uses `{symbol}`, and nothing defines it; name its C file, or its library with `-l`")
            }
            (.., [symbol, ..]) => format!("`{symbol}` is defined twice, among the program and its C files"),
            _ => format!("cannot link the program\n{}", outcome.messages),
        }))
    }
}

/// Unlike `-Wl,`, this keeps commas.
fn linker_option(command: &mut Command, option: OsString) {
    command.arg("-Xlinker").arg(option);
}

/// The names that follow any of the phrases in a linker's messages.
fn named_after<'a>(messages: &'a str, phrases: &[&str]) -> Vec<&'a str> {
    let rests = messages.lines().filter_map(|line| phrases.iter().find_map(|phrase| line.split_once(phrase)));
    rests.filter_map(|(_, rest)| rest.trim_start_matches(['`', '\'']).split(['\'', ':']).next()).collect()
}
