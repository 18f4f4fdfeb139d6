//! Names, inference and the checks on control flow: syntax trees in, one typed tree out.

pub mod tree;
pub mod walk;

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Name, Sources};
use crate::syntax::ast;
use crate::types::ModuleId;
use rustc_hash::FxHashMap;

/// One file of a program. Its index among the modules is its `ModuleId`.
#[derive(Debug)]
pub struct ParsedModule {
    pub name: Name,
    pub file: FileId,
    pub standard: bool,
    pub syntax: ast::File,
    /// The module that each `import` names, where it was found.
    pub imports: FxHashMap<Name, ModuleId>,
}

/// Checks a whole program: `Prelude` first, then other standard modules, then the user's, imports before importers.
pub fn check(_sources: &Sources, _modules: &[ParsedModule]) -> (tree::Program, Vec<Diagnostic>) {
    (tree::Program::default(), Vec::new())
}
