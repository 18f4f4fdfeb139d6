//! Finds which exceptions can be caught above each function, and which functions may return with one pending.
//!
//! The first fact flows down the call graph, from each `try` to all that its body calls. The second flows up, from
//! each raise of an exception that can be caught.

use crate::ir::call_graph::{CallGraph, Callee};
use crate::ir::{Atom, Block, Catches, Data, Expr, Function, Op, Program, RaiseOperands, Stmt, any_stmt, each_stmt};
use crate::types::Type;
use crate::worklist;
use fixedbitset::FixedBitSet;
use petgraph::Direction;
use petgraph::graph::NodeIndex;
use rustc_hash::{FxHashMap, FxHashSet};

/// A set of exceptions, by selector.
#[derive(Clone)]
pub struct Exceptions(FixedBitSet);

impl Exceptions {
    fn none(program: &Program<'_>) -> Self {
        Self(FixedBitSet::with_capacity(program.types.exceptions.len()))
    }

    fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    /// Adds all of `others`, and gives whether any was new.
    fn add_all(&mut self, others: &Self) -> bool {
        let grows = !others.0.is_subset(&self.0);
        self.0.union_with(&others.0);
        grows
    }

    /// These, and those that a handler catches.
    pub fn with(&self, catches: &Catches) -> Self {
        let mut set = self.0.clone();
        match catches {
            Catches::All => set.insert_range(..),
            Catches::Only(selectors) => set.extend(selectors.iter().map(|&selector| selector as usize)),
        }
        Self(set)
    }

    /// An exception whose selector is unknown may be any.
    pub fn may_contain(&self, selector: Option<u32>) -> bool {
        match selector {
            Some(selector) => self.0[selector as usize],
            None => !self.is_empty(),
        }
    }
}

/// The selectors of the exceptions that one function makes, by the atoms that hold them.
pub struct KnownSelectors(FxHashMap<Atom, u32>);

impl KnownSelectors {
    pub fn of(program: &Program<'_>, function: &Function) -> Self {
        let mut known = FxHashMap::default();
        each_stmt(&function.body, &mut |statement| match statement {
            &Stmt::Let(local, Expr { op: Op::Construct(Type::EXN, selector), .. })
                if !function.locals[local].mutable =>
            {
                known.insert(local.into(), selector);
            }
            Stmt::Raise(_, atoms) => {
                let exception = RaiseOperands::of(atoms).exception;
                if let Some(&Data::Cell(Expr { op: Op::Construct(_, selector), .. })) = program.static_data(exception) {
                    known.insert(exception, selector);
                }
            }
            _ => {}
        });
        Self(known)
    }

    pub fn get(&self, exception: Atom) -> Option<u32> {
        self.0.get(&exception).copied()
    }
}

pub struct Analysis {
    calls: CallGraph,
    /// For each node of the graph, the exceptions that a handler in some caller may catch.
    catchable: Vec<Exceptions>,
    /// The nodes that may return with an exception pending.
    unwinding: FxHashSet<NodeIndex>,
}

impl Analysis {
    pub fn of(program: &Program<'_>) -> Self {
        let calls = CallGraph::of(program, |_, _| true);
        let none = Exceptions::none(program);
        let catchable = vec![none.clone(); calls.graph.node_count()];
        let mut this = Self { calls, catchable, unwinding: FxHashSet::default() };
        for id in program.live_functions() {
            let function = &program.functions[id];
            this.note_calls_in_tries(program, function, &function.body, &none);
        }
        this.spread_catchable_to_callees();
        this.unwinding = this.find_unwinding(program);
        this
    }

    /// The exceptions that a handler in some caller may catch.
    pub fn catchable(&self, callee: Callee) -> &Exceptions {
        &self.catchable[self.calls.index(callee).index()]
    }

    /// Whether a call may return with an exception pending.
    pub fn unwinds(&self, callee: Callee) -> bool {
        self.unwinding.contains(&self.calls.index(callee))
    }

    /// Tells each callee in a block what the `try`s around its call catch. Those around the block catch `caught`.
    fn note_calls_in_tries(&mut self, program: &Program<'_>, function: &Function, block: &Block, caught: &Exceptions) {
        for statement in block {
            if let Stmt::Try { catches, body, handler, .. } = statement {
                self.note_calls_in_tries(program, function, body, &caught.with(catches));
                self.note_calls_in_tries(program, function, handler, caught);
            } else if let Some(callee) = statement.expr().and_then(|expr| Callee::of(program, function, expr)) {
                self.catchable[self.calls.index(callee).index()].add_all(caught);
            } else {
                for inner in statement.blocks() {
                    self.note_calls_in_tries(program, function, inner, caught);
                }
            }
        }
    }

    /// What can be caught above a function can be caught above all that it calls.
    fn spread_catchable_to_callees(&mut self) {
        let graph = &self.calls.graph;
        let seeds: Vec<_> = graph.node_indices().filter(|&node| self.has_handler_above(node)).collect();
        worklist::run(seeds, |caller, worklist| {
            let catchable = self.catchable[caller.index()].clone();
            for callee in graph.neighbors(caller) {
                if self.catchable[callee.index()].add_all(&catchable) {
                    worklist.push(callee);
                }
            }
        });
    }

    /// A function unwinds if it raises what can be caught above it. So do its callers, as far as any has a handler
    /// above it: one that has none ends the program instead.
    fn find_unwinding(&self, program: &Program<'_>) -> FxHashSet<NodeIndex> {
        let graph = &self.calls.graph;
        let raisers = graph.node_indices().filter(|&node| self.raises_catchable(program, node));
        worklist::reachable(raisers, |node| {
            graph.neighbors_directed(node, Direction::Incoming).filter(|&caller| self.has_handler_above(caller))
        })
    }

    fn has_handler_above(&self, node: NodeIndex) -> bool {
        !self.catchable[node.index()].is_empty()
    }

    /// Whether a function itself raises something that can be caught above it.
    fn raises_catchable(&self, program: &Program<'_>, node: NodeIndex) -> bool {
        let Callee::Function(id) = self.calls.graph[node] else { return false };
        if !self.has_handler_above(node) {
            return false;
        }
        let function = &program.functions[id];
        let selectors = KnownSelectors::of(program, function);
        any_stmt(&function.body, |statement| {
            let Stmt::Raise(_, atoms) = statement else { return false };
            self.catchable[node.index()].may_contain(selectors.get(RaiseOperands::of(atoms).exception))
        })
    }
}
