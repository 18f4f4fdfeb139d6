//! A library has no signal to tell it that the stack is full. So a function on each cycle of calls starts with a check:
//!
//! ```text
//! int depth(tree t) {        int depth(tree t) {
//!     ...                        if (lam_stack_is_full()) raise Stack_overflow;
//! }                              ...
//! ```
//!
//! The standard library does not expect a raise in the middle of its own work, such as ending a group of tasks. So the
//! checks go in the program's own functions. Only the cycles that have none of those get a check in the library's, and
//! with a lower limit, so that a recursion of the program's is stopped first.

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Atom, Builder, Data, Expr, FunctionId, Inline, Op, Overflow, Program, RuntimeFunction};
use crate::ir::{Raising, Stmt};
use crate::types::Type;
use petgraph::graph::DiGraph;

pub fn add_checks(program: &mut Program<'_>) {
    let Some(overflow) = program.overflow.take() else { return };
    let mut calls = CallGraph::of(program, |_, _| true).graph;
    let mut own = recursive_functions(&calls);
    own.retain(|&id| is_programs_own(program, id) && program.functions[id].inline != Inline::Always);
    own.sort();
    calls.retain_nodes(|calls, node| !matches!(calls[node], Callee::Function(id) if own.binary_search(&id).is_ok()));
    for id in own.into_iter().chain(recursive_functions(&calls)) {
        add_check(program, &overflow, id);
    }
}

fn is_programs_own(program: &Program<'_>, id: FunctionId) -> bool {
    program.functions[id].origin.module.is_some() && !program.is_standard(id)
}

fn recursive_functions(calls: &DiGraph<Callee, ()>) -> Vec<FunctionId> {
    let mut components = petgraph::algo::kosaraju_scc(calls);
    components.retain(|nodes| nodes.len() > 1 || calls.contains_edge(nodes[0], nodes[0]));
    let function = |node| if let Callee::Function(id) = calls[node] { Some(id) } else { None };
    components.concat().into_iter().filter_map(function).collect()
}

fn add_check(program: &mut Program<'_>, overflow: &Overflow, id: FunctionId) {
    let place = program.functions[id].origin.span.and_then(|span| overflow.places.get(&span));
    let site = Atom::Static(program.add_site(place.cloned().unwrap_or_default()));
    let exception = Data::Cell(Expr::new(Op::Construct(Type::EXN, overflow.selector), []));
    let exception = program.add_static(Type::EXN, exception);
    let is_standard = Atom::bool(!is_programs_own(program, id));

    let mut builder = Builder { function: program.functions[id].take() };
    let mut body = builder.open().into_iter().peekable();
    builder.function.body.extend(body.next_if(|first| matches!(first, Stmt::Line(_))));
    let is_full = builder.compute(program, Op::Runtime(RuntimeFunction::StackIsFull), [is_standard]);
    builder.push(Stmt::Raise(Raising::Afresh, [is_full, exception, site].into()));
    builder.function.body.extend(body);
    program.functions[id] = builder.function;
}
