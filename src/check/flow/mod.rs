//! The checks that need a finished typed tree: coverage of patterns, paths through functions, dropped values, the order
//! in which globals are initialised, races between tasks, and recursion that needs ever larger types.
//! Silent about whatever holds an `Error`.

mod copies;
mod coverage;
mod dropped;
mod effects;
mod growth;
mod initialisation;
mod matches;
mod paths;
mod races;
pub mod sizes;
mod state;

use super::tree::Program;
use crate::diagnostic::Diagnostic;
use crate::source::Sources;
use crate::types::ModuleId;

pub fn check(program: &Program, sources: &Sources) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let matches = matches::Matches::new(&program.types, sources);
    for function in &program.functions {
        if function.has_body && is_checked(program, function.module) {
            diagnostics.extend(paths::check(program, &matches, function));
            diagnostics.extend(copies::check(&program.types, sources, function));
            diagnostics.extend(dropped::check(program, sources, function));
        }
    }
    diagnostics.extend(initialisation::check(program));
    diagnostics.extend(races::check(program));
    diagnostics.extend(growth::check_functions(program));
    diagnostics.extend(growth::check_types(&program.types));
    diagnostics.extend(sizes::check(program));
    diagnostics
}

/// The standard modules never change, so only lamc's own tests spend time on them.
fn is_checked(program: &Program, module: ModuleId) -> bool {
    cfg!(debug_assertions) || !program.types.modules[module].standard
}
