//! Estimates what lamc gains from a copy of a callee's body that the C compiler's inlining would not give.

use super::rewrite::Rewriter;
use crate::ir::{Atom, Expr, Function, LocalId, Op, Stmt, any_stmt, each_stmt};
use crate::passes::inlining::{CELL, Frequency};
use crate::passes::tail_cons::is_library_code;
use crate::types::Type;

/// A library function in a loop is often a container's, as `Vec::push` is. With its body in the loop, the stores of
/// roots move to the rare path that allocates, and a container in the frame can stay in registers.
const CONTAINER_IN_LOOP: usize = 4;

impl Rewriter<'_, '_, '_> {
    /// In the units of `Function::size`, for each time that the call runs.
    pub fn gain_from_body(&self, callee: &Function, call: &Expr) -> usize {
        let arguments = callee.params.iter().zip(&call.args);
        let spared = arguments.filter(|&(&param, &arg)| self.is_known_cell(arg) && takes_apart(callee, param)).count();
        let made = self.cells_to_rebuild(callee).max(usize::from(makes_its_result(callee)));
        (spared + made) * CELL + if self.enters_library_from_loop(callee) { CONTAINER_IN_LOOP } else { 0 }
    }

    /// Whether this function has made a value, and folding could see through it.
    fn is_known_cell(&self, value: Atom) -> bool {
        let made = self.facts.definition(value).map(|made| made.op);
        matches!(made, Some(Op::Construct(ty, _)) if self.simplifier.program.keeps_its_fields(ty))
    }

    /// The cells that the callee makes from subtrees, where this function has taken a tree of that type apart. Only
    /// with both in one body can `reuse` make the new cells out of the old.
    fn cells_to_rebuild(&self, callee: &Function) -> usize {
        let tree = callee.result;
        if !self.taken_apart_types.contains(&tree) || !self.simplifier.program.types.is_union(tree) {
            return 0;
        }
        let is_subtree = |arg: &Atom| arg.as_local().is_some_and(|local| callee.locals[local].ty == tree);
        let mut count = 0;
        each_stmt(&callee.body, &mut |statement| {
            count += usize::from(makes(statement, tree) && statement.atoms().iter().any(is_subtree));
        });
        count
    }

    fn enters_library_from_loop(&self, callee: &Function) -> bool {
        let is_in_library = |function: &Function| is_library_code(self.simplifier.program, &function.origin);
        self.frequency == Frequency::InLoop && is_in_library(callee) && !is_in_library(&self.builder.function)
    }
}

fn takes_apart(function: &Function, cell: LocalId) -> bool {
    any_stmt(&function.body, |statement| {
        statement.expr().is_some_and(|it| matches!(it.op, Op::Field(..) | Op::Tag) && it.args[0] == cell.into())
    })
}

/// The caller may take such a result apart at once, or keep it in its frame.
fn makes_its_result(callee: &Function) -> bool {
    any_stmt(&callee.body, |statement| makes(statement, callee.result))
}

fn makes(statement: &Stmt, made: Type) -> bool {
    statement.expr().is_some_and(|expr| matches!(expr.op, Op::Construct(ty, _) | Op::Closure(ty, _) if ty == made))
}
