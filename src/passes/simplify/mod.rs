//! The simplifier: inlines calls, specialises functions on the lambdas that they are given, and folds what is known.
//! It concerns itself with what the C compiler cannot do, which is to see through cells and closures.
//!
//! ```text
//! swap([a, b]) => [b, a];
//!
//! // Before
//! int f(int n) => switch Some[swap([n, 3 * 4])] { case Some[a, b] => a + b; case None => 0; };
//!
//! // After: nothing is allocated.
//! int f(int n) => 12 + n;
//! ```
//!
//! These rewrites feed one another, so they share one forward walk of each function, in [`rewrite`]. It keeps [`facts`]
//! about the locals that it has met, and offers each expression to [`fold`], [`specialise`] and [`inline`]. A callee is
//! simplified before its caller looks into it. Facts end where several values meet in a variable, so between walks
//! [`thread`] and [`split`] take such variables apart. Last of all, [`start`] inlines the quick paths of recursive
//! functions.

mod callers;
mod facts;
mod fold;
mod gains;
mod inline;
mod rewrite;
mod specialise;
mod split;
mod start;
mod thread;

use super::inlining::Frequencies;
use super::{dead_code, tail_calls};
use crate::ir::{Function, FunctionId, Program};
use crate::options::Options;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The most walks of one function. Each may uncover one more layer of a nested value.
const MOST_WALKS: usize = 16;

pub fn run(program: &mut Program<'_>, options: &Options) {
    let total_size: usize = program.functions.iter().map(Function::size).sum();
    let mut simplifier = Simplifier {
        cycles: specialise::number_cycles(program),
        inlines: options.enables("inline"),
        threads: options.enables("thread"),
        splits: options.enables("split"),
        specialisation_budget: if options.enables("specialise") { specialise::budget(total_size) } else { 0 },
        marks_lines: options.line_directives,
        has_several_callers: callers::called_from_several_places(program),
        frequencies: Frequencies::of(program),
        starts: FxHashMap::default(),
        program,
        summaries: FxHashMap::default(),
        specialisations: FxHashMap::default(),
        generations: FxHashMap::default(),
    };
    for id in simplifier.program.live_functions() {
        simplifier.summary(id);
    }
    simplifier.program.prune();
    if options.enables("inline-starts") {
        simplifier.inline_starts();
    }
    dead_code::run(program, options);
}

struct Simplifier<'s, 't> {
    program: &'s mut Program<'t>,
    inlines: bool,
    threads: bool,
    splits: bool,
    marks_lines: bool,
    has_several_callers: FxHashSet<FunctionId>,
    frequencies: Frequencies,
    /// The starts to inline into the function that is being rewritten, by callee. Only a function's last walk has any.
    starts: FxHashMap<FunctionId, Rc<inline::Summary>>,
    /// How much more code specialisation may make.
    specialisation_budget: usize,
    summaries: FxHashMap<FunctionId, Rc<inline::Summary>>,
    specialisations: FxHashMap<specialise::Key, FunctionId>,
    /// For each specialised function, the length of the chain of specialisations that led to it.
    generations: FxHashMap<FunctionId, u32>,
    /// See `specialise::number_cycles`. A copy has the number of its original.
    cycles: FxHashMap<FunctionId, usize>,
}

impl Simplifier<'_, '_> {
    /// Simplifies a function unless that has begun, and gives what callers need to know of it.
    fn summary(&mut self, id: FunctionId) -> Rc<inline::Summary> {
        if let Some(summary) = self.summaries.get(&id) {
            return summary.clone();
        }
        let unfinished = Rc::new(inline::Summary::unfinished(self.program.functions[id].clone()));
        self.summaries.insert(id, unfinished.clone());
        let mut function = self.rewrite(id, &unfinished.function);
        for _ in 1..MOST_WALKS {
            if !self.remove_variables(&mut function) {
                break;
            }
            function = self.rewrite(id, &function);
        }
        dead_code::clean(self.program, &mut function);
        let summary = Rc::new(inline::Summary::finished(id, function.clone()));
        self.program.functions[id] = function;
        self.summaries.insert(id, summary.clone());
        summary
    }

    /// Says whether another walk could learn more. A variable may turn out to have one value, such as the result of an
    /// inlined branch that was decided.
    fn remove_variables(&self, function: &mut Function) -> bool {
        let variables_before = variable_count(function);
        dead_code::clean(self.program, function);
        if self.threads && thread::run(self.program, function) {
            dead_code::clean(self.program, function);
            return true;
        }
        variable_count(function) < variables_before
            || self.splits && split::run(self.program, function, self.marks_lines)
    }

    fn rewrite(&mut self, id: FunctionId, function: &Function) -> Function {
        let mut rewritten = rewrite::Rewriter::rewrite(self, id, function);
        // Inlining may have brought in a tail call of the function itself.
        tail_calls::make_loop(&mut rewritten, id);
        rewritten
    }
}

fn variable_count(function: &Function) -> usize {
    function.locals.iter().filter(|local| local.mutable).count()
}
