//! Checks that the IR is well formed. Tests, debug builds and `--verify` do so after every pass.
//!
//! `statements` checks scopes, labels and mutability; `operands` checks types and storage; and `phases` checks that
//! the program has only the forms that its phase allows.

mod operands;
mod phases;
mod statements;

use super::Program;

/// An error describes the first fault found.
type Outcome = Result<(), String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(fault()) }
}

impl Program<'_> {
    /// Gives the first fault, with the function that holds it.
    pub fn verify(&self) -> Outcome {
        for id in self.live_functions() {
            let function = &self.functions[id];
            let outcome = statements::check(self, function).and_then(|()| phases::check_function(self, function));
            outcome.map_err(|fault| format!("{fault}\n{}", self.print_function(id)))?;
        }
        phases::check_linkages(self)
    }

    /// Panics, naming the stage that has just run, unless the program verifies.
    pub fn assert_valid_after(&self, stage: &str) {
        if let Err(fault) = self.verify() {
            panic!("the IR is not valid after `{stage}`: {fault}");
        }
    }
}
