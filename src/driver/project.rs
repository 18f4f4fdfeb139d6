//! One program on the disk, checked against its C headers and ready to be built.

use super::files::Disk;
use super::flags;
use super::headers::HeaderSearch;
use super::inputs::{Inputs, WatchedDisk};
use super::toolchain::{COptions, ChosenCompiler, Toolchain};
use super::{Console, Error, Result};
use crate::analysis::Analysis;
use crate::check::tree::{Binding, ExternBlock};
use crate::diagnostic::Diagnostic;
use crate::embedded;
use crate::generate::Output;
use crate::load::{Loaded, folder_of, load, module_folders};
use crate::options::{HeaderFacts, Options};
use indexmap::IndexSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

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

    /// The flags of the special build of the runtime that it needs, if any.
    pub(super) fn runtime_variant(&self) -> Vec<&'static str> {
        let flags = [self.stress.then_some(embedded::STRESS_FLAG), self.options.race.then_some(embedded::RACE_FLAG)];
        flags.into_iter().flatten().collect()
    }
}

/// A program without errors, and what the driver has found out about it.
pub struct Project<'a> {
    pub analysis: &'a Analysis,
    pub(super) request: &'a Request,
    pub(super) console: &'a Console,
    /// Every file read so far.
    pub(super) inputs: Inputs,
    pub(super) search: HeaderSearch,
    pub(super) headers: HeaderFacts,
    /// Conditions in C that hold wherever the headers put each field where they do here.
    pub(super) offset_assumptions: Vec<String>,
    compiler: ChosenCompiler<'a>,
}

/// The result of [`check_headers`].
#[derive(Clone, Debug)]
pub struct HeaderCheck {
    /// The value for [`Options::headers`].
    pub facts: HeaderFacts,
    /// The declarations that disagree with their headers.
    pub diagnostics: Vec<Diagnostic>,
}

/// Compares a program's `extern` blocks with their headers. This runs the C compiler and uses the cache, but prints
/// nothing. Fails if the program has errors, or the C compiler cannot be used.
pub fn check_headers(analysis: &Analysis, c: &COptions) -> Result<HeaderCheck> {
    if analysis.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Error::Message("cannot check the headers of a program that has errors".to_owned()));
    }
    let request = Request { c: c.clone(), ..Request::default() };
    let console = Console::without_progress();
    let mut project = Project::new(analysis, &request, &console, WatchedDisk::new(&request.c));
    let diagnostics = project.examine_headers()?;
    Ok(HeaderCheck { facts: project.headers, diagnostics })
}

impl<'a> Project<'a> {
    fn new(analysis: &'a Analysis, request: &'a Request, console: &'a Console, disk: WatchedDisk<'a>) -> Self {
        let (inputs, compiler) = (disk.inputs.into_inner(), disk.compiler);
        let search = HeaderSearch::new(Vec::new(), &request.c);
        let (headers, offset_assumptions) = Default::default();
        Self { analysis, request, console, inputs, search, headers, offset_assumptions, compiler }
    }

    /// Reads and checks the program, shows its diagnostics, and fails if it has errors.
    /// Only a program with `extern` blocks needs a C compiler for this.
    ///
    /// The program's trees are never freed: that takes time, and the command ends soon after.
    pub fn check(request: &'a Request, console: &'a Console) -> Result<Self> {
        Self::read(request, console, Analysis::for_generating)
    }

    /// The same, for a command that generates no C.
    pub fn check_only(request: &'a Request, console: &'a Console) -> Result<Self> {
        Self::read(request, console, |loaded| Analysis::of(loaded, None))
    }

    fn read(request: &'a Request, console: &'a Console, analyse: fn(Loaded) -> Analysis) -> Result<Self> {
        let disk = WatchedDisk::new(&request.c);
        let loaded = console.stage("parsing", || load(&request.root, &disk, &request.options.entry));
        let loaded = loaded.map_err(|error| unreadable_root(&request.root, error))?;
        let analysis = Box::leak(Box::new(console.stage("checking", || analyse(loaded))));
        console.report(&analysis.diagnostics, &analysis.sources)?;

        let mut project = Self::new(analysis, request, console, disk);
        for file in &request.c.files {
            std::fs::File::open(file).map_err(Error::cannot("read", file))?;
            project.inputs.add(file);
        }
        let diagnostics = project.examine_headers()?;
        project.report(&diagnostics)?;
        Ok(project)
    }

    /// Fills in `search` and `headers`, and gives the declarations that disagree with their headers.
    fn examine_headers(&mut self) -> Result<Vec<Diagnostic>> {
        let has_blocks = self.extern_blocks().next().is_some();
        if has_blocks || !self.request.c.files.is_empty() {
            self.search.folders = module_folders(self.analysis.modules.iter(), &self.analysis.sources, &Disk);
        }
        if !has_blocks {
            return Ok(Vec::new());
        }
        let errors = self.locate_headers()?;
        if !errors.is_empty() {
            return Ok(errors);
        }
        self.console.stage("checking C headers", || self.check_declarations())
    }

    fn locate_headers(&mut self) -> Result<Vec<Diagnostic>> {
        let folder = |binding: &Binding| folder_of(&self.analysis.sources.files[binding.header.span.file].path, &Disk);
        let bindings: Vec<_> = self.extern_blocks().map(|(_, it)| (it.binding.clone(), folder(&it.binding))).collect();
        let (mut search, mut inputs) = (std::mem::take(&mut self.search), Inputs::default());
        let errors = search.add_bindings(&bindings, &self.request.c, self.toolchain()?, &mut inputs)?;
        let includes = search.locate(&bindings, &mut inputs);
        self.headers.includes = self.extern_blocks().map(|(index, _)| index).zip(includes).collect();
        self.inputs.extend(&inputs);
        self.search = search;
        Ok(errors)
    }

    /// What another system's headers must agree on, beside the sizes of structs, which every build checks.
    pub(super) fn further_assumptions(&self) -> Vec<String> {
        let integers =
            self.analysis.modules.iter().filter_map(|module| module.header.as_ref()).flat_map(|it| &it.integers);
        let constants = integers.map(|(name, &value)| format!("(unsigned long long)({name}) == {}ull", value as u64));
        self.offset_assumptions.iter().cloned().chain(constants).collect()
    }

    pub(super) fn report(&self, diagnostics: &[Diagnostic]) -> Result<()> {
        self.console.report(diagnostics, &self.analysis.sources)
    }

    pub(super) fn generate(&self, options: &Options) -> Result<Output> {
        let options =
            Options { headers: self.headers.clone(), hosts_library: self.links_lam_library(), ..options.clone() };
        let generated = self.console.stage("generating C", || self.analysis.generate(&options));
        generated.or_else(|error| self.report(&[error]).and(Err(Error::Reported)))
    }

    /// The C that this project's own compiler is to build. If that cannot make sibling calls, the C does without them.
    pub(super) fn generate_for_compiler(&self) -> Result<Output> {
        let mut options = self.request.options.clone();
        let generated = self.while_surveying(|| self.generate(&options))?;
        if !generated.needs_sibling_calls || flags::allow_sibling_calls(self.toolchain()?)? {
            return Ok(generated);
        }
        options.disabled_passes.push("sibling-calls".into());
        self.generate(&options)
    }

    /// Does `work` while another core asks the C compiler about itself. If that fails, its next use says so.
    fn while_surveying<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            if let Ok(toolchain) = self.toolchain() {
                let _ = std::thread::Builder::new().spawn_scoped(scope, || drop(toolchain.survey()));
            }
            work()
        })
    }

    pub(super) fn toolchain(&self) -> Result<&Toolchain> {
        self.compiler.toolchain()
    }

    /// The user's blocks and imports with their indexes, in C's order. Those of standard modules are trusted.
    pub(super) fn extern_blocks(&self) -> impl Iterator<Item = (usize, &'a ExternBlock)> + use<'a> {
        let program = &self.analysis.program;
        program.extern_blocks_in_order().into_iter().filter(|(_, block)| !program.types.modules[block.module].standard)
    }

    /// C that includes the runtime's layouts, then each of the program's headers once.
    pub(super) fn include_lines(&self) -> String {
        let paths: IndexSet<_> =
            self.extern_blocks().map(|(index, _)| self.headers.includes[&index].first_path.as_str()).collect();
        std::iter::once("lam_layouts.h").chain(paths).map(|path| format!("#include \"{path}\"\n")).collect()
    }

    /// The flags that decide what an `#include` means, apart from `CFLAGS`.
    pub(super) fn preprocessor_flags(&self) -> Result<Vec<OsString>> {
        self.search.flags(self.toolchain()?)
    }
}

fn unreadable_root(root: &Path, error: std::io::Error) -> Error {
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
