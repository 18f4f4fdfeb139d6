//! Chooses which locals and results are flat.
//!
//! They are the nodes of a graph, with an edge wherever a value is copied, passed or returned. Three facts spread
//! along its edges, one after another:
//!
//! | A node | Starting from | Spreads |
//! |---|---|---|
//! | *may hold an existing cell* | a value read from a field, an array or a global | forwards |
//! | *needs a cell* | any use but reading a field or the selector, such as a store | backwards |
//! | *may hold a new value* | a constructor | forwards, but not out of a node that needs a cell |
//!
//! A node is flat if it may hold a new value, so that there is an allocation to save, and does not need a cell.
//!
//! The need for a cell spreads backwards so that a value is never unboxed and boxed again, nor boxed twice. There is
//! one exception. A result that is always new or constant can be boxed by just the callers that need a cell. So it
//! stays flat as long as one caller does not.

use crate::ir::{Function, FunctionId, Linkage, LocalId, Op, Program, Stmt, TailCalls, each_stmt};
use crate::types::{Type, TypeKind};
use crate::worklist::reachable;
use rustc_hash::{FxHashMap, FxHashSet};

/// A conversion has a case for each variant.
const MOST_VARIANTS: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Local(FunctionId, LocalId),
    Result(FunctionId),
}

type Nodes = FxHashSet<Node>;

pub fn choose_flat(program: &Program<'_>) -> Nodes {
    let mut builder = GraphBuilder { program, graph: Graph::default(), can_flatten: FxHashMap::default() };
    for id in program.live_functions() {
        builder.add_function(id);
    }
    let graph = builder.graph;
    let may_hold_existing = graph.spread_existing_cells();
    let needs_cell = graph.spread_need_for_cells(&may_hold_existing);
    let may_hold_new = graph.spread_new_values(&needs_cell);
    &may_hold_new - &needs_cell
}

#[derive(Default)]
struct Graph {
    successors: FxHashMap<Node, Vec<Node>>,
    predecessors: FxHashMap<Node, Vec<Node>>,
    /// The nodes that each fact starts from.
    given_existing_cell: Vec<Node>,
    used_as_cell: Vec<Node>,
    given_new_value: Vec<Node>,
}

impl Graph {
    fn add_edge(&mut self, from: Node, to: Node) {
        self.successors.entry(from).or_default().push(to);
        self.predecessors.entry(to).or_default().push(from);
    }

    /// Keeps a node as it is, because code that the graph does not show may read and write it.
    fn pin(&mut self, node: Node) {
        self.given_existing_cell.push(node);
        self.used_as_cell.push(node);
    }

    fn successors(&self, node: Node) -> &[Node] {
        self.successors.get(&node).map_or(&[], Vec::as_slice)
    }

    fn spread_existing_cells(&self) -> Nodes {
        reachable(self.given_existing_cell.iter().copied(), |node| self.successors(node).iter().copied())
    }

    fn spread_need_for_cells(&self, may_hold_existing: &Nodes) -> Nodes {
        // For each result that is always new, how many of its uses are not yet known to need a cell.
        let mut flat_uses = FxHashMap::default();
        reachable(self.used_as_cell.iter().copied(), |node| {
            let mut now_needing = Vec::new();
            for &source in self.predecessors.get(&node).into_iter().flatten() {
                if matches!(source, Node::Result(_)) && !may_hold_existing.contains(&source) {
                    let remaining = flat_uses.entry(source).or_insert(self.successors(source).len());
                    *remaining -= 1;
                    if *remaining > 0 {
                        continue;
                    }
                }
                now_needing.push(source);
            }
            now_needing
        })
    }

    fn spread_new_values(&self, needs_cell: &Nodes) -> Nodes {
        reachable(self.given_new_value.iter().copied(), |node| {
            let successors = if needs_cell.contains(&node) { &[] } else { self.successors(node) };
            successors.iter().copied()
        })
    }
}

/// Leaves out the nodes whose types cannot be flat. Both ends of an edge have the same type.
struct GraphBuilder<'g> {
    program: &'g Program<'g>,
    graph: Graph,
    can_flatten: FxHashMap<Type, bool>,
}

impl GraphBuilder<'_> {
    fn can_be_flat(&mut self, node: Node) -> bool {
        let ty = match node {
            Node::Local(id, local) => self.program.functions[id].locals[local].ty,
            Node::Result(id) => self.program.functions[id].result,
        };
        *self.can_flatten.entry(ty).or_insert_with(|| can_flatten(self.program, ty))
    }

    fn add_function(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        if has_fixed_signature(function) {
            function.params.iter().for_each(|&param| self.graph.pin(Node::Local(id, param)));
            self.graph.pin(Node::Result(id));
        }
        each_stmt(&function.body, &mut |statement| self.add_statement(id, statement));
    }

    fn add_statement(&mut self, id: FunctionId, statement: &Stmt) {
        let op = statement.expr().map(|expr| expr.op);
        let target = match statement {
            Stmt::Return(_) => Some(Node::Result(id)),
            _ => statement.target().map(|local| Node::Local(id, local)),
        };
        for (position, atom) in statement.atoms().iter().enumerate() {
            let Some(local) = atom.as_local() else { continue };
            let operand = Node::Local(id, local);
            if self.can_be_flat(operand) {
                self.add_use(operand, position, op, target);
            }
        }
        if let (Some(op), Some(target)) = (op, target)
            && self.can_be_flat(target)
        {
            self.add_definition(target, op);
        }
    }

    fn add_use(&mut self, operand: Node, position: usize, op: Option<Op>, target: Option<Node>) {
        match (op, target) {
            (Some(Op::Field(..) | Op::Tag), _) | (Some(Op::Copy), None) => {}
            (Some(Op::Copy), Some(target)) => self.graph.add_edge(operand, target),
            (Some(Op::Call(callee)), _) => {
                let param = self.program.functions[callee].params[position];
                self.graph.add_edge(operand, Node::Local(callee, param));
            }
            (Some(Op::LocalAddress), _) => self.graph.pin(operand),
            _ => self.graph.used_as_cell.push(operand),
        }
    }

    fn add_definition(&mut self, target: Node, op: Op) {
        match op {
            Op::Construct(..) => self.graph.given_new_value.push(target),
            Op::Call(callee) => self.graph.add_edge(Node::Result(callee), target),
            // A copy of a local has its edge from `add_use`. A constant can be written in either form.
            Op::Copy => {}
            _ => self.graph.given_existing_cell.push(target),
        }
    }
}

fn has_fixed_signature(function: &Function) -> bool {
    function.linkage != Linkage::Internal || function.tail_calls == TailCalls::OnCycle
}

fn can_flatten(program: &Program<'_>, ty: Type) -> bool {
    let types = program.types;
    let can_be_null = matches!(types.kind(ty), TypeKind::List(_));
    program.is_immutable(ty)
        && ty != Type::EXN
        && !can_be_null
        && types.variant_count(ty) <= MOST_VARIANTS
        && types.is_small(ty)
}
