//! Refuses an assignment to part of a copy that is never read again.
//!
//! ```lam
//! for (v in all) v.x = 0.0;    // changes the loop's variable, and leaves `all` as it was
//! ```
//!
//! A function becomes a graph of the events that concern its record variables, with an edge wherever control can go. An
//! assignment is of use if a path leads from it to a read. Assigning a part is no read, even with `+=`.
//!
//! Where the graph is unsure, it has the edge: anything may raise, and a closure may run at any time once it is made.

mod control;

use crate::check::tree::walk::Node;
use crate::check::tree::*;
use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Span};
use crate::types::{Type, Types};
use crate::worklist;
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn check(types: &Types, sources: &Sources, function: &Function) -> Vec<Diagnostic> {
    let is_followed = |local: &Local| local.assigned && !local.addressed && types.is_record(local.ty);
    if !function.locals.iter().any(is_followed) || has_errors(function) {
        return Vec::new();
    }
    let followed = function.locals.iter().enumerate().filter(|(_, local)| is_followed(local));
    let mut graph = DiGraph::new();
    let mut builder = Builder {
        types,
        variables: followed.map(|(index, _)| (LocalId::new(index), Variable::default())).collect(),
        here: graph.add_node(Event::Join),
        graph,
        surroundings: Surroundings::default(),
        closures: Vec::new(),
        read_log: Vec::new(),
    };
    builder.function(&function.lambda);

    let mut errors = Vec::new();
    for (&local, variable) in &builder.variables {
        for span in variable.lost_assignments(local, &builder.graph) {
            errors.push(report(types, sources, &function.locals[local], variable.kind, span));
        }
    }
    errors
}

/// The read may have been in what could not be checked.
fn has_errors(function: &Function) -> bool {
    let mut found = false;
    Node::Lambda(&function.lambda).walk(&mut |node| {
        found |= matches!(node, Node::Expr(expr) if expr.ty == Type::ERROR || matches!(expr.kind, ExprKind::Error));
    });
    found
}

fn report(types: &Types, sources: &Sources, local: &Local, kind: Kind, target: Span) -> Diagnostic {
    let (name, decl) = (local.name, types.decl_of(local.ty).expect("it is a record"));
    let fields = sources.text(target).find('.').map_or("", |dot| &sources.text(target)[dot..]);
    let (origin, help) = match kind {
        Kind::Item => {
            ("a copy of each item", format!("loop over the indexes or keys, and assign `items[i]{fields}` instead"))
        }
        Kind::Parameter if decl.as_c_struct().is_some() => {
            ("a copy of the argument", format!("return `{name}`, or take a pointer"))
        }
        Kind::Parameter => (
            "a copy of the argument",
            format!("return `{name}`; or declare `{}` as a `struct`, which the caller would share", decl.name),
        ),
        Kind::Other => ("a copy", format!("store `{name}` back afterwards, or assign the field of the original")),
    };
    Diagnostic::error(target, format!("this assigns part of `{name}`, a copy that is never read again"))
        .related(local.span, format!("`{}` is a {}, so `{name}` holds {origin}", decl.name, decl.record_noun()))
        .help(help)
}

#[derive(Clone, Copy, PartialEq)]
enum Event {
    /// Changes no variable as a whole.
    Join,
    /// Makes a new variable of this name.
    Bind(LocalId),
    Overwrite(LocalId),
}

type Graph = DiGraph<Event, ()>;

#[derive(Clone, Copy, Default)]
enum Kind {
    Parameter,
    /// The variable of a `for ... in`.
    Item,
    #[default]
    Other,
}

#[derive(Default)]
struct Variable {
    kind: Kind,
    /// How many closures are around its declaration.
    depth: usize,
    reads: Vec<NodeIndex>,
    is_read_by_closure: bool,
    assignments: Vec<(NodeIndex, Span)>,
    /// Each of these is at the point where its closure is made.
    assignments_by_closures: Vec<(NodeIndex, Span)>,
}

impl Variable {
    fn lost_assignments(&self, local: LocalId, graph: &Graph) -> Vec<Span> {
        if self.is_read_by_closure {
            return Vec::new();
        }
        let mut lost = self.lost(&self.assignments, graph, &[Event::Bind(local), Event::Overwrite(local)]);
        // The closure may be called after the variable has been overwritten.
        lost.extend(self.lost(&self.assignments_by_closures, graph, &[Event::Bind(local)]));
        lost
    }

    /// The assignments from which every path to a read passes one of the `barriers`.
    fn lost(&self, assignments: &[(NodeIndex, Span)], graph: &Graph, barriers: &[Event]) -> Vec<Span> {
        let mut live = FxHashSet::default();
        worklist::run(self.reads.iter().copied(), |node, pending| {
            if !barriers.contains(&graph[node]) && live.insert(node) {
                pending.extend(graph.neighbors_directed(node, Direction::Incoming));
            }
        });
        assignments.iter().filter(|(node, _)| !live.contains(node)).map(|&(_, span)| span).collect()
    }
}

/// Where control can go from the point at hand, other than onwards.
#[derive(Default)]
struct Surroundings {
    /// Where the innermost `try` starts to deal with an exception.
    handler: Option<NodeIndex>,
    /// The targets of `break` and of `continue`.
    loops: FxHashMap<LoopId, [NodeIndex; 2]>,
    /// The targets of the jumps so far.
    jumps: Vec<NodeIndex>,
}

struct Builder<'a> {
    types: &'a Types,
    /// The record variables that are assigned, in whole or in part.
    variables: FxHashMap<LocalId, Variable>,
    graph: Graph,
    /// The latest event. After a jump, it is one that nothing leads to.
    here: NodeIndex,
    surroundings: Surroundings,
    /// Where each closure around this point is made, outermost first.
    closures: Vec<NodeIndex>,
    /// The variable of each read so far.
    read_log: Vec<LocalId>,
}

/// Nodes and edges.
impl Builder<'_> {
    fn label(&mut self) -> NodeIndex {
        self.graph.add_node(Event::Join)
    }

    fn may_go_to(&mut self, target: NodeIndex) {
        self.graph.add_edge(self.here, target, ());
    }

    fn go_on_at(&mut self, node: NodeIndex) -> NodeIndex {
        self.may_go_to(node);
        self.here = node;
        node
    }

    fn add(&mut self, event: Event) -> NodeIndex {
        let node = self.graph.add_node(event);
        self.go_on_at(node)
    }

    fn stop(&mut self) {
        self.here = self.label();
    }

    /// A point after which anything may raise. That covers all that follows it in the same `try`.
    fn before_any_raise(&mut self) -> NodeIndex {
        let node = self.add(Event::Join);
        if let Some(handler) = self.surroundings.handler {
            self.may_go_to(handler);
        }
        node
    }

    fn either(&mut self, first: impl FnOnce(&mut Self), second: impl FnOnce(&mut Self)) {
        let (start, end) = (self.here, self.label());
        first(self);
        self.may_go_to(end);
        self.here = start;
        second(self);
        self.go_on_at(end);
    }

    /// Builds `body`, and gives the point that its exceptions go to.
    fn guarded(&mut self, body: impl FnOnce(&mut Self)) -> NodeIndex {
        let handler = self.label();
        let outer = self.surroundings.handler.replace(handler);
        if let Some(outer) = outer {
            self.graph.add_edge(handler, outer, ());
        }
        self.before_any_raise();
        body(self);
        self.surroundings.handler = outer;
        handler
    }
}

/// Variables.
impl Builder<'_> {
    fn bind(&mut self, pattern: &Pattern, kind: Kind) {
        pattern.variables().into_iter().for_each(|local| self.declare(local, kind));
    }

    fn declare(&mut self, local: LocalId, kind: Kind) {
        if let Some(variable) = self.variables.get_mut(&local) {
            (variable.kind, variable.depth) = (kind, self.closures.len());
            self.add(Event::Bind(local));
        }
    }

    fn read(&mut self, local: LocalId) {
        let Some(variable) = self.variables.get_mut(&local) else { return };
        variable.is_read_by_closure |= variable.depth < self.closures.len();
        self.read_log.push(local);
        self.add_read(local);
    }

    fn add_read(&mut self, local: LocalId) {
        let node = self.add(Event::Join);
        self.variables.entry(local).or_default().reads.push(node);
    }

    /// The variable that a target is, or is a part of.
    fn variable_of(&self, target: &Expr) -> Option<LocalId> {
        match &target.kind {
            ExprKind::Local(local) => Some(*local),
            ExprKind::Field(owner, _) if self.types.is_record(owner.ty) => self.variable_of(owner),
            _ => None,
        }
    }

    fn assignment(&mut self, target: &Expr, has_operator: bool, value: &Expr) {
        let mut places = Vec::new();
        add_places(target, &mut places);
        for &place in &places {
            let reads_whole = has_operator && matches!(place.kind, ExprKind::Local(_));
            if reads_whole || self.variable_of(place).is_none() {
                self.expr(place);
            }
        }
        self.expr(value);
        places.into_iter().for_each(|place| self.store(place));
    }

    fn store(&mut self, place: &Expr) {
        let Some(local) = self.variable_of(place).filter(|local| self.variables.contains_key(local)) else { return };
        if matches!(place.kind, ExprKind::Local(_)) {
            self.add(Event::Overwrite(local));
            return;
        }
        let node = self.before_any_raise();
        let variable = self.variables.get_mut(&local).expect("it is followed");
        match self.closures.get(variable.depth) {
            Some(&closure) => variable.assignments_by_closures.push((closure, place.span)),
            None => variable.assignments.push((node, place.span)),
        }
    }
}

fn add_places<'t>(target: &'t Expr, places: &mut Vec<&'t Expr>) {
    match &target.kind {
        ExprKind::Tuple(parts) => parts.iter().for_each(|part| add_places(part, places)),
        _ => places.push(target),
    }
}
