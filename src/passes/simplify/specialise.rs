//! Specialisation: a function that is given a known closure is copied, and the copy takes that closure's captures
//! instead. In the copy the closure is known, so its calls are direct, and recursive calls find the copy again.
//!
//! ```text
//! // Before                                   // After, where `map_with` multiplies by its last argument
//! List::map(l, fun (x) => x * by)             map_with(l, by)
//! ```
//!
//! A closure is a function with some arguments supplied, so one that captures a known closure is treated alike.

use super::Simplifier;
use super::inline::Summary;
use super::rewrite::Rewriter;
use crate::ir::{Atom, Atoms, Expr, Function, FunctionId, Local, LocalId, Op, Program, Stmt, any_stmt};
use crate::types::Type;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;

/// Ends chains in which each copy makes a new closure for the next.
const MOST_GENERATIONS: u32 = 5;
/// By `Function::size`.
const LARGEST_COPY: usize = 600;
const MOST_PARAMS: usize = 16;

/// Identifies a specialised copy.
#[derive(PartialEq, Eq, Hash)]
pub struct Key {
    original: FunctionId,
    closures: Vec<KnownClosure>,
}

/// An argument that was made by `Op::Closure(ty, lambda)`.
#[derive(PartialEq, Eq, Hash)]
struct KnownClosure {
    /// Among the arguments.
    position: usize,
    ty: Type,
    lambda: FunctionId,
    capture_count: usize,
}

/// How much code specialisation may add to a program.
pub fn budget(program_size: usize) -> usize {
    5_000 + 2 * program_size
}

/// Numbers the cycles of functions that call, or make closures of, one another. The other closures that a cycle makes
/// count as part of it.
pub fn number_cycles(program: &Program<'_>) -> FxHashMap<FunctionId, usize> {
    let (mut mentions, mut closures) = (DiGraph::<(), ()>::new(), Vec::new());
    program.each_reachable_expr(|user, expr| {
        let Some((user, used)) = user.zip(expr.op.function()) else { return };
        mentions.extend_with_edges([(user.0, used.0)]);
        closures.extend(matches!(expr.op, Op::Closure(..)).then_some((user, used)));
    });
    let mut numbers = FxHashMap::default();
    for (number, component) in tarjan_scc(&mentions).into_iter().enumerate() {
        if component.len() > 1 || mentions.contains_edge(component[0], component[0]) {
            numbers.extend(component.into_iter().map(|node| (FunctionId::new(node.index()), number)));
        }
    }
    for (maker, lambda) in closures {
        if let Some(&number) = numbers.get(&maker) {
            numbers.entry(lambda).or_insert(number);
        }
    }
    numbers
}

/// Whether a function calls a parameter, or hands it to something that might.
fn may_call(function: &Function, param: LocalId) -> bool {
    let calls_or_passes = |expr: &Expr| match expr.op {
        Op::CallClosure => expr.args[0] == param.into(),
        Op::Call(_) | Op::Closure(..) => expr.args.contains(&param.into()),
        _ => false,
    };
    !function.locals[param].mutable && any_stmt(&function.body, |it| it.expr().is_some_and(calls_or_passes))
}

impl Rewriter<'_, '_, '_> {
    /// The same call or closure on a specialised function, if there is one worth having.
    pub fn specialise(&mut self, expr: &Expr) -> Option<Expr> {
        let original = expr.op.function()?;
        let closures: Vec<_> = expr.args.iter().map(|&arg| self.closure_made(arg)).collect();
        if closures.iter().all(Option::is_none) {
            return None;
        }
        let callee = self.simplifier.summary(original);
        let mut key = Key { original, closures: Vec::new() };
        let mut args = Atoms::new();
        for (position, closure) in closures.into_iter().enumerate() {
            if let Some(Expr { op: Op::Closure(ty, lambda), args: captures }) = closure
                && may_call(&callee.function, callee.function.params[position])
            {
                key.closures.push(KnownClosure { position, ty, lambda, capture_count: captures.len() });
                args.extend(captures);
            } else {
                args.push(expr.args[position]);
            }
        }
        if key.closures.is_empty() || args.len() > MOST_PARAMS || callee.size > LARGEST_COPY {
            return None;
        }
        let mut op = expr.op;
        *op.function_mut()? = self.simplifier.specialisation(key, &callee)?;
        Some(Expr { op, args })
    }

    fn closure_made(&self, atom: Atom) -> Option<Expr> {
        self.made(atom).filter(|made| matches!(made.op, Op::Closure(..))).cloned()
    }
}

impl Simplifier<'_, '_> {
    /// Finds or makes a specialised copy, unless the limits forbid it.
    fn specialisation(&mut self, key: Key, original: &Summary) -> Option<FunctionId> {
        if let Some(&id) = self.specialisations.get(&key) {
            return Some(id);
        }
        let generation = self.generation(&key);
        if generation > MOST_GENERATIONS || original.size > self.specialisation_budget || self.is_endless(&key) {
            return None;
        }
        self.specialisation_budget -= original.size;

        let mut copy = original.function.clone();
        copy.origin.variant.get_or_insert("with");
        // Backwards, since replacing a parameter moves those after it.
        for closure in key.closures.iter().rev() {
            take_captures_instead(&mut copy, closure, &self.program.functions[closure.lambda]);
        }
        let id = self.program.add_function(copy);
        self.generations.insert(id, generation);
        self.frequencies.add_copy(id, key.original);
        if let Some(&cycle) = self.cycles.get(&key.original) {
            self.cycles.insert(id, cycle);
        }
        self.specialisations.insert(key, id);
        self.summary(id);
        Some(id)
    }

    /// Whether a recursion hands itself a closure of its own making. One that passes continuations does so at every
    /// level, so copies would multiply and still never remove the closures.
    fn is_endless(&self, key: &Key) -> bool {
        let cycle = self.cycles.get(&key.original);
        cycle.is_some() && key.closures.iter().any(|closure| self.cycles.get(&closure.lambda) == cycle)
    }

    fn generation(&self, key: &Key) -> u32 {
        let parents = key.closures.iter().map(|closure| closure.lambda).chain([key.original]);
        1 + parents.filter_map(|id| self.generations.get(&id)).max().unwrap_or(&0)
    }
}

/// Replaces a parameter with the captures of a closure, and makes that closure again at the start of the body. There
/// the simplifier will see it.
fn take_captures_instead(copy: &mut Function, closure: &KnownClosure, lambda: &Function) {
    let mut captures = Vec::new();
    for &param in &lambda.params[..closure.capture_count] {
        captures.push(copy.add_local(Local { mutable: false, ..lambda.locals[param] }));
    }
    let remade = Expr::new(Op::Closure(closure.ty, closure.lambda), captures.iter().map(|&capture| capture.into()));
    copy.body.insert(0, Stmt::Let(copy.params[closure.position], remade));
    copy.params.splice(closure.position..=closure.position, captures);
    copy.origin.partner = Some(Box::new(lambda.origin.clone()));
}
