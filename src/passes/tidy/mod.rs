//! Reshapes each function so that its C reads as a person would write it.
//!
//! Lowering and inlining leave result variables, copies, jumps to jumps and repeated checks. A C compiler sees through
//! all of those, so this pass is for the reader, and makes no program faster. Each step has a file of its own.
//!
//! ```text
//! point p = null;                              if (shape.tag != Dot) raise Mismatch;
//! if (shape.tag == Dot) p = shape.at;          return shape.at;
//! else raise Mismatch;
//! let result = p;
//! return result;
//! ```
//!
//! With `-g` it does nothing, so that a debugger finds the source's variables and lines.

mod branches;
mod copies;
mod failures;
mod index_checks;
mod jumps;
mod repeated_checks;
mod results;
mod sink;
mod usage;

use super::{dead_code, structure};
use crate::ir::{Function, Program};
use crate::options::Options;
use failures::Failures;

/// Some steps search ahead from each variable, which would be slow in a function that is too long to read anyway.
const MOST_STATEMENTS: usize = 3_000;

pub fn run(program: &mut Program<'_>, options: &Options) {
    if options.line_directives {
        return;
    }
    let failures = Failures::of(program);
    for id in program.live_functions() {
        if usage::statement_count(&program.functions[id].body) <= MOST_STATEMENTS {
            let mut function = program.functions[id].take();
            failures.end_blocks(&mut function);
            tidy(program, &mut function);
            program.functions[id] = function;
        }
    }
    // Unoptimised code has just lost its unused variables, and one may have held the last use of a function.
    program.prune();
}

fn tidy(program: &Program<'_>, function: &mut Function) {
    jumps::thread(function);
    branches::single_case_switches_to_ifs(function);
    structure::restore(function);

    results::assign_directly(function);
    results::return_directly(function);
    branches::make_guards(function);
    results::start_with_default(program, function);
    dead_code::clean(program, function);
    branches::short_switches_to_ifs(function);

    // Two checks are seen to be the same only once they name the same locals.
    copies::propagate(function);
    repeated_checks::remove(program, function);
    index_checks::abbreviate(program, function);
    dead_code::clean(program, function);

    sink::move_to_uses(function);
}
