//! Which variables each lambda and nested function takes from around it, and which each block in an expression
//! assigns around it.
//!
//! Nested functions are lifted: whatever mentions one captures that function's captures, not a closure of it.
//!
//! ```lam
//! int scaled(int x) => x * factor;                 // captures `factor`
//! List::map(items, fun (x) => scaled(x) + base)    // captures `factor` and `base`
//! ```

use crate::check::tree::walk::Node;
use crate::check::tree::{Expr, ExprKind, Function, Lambda, LocalId, Pattern, PatternKind, Stmt, StmtKind};
use crate::source::Span;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

type Locals = BTreeSet<LocalId>;

#[derive(Default)]
pub struct Captures {
    /// By the lambda's address, which is steady while the typed tree is borrowed.
    of_lambda: FxHashMap<*const Lambda, Locals>,
    nested_functions: FxHashMap<LocalId, *const Lambda>,
    captured: FxHashSet<LocalId>,
    assigned_inside_expressions: FxHashSet<LocalId>,
}

impl Captures {
    pub fn of(function: &Function) -> Self {
        let mut captures = Self::default();
        captures.free_in(&function.lambda);
        captures.look_through_nested_functions();
        captures.captured = captures.of_lambda.values().flatten().copied().collect();
        captures.find_assignments(function, Node::Lambda(&function.lambda), None);
        captures
    }

    pub fn of_lambda(&self, lambda: &Lambda) -> Vec<LocalId> {
        self.of_lambda[&std::ptr::from_ref(lambda)].iter().copied().collect()
    }

    pub fn of_nested_function(&self, name: LocalId) -> impl Iterator<Item = LocalId> {
        self.of_lambda[&self.nested_functions[&name]].iter().copied()
    }

    pub fn is_captured(&self, local: LocalId) -> bool {
        self.captured.contains(&local)
    }

    pub fn is_assigned_inside_expression(&self, local: LocalId) -> bool {
        self.assigned_inside_expressions.contains(&local)
    }

    /// `block` is the innermost expression around the node that holds statements. Its own variables do not count.
    fn find_assignments(&mut self, function: &Function, node: Node<'_>, mut block: Option<Span>) {
        match (node, block) {
            (Node::Expr(&Expr { kind: ExprKind::Block { .. }, span, .. }), _) => block = Some(span),
            (Node::Stmt(Stmt { kind: StmtKind::Assign { target, .. }, .. }), Some(block)) => {
                let is_outside = |&local: &LocalId| function.locals[local].span.start < block.start;
                self.assigned_inside_expressions.extend(variables_at_root(target).into_iter().filter(is_outside));
            }
            _ => {}
        }
        node.children(&mut |child| self.find_assignments(function, child, block));
    }

    /// Records and gives the variables and nested functions that a lambda mentions but does not declare.
    fn free_in(&mut self, lambda: &Lambda) -> Locals {
        let (mut mentioned, mut declared) = (Locals::new(), Vec::new());
        Node::Lambda(lambda).children(&mut |node| self.visit(node, &mut mentioned, &mut declared));
        for local in declared {
            mentioned.remove(&local);
        }
        self.of_lambda.insert(lambda, mentioned.clone());
        mentioned
    }

    fn visit(&mut self, node: Node<'_>, mentioned: &mut Locals, declared: &mut Vec<LocalId>) {
        match node {
            Node::Lambda(lambda) => return mentioned.extend(self.free_in(lambda)),
            Node::Expr(&Expr { kind: ExprKind::Local(local), .. }) => _ = mentioned.insert(local),
            Node::Pattern(&Pattern { kind: PatternKind::Bind(local, _), .. }) => declared.push(local),
            Node::Stmt(&Stmt { kind: StmtKind::Declare(local), .. }) => declared.push(local),
            Node::Stmt(Stmt { kind: StmtKind::Functions(functions), .. }) => {
                for (name, lambda) in functions {
                    declared.push(*name);
                    self.nested_functions.insert(*name, lambda);
                }
            }
            _ => {}
        }
        node.children(&mut |child| self.visit(child, mentioned, declared));
    }

    /// Replaces each nested function that a lambda mentions by the variables that that function needs.
    fn look_through_nested_functions(&mut self) {
        let mut mentions = DiGraph::<*const Lambda, ()>::new();
        let nodes: FxHashMap<_, _> = self.of_lambda.keys().map(|&lambda| (lambda, mentions.add_node(lambda))).collect();
        for (lambda, locals) in &self.of_lambda {
            for function in locals.iter().filter_map(|local| self.nested_functions.get(local)) {
                mentions.add_edge(nodes[lambda], nodes[function], ());
            }
        }
        // Functions that mention one another need the same variables. Each group comes after those that it mentions.
        for group in petgraph::algo::kosaraju_scc(&mentions) {
            let sources = group.iter().flat_map(|&node| mentions.neighbors(node).chain([node]));
            let sources: FxHashSet<_> = sources.collect();
            let locals = sources.iter().flat_map(|&node| &self.of_lambda[&mentions[node]]).copied();
            let variables: Locals = locals.filter(|local| !self.nested_functions.contains_key(local)).collect();
            self.of_lambda.extend(group.into_iter().map(|node| (mentions[node], variables.clone())));
        }
    }
}

/// The variables that an assignment to the target may change. A record lies in place, so its fields are part of one.
fn variables_at_root(target: &Expr) -> Vec<LocalId> {
    match &target.kind {
        &ExprKind::Local(local) => vec![local],
        ExprKind::Field(owner, _) => variables_at_root(owner),
        ExprKind::Tuple(parts) => parts.iter().flat_map(variables_at_root).collect(),
        _ => Vec::new(),
    }
}
