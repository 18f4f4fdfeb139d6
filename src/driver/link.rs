//! Links objects with the runtime, and turns the linker's complaints into errors at Lam lines.

use super::dependencies::{Reading, folders_in};
use super::flags::LINK_GUARDS;
use super::inputs::{Inputs, digest};
use super::library::SHARED_FLAGS;
use super::toolchain::{COptions, Outcome, joined, operand, run};
use super::{Error, Project, Result, race};
use crate::check::tree::{Setting, Text};
use crate::diagnostic::Diagnostic;
use crate::embedded;
use crate::source::Span;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

/// Has the linker list the files that it reads.
const LISTING_OPTION: &str = "--dependency-file";
/// The object that makes the processor round tiny floats to zero.
const FAST_MATH_START_UP: &str = "/crtfastmath.o";
/// A name that every Lam library shows.
const SIGN_OF_LIBRARY: &str = "lam_runtime_thread";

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
        let toolchain = self.toolchain()?;
        let (mut runtime, mut inputs) =
            toolchain.runtime_archive(&objects[0], &self.request.runtime_variant(), self.console)?;
        let scratch = toolchain.cache.scratch()?;
        let linked = scratch.path().join("linked");
        self.console.stage("linking", || {
            let seal = |files: &[PathBuf], names: &[&str], name: &str| {
                let sealed = scratch.path().join(name);
                self.explain_failure(&toolchain.seal(files, names, &sealed)?).map(|()| sealed)
            };
            if product.is_library() {
                runtime = seal(std::slice::from_ref(&runtime), &embedded::SHARED_NAMES, "runtime.o")?;
            }
            if product == Product::Archive {
                let members = self.prebuilt().filter(|file| COptions::is_object(file));
                let objects: Vec<_> = objects.iter().cloned().chain(members).collect();
                return toolchain.archive(&linked, &[seal(&objects, &self.public_names(), "program.o")?, runtime]);
            }
            let command = || self.link_command(objects, &runtime, product, &linked);
            self.link_and_watch(command, scratch.path()).map(|read| inputs.extend(&read))
        })?;
        toolchain.cache.trim();
        self.inputs.extend(&inputs);
        fs::read(&linked).map_err(Error::cannot("read", &linked))
    }

    /// The objects and libraries that the command line names.
    fn prebuilt(&self) -> impl Iterator<Item = PathBuf> {
        self.request.c.files.iter().filter(|file| !COptions::is_source(file)).map(|file| operand(file))
    }

    fn link_command(&self, objects: &[PathBuf], runtime: &Path, product: Product, linked: &Path) -> Result<Command> {
        let (toolchain, options) = (self.toolchain()?, &self.request.c);
        let mut command = toolchain.command();
        command.args(&toolchain.user_flags).args(LINK_GUARDS).arg("-o").arg(linked).args(objects);
        let is_all_lam = options.files.is_empty() && self.libraries().is_empty() && self.search.packages.is_empty();
        if is_all_lam {
            command.arg(runtime);
        } else {
            // A Lam library that follows must find all of this runtime, or it would bring its own.
            command.arg("-Wl,--whole-archive").arg(runtime).arg("-Wl,--no-whole-archive").args(self.prebuilt());
        }
        if let Product::SharedLibrary(name) = product {
            let script = linked.with_file_name("exports");
            fs::write(&script, self.version_script()).map_err(Error::cannot("write", &script))?;
            command.args(SHARED_FLAGS).args((!toolchain.mentions("-fsanitize")?).then_some("-Wl,-z,defs"));
            linker_option(&mut command, joined("-soname=", name));
            linker_option(&mut command, joined("--version-script=", &script));
        } else if options.static_link {
            command.arg("-static");
        } else if self.request.options.race {
            command.args(race::LINK_FLAGS);
        } else if is_all_lam {
            command.args(toolchain.quick_linker_flag());
        }
        let folders = folders_in(&self.library_flags(), &["-L"]);
        for folder in folders.iter().filter(|_| product == Product::CachedExecutable) {
            linker_option(&mut command, joined("-rpath=", std::path::absolute(folder).unwrap_or_default()));
        }
        command.args(self.library_flags()).args(embedded::LINK_FLAGS);
        Ok(command)
    }

    /// Links, and gives what the linker read.
    fn link_and_watch(&self, command: impl Fn() -> Result<Command>, scratch: &Path) -> Result<Inputs> {
        let rule = scratch.join("linked.d");
        let reading = Reading { rule: &rule, flags: &self.library_flags(), started: SystemTime::now() };
        let mut listing = command()?;
        linker_option(&mut listing, joined(&format!("{LISTING_OPTION}="), &rule));
        // The temporary objects of `-flto` are listed too, and must not be taken for inputs.
        let mut outcome = run(listing.env("TMPDIR", scratch))?;
        if !outcome.succeeded && outcome.messages().contains(LISTING_OPTION) {
            // binutils before 2.35 lacks the option. With no list, the program is linked anew at each run.
            outcome = run(&mut command()?)?;
        }
        self.explain_failure(&outcome)?;
        if fs::read(&rule).is_ok_and(|rule| String::from_utf8_lossy(&rule).contains(FAST_MATH_START_UP)) {
            let advice = "take `-ffast-math`, `-mdaz-ftz` and the like out of CFLAGS and the C compiler's wrapper";
            return Err(Error::Message(format!("Lam needs IEEE floats; {advice}")));
        }
        self.toolchain()?.inputs_of_linking(&reading)
    }

    /// Fails if a `link` names a library that the linker cannot find.
    pub fn check_libraries(&self) -> Result<()> {
        if self.linked_libraries().next().is_none() {
            return Ok(());
        }
        let (toolchain, flags) = (self.toolchain()?, self.library_flags());
        let key = digest(("libraries", toolchain.identity, &flags, std::env::current_dir().ok()));
        let all_found = toolchain.cache.path(key, "txt");
        if toolchain.cache.find(&all_found).is_some() {
            return Ok(());
        }
        let scratch = toolchain.cache.scratch()?;
        let command = || {
            let mut command = toolchain.command();
            command.args(&toolchain.user_flags).args(LINK_GUARDS).args(["-shared", "-nostdlib", "-o"]);
            command.arg(scratch.path().join("linked")).args(&flags);
            Ok(command)
        };
        let read = self.console.stage("finding libraries", || self.link_and_watch(command, scratch.path()))?;
        toolchain.cache.store(&all_found, b"", &read)
    }

    fn linked_libraries(&self) -> impl Iterator<Item = &Text> {
        self.extern_blocks().flat_map(|(_, block)| block.binding.values_of(Setting::Link))
    }

    /// Those of `link`, then those of `-l`.
    pub(super) fn libraries(&self) -> Vec<OsString> {
        let linked = self.linked_libraries().map(|name| (&name.value).into());
        linked.chain(self.request.c.libraries.iter().cloned()).collect()
    }

    /// Whether a Lam library is among the files that the command line names, or in the folders that it does.
    pub(super) fn links_lam_library(&self) -> bool {
        let mut files: Vec<_> = self.prebuilt().collect();
        for name in self.libraries() {
            let stems = self.request.c.library_folders.iter().map(|folder| folder.join(joined("lib", &name)));
            files.extend(stems.flat_map(|stem| ["so", "a"].map(|extension| stem.with_added_extension(extension))));
        }
        files.iter().any(|file| names_symbol(file, SIGN_OF_LIBRARY))
    }

    fn library_flags(&self) -> Vec<OsString> {
        let folders = self.request.c.library_folders.iter().map(|folder| joined("-L", operand(folder)));
        let of_packages = self.search.packages.values().flat_map(|package| package.link_flags.iter().cloned());
        folders.chain(self.libraries().iter().map(|name| joined("-l", name))).chain(of_packages).collect()
    }

    fn explain_failure(&self, outcome: &Outcome) -> Result<()> {
        if outcome.succeeded {
            return Ok(());
        }
        let messages = outcome.messages();
        race::check_support(&self.request.options, &messages)?;
        let absent = named_after(&messages, &["cannot find -l", "unable to find library -l"]);
        let undefined = named_after(&messages, &["undefined reference to ", "undefined symbol: "]);
        let repeated = named_after(&messages, &["multiple definition of ", "duplicate symbol: "]);
        self.report(&self.errors_in_source(&absent, &undefined))?;

        let message = if let Some(library) = absent.first() {
            format!("cannot find the library `{library}`; give its folder with `-L`")
        } else if let Some(symbol) = undefined.first() {
            format!(
                "C code uses `{symbol}`, and nothing defines it; name its C file, or its library with `link` or `-l`"
            )
        } else if let Some(symbol) = repeated.first() {
            format!("`{symbol}` is defined twice, among the program and its C files")
        } else {
            format!("cannot link the program\n{messages}")
        };
        Err(Error::Message(message))
    }

    /// An error at each `link` that names an absent library, and at each declaration of an undefined symbol.
    fn errors_in_source(&self, absent: &[&str], undefined: &[&str]) -> Vec<Diagnostic> {
        let absent = self.linked_libraries().filter(|name| absent.contains(&name.value.as_str()));
        let mut errors: Vec<_> = absent.map(|name| absent_library(&name.value, name.span, &self.request.c)).collect();
        for (index, block) in self.extern_blocks() {
            let items = self.analysis.program.externs.iter().filter(|item| item.block == index);
            let mut missing: Vec<_> = items.map(|item| (item.c_name.as_str(), item.span)).collect();
            missing.retain(|(symbol, _)| undefined.contains(symbol));
            // An import's library is likely missing altogether, and its declarations are in no file of the user's.
            if block.is_imported {
                missing = Vec::from_iter(missing.first().map(|&(symbol, _)| (symbol, block.binding.header.span)));
            }
            let header = &block.binding.header.value;
            errors.extend(missing.into_iter().map(|(symbol, span)| undefined_symbol(symbol, span, header)));
        }
        errors
    }
}

fn absent_library(name: &str, span: Span, options: &COptions) -> Diagnostic {
    let files = if options.static_link { format!("`lib{name}.a`") } else { format!("`lib{name}.so` or `.a`") };
    Diagnostic::error(span, format!("cannot find the library `{name}`"))
        .label(format!("the linker found no {files}"))
        .help("install its development package, or give its folder with `-L`")
}

fn undefined_symbol(symbol: &str, span: Span, header: &str) -> Diagnostic {
    Diagnostic::error(span, format!("nothing defines `{symbol}`"))
        .label(format!("`{header}` only declares it"))
        .help("name its C file on the command line, or its library with `link \"name\"`")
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

/// Whether an object or a library defines or uses a symbol. One that cannot be read is left for the linker to report.
fn names_symbol(file: &Path, symbol: &str) -> bool {
    fs::read(file).is_ok_and(|bytes| bytes.split(|&byte| byte == 0).any(|name| name.ends_with(symbol.as_bytes())))
}
