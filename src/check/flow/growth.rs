//! Refuses recursion that needs ever larger types, which could never be specialised.
//!
//! Each type parameter is a node, with an edge to every parameter that it is passed on to. Types grow without end
//! exactly when an edge that wraps its parameter in something lies on a cycle.
//!
//! ```lam
//! int depth('a x, int n) => n == 0 ? 0 : 1 + depth([x, x], n - 1);    // 'a, then *['a, 'a], and so on
//! ```

use crate::check::tree::walk::Node;
use crate::check::tree::{Expr, ExprKind, Program};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::types::{DeclKind, Type, TypeKind, Types};
use crate::worklist;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn check_functions(program: &Program) -> Vec<Diagnostic> {
    let mut flow = Flow::default();
    for (user, function) in program.functions.iter().enumerate() {
        if function.type_params.is_empty() || !super::is_checked(program, function.module) {
            continue;
        }
        Node::Lambda(&function.lambda).walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Function(used, args), span, .. }) = node {
                flow.pass(&program.types, user, used.index(), args, *span);
            }
        });
    }
    let report = |growth: Growth| {
        let (user, used) = (&program.functions[growth.user], &program.functions[growth.used]);
        let argument = program.types.show(growth.argument, &user.type_params);
        Diagnostic::error(growth.span, format!("this recursive use of `{}` needs ever larger types", used.name))
            .label(format!("here its `'{}` is `{argument}`", used.type_params[growth.position]))
            .help("a generic function is compiled once for each type; keep the type fixed, with a union or a list")
    };
    flow.endless().into_iter().map(report).collect()
}

pub fn check_types(types: &Types) -> Vec<Diagnostic> {
    let mut flow = Flow::default();
    for (user, decl) in types.decls.iter().enumerate().filter(|(_, decl)| !decl.params.is_empty()) {
        let members: Vec<_> = match &decl.kind {
            DeclKind::Union { constructors } => {
                constructors.iter().filter_map(|one| Some((one.payload?, one.span))).collect()
            }
            _ => decl.fields().iter().map(|field| (field.ty, field.span)).collect(),
        };
        for (member, span) in members {
            for part in generic_parts(types, member) {
                if let TypeKind::Named(used, args) = part {
                    flow.pass(types, user, used.index(), &args, span);
                }
            }
        }
    }
    let report = |growth: Growth| {
        let (user, used) = (&types.decls[growth.user], &types.decls[growth.used]);
        let argument = types.show(growth.argument, &user.params);
        Diagnostic::error(growth.span, format!("the recursive type `{}` needs ever larger types", used.name))
            .label(format!("here its `'{}` is `{argument}`", used.params[growth.position]))
            .help("a type that holds itself must pass on its parameters as they are")
    };
    flow.endless().into_iter().map(report).collect()
}

/// Each distinct part of a type that holds a type parameter, the whole included.
fn generic_parts(types: &Types, whole: Type) -> Vec<TypeKind> {
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    worklist::run([whole], |ty, pending| {
        if types.has_params(ty) && seen.insert(ty) {
            let kind = types.kind(ty);
            pending.extend(kind.parts());
            found.push(kind);
        }
    });
    found
}

/// A use whose type argument at `position` wraps one of the user's own parameters in something.
#[derive(Clone, Copy)]
struct Growth {
    user: usize,
    used: usize,
    position: usize,
    argument: Type,
    span: Span,
}

#[derive(Default)]
struct Flow {
    graph: DiGraph<(), Option<Growth>>,
    /// By definition and position.
    nodes: FxHashMap<(usize, usize), NodeIndex>,
}

impl Flow {
    fn node(&mut self, definition: usize, position: usize) -> NodeIndex {
        *self.nodes.entry((definition, position)).or_insert_with(|| self.graph.add_node(()))
    }

    /// Notes that the definition `user` uses the definition `used` with these type arguments.
    fn pass(&mut self, types: &Types, user: usize, used: usize, args: &[Type], span: Span) {
        for (position, &argument) in args.iter().enumerate() {
            for part in generic_parts(types, argument) {
                let TypeKind::Param(param) = part else { continue };
                let is_wrapped = argument != Type::param(param);
                let from = self.node(user, param as usize);
                let to = self.node(used, position);
                self.graph.add_edge(from, to, is_wrapped.then_some(Growth { user, used, position, argument, span }));
            }
        }
    }

    /// The growths that lie on cycles.
    fn endless(&self) -> Vec<Growth> {
        let mut component = vec![0; self.graph.node_count()];
        for (number, nodes) in kosaraju_scc(&self.graph).into_iter().enumerate() {
            nodes.into_iter().for_each(|node| component[node.index()] = number);
        }
        let on_cycles = self
            .graph
            .edge_references()
            .filter(|edge| component[edge.source().index()] == component[edge.target().index()]);
        let mut found: Vec<_> = on_cycles.filter_map(|edge| *edge.weight()).collect();
        found.dedup_by_key(|growth| growth.span);
        found
    }
}
