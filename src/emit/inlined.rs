//! Comments that say whose an inlined body was. The inliner marks the body's locals, and the first statement that uses
//! one of them gets the comment.

use super::body::Body;
use super::{c, names};
use crate::ir::Stmt;

impl Body<'_, '_> {
    pub fn note_inlining(&mut self, statement: &Stmt) {
        // With `-g`, each statement has a `#line` that says as much.
        if self.unit.context.options.line_directives {
            return;
        }
        let operands = statement.atoms().iter().filter_map(|atom| atom.as_local());
        let mut locals = statement.target().into_iter().chain(operands);
        let Some(inlining) = locals.find_map(|local| self.function.locals[local].inlining) else { return };
        if self.noted_inlinings.insert(inlining) {
            let name = names::source_name(self.unit.types, &self.unit.program.functions[inlining.function].origin);
            // The body before this one came to no more than an operand.
            self.out.pop_if(|last| matches!(last, c::Stmt::Comment(_)));
            self.out.push(c::Stmt::Comment(format!("inlined {name}")));
        }
    }
}
