//! Which variables each lambda and nested function takes from around it.
//!
//! Nested functions are lifted: whatever mentions one captures that function's captures, not a closure of it.

use crate::check::tree::{ExprKind, Function, Lambda, LocalId, PatternKind, StmtKind};
use crate::check::walk::Node;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

type Locals = BTreeSet<LocalId>;

#[derive(Default)]
pub struct Captures {
    /// By the lambda's address, which is steady while the typed tree is borrowed.
    of_lambda: FxHashMap<*const Lambda, Locals>,
    nested_functions: FxHashMap<LocalId, *const Lambda>,
    captured: FxHashSet<LocalId>,
}

impl Captures {
    pub fn of(function: &Function) -> Self {
        let mut captures = Self::default();
        captures.free_in(&function.lambda);
        captures.of_lambda = captures.of_lambda.keys().map(|&lambda| (lambda, captures.variables_of(lambda))).collect();
        captures.captured = captures.of_lambda.values().flatten().copied().collect();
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
            Node::Expr(expr) => {
                mentioned.extend(if let ExprKind::Local(local) = expr.kind { Some(local) } else { None })
            }
            Node::Pattern(pattern) => {
                declared.extend(if let PatternKind::Bind(local, _) = pattern.kind { Some(local) } else { None });
            }
            Node::Stmt(statement) => match &statement.kind {
                StmtKind::Declare(local) => declared.push(*local),
                StmtKind::Functions(functions) => {
                    for (name, lambda) in functions {
                        declared.push(*name);
                        self.nested_functions.insert(*name, lambda);
                    }
                }
                _ => {}
            },
        }
        node.children(&mut |child| self.visit(child, mentioned, declared));
    }

    /// The variables that a lambda mentions itself, or through the nested functions that it mentions.
    fn variables_of(&self, lambda: *const Lambda) -> Locals {
        let (mut variables, mut seen, mut pending) = (Locals::new(), FxHashSet::default(), vec![lambda]);
        while let Some(lambda) = pending.pop() {
            for &local in &self.of_lambda[&lambda] {
                match self.nested_functions.get(&local) {
                    Some(&function) => pending.extend(seen.insert(local).then_some(function)),
                    None => _ = variables.insert(local),
                }
            }
        }
        variables
    }
}
