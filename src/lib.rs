//! The Lam compiler: source in, diagnostics or C out.
//!
//! [`analyse`] reads a program through [`Files`], which may be the [`Disk`] or a map of texts, and checks it.
//! [`Analysis::generate`] then gives its C. Neither prints, writes a file or runs a C compiler: that is the job of
//! [`driver`], over which the `lamc` command is a thin layer.
//!
//! ```
//! use std::collections::HashMap;
//!
//! let files = HashMap::from([("hello.lam".into(), r#"void main() { println("hello"); }"#.to_owned())]);
//! let analysis = lamc::analyse("hello.lam".as_ref(), &files)?;
//! assert_eq!(analysis.diagnostics, []);
//!
//! let output = analysis.generate(&lamc::Options::default()).expect("the program has no errors");
//! assert!(output.units[0].contains("int main("));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The C of a program with `extern` blocks also depends on their headers: where each is, and what it calls its structs.
//! [`check_headers`] asks the C compiler, as the command does, and its answer goes into the options:
//!
//! ```no_run
//! let analysis = lamc::analyse("clock.lam".as_ref(), &lamc::Disk)?;
//! let checked = lamc::check_headers(&analysis, &lamc::COptions::default())?;
//! assert_eq!(checked.diagnostics, []);
//!
//! let output = analysis.generate(&lamc::Options { headers: checked.facts, ..Default::default() });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
pub mod diagnostic;
pub mod driver;
mod embedded;
mod emit;
pub mod format;
mod generate;
#[doc(hidden)]
pub mod internal;
mod ir;
mod load;
mod lower;
pub mod lsp;
mod operator;
mod options;
mod passes;
mod roots;
pub mod source;
mod stack;
mod syntax;
mod types;
mod worklist;

pub use diagnostic::Diagnostic;
pub use driver::{COptions, Disk, HeaderCheck, check_headers};
pub use generate::Output;
pub use load::Files;
pub use options::{Entry, HeaderFacts, Options};
pub use stack::on_large_stack;

use load::{Loaded, load};
use std::io;
use std::path::Path;

/// A program that has been read and checked, whether or not it has errors.
#[derive(Debug)]
pub struct Analysis {
    pub sources: source::Sources,
    /// The syntax of each module, by `ModuleId`. The root is last.
    #[doc(hidden)]
    pub modules: Vec<check::ParsedModule>,
    #[doc(hidden)]
    pub program: check::tree::Program,
    /// Errors and warnings; [`diagnostic::render`] shows one with its source.
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads and checks the program whose root file is `root`. Fails only if that file cannot be read.
pub fn analyse(root: &Path, files: &dyn Files) -> io::Result<Analysis> {
    analyse_for(&Entry::Main, root, files)
}

/// Like [`analyse`], for a program that will be generated with `entry`.
pub fn analyse_for(entry: &Entry, root: &Path, files: &dyn Files) -> io::Result<Analysis> {
    on_large_stack(|| load(root, files, entry).map(|loaded| Analysis::of(loaded, None)))
}

impl Analysis {
    fn of(Loaded { sources, modules, mut diagnostics, damaged }: Loaded, index: Option<&mut check::Index>) -> Self {
        let (program, found) = check::check(&sources, &modules, index);
        // What the checker finds in a tree with holes is mostly an echo of the syntax errors.
        diagnostics.extend(found.into_iter().filter(|_| !damaged));
        Self { sources, modules, program, diagnostics }
    }

    /// The program as C, or its first error.
    pub fn generate(&self, options: &Options) -> Result<Output, Diagnostic> {
        match self.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            Some(error) => Err(error.clone()),
            None => on_large_stack(|| generate::generate(&self.program, &self.sources, options)),
        }
    }
}

impl Drop for Analysis {
    /// Freeing a tree recurses as deeply as making it did.
    fn drop(&mut self) {
        on_large_stack(|| drop((std::mem::take(&mut self.modules), std::mem::take(&mut self.program))));
    }
}
