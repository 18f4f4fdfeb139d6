//! One program on the disk, checked against its C headers and ready to be built.

use super::files::Disk;
use super::inputs::{Inputs, WatchedDisk};
use super::toolchain::{COptions, Toolchain, joined, operand};
use super::{Console, Error, Result};
use crate::check::tree::ExternBlock;
use crate::load::load;
use crate::load::{Files, folder_of};
use crate::source::FileId;
use crate::{Analysis, Diagnostic, Options, Output};
use std::cell::OnceCell;
use std::ffi::{OsStr, OsString};
use std::mem::ManuallyDrop;
use std::path::{Component, Path, PathBuf};

/// All that the command line says about what to build.
#[derive(Clone, Debug, Default, Hash)]
pub struct Request {
    pub root: PathBuf,
    pub options: Options,
    pub c: COptions,
    /// Links a runtime that collects very often, to find values that are freed too early.
    pub stress: bool,
}

impl Request {
    /// The root file's name without its extension.
    pub fn name(&self) -> &OsStr {
        self.root.file_stem().unwrap_or_default()
    }
}

/// Made once by a process that is about to end: its trees are never freed.
pub struct Project<'a> {
    pub analysis: ManuallyDrop<Analysis>,
    pub(super) request: &'a Request,
    pub(super) console: &'a Console,
    /// Every file read so far.
    pub(super) inputs: Inputs,
    /// The folders of the user's modules, the root's first, in which headers are looked for.
    pub(super) folders: Vec<PathBuf>,
    toolchain: OnceCell<Toolchain>,
}

impl<'a> Project<'a> {
    /// Reads and checks the program, shows its diagnostics, and fails if it has errors.
    /// Only a program with `extern` blocks needs a C compiler for this.
    pub fn check(request: &'a Request, console: &'a Console) -> Result<Self> {
        let disk = WatchedDisk::default();
        let loaded = console.stage("parsing", || load(&request.root, &disk, &request.options.entry));
        let loaded = loaded.map_err(|error| unreadable_root(&request.root, error))?;
        let analysis = ManuallyDrop::new(console.stage("checking", || Analysis::of(loaded, None)));
        console.report(&analysis.diagnostics, &analysis.sources)?;

        let inputs = disk.0.into_inner();
        let mut project = Self { analysis, request, console, inputs, folders: Vec::new(), toolchain: OnceCell::new() };
        for file in &request.c.files {
            std::fs::File::open(file).map_err(Error::cannot("read", file))?;
            project.inputs.add(file);
        }
        if project.extern_blocks().next().is_some() || !request.c.files.is_empty() {
            project.find_headers();
        }
        if project.extern_blocks().next().is_some() {
            let diagnostics = console.stage("checking C headers", || project.check_headers())?;
            project.report(&diagnostics)?;
        }
        Ok(project)
    }

    /// Compares the `extern` blocks of a program that has no errors with their headers, and shows nothing.
    pub fn header_faults(analysis: Analysis, request: &'a Request, console: &'a Console) -> Result<Vec<Diagnostic>> {
        let (analysis, inputs) = (ManuallyDrop::new(analysis), Inputs::default());
        let mut project = Self { analysis, request, console, inputs, folders: Vec::new(), toolchain: OnceCell::new() };
        project.find_headers();
        let faults = project.check_headers();
        // The language server, which calls this, is not about to end.
        drop(ManuallyDrop::into_inner(project.analysis));
        faults
    }

    pub(super) fn report(&self, diagnostics: &[Diagnostic]) -> Result<()> {
        self.console.report(diagnostics, &self.analysis.sources)
    }

    pub(super) fn generate(&self, options: &Options) -> Result<Output> {
        self.console
            .stage("generating C", || self.analysis.generate(options))
            .map_err(|error| self.report(&[error]).err().unwrap_or(Error::Reported))
    }

    pub(super) fn toolchain(&self) -> Result<&Toolchain> {
        if let Some(toolchain) = self.toolchain.get() {
            return Ok(toolchain);
        }
        Toolchain::find(&self.request.c).map(|toolchain| self.toolchain.get_or_init(|| toolchain))
    }

    /// The user's own blocks, by index. Those of standard modules are trusted.
    pub(super) fn extern_blocks(&self) -> impl Iterator<Item = (usize, &ExternBlock)> {
        let program = &self.analysis.program;
        program.extern_blocks.iter().enumerate().filter(|(_, block)| !program.types.modules[block.module].standard)
    }

    /// The flags that decide what an `#include` means, apart from `CFLAGS`.
    pub(super) fn preprocessor_flags(&self) -> Result<Vec<OsString>> {
        let runtime = self.toolchain()?.runtime_headers()?;
        // `-iquote` keeps a file such as `string.h` beside the source from hiding the system's from other headers.
        let quoted = std::iter::once(&runtime).chain(&self.folders).map(|folder| joined("-iquote", operand(folder)));
        let angled = std::iter::once(&runtime).chain(&self.request.c.include_folders);
        let macros = self.request.c.macros.iter().map(|definition| joined("-D", definition));
        Ok(quoted.chain(angled.map(|folder| joined("-I", operand(folder)))).chain(macros).collect())
    }

    /// Lists the folders that hold modules, and makes each block's header name lead to the file beside its own module.
    fn find_headers(&mut self) {
        let Analysis { sources, modules, program, .. } = &mut *self.analysis;
        let folder = |file: FileId| folder_of(&sources.files[file].path, &Disk);
        for module in modules.iter().rev().filter(|module| !module.standard) {
            let folder = folder(module.file);
            if !self.folders.contains(&folder) {
                self.folders.push(folder);
            }
        }
        for block in program.extern_blocks.iter_mut().filter(|block| !modules[block.module.index()].standard) {
            let (name, span) = &mut block.header;
            let own = folder(span.file).join(&*name);
            let candidates = self.folders.iter().chain(&self.request.c.include_folders).map(|at| at.join(&*name));
            let present: Vec<_> = candidates.filter(|candidate| self.inputs.add_place(candidate)).collect();
            if present.contains(&own) && Disk.canonical(&present[0]) != Disk.canonical(&own) {
                *name = route(&Disk.canonical(&self.folders[0]), &Disk.canonical(&own)).display().to_string();
            }
        }
    }
}

/// The relative path from one canonical path to another.
fn route(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

fn unreadable_root(root: &std::path::Path, error: std::io::Error) -> Error {
    let with_extension = root.with_added_extension("lam");
    if with_extension.is_file() {
        Error::Message(format!("cannot read `{}`; did you mean `{}`?", root.display(), with_extension.display()))
    } else if root.is_dir() {
        Error::Message(format!(
            "`{}` is a folder; give the root `.lam` file, whose imports are found from it",
            root.display()
        ))
    } else {
        Error::cannot("read", root)(error)
    }
}
