//! Finds the types of which one value may end up in many places. A cell costs each place a word, where a value that
//! lies in place costs each a whole copy. This is only an estimate: it decides what pays, not what is correct.
//!
//! ```text
//! Vec::push(lines, {item = {id, name, price, weight}, count});       // not shared: made for this one place
//! Vec::push(lines, {item = catalogue[id], count});                   // shared: looked up
//! for (count in 1..9) Vec::push(lines, {item = offer.item, count});  // shared: the same at every turn
//! ```
//!
//! Values are followed through variables, calls, and the tuples and options that are never stored. A type is shared if
//! a value with an [`Origin`] reaches a store.

use super::uses::Uses;
use crate::ir::call_graph::CallGraph;
use crate::ir::{Atom, Data, Expr, Function, FunctionId, LocalId, Op, Program, Stmt, any_stmt};
use crate::types::{Type, TypeKind};
use crate::worklist::reachable;
use rustc_hash::{FxHashMap, FxHashSet};

type Variable = (FunctionId, LocalId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    /// A constant, a global, a capture, or a variable from outside a loop. The fields of such a value are repeated too.
    Repeated,
    /// An item of an array, list or tree. It has the array's variable for as long as it stays in that function.
    Item(Option<Variable>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Local(FunctionId, LocalId),
    Result(FunctionId),
    /// Every value of this type that goes to or from a closure or a method.
    Indirect(Type),
    /// Every value of the second type that is in a value of the first, which is never stored.
    Carried(Type, Type),
    /// Every value of this type that is stored: in this array, or else anywhere.
    Stored(Type, Option<Variable>),
}

pub fn shared_types(program: &Program<'_>, uses: &Uses) -> FxHashSet<Type> {
    let mut graph = Graph::default();
    for id in program.live_functions() {
        let function = &program.functions[id];
        let mut depths = vec![0; function.locals.len()];
        each_with_depth(&function.body, 0, &mut |statement, depth| {
            statement.target().into_iter().for_each(|local| depths[local.index()] = depth.max(depths[local.index()]));
        });
        let mut walk = Walk { program, uses, graph: &mut graph, id, function, depths };
        each_with_depth(&function.body, 0, &mut |statement, depth| walk.add_statement(statement, depth));
    }
    program.method_tables.values().flatten().for_each(|&method| graph.add_indirect_target(program, method, 0));
    program.each_reachable_expr(|_, expr| {
        if let Op::Closure(_, function) = expr.op {
            graph.add_indirect_target(program, function, expr.args.len());
        }
    });
    graph.shared_types().chain(passed_down_recursion(program)).collect()
}

/// Visits each statement with the number of loops around it.
fn each_with_depth(block: &[Stmt], depth: u32, visit: &mut impl FnMut(&Stmt, u32)) {
    for statement in block {
        visit(statement, depth);
        let is_loop = matches!(statement, Stmt::Loop { .. } | Stmt::For { .. });
        statement.blocks().for_each(|inner| each_with_depth(inner, depth + u32::from(is_loop), visit));
    }
}

/// A recursion may store its argument at every level. Even if it does not, each frame would have a copy.
fn passed_down_recursion(program: &Program<'_>) -> impl Iterator<Item = Type> {
    let calls_itself = |&id: &FunctionId| {
        any_stmt(&program.functions[id].body, |statement| statement.expr().is_some_and(|it| it.op == Op::Call(id)))
    };
    let mut recursive = CallGraph::of_direct_calls(program).cycles().concat();
    recursive.extend(program.live_functions().into_iter().filter(calls_itself));
    recursive.into_iter().flat_map(|id| program.functions[id].param_types())
}

impl Origin {
    /// What is remembered of the origin once the value has gone on to a node.
    fn at(self, node: Node) -> Self {
        match (self, node) {
            (Self::Item(Some((home, _))), Node::Local(id, _) | Node::Stored(_, Some((id, _)))) if id == home => self,
            (Self::Item(_), _) => Self::Item(None),
            (Self::Repeated, _) => self,
        }
    }
}

#[derive(Default)]
struct Graph {
    origins: Vec<(Node, Origin)>,
    /// Where each node's values go.
    copies: FxHashMap<Node, Vec<Node>>,
    /// Where their fields go.
    fields: FxHashMap<Node, Vec<Node>>,
}

impl Graph {
    fn add_copy(&mut self, from: Node, to: Node) {
        self.copies.entry(from).or_default().push(to);
    }

    fn add_indirect_target(&mut self, program: &Program<'_>, id: FunctionId, capture_count: usize) {
        let function = &program.functions[id];
        let (captures, params) = function.params.split_at(capture_count);
        self.origins.extend(captures.iter().map(|&capture| (Node::Local(id, capture), Origin::Repeated)));
        for &param in params {
            self.add_copy(Node::Indirect(function.locals[param].ty), Node::Local(id, param));
        }
        self.add_copy(Node::Result(id), Node::Indirect(function.result));
    }

    fn shared_types(&self) -> impl Iterator<Item = Type> {
        let reached = reachable(self.origins.iter().copied(), |(node, origin)| {
            let fields = self.fields.get(&node).filter(|_| origin == Origin::Repeated);
            self.copies.get(&node).into_iter().chain(fields).flatten().map(move |&next| (next, origin.at(next)))
        });
        reached.into_iter().filter_map(|fact| match fact {
            // A heap or a map only moves its items about in their array.
            (Node::Stored(_, Some(into)), Origin::Item(Some(from))) if into == from => None,
            (Node::Stored(ty, _), _) => Some(ty),
            _ => None,
        })
    }
}

/// Adds one function to the graph.
struct Walk<'w> {
    program: &'w Program<'w>,
    uses: &'w Uses,
    graph: &'w mut Graph,
    id: FunctionId,
    function: &'w Function,
    /// For each local, the most loops that are around a statement that gives it a value.
    depths: Vec<u32>,
}

impl Walk<'_> {
    fn add_statement(&mut self, statement: &Stmt, depth: u32) {
        let Some(expr) = statement.expr() else { return };
        self.add_operands(expr, depth);
        let result = matches!(statement, Stmt::Return(_)).then_some(Node::Result(self.id));
        if let Some(target) = statement.target().map(|local| Node::Local(self.id, local)).or(result) {
            self.add_value(expr, target, depth);
        }
    }

    fn variable(&self, atom: Atom) -> Option<Variable> {
        Some((self.id, atom.as_local()?))
    }

    fn type_of(&self, atom: Atom) -> Type {
        self.program.atom_type(&self.function.locals, atom)
    }

    fn is_list(&self, ty: Type) -> bool {
        matches!(self.program.types.kind(ty), TypeKind::List(_))
    }

    /// Whether values of the type only carry their fields from one place in the code to another.
    fn is_carrier(&self, ty: Type) -> bool {
        self.program.is_immutable(ty) && !self.is_list(ty) && !self.uses.stored.contains_key(&ty)
    }

    fn is_standard(&self, ty: Type) -> bool {
        let types = self.program.types;
        types.decl_of(ty).is_some_and(|decl| types.modules[decl.module].standard)
    }

    fn is_repeated(&self, operand: Atom, depth: u32) -> bool {
        match operand {
            Atom::Local(local) => self.depths[local.index()] < depth,
            // A `None` says nothing of the payload that the same variable has at other times.
            Atom::Static(_) => !matches!(self.program.static_data(operand), Some(Data::Cell(it)) if it.args.is_empty()),
            Atom::Bits(..) => false,
        }
    }

    fn add_flow(&mut self, operand: Atom, to: Node, depth: u32) {
        if self.is_repeated(operand, depth) {
            self.graph.origins.push((to, Origin::Repeated));
        }
        if let Atom::Local(local) = operand {
            self.graph.add_copy(Node::Local(self.id, local), to);
        }
    }

    /// Adds the flows from an expression's operands to wherever it passes or stores them.
    fn add_operands(&mut self, expr: &Expr, depth: u32) {
        for (position, &operand) in expr.args.iter().enumerate() {
            let ty = self.type_of(operand);
            if ty.basic_name().is_some() {
                continue;
            }
            let to = match expr.op {
                Op::Call(callee) => Node::Local(callee, self.program.functions[callee].params[position]),
                Op::CallClosure | Op::CallMethod(_) => Node::Indirect(ty),
                Op::Construct(holder, _) if self.is_carrier(holder) => Node::Carried(holder, ty),
                Op::Construct(..) | Op::ArrayOf(_) => Node::Stored(ty, None),
                Op::SetField(..) | Op::WithPart if position == 1 => Node::Stored(ty, None),
                Op::SetElement if position == 2 => Node::Stored(ty, self.variable(expr.args[0])),
                Op::NewArray(_) if position == 1 => {
                    self.graph.origins.push((Node::Stored(ty, None), Origin::Repeated));
                    continue;
                }
                _ => continue,
            };
            self.add_flow(operand, to, depth);
        }
    }

    /// Adds the flows to the variable or result that gets an expression's value.
    fn add_value(&mut self, expr: &Expr, target: Node, depth: u32) {
        let ty = self.program.expr_type(&self.function.locals, expr);
        match expr.op {
            _ if ty.basic_name().is_some() => {}
            Op::Copy | Op::Retype(_) => self.add_flow(expr.args[0], target, depth),
            Op::Call(callee) => self.graph.add_copy(Node::Result(callee), target),
            Op::CallClosure | Op::CallMethod(_) => self.graph.add_copy(Node::Indirect(ty), target),
            Op::Global(_) | Op::Capture(..) => self.graph.origins.push((target, Origin::Repeated)),
            Op::Element => self.graph.origins.push((target, Origin::Item(self.variable(expr.args[0])))),
            Op::Field(..) => self.add_field(expr.args[0], ty, target, depth),
            _ => {}
        }
    }

    fn add_field(&mut self, owner: Atom, field: Type, target: Node, depth: u32) {
        let holder = self.type_of(owner);
        if self.is_carrier(holder) {
            self.graph.add_copy(Node::Carried(holder, field), target);
        } else if self.is_list(holder) || self.is_standard(holder) {
            self.graph.origins.push((target, Origin::Item(None)));
        }
        if self.is_repeated(owner, depth) {
            self.graph.origins.push((target, Origin::Repeated));
        } else if let Atom::Local(local) = owner {
            self.graph.fields.entry(Node::Local(self.id, local)).or_default().push(target);
        }
    }
}
