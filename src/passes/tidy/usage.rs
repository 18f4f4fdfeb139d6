//! What the steps need to know of locals and statements.

use crate::ir::{Atom, Block, Function, LocalId, Op, Stmt, Storage, diverges, each_stmt, each_stmt_mut};

/// The locals that must keep their declaration, their scope and their assignments.
pub struct Fixed(Vec<bool>);

impl Fixed {
    /// A local is fixed if its address is taken, if it keeps a value alive, or if its cell is in the frame.
    pub fn of(function: &Function) -> Self {
        let mut fixed: Vec<_> = function.locals.iter().map(|local| local.storage == Storage::Stack).collect();
        each_stmt(&function.body, &mut |statement| {
            let local = match statement.expr() {
                Some(expr) if expr.op == Op::Hold => statement.target(),
                Some(expr) if expr.op == Op::LocalAddress => expr.args[0].as_local(),
                _ => None,
            };
            if let Some(local) = local {
                fixed[local.index()] = true;
            }
        });
        Self(fixed)
    }

    /// A local that a step has added since is not fixed.
    pub fn contains(&self, local: LocalId) -> bool {
        self.0.get(local.index()) == Some(&true)
    }

    /// Whether a block itself declares one, so that it cannot be merged into the block around it.
    pub fn is_any_declared_in(&self, block: &Block) -> bool {
        block.iter().any(|statement| matches!(statement, Stmt::Let(local, _) if self.contains(*local)))
    }
}

/// Whether an operation only computes or loads a value: it allocates nothing, calls nothing and cannot fail.
pub fn only_reads(op: Op) -> bool {
    let computes = matches!(op, Op::Copy | Op::Unary(_) | Op::Binary(_) | Op::Outside | Op::Convert(_) | Op::Retype(_));
    computes || matches!(op, Op::Length | Op::Field(..) | Op::Element | Op::ElementPart | Op::Global(_) | Op::Tag)
}

/// Whether a statement, or one inside it, reads or assigns a local.
pub fn mentions(statement: &Stmt, local: LocalId) -> bool {
    statement.target() == Some(local)
        || statement.atoms().contains(&Atom::Local(local))
        || statement.blocks().any(|block| block_mentions(block, local))
}

pub fn block_mentions(block: &[Stmt], local: LocalId) -> bool {
    block.iter().any(|statement| mentions(statement, local))
}

/// Whether some `Break` or `Continue` leads out of these statements.
pub fn jumps_out(block: &[Stmt]) -> bool {
    let (mut own_labels, mut found) = (Vec::new(), false);
    each_stmt(block, &mut |statement| match statement {
        Stmt::Labeled(label, _) | Stmt::Loop { label, .. } | Stmt::For { label, .. } => own_labels.push(label),
        Stmt::Break(label) | Stmt::Continue(label) => found |= !own_labels.contains(&label),
        _ => {}
    });
    found
}

/// Whether a statement is a guard: an `If` that either leaves the block or does nothing.
pub fn is_guard(statement: &Stmt) -> bool {
    let leaves_or_skips = |one: &Block, other: &Block| other.is_empty() && diverges(one);
    match statement {
        Stmt::If(_, then, otherwise) => leaves_or_skips(then, otherwise) || leaves_or_skips(otherwise, then),
        _ => false,
    }
}

pub fn statement_count(block: &[Stmt]) -> usize {
    let mut count = 0;
    each_stmt(block, &mut |_| count += 1);
    count
}

pub fn rename(block: &mut [Stmt], from: LocalId, to: LocalId) {
    let renamed = |local| if local == from { to } else { local };
    each_stmt_mut(block, &mut |statement| statement.rename_locals(renamed));
}
