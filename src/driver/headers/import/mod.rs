//! Writes the module of each `import Name = extern "header.h";`.
//!
//! | Step | File | The C compiler runs again when |
//! |---|---|---|
//! | Lists the names that each header offers | `catalogue`, `scan` | a header changes |
//! | Asks what those are that the program mentions | `questions` | also when it mentions another |
//! | Writes them as Lam | `module`, `types` | |

mod catalogue;
mod module;
mod questions;
mod scan;
mod types;

use super::HeaderSearch;
use crate::diagnostic::Diagnostic;
use crate::driver::Result;
use crate::driver::inputs::{Inputs, digest, own_stamp};
use crate::driver::toolchain::{ChosenCompiler, Toolchain};
use crate::load::{HeaderModule, HeaderRequest};
use catalogue::Catalogue;
use std::ffi::OsString;

/// What was asked for, or else the faults of the program's headers.
type Found<T> = std::result::Result<T, Vec<Diagnostic>>;

/// The program's headers, and the means to compile them.
struct Headers<'a> {
    request: &'a HeaderRequest,
    toolchain: &'a Toolchain,
    flags: Vec<OsString>,
    /// One for each of the request's bindings.
    paths: Vec<String>,
}

pub fn import_headers(
    request: &HeaderRequest,
    compiler: &ChosenCompiler,
    inputs: &mut Inputs,
) -> Found<Vec<HeaderModule>> {
    import(request, compiler, inputs).unwrap_or_else(|error| Err(request.refusal(&error.to_string())))
}

fn import(request: &HeaderRequest, compiler: &ChosenCompiler, inputs: &mut Inputs) -> Result<Found<Vec<HeaderModule>>> {
    let (c, toolchain) = (compiler.options, compiler.toolchain()?);
    let mut search = HeaderSearch::new(request.folders.clone(), c);
    let errors = search.add_bindings(&request.bindings, c, toolchain, inputs)?;
    if !errors.is_empty() {
        return Ok(Err(errors));
    }
    let paths = search.locate(&request.bindings, inputs).into_iter().map(|include| include.first_path).collect();
    let headers = Headers { request, toolchain, flags: search.probe_flags(toolchain)?, paths };
    match headers.catalogue(inputs)? {
        Ok(catalogue) => headers.modules(catalogue).map(Ok),
        Err(errors) => Ok(Err(errors)),
    }
}

impl Headers<'_> {
    fn modules(&self, catalogue: Catalogue) -> Result<Vec<HeaderModule>> {
        // A name that is mistyped, or half typed in an editor, costs no run of the C compiler.
        let imports = self.request.imports.iter().zip(&catalogue.offered);
        let wanted: Vec<Vec<&str>> = imports
            .map(|(import, offered)| offered.lines().filter(|&name| import.names.contains(name)).collect())
            .collect();
        let aliases: Vec<_> = self.request.imports.iter().map(|import| import.alias.as_str()).collect();
        let cache = &self.toolchain.cache;
        let path = cache.path(digest((&catalogue.fingerprint, &wanted, &aliases, own_stamp())), "json");
        let mut modules: Vec<HeaderModule> = match cache.find_value(&path) {
            Some((modules, _)) => modules,
            None => {
                let entries = catalogue.entries(&wanted.concat())?;
                let (meanings, answers) = self.ask(&entries)?;
                let modules = module::write_modules(self.request, &wanted, &entries, &meanings, &answers, &catalogue);
                cache.store_value(&path, &modules, &Inputs::default())?;
                modules
            }
        };
        for (module, offered) in modules.iter_mut().zip(catalogue.offered) {
            module.names.offered = offered;
        }
        Ok(modules)
    }
}
