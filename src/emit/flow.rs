//! Whether control can reach the end of some C.
//!
//! The IR cannot answer this. A `switch` all of whose arms jump never ends there. But a jump to where the `switch`
//! leads anyway is written as `break`, and then the C statement does end.

use super::c::{Case, Stmt};

/// When in doubt it is true, which costs at most a needless `break` or `else`.
pub fn reaches_end(block: &[Stmt]) -> bool {
    match block.iter().rfind(|statement| !matches!(statement, Stmt::Comment(_) | Stmt::Line(_))) {
        Some(Stmt::Fail(_)) => false,
        Some(Stmt::If(_, then, otherwise)) => reaches_end(otherwise) || reaches_end(then),
        Some(Stmt::Switch(_, cases)) => switch_ends(cases),
        Some(last) => !last.is_jump(),
        None => true,
    }
}

fn switch_ends(cases: &[Case]) -> bool {
    let has_default = cases.iter().any(|case| case.values.is_empty());
    !has_default || cases.iter().any(|case| has_break(&case.body) || reaches_end(&case.body))
}

/// A `break` in an inner loop or `switch` does not count.
fn has_break(block: &[Stmt]) -> bool {
    block.iter().any(|statement| match statement {
        Stmt::If(_, then, otherwise) => has_break(then) || has_break(otherwise),
        _ => *statement == Stmt::Break,
    })
}
