//! The simplifier: inlines calls, specialises functions on the lambdas that they are given, and folds what is known.
//! These feed one another, so they share one forward walk of each function, callees first.
//!
//! It concerns itself with what the C compiler cannot do, which is to see through cells and closures.

mod facts;
mod fold;
mod inline;
mod rewrite;
mod specialise;

use super::{dead_code, tail_calls};
use crate::ir::{Function, FunctionId, Program};
use crate::options::Options;
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub fn run(program: &mut Program<'_>, options: &Options) {
    let total_size: usize = program.functions.iter().map(Function::size).sum();
    let mut simplifier = Simplifier {
        inlines: options.enables("inline"),
        specialisation_budget: if options.enables("specialise") { specialise::budget(total_size) } else { 0 },
        marks_lines: options.line_directives,
        program,
        summaries: FxHashMap::default(),
        specialisations: FxHashMap::default(),
        generations: FxHashMap::default(),
    };
    for id in simplifier.program.live_functions() {
        simplifier.summary(id);
    }
    program.prune();
    dead_code::run(program, options);
}

struct Simplifier<'s, 't> {
    program: &'s mut Program<'t>,
    inlines: bool,
    marks_lines: bool,
    /// How much more code specialisation may make.
    specialisation_budget: usize,
    summaries: FxHashMap<FunctionId, Rc<inline::Summary>>,
    specialisations: FxHashMap<specialise::Key, FunctionId>,
    /// How many specialisations deep each function that is one lies.
    generations: FxHashMap<FunctionId, u32>,
}

impl Simplifier<'_, '_> {
    /// Simplifies a function unless that has begun, and gives what callers need to know of it.
    fn summary(&mut self, id: FunctionId) -> Rc<inline::Summary> {
        if let Some(summary) = self.summaries.get(&id) {
            return summary.clone();
        }
        let unfinished = Rc::new(inline::Summary::unfinished(self.program.functions[id].clone()));
        self.summaries.insert(id, unfinished.clone());
        let (mut function, has_settled_variables) = self.improve(id, &unfinished.function);
        if has_settled_variables {
            function = self.improve(id, &function).0;
        }
        let summary = Rc::new(inline::Summary::finished(id, function.clone()));
        self.program.functions[id] = function;
        self.summaries.insert(id, summary.clone());
        summary
    }

    /// Also gives whether a variable has turned out to have one value, such as the result of an inlined branch that
    /// was decided. Nothing was known of it in this walk, so another is worth while.
    fn improve(&mut self, id: FunctionId, function: &Function) -> (Function, bool) {
        let mut improved = rewrite::Rewriter::rewrite(self, id, function);
        tail_calls::make_loop(&mut improved, id);
        let variables = |function: &Function| function.locals.iter().filter(|local| local.mutable).count();
        let before = variables(&improved);
        dead_code::clean(self.program, &mut improved, true);
        let has_settled_variables = variables(&improved) < before;
        (improved, has_settled_variables)
    }
}
