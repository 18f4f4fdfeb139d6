//! Who may call whom. A call through a closure may reach every closure of its type, and a virtual call every method
//! in that slot, so each of those has a node of its own between callers and functions.

use super::{Expr, Function, FunctionId, Op, Program, Stmt, each_stmt};
use crate::types::Type;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Function(FunctionId),
    Closure(Type),
    Method(Type, u32),
}

impl Callee {
    pub fn of(program: &Program<'_>, caller: &Function, expr: &Expr) -> Option<Self> {
        let receiver = || program.atom_type(&caller.locals, expr.args[0]);
        match expr.op {
            Op::Call(function) => Some(Self::Function(function)),
            Op::CallClosure => Some(Self::Closure(receiver())),
            Op::CallMethod(slot) => Some(Self::Method(receiver(), slot)),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct CallGraph {
    pub graph: DiGraph<Callee, ()>,
    nodes: FxHashMap<Callee, NodeIndex>,
}

impl CallGraph {
    /// The graph of those calls for which `counts` holds.
    pub fn of(program: &Program<'_>, counts: impl Fn(&Stmt, Callee) -> bool) -> Self {
        let mut this = Self::default();
        for id in program.live_functions() {
            let function = &program.functions[id];
            this.node(Callee::Function(id));
            each_stmt(&function.body, &mut |statement| {
                let callee = statement.expr().and_then(|expr| Callee::of(program, function, expr));
                let Some(callee) = callee.filter(|&callee| counts(statement, callee)) else { return };
                if let (Callee::Method(class, slot), false) = (callee, this.nodes.contains_key(&callee)) {
                    for (_, table) in program.possible_classes(class) {
                        this.connect(callee, Callee::Function(table[slot as usize]));
                    }
                }
                this.connect(Callee::Function(id), callee);
            });
        }
        program.each_reachable_expr(|_, expr| {
            if let Op::Closure(ty, function) = expr.op {
                this.connect(Callee::Closure(ty), Callee::Function(function));
            }
        });
        this
    }

    pub fn of_direct_calls(program: &Program<'_>) -> Self {
        Self::of(program, |_, callee| matches!(callee, Callee::Function(_)))
    }

    pub fn of_tail_calls(program: &Program<'_>) -> Self {
        Self::of(program, |statement, _| matches!(statement, Stmt::Return(_)))
    }

    fn node(&mut self, callee: Callee) -> NodeIndex {
        *self.nodes.entry(callee).or_insert_with(|| self.graph.add_node(callee))
    }

    fn connect(&mut self, caller: Callee, callee: Callee) {
        let (caller, callee) = (self.node(caller), self.node(callee));
        self.graph.add_edge(caller, callee, ());
    }

    pub fn index(&self, callee: Callee) -> NodeIndex {
        self.nodes[&callee]
    }

    pub fn function_at(&self, node: NodeIndex) -> Option<FunctionId> {
        if let Callee::Function(id) = self.graph[node] { Some(id) } else { None }
    }

    /// These callees, and all that may lead to a call of one of them.
    pub fn leading_to(&self, callees: impl IntoIterator<Item = Callee>) -> FxHashSet<Callee> {
        let callers = Reversed(&self.graph);
        let mut search = Dfs::empty(callers);
        search.stack.extend(callees.into_iter().map(|callee| self.index(callee)));
        std::iter::from_fn(|| search.next(callers)).map(|node| self.graph[node]).collect()
    }

    /// Every function, after those that it calls unless they are on a cycle with it.
    pub fn callees_first(&self) -> Vec<FunctionId> {
        petgraph::algo::tarjan_scc(&self.graph).concat().into_iter().filter_map(|node| self.function_at(node)).collect()
    }

    /// The functions of each cycle of more than one node.
    pub fn cycles(&self) -> Vec<Vec<FunctionId>> {
        let as_function = |node| self.function_at(node);
        let components = petgraph::algo::tarjan_scc(&self.graph).into_iter().filter(|component| component.len() > 1);
        let mut cycles: Vec<Vec<_>> =
            components.map(|nodes| nodes.into_iter().filter_map(as_function).collect()).collect();
        cycles.iter_mut().for_each(|cycle| cycle.sort());
        cycles
    }
}
