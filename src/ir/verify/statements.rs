//! Walks a function, checking scopes, labels and mutability, and having `operands` check each expression.

use super::operands::Operands;
use super::{Outcome, require};
use crate::ir::{Atom, Block, Case, Function, Label, LocalId, Program, Stmt};
use crate::types::Type;

pub fn check(program: &Program<'_>, function: &Function) -> Outcome {
    let mut walk = Walk {
        program,
        function,
        operands: Operands { program, function },
        scopes: vec![Scope::Undeclared; function.locals.len()],
        labels: Vec::new(),
        catching_tries: 0,
    };
    walk.block(&function.params, &function.body)
}

/// Where the walk is, relative to a local's scope.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Undeclared,
    Inside,
    Past,
}

/// The jumps that may go to a label.
#[derive(Clone, Copy, PartialEq)]
enum Jumps {
    Break,
    BreakOrContinue,
}

struct Walk<'p> {
    program: &'p Program<'p>,
    function: &'p Function,
    operands: Operands<'p>,
    /// By local.
    scopes: Vec<Scope>,
    /// The enclosing labels, innermost last.
    labels: Vec<(Label, Jumps)>,
    /// How many of the enclosing `Try`s catch something.
    catching_tries: usize,
}

impl Walk<'_> {
    fn declare(&mut self, local: LocalId) -> Outcome {
        let before = std::mem::replace(&mut self.scopes[local.index()], Scope::Inside);
        require(before == Scope::Undeclared, || format!("%{} is declared twice", local.0))
    }

    fn is_in_scope(&self, local: LocalId) -> bool {
        self.scopes[local.index()] == Scope::Inside
    }

    /// `params` are the locals that the block's owner declares for it.
    fn block(&mut self, params: &[LocalId], block: &Block) -> Outcome {
        for &param in params {
            self.declare(param)?;
        }
        for statement in block {
            self.reads(statement)?;
            self.statement(statement)?;
        }
        for statement in block {
            if let Stmt::Let(local, _) = statement {
                self.scopes[local.index()] = Scope::Past;
            }
        }
        for param in params {
            self.scopes[param.index()] = Scope::Past;
        }
        Ok(())
    }

    fn labeled(&mut self, label: Label, jumps: Jumps, params: &[LocalId], block: &Block) -> Outcome {
        self.labels.push((label, jumps));
        self.block(params, block)?;
        self.labels.pop();
        Ok(())
    }

    /// Checks what the statement itself reads.
    fn reads(&self, statement: &Stmt) -> Outcome {
        for local in statement.atoms().iter().filter_map(|atom| atom.as_local()) {
            require(self.is_in_scope(local), || format!("%{} is read outside its scope", local.0))?;
        }
        let Some(expr) = statement.expr() else { return Ok(()) };
        self.operands.check(expr).map_err(|fault| format!("{fault}, in {expr:?}"))
    }

    fn statement(&mut self, statement: &Stmt) -> Outcome {
        let locals = &self.function.locals;
        match statement {
            Stmt::Let(local, expr) => {
                self.operands.check_result(expr, locals[*local].ty, locals[*local].storage)?;
                self.declare(*local)
            }
            Stmt::Assign(local, expr) => {
                let is_assignable = self.is_in_scope(*local) && locals[*local].mutable;
                require(is_assignable, || format!("%{} cannot be assigned", local.0))?;
                self.operands.check_result(expr, locals[*local].ty, locals[*local].storage)
            }
            Stmt::Return(expr) => {
                require(self.catching_tries == 0 || !expr.op.is_call(), || "a tail call is inside a try".into())?;
                self.operands.check_result(expr, self.function.result, self.function.result_storage)
            }
            Stmt::Raise(raising, atoms) => {
                let mut expected = vec![Type::BOOL, Type::EXN, self.program.site_type()];
                expected.extend(std::iter::repeat_n(Type::INT, raising.number_count()));
                self.operands.have_types(atoms, expected)
            }
            Stmt::If(condition, then, otherwise) => {
                self.operands.have_types(&[*condition], [Type::BOOL])?;
                self.block(&[], then)?;
                self.block(&[], otherwise)
            }
            Stmt::Switch(subject, cases, default) => self.switch(*subject, cases, default),
            Stmt::Labeled(label, body) => self.labeled(*label, Jumps::Break, &[], body),
            Stmt::Loop { label, body, step } => {
                self.labeled(*label, Jumps::BreakOrContinue, &[], body)?;
                self.labeled(*label, Jumps::Break, &[], step)
            }
            Stmt::For { label, counter, bounds, body, .. } => {
                self.operands.all_have_type(bounds, locals[*counter].ty)?;
                self.labeled(*label, Jumps::BreakOrContinue, &[*counter], body)
            }
            Stmt::Break(label) => {
                let is_enclosing = self.labels.iter().rev().any(|(enclosing, _)| enclosing == label);
                require(is_enclosing, || format!("no {label:?} is around its break"))
            }
            Stmt::Continue(label) => {
                let is_loop = self.labels.contains(&(*label, Jumps::BreakOrContinue));
                require(is_loop, || format!("no loop {label:?} is around its continue"))
            }
            Stmt::Try { catches, body, exception, handler } => {
                self.catching_tries += usize::from(catches.any());
                self.block(&[], body)?;
                self.catching_tries -= usize::from(catches.any());
                self.block(&[*exception], handler)
            }
            Stmt::Do(_) | Stmt::Unreachable | Stmt::Line(_) => Ok(()),
        }
    }

    fn switch(&mut self, subject: Atom, cases: &[Case], default: &Block) -> Outcome {
        for case in cases {
            self.operands.all_have_type(&case.values, self.operands.type_of(subject))?;
            self.block(&[], &case.body)?;
        }
        self.block(&[], default)
    }
}
