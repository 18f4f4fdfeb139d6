//! Turns `Try` and `Raise` into plain control flow.
//!
//! A raise makes its exception *pending* in the runtime, and then jumps to the function's nearest handler, or returns.
//! After a call that may have returned that way, the caller tests for a pending exception and does the same. So a
//! `try` costs nothing to enter, and variables need no saving.
//!
//! ```text
//! int find(int key) {                   int find(int key) {
//!     if (key < 0) raise Not_found;         if (key < 0) { lam_raise(Not_found); return 0; }
//!     return 100 / key;                     if (key == 0) lam_fail(Division_by_zero);
//! }                                         return 100 / key;
//!                                       }
//! try {                                 done: {
//!     print(find(k));                       caught: {
//! } with {                                      int found = find(k);
//!     case Not_found: print(0);                 if (lam_raised()) break caught;
//! }                                             print(found);
//!                                               break done;
//!                                           }
//!                                           switch lam_catch() { ... }
//!                                       }
//! ```
//!
//! The tests appear only where they matter. Nothing above `find` catches `Division_by_zero`, so that raise ends the
//! program on the spot. `analysis` works this out for the whole program, and `rewrite` changes each function.
//! Before that, `overflow` gives a library's recursive functions one more raise.

mod analysis;
mod overflow;
mod rewrite;

use crate::ir::{Atom, Data, Function, Program, RaiseOperands, Stmt, each_stmt_mut};
use crate::options::Options;
use analysis::Analysis;
use rustc_hash::FxHashMap;

pub fn run(program: &mut Program<'_>, options: &Options) {
    overflow::add_checks(program);
    let analysis = Analysis::of(program);
    for id in program.live_functions() {
        let mut function = program.functions[id].take();
        if options.line_directives {
            keep_sites_apart(program, &mut function);
        }
        program.functions[id] = rewrite::rewrite(program, &analysis, id, function);
    }
}

/// The C compiler merges raises that are alike, and a backtrace would then show the callers of the wrong inlined copy.
/// So each repeat of a site gets a string of its own, which differs only after a NUL.
fn keep_sites_apart(program: &mut Program<'_>, function: &mut Function) {
    let mut uses_so_far = FxHashMap::<Atom, u32>::default();
    each_stmt_mut(&mut function.body, &mut |statement| {
        let Stmt::Raise(_, atoms) = statement else { return };
        let operands = RaiseOperands::of(atoms);
        let Some(Data::Site(text)) = program.static_data(operands.site) else { return };
        let uses = uses_so_far.entry(operands.site).or_default();
        if *uses > 0 {
            let site = Atom::Static(program.add_site(format!("{text}\0{uses}")));
            *atoms = RaiseOperands { site, ..operands }.to_atoms();
        }
        *uses += 1;
    });
}
