//! The front end as one call: a root file in, a checked program and its diagnostics out.

use crate::check::{self, Index, ParsedModule};
use crate::diagnostic::Diagnostic;
use crate::generate::{Output, generate};
use crate::load::{Files, Loaded, load};
use crate::options::{Entry, Options};
use crate::source::Sources;
use crate::stack::on_large_stack;
use std::io;
use std::path::Path;

/// A program that has been read and checked, whether or not it has errors.
#[derive(Debug)]
pub struct Analysis {
    pub sources: Sources,
    /// The syntax of each module, by `ModuleId`. The root is last.
    #[doc(hidden)]
    pub modules: Vec<ParsedModule>,
    #[doc(hidden)]
    pub program: check::tree::Program,
    /// Errors and warnings; [`render`](crate::diagnostic::render) shows one with its source.
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads and checks the program whose root file is `root`. Fails only if that file cannot be read.
pub fn analyse(root: &Path, files: &dyn Files) -> io::Result<Analysis> {
    analyse_for(&Entry::Main, root, files)
}

/// Like [`analyse`], for a program that will be generated with `entry`.
pub fn analyse_for(entry: &Entry, root: &Path, files: &dyn Files) -> io::Result<Analysis> {
    on_large_stack(|| load(root, files, entry).map(Analysis::for_generating))
}

impl Analysis {
    /// Checks the modules, and makes the program ready for `generate`.
    pub(crate) fn for_generating(loaded: Loaded) -> Self {
        let mut analysis = Self::of(loaded, None);
        check::erase_never_in_functions(&mut analysis.program);
        analysis
    }

    /// Only checks the modules. With an `index`, also records what an editor asks about them.
    pub(crate) fn of(loaded: Loaded, index: Option<&mut Index>) -> Self {
        let Loaded { sources, modules, mut diagnostics, damaged } = loaded;
        let (program, found) = check::check(&sources, &modules, index);
        // What the checker finds in a tree with holes is mostly an echo of the syntax errors.
        if !damaged {
            diagnostics.extend(found);
        }
        Self { sources, modules, program, diagnostics }
    }

    /// The program as C, or its first error.
    pub fn generate(&self, options: &Options) -> Result<Output, Diagnostic> {
        match self.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            Some(error) => Err(error.clone()),
            None => on_large_stack(|| generate(&self.program, &self.sources, options)),
        }
    }
}

impl Drop for Analysis {
    /// Freeing a tree recurses as deeply as making it did.
    fn drop(&mut self) {
        on_large_stack(|| drop((std::mem::take(&mut self.modules), std::mem::take(&mut self.program))));
    }
}
