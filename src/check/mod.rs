//! The type checker: syntax trees in, one typed tree out.
//!
//! | Stage | Folder | Job |
//! |---|---|---|
//! | 1 | `declare` | enters every top-level name, and reads the types that definitions state |
//! | 2 | `bodies` | infers the types in each function's body, and builds its tree |
//! | 3 | `generalise` | orders the bodies, callees first, and makes their types generic and final |
//! | 4 | `flow` | checks the finished tree: coverage of patterns, paths, the order of globals, and races |
//!
//! The first three stages share `names` for what a name means, `unify` for inference variables, and `report` for
//! messages. `tree` is the result.

mod bodies;
mod declare;
mod erase_never;
mod flow;
mod generalise;
mod header_names;
mod names;
mod report;
pub mod tree;
mod unify;

pub use declare::annotation::is_built_in as is_built_in_type;
pub use declare::foreign::is_c_identifier;
pub use erase_never::erase_never_in_functions;
pub use flow::sizes::check_since as check_record_sizes;
pub use header_names::{HeaderNames, Unusable};
pub use names::table::INTERNAL_MODULES;
pub use report::index::{Candidate, Index};

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Name, Sources};
use crate::syntax::ast::{self, Literal};
use crate::types::{Module, ModuleId, Type, TypeKind, Types};
use bodies::body::Body;
use declare::annotation::Alias;
use declare::constant::Constant;
use declare::on_demand::OnDemand;
use generalise::definitions::Definitions;
use generalise::need_solver::NeedSolver;
use names::members::Members;
use names::privacy::Privacy;
use names::table::{Names, PRELUDE};
use report::Reporter;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use unify::Unifier;

/// One file of a program. Its index among the modules is its `ModuleId`.
#[derive(Debug)]
pub struct ParsedModule {
    pub name: Name,
    pub file: FileId,
    pub standard: bool,
    pub syntax: ast::File,
    /// The module that each `import` names, where it was found.
    pub imports: FxHashMap<Name, ModuleId>,
    /// Present if the module was made from a C header.
    pub header: Option<HeaderNames>,
}

impl ParsedModule {
    /// Whether it is one of the program's own files.
    pub fn is_users(&self) -> bool {
        !self.standard && self.header.is_none()
    }
}

/// Checks a whole program: `Prelude` first, then other standard modules, then the user's, imports before importers.
/// An editor also passes an `index` to be filled in.
pub fn check(
    sources: &Sources,
    modules: &[ParsedModule],
    index: Option<&mut Index>,
) -> (tree::Program, Vec<Diagnostic>) {
    let mut checker = Checker::new(sources, modules, index);
    checker.declare_program();
    checker.check_bodies();
    checker.check_main();
    checker.check_private_type_uses();
    let (mut program, mut diagnostics) = checker.into_program();

    // The only use of a variable may be in code that could not be checked, so errors silence the warnings.
    let has_errors = diagnostics.iter().any(Diagnostic::is_error);
    let flow_diagnostics = flow::check(&program, sources);
    diagnostics.extend(flow_diagnostics.into_iter().filter(|found| found.is_error() || !has_errors));
    erase_never::erase_never_in_declarations(&mut program);
    diagnostics.sort_by_key(|diagnostic| (diagnostic.span.file, diagnostic.span.start));
    // `t a, b;` reads its type once for each name, and so reports a wrong type twice.
    diagnostics.dedup_by(|a, b| a.span == b.span && a.message == b.message);
    (program, diagnostics)
}

/// The parts of the checker. Each keeps its own data; the methods of `Checker` are the language's rules, which
/// combine them.
struct Checker<'a> {
    reporter: Reporter<'a>,
    names: Names<'a>,
    members: Members,
    privacy: Privacy,
    aliases: OnDemand<Alias<'a>, Type>,
    /// Indexed like the program's globals.
    constants: OnDemand<Constant<'a>, Option<Literal>>,
    unifier: Unifier,
    definitions: Definitions<'a>,
    needs: NeedSolver,
    /// The instances that have a `_` among their types, with their functions until the checking of those begins.
    unsettled: BTreeMap<tree::InstanceId, Option<&'a [ast::DocumentedFunction]>>,
    /// The top-level definition that is being checked.
    body: Body,
    /// The result so far. Its table of types is the unifier's until the end.
    program: tree::Program,
}

impl<'a> Checker<'a> {
    fn new(sources: &'a Sources, modules: &'a [ParsedModule], index: Option<&'a mut Index>) -> Self {
        let mut types = Types::default();
        for &ParsedModule { name, file, standard, .. } in modules {
            types.modules.push(Module { name, file, standard });
        }
        Self {
            reporter: Reporter::new(sources, index),
            names: Names::new(modules),
            members: Members::default(),
            privacy: Privacy::default(),
            aliases: OnDemand::new(),
            constants: OnDemand::new(),
            unifier: Unifier::new(types),
            definitions: Definitions::default(),
            needs: NeedSolver::default(),
            unsettled: BTreeMap::new(),
            body: Body::new(PRELUDE),
            program: tree::Program::default(),
        }
    }

    fn into_program(self) -> (tree::Program, Vec<Diagnostic>) {
        let mut diagnostics = self.reporter.into_diagnostics();
        // The only use of an import may be in code that could not be checked.
        if diagnostics.is_empty() {
            diagnostics = self.names.unused_imports();
        }
        (tree::Program { types: self.unifier.into_types(), ..self.program }, diagnostics)
    }

    fn types(&self) -> &Types {
        self.unifier.types()
    }

    /// The outermost layer of a type, as far as inference knows it.
    fn kind(&self, ty: Type) -> TypeKind {
        self.unifier.kind(ty)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.reporter.add(diagnostic);
    }

    /// Reports an error, and gives an expression to stand in for the one at fault.
    fn fail(&mut self, diagnostic: Diagnostic) -> tree::Expr {
        let span = diagnostic.span;
        self.report(diagnostic);
        bodies::expr::failed(span)
    }
}
