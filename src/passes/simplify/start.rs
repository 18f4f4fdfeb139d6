//! Inlines the start of a recursive function, which cannot be inlined whole. Half the calls of a function that walks a
//! tree meet a leaf, and spend longer saving registers than working. So each call first tries a copy of the *quick
//! paths*: those that return without a call.
//!
//! ```text
//! // Before
//! int count(tree t) => switch t { case Leaf => 1; case Node[a, b] => count(a) + count(b); };
//!
//! // After
//! int count(tree t) => switch t {
//!     case Leaf => 1;
//!     case Node[a, b] => (a == Leaf ? 1 : count(a)) + (b == Leaf ? 1 : count(b));
//! };
//! ```
//!
//! The copy changes nothing until it is sure to return. So on any other path it can give up, and make the real call.

use super::Simplifier;
use super::inline::Summary;
use crate::ir::{Block, Effect, Function, FunctionId, Label, Op, Program, Stmt, diverges, each_stmt, size_of_block};
use crate::passes::inlining::{Frequencies, Frequency, each_call, overhead, worth};
use crate::passes::{dead_code, tail_cons};
use indexmap::IndexMap;
use std::rc::Rc;

/// The most code that the copies of one start may add to a function.
const MOST_GROWTH: usize = 400;

impl Simplifier<'_, '_> {
    /// Walks once more each function that has a call whose start is worth inlining.
    pub fn inline_starts(&mut self) {
        self.frequencies = Frequencies::of(self.program);
        self.inlines = false;
        self.specialisation_budget = 0;
        for id in self.program.live_functions() {
            self.starts =
                self.repeated_calls(id).filter_map(|(callee, calls)| self.start(id, callee, &calls)).collect();
            if !self.starts.is_empty() {
                let function = self.program.functions[id].clone();
                let mut function = self.rewrite(id, &function);
                dead_code::clean(self.program, &mut function);
                self.program.functions[id] = function;
            }
        }
    }

    /// The callees of those of a function's calls that may run more than once, with how often each such call runs.
    fn repeated_calls(&self, id: FunctionId) -> impl Iterator<Item = (FunctionId, Vec<Frequency>)> {
        let mut calls: IndexMap<_, Vec<_>> = IndexMap::new();
        each_call(&self.program.functions[id].body, self.frequencies.of_function(id), &mut |callee, frequency| {
            if frequency > Frequency::Once {
                calls.entry(callee).or_default().push(frequency);
            }
        });
        calls.into_iter()
    }

    /// As much of a callee's start as these calls of it pay for.
    fn start(&self, caller: FunctionId, id: FunctionId, calls: &[Frequency]) -> Option<(FunctionId, Rc<Summary>)> {
        // The summary has the callee as it was before any start was inlined into it.
        let callee = &self.summaries[&id].function;
        if !self.often_ends_quickly(caller, id, callee) {
            return None;
        }
        let worth = worth(overhead(self.program, callee), *calls.iter().max()?);
        let mut start = callee.clone();
        let give_up = start.add_label();
        let mut extractor = Extractor { program: self.program, give_up, budget: worth.min(MOST_GROWTH / calls.len()) };
        start.body = vec![Stmt::Labeled(give_up, extractor.quick_paths(&callee.body)?)];
        Some((id, Rc::new(Summary::unfinished(start))))
    }

    /// Whether the call is a step of a recursion that branches, or that goes through several functions.
    fn often_ends_quickly(&self, caller: FunctionId, id: FunctionId, callee: &Function) -> bool {
        if caller != id {
            return self.frequencies.are_on_one_cycle(caller, id);
        }
        // Down a chain, only the last call is quick.
        count_calls(&callee.body, id).on_any_path() > 1 && !tail_cons::is_required(self.program, callee)
    }
}

fn is_call_of(statement: &Stmt, id: FunctionId) -> bool {
    statement.expr().is_some_and(|expr| expr.op == Op::Call(id))
}

/// The most recursive calls on one path through a block.
#[derive(Clone, Copy, Default)]
struct CallCounts {
    /// On a path that gets to the block's last statement.
    to_end: usize,
    /// On a path that may leave from an inner block.
    to_inner_exit: usize,
}

impl CallCounts {
    fn on_any_path(self) -> usize {
        self.to_end.max(self.to_inner_exit)
    }
}

/// A call in a loop counts twice, and so does one that a `Continue` follows: a tail call has become that loop.
fn count_calls(block: &Block, id: FunctionId) -> CallCounts {
    let mut counts = CallCounts::default();
    for statement in block {
        let repeats_a_call = matches!(statement, Stmt::Continue(_)) && counts.to_end > 0;
        let mut in_statement = usize::from(is_call_of(statement, id) || repeats_a_call);
        let iterations = if let Stmt::Loop { .. } | Stmt::For { .. } = statement { 2 } else { 1 };
        for inner in statement.blocks() {
            let inner_counts = count_calls(inner, id);
            counts.to_inner_exit = counts.to_inner_exit.max(counts.to_end + inner_counts.on_any_path());
            if !diverges(inner) {
                in_statement = in_statement.max(iterations * inner_counts.to_end);
            }
        }
        counts.to_end += in_statement;
    }
    counts
}

/// Copies the start of a function, keeping only the quick paths.
struct Extractor<'e> {
    program: &'e Program<'e>,
    /// Every other path breaks to this label.
    give_up: Label,
    /// How much more may be copied.
    budget: usize,
}

impl Extractor<'_> {
    /// A block's quick paths and the tests that lead to them, if it has any. The copy never runs off its end.
    fn quick_paths(&mut self, block: &Block) -> Option<Block> {
        let size = size_of_block(block);
        if size <= self.budget && self.is_quick(block) {
            self.budget -= size;
            return Some(block.iter().cloned().chain([Stmt::Break(self.give_up)]).collect());
        }
        let (preamble, rest) = block.split_at(block.iter().take_while(|it| self.can_be_repeated(it)).count());
        let budget_before = self.budget;
        self.budget = budget_before.checked_sub(size_of_block(preamble) + 1)?;
        let Some(branch) = rest.first().and_then(|branch| self.quick_paths_inside(branch)) else {
            self.budget = budget_before;
            return None;
        };
        Some(preamble.iter().cloned().chain(branch).collect())
    }

    /// The same for the blocks of a statement that branches.
    fn quick_paths_inside(&mut self, statement: &Stmt) -> Option<Block> {
        let (Stmt::If(..) | Stmt::Switch(..) | Stmt::Labeled(..) | Stmt::Loop { .. }) = statement else { return None };
        let mut copy = statement.clone();
        let mut has_quick_path = false;
        for inner in copy.blocks_mut() {
            let paths = self.quick_paths(inner);
            has_quick_path |= paths.is_some();
            *inner = paths.unwrap_or_else(|| vec![Stmt::Break(self.give_up)]);
        }
        has_quick_path.then(|| without_dead_parts(copy))
    }

    /// Whether a statement only computes or checks, so that the real call can do it again.
    fn can_be_repeated(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Let(_, expr) => self.program.effect(expr.op) < Effect::Writes,
            Stmt::Raise(..) => !statement.is_exit(),
            other => matches!(other, Stmt::Line(_)),
        }
    }

    /// Whether a block returns with no call and no jump out of it. It may have effects only if it always returns.
    fn is_quick(&self, block: &[Stmt]) -> bool {
        let always_returns = diverges(block);
        let mut own_labels = Vec::new();
        let mut is_quick = true;
        let mut returns = false;
        each_stmt(block, &mut |statement| {
            returns |= matches!(statement, Stmt::Return(_));
            match statement {
                Stmt::Labeled(label, _) | Stmt::Loop { label, .. } | Stmt::For { label, .. } => own_labels.push(*label),
                Stmt::Break(label) | Stmt::Continue(label) => is_quick &= own_labels.contains(label),
                Stmt::Try { .. } => is_quick = false,
                _ => {}
            }
            let Some(op) = statement.expr().map(|expr| expr.op) else { return };
            is_quick &= !op.is_call() && (always_returns || self.program.effect(op) < Effect::Writes);
        });
        is_quick && returns
    }
}

/// Tidies a copied statement, in which every path returns or gives up.
fn without_dead_parts(copy: Stmt) -> Block {
    let only_gives_up = |block: &Block| matches!(block[..], [Stmt::Break(_)]);
    match copy {
        // Nothing jumps to the label any more.
        Stmt::Loop { body, .. } | Stmt::Labeled(_, body) => body,
        Stmt::Switch(subject, mut cases, default) if only_gives_up(&default) => {
            cases.retain(|case| !only_gives_up(&case.body));
            vec![Stmt::Switch(subject, cases, default)]
        }
        other => vec![other],
    }
}
