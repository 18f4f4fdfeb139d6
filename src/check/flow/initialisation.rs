//! Refuses an initialiser that could reach a global that is not yet initialised.
//!
//! ```lam
//! int first = twice();            // refused: it leads to `second`
//! int second = 2;
//! int twice() => second * 2;
//! ```
//!
//! An initialiser is taken to reach every function that it mentions, every method of each object that it makes, and
//! every function of each instance that it needs.

use crate::check::tree::walk::Node;
use crate::check::tree::{Expr, ExprKind, FunctionId, GlobalId, MethodTarget, Program, Role};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::types::{DeclId, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

pub fn check(program: &Program) -> Vec<Diagnostic> {
    let mut methods: FxHashMap<DeclId, Vec<FunctionId>> = FxHashMap::default();
    for (index, function) in program.functions.iter().enumerate() {
        if let Role::Method(class) = function.role {
            methods.entry(class).or_default().push(FunctionId::new(index));
        }
    }
    let mut search =
        Search { program, methods, seen: vec![false; program.functions.len()], classes_seen: FxHashSet::default() };
    (0..program.globals.len()).filter_map(|index| search.initialiser(GlobalId::new(index))).collect()
}

/// What is safe for one initialiser to reach is safe for all later ones, so no function is searched twice.
struct Search<'a> {
    program: &'a Program,
    methods: FxHashMap<DeclId, Vec<FunctionId>>,
    seen: Vec<bool>,
    classes_seen: FxHashSet<DeclId>,
}

impl Search<'_> {
    /// Searches breadth first, so that the error names the nearest use.
    fn initialiser(&mut self, global: GlobalId) -> Option<Diagnostic> {
        let program = self.program;
        let mut error = None;
        // Each function comes with the place in the initialiser that leads to it.
        let mut queue = VecDeque::from([(program.globals[global].initialiser?, None)]);
        while let Some((function, origin)) = queue.pop_front() {
            let was_seen = std::mem::replace(&mut self.seen[function.index()], true);
            let function = &program.functions[function];
            if was_seen || !super::is_checked(program, function.module) {
                continue;
            }
            queue.extend(function.served_by.iter().map(|&(next, _)| (next, origin.or(Some(function.lambda.span)))));
            Node::Lambda(&function.lambda).walk(&mut |node| {
                let Node::Expr(expr) = node else { return };
                if let ExprKind::Global(reached) = expr.kind
                    && reached >= global
                    && error.is_none()
                {
                    error = Some(too_early(program, global, reached, origin, expr.span));
                }
                for next in self.mentions(expr) {
                    queue.push_back((next, origin.or(Some(expr.span))));
                }
            });
        }
        error
    }

    fn mentions(&mut self, expr: &Expr) -> Vec<FunctionId> {
        match expr.kind {
            ExprKind::Function(function, _) | ExprKind::Method { target: MethodTarget::Direct(function), .. } => {
                vec![function]
            }
            ExprKind::Record { .. } => match self.program.types.kind(expr.ty) {
                TypeKind::Named(class, _) => self.methods_of(class),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// A class's own methods and those it inherits, but not those that it overrides.
    fn methods_of(&mut self, class: DeclId) -> Vec<FunctionId> {
        if !self.classes_seen.insert(class) {
            return Vec::new();
        }
        let mut names = FxHashSet::default();
        let all = self.program.types.ancestry(class).filter_map(|class| self.methods.get(&class)).flatten().copied();
        all.filter(|&method| names.insert(self.program.functions[method].name)).collect()
    }
}

fn too_early(
    program: &Program,
    global: GlobalId,
    reached: GlobalId,
    origin: Option<Span>,
    mention: Span,
) -> Diagnostic {
    let (name, later) = (program.globals[global].name, program.globals[reached].name);
    let mut error = if reached == global {
        Diagnostic::error(origin.unwrap_or(mention), format!("the initialiser of `{name}` can reach `{name}` itself"))
            .help("a global has no value until its initialiser ends; for recursion, define a function")
    } else {
        let message = format!("the initialiser of `{name}` can reach `{later}`, which is not yet initialised");
        Diagnostic::error(origin.unwrap_or(mention), message)
            .related(program.globals[reached].span, "initialised later, here")
            .help(format!("globals are initialised in source order: move `{later}` above `{name}`"))
    };
    if origin.is_some() {
        error = error.related(mention, format!("it leads to this use of `{later}`"));
    }
    error
}
