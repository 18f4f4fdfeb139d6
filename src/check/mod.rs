//! Names, inference and the checks on control flow: syntax trees in, one typed tree out.
//!
//! `declare` enters every definition. `group` then checks the bodies, each callee before its callers; a body is one
//! pass of `stmt`, `expr` and `pattern`, after which `finish` replaces its inference variables.

mod bodies;
mod declare;
mod flow;
mod generalise;
mod names;
mod report;
pub mod tree;
mod unify;

pub use names::scope::INTERNAL_MODULES;
pub use report::index::{Candidate, Index};

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Name, Sources, Span};
use crate::syntax::ast;
use crate::types::{DeclId, Module, ModuleId, Types};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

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
/// An editor also passes an `index` to be filled in.
pub fn check(
    sources: &Sources,
    modules: &[ParsedModule],
    index: Option<&mut Index>,
) -> (tree::Program, Vec<Diagnostic>) {
    Checker::new(sources, modules, index).run()
}

struct Checker<'a> {
    sources: &'a Sources,
    modules: &'a [ParsedModule],
    index: Option<&'a mut Index>,
    diagnostics: Vec<Diagnostic>,
    /// Moves into `program` at the end.
    types: Types,
    program: tree::Program,

    scopes: Vec<names::scope::Scope>,
    standard_modules: FxHashMap<Name, ModuleId>,
    /// The modules that declare a value or a type of each name.
    modules_with_name: FxHashMap<Name, names::scope::Modules>,
    /// Pairs of a module and another whose names it uses.
    used_modules: FxHashSet<(ModuleId, ModuleId)>,
    privacy: names::privacy::Privacy,
    aliases: Vec<declare::annotation::Alias<'a>>,
    constructors: FxHashMap<(DeclId, Name), names::scope::Entry<names::scope::Value>>,
    /// The fields and methods that each type declares itself.
    members: FxHashMap<(DeclId, Name), bodies::members::Member>,
    structs_with_field: FxHashMap<Name, Vec<DeclId>>,
    /// One for each of the program's functions.
    definitions: Vec<generalise::group::Definition<'a>>,
    /// One for each of the program's globals.
    constants: Vec<declare::constant::Constant<'a>>,
    exports: FxHashMap<Name, Span>,

    variables: RefCell<unify::Variables>,
    comparisons: generalise::needs::Comparisons,
    /// The checked bodies of the recursive groups that are not yet complete.
    pending: Vec<generalise::group::Checked>,
    bodies_begun: u32,
    body: bodies::body::Body,
}

impl<'a> Checker<'a> {
    fn new(sources: &'a Sources, modules: &'a [ParsedModule], index: Option<&'a mut Index>) -> Self {
        let mut types = Types::default();
        let mut standard_modules = FxHashMap::default();
        for &ParsedModule { name, file, standard, .. } in modules {
            if standard {
                standard_modules.insert(name, ModuleId::new(types.modules.len()));
            }
            types.modules.push(Module { name, file, standard });
        }
        Self {
            sources,
            modules,
            index,
            diagnostics: Vec::new(),
            types,
            program: tree::Program::default(),
            scopes: modules.iter().map(|_| names::scope::Scope::default()).collect(),
            standard_modules,
            modules_with_name: FxHashMap::default(),
            used_modules: FxHashSet::default(),
            privacy: names::privacy::Privacy::default(),
            aliases: Vec::new(),
            constructors: FxHashMap::default(),
            members: FxHashMap::default(),
            structs_with_field: FxHashMap::default(),
            definitions: Vec::new(),
            constants: Vec::new(),
            exports: FxHashMap::default(),
            variables: RefCell::default(),
            comparisons: generalise::needs::Comparisons::default(),
            pending: Vec::new(),
            bodies_begun: 0,
            body: bodies::body::Body::new(names::scope::PRELUDE),
        }
    }

    fn run(mut self) -> (tree::Program, Vec<Diagnostic>) {
        self.declare_program();
        self.find_what_comparisons_reach();
        self.check_bodies();
        self.check_main();
        self.check_private_type_uses();
        // An import's only use may be in code that could not be checked.
        if self.diagnostics.is_empty() {
            self.report_unused_imports();
        }
        let Self { mut program, types, mut diagnostics, sources, .. } = self;
        program.types = types;
        // So may a variable's.
        let warns = !diagnostics.iter().any(Diagnostic::is_error);
        diagnostics.extend(flow::check(&program, sources).into_iter().filter(|found| warns || found.is_error()));
        diagnostics.sort_by_key(|diagnostic| (diagnostic.span.file, diagnostic.span.start));
        // `t a, b;` reads its type once for each name.
        diagnostics.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        (program, diagnostics)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Reports a fault, and gives an expression to stand in its place.
    fn fail(&mut self, diagnostic: Diagnostic) -> tree::Expr {
        let span = diagnostic.span;
        self.report(diagnostic);
        bodies::expr::failed(span)
    }
}

/// `1 field` or `2 fields`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `` `a`, `b` and `c` ``, cut short if there are many.
fn list_names(names: &[Name]) -> String {
    const MOST: usize = 6;
    let mut parts: Vec<String> = names.iter().take(MOST).map(|name| format!("`{name}`")).collect();
    if names.len() > MOST {
        parts.push(format!("{} more", names.len() - MOST));
    }
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}
