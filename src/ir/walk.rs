//! Generic access to the parts of statements, so that a pass names only the statements that it cares about.

use super::{Atom, Block, Case, Expr, Function, Label, Linkage, LocalId, Op, RaiseOperands, Raising, Stmt};
use rustc_hash::FxHashMap;

/// Defines accessors twice, for shared and for mutable references.
macro_rules! accessors {
    ($expr:ident, $atoms:ident, $blocks:ident, $from:path, $($mutability:tt)?) => {
        pub fn $expr(& $($mutability)? self) -> Option<& $($mutability)? Expr> {
            match self {
                Stmt::Let(_, expr) | Stmt::Assign(_, expr) | Stmt::Do(expr) | Stmt::Return(expr) => Some(expr),
                _ => None,
            }
        }

        /// The atoms that the statement itself reads.
        pub fn $atoms(& $($mutability)? self) -> & $($mutability)? [Atom] {
            match self {
                Stmt::Let(_, expr) | Stmt::Assign(_, expr) | Stmt::Do(expr) | Stmt::Return(expr) => {
                    & $($mutability)? expr.args
                }
                Stmt::If(atom, ..) | Stmt::Switch(atom, ..) => $from(atom),
                Stmt::For { bounds, .. } => bounds,
                Stmt::Raise(_, atoms) => atoms,
                _ => & $($mutability)? [],
            }
        }

        /// The blocks directly inside the statement, in order.
        pub fn $blocks(& $($mutability)? self) -> impl DoubleEndedIterator<Item = & $($mutability)? Block> {
            let (cases, first, second): (& $($mutability)? [Case], _, _) = match self {
                Stmt::If(_, first, second)
                | Stmt::Loop { body: first, step: second, .. }
                | Stmt::Try { body: first, handler: second, .. } => (& $($mutability)? [], Some(first), Some(second)),
                Stmt::Labeled(_, body) | Stmt::For { body, .. } => (& $($mutability)? [], Some(body), None),
                Stmt::Switch(_, cases, default) => (cases, Some(default), None),
                _ => (& $($mutability)? [], None, None),
            };
            IntoIterator::into_iter(cases).map(|case| & $($mutability)? case.body).chain(first).chain(second)
        }
    };
}

impl Stmt {
    accessors!(expr, atoms, blocks, std::slice::from_ref,);
    accessors!(expr_mut, atoms_mut, blocks_mut, std::slice::from_mut, mut);

    pub fn raise(raising: Raising, exception: Atom, site: Atom) -> Self {
        Stmt::Raise(raising, [Atom::TRUE, exception, site].into())
    }

    /// A switch whose subject is sure to have a case, so that the last can be the default.
    pub fn exhaustive_switch(subject: Atom, mut cases: Vec<Case>) -> Self {
        let default = cases.pop().map_or_else(|| vec![Stmt::Unreachable], |case| case.body);
        Stmt::Switch(subject, cases, default)
    }

    /// The local that a `Let` or `Assign` gives a value.
    pub fn target(&self) -> Option<LocalId> {
        if let Stmt::Let(local, _) | Stmt::Assign(local, _) = self { Some(*local) } else { None }
    }

    /// Changes every local that the statement itself reads, declares or assigns.
    pub fn rename_locals(&mut self, mut rename: impl FnMut(LocalId) -> LocalId) {
        for atom in self.atoms_mut() {
            if let Atom::Local(local) = atom {
                *local = rename(*local);
            }
        }
        if let Stmt::Let(local, _)
        | Stmt::Assign(local, _)
        | Stmt::For { counter: local, .. }
        | Stmt::Try { exception: local, .. } = self
        {
            *local = rename(*local);
        }
    }

    /// The label that the statement defines or jumps to.
    pub fn label_mut(&mut self) -> Option<&mut Label> {
        match self {
            Stmt::Labeled(label, _)
            | Stmt::Loop { label, .. }
            | Stmt::For { label, .. }
            | Stmt::Break(label)
            | Stmt::Continue(label) => Some(label),
            _ => None,
        }
    }

    /// Whether a backtrace can lead through the statement itself.
    pub fn is_call_or_raise(&self) -> bool {
        match self.expr() {
            Some(expr) => expr.op.is_call() || matches!(expr.op, Op::Extern(_) | Op::Runtime(_) | Op::CallPointer),
            None => matches!(self, Stmt::Raise(..)),
        }
    }

    /// Whether the statement calls a function of the runtime that never returns.
    pub fn ends_program(&self) -> bool {
        matches!(self, Stmt::Do(Expr { op: Op::Runtime(function), .. }) if function.never_returns())
    }

    /// Whether the statement is a jump of some kind.
    pub fn is_exit(&self) -> bool {
        match self {
            Stmt::Raise(_, atoms) => RaiseOperands::of(atoms).condition == Atom::TRUE,
            _ => matches!(self, Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return(_) | Stmt::Unreachable),
        }
    }
}

/// Whether the end of a block is plainly never reached. Loops and labelled blocks are taken to end.
pub fn diverges(block: &[Stmt]) -> bool {
    block.last().is_some_and(|last| match last {
        Stmt::If(..) | Stmt::Switch(..) | Stmt::Try { .. } => {
            // An empty block settles it, which saves a walk down a long nest of `if`s without `else`.
            !last.blocks().any(Vec::is_empty) && last.blocks().all(|block| diverges(block))
        }
        _ => last.is_exit(),
    })
}

/// Visits each statement before those inside it.
pub fn each_stmt<'b>(block: &'b [Stmt], visit: &mut impl FnMut(&'b Stmt)) {
    for statement in block {
        visit(statement);
        statement.blocks().for_each(|inner| each_stmt(inner, visit));
    }
}

/// Whether any statement, however deep, is one that is sought.
pub fn any_stmt(block: &[Stmt], is_sought: impl Fn(&Stmt) -> bool) -> bool {
    fn search(block: &[Stmt], is_sought: &impl Fn(&Stmt) -> bool) -> bool {
        block.iter().any(|statement| is_sought(statement) || statement.blocks().any(|inner| search(inner, is_sought)))
    }
    search(block, &is_sought)
}

pub fn each_stmt_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for statement in block {
        visit(statement);
        statement.blocks_mut().for_each(|inner| each_stmt_mut(inner, visit));
    }
}

/// Visits each block after those inside it.
pub fn each_block_mut(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    for statement in block.iter_mut() {
        statement.blocks_mut().for_each(|inner| each_block_mut(inner, visit));
    }
    visit(block);
}

impl Function {
    /// How many times each local is read.
    pub fn read_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.locals.len()];
        each_stmt(&self.body, &mut |statement| {
            for local in statement.atoms().iter().filter_map(|atom| atom.as_local()) {
                counts[local.index()] += 1;
            }
        });
        counts
    }

    /// Gives fresh locals and labels to those that a copied block declares.
    pub fn rename_apart(&mut self, block: &mut Block) {
        let (mut locals, mut labels) = (FxHashMap::default(), FxHashMap::default());
        each_stmt_mut(block, &mut |statement| {
            if let Stmt::Let(local, _) | Stmt::For { counter: local, .. } | Stmt::Try { exception: local, .. } =
                *statement
            {
                locals.insert(local, self.add_local(self.locals[local]));
            }
            if let Stmt::Labeled(label, _) | Stmt::Loop { label, .. } | Stmt::For { label, .. } = *statement {
                labels.insert(label, self.add_label());
            }
            statement.rename_locals(|local| locals.get(&local).copied().unwrap_or(local));
            if let Some(label) = statement.label_mut() {
                *label = labels.get(label).copied().unwrap_or(*label);
            }
        });
    }

    /// Whether every call ends the program. It can be known only after `unwinding`.
    pub fn always_fails(&self) -> bool {
        // A loop might do the program's real work.
        self.linkage == Linkage::Internal
            && matches!(self.body.last(), Some(Stmt::Unreachable))
            && !any_stmt(&self.body, |it| matches!(it, Stmt::Return(_) | Stmt::Loop { .. } | Stmt::For { .. }))
    }

    /// A rough measure of how much code the function is.
    pub fn size(&self) -> usize {
        size_of_block(&self.body)
    }
}

pub fn size_of_block(block: &[Stmt]) -> usize {
    let mut size = 0;
    each_stmt(block, &mut |statement| size += own_size(statement));
    size
}

/// Roughly how many instructions a statement is, without the blocks inside it.
fn own_size(statement: &Stmt) -> usize {
    match (statement, statement.expr()) {
        (Stmt::Line(_) | Stmt::Labeled(..) | Stmt::Break(_) | Stmt::Unreachable, _) => 0,
        (Stmt::Switch(_, cases, _), _) => 1 + cases.len(),
        (_, Some(Expr { op: Op::Copy | Op::Retype(_), .. })) => 0,
        (_, Some(expr)) => 1 + expr.args.len() / 3,
        (_, None) => 1,
    }
}

/// The locals that a block assigns, once for each assignment.
pub fn assigned_in(block: &[Stmt]) -> Vec<LocalId> {
    let mut assigned = Vec::new();
    each_stmt(block, &mut |statement| {
        if let Stmt::Assign(local, _) = statement {
            assigned.push(*local);
        }
    });
    assigned
}
