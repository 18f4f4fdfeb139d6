//! Reports values that are dropped by mistake: a `result`, what a lambda seems to give, and all that a call does.

use super::effects::Effects;
use crate::check::tree::library::PreludeType;
use crate::check::tree::walk::Node;
use crate::check::tree::{Expr, ExprKind, Function, Program, Stmt, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Span};
use crate::types::{Type, TypeKind};
use rustc_hash::FxHashSet;

pub fn check(program: &Program, sources: &Sources, function: &Function) -> Vec<Diagnostic> {
    let mut finder = Finder { program, sources, function, reported: FxHashSet::default(), diagnostics: Vec::new() };
    finder.visit(Node::Lambda(&function.lambda), Raising::Ends);
    finder.diagnostics
}

struct Finder<'a> {
    program: &'a Program,
    sources: &'a Sources,
    function: &'a Function,
    /// The last statements of functions that have their error already.
    reported: FxHashSet<Span>,
    diagnostics: Vec<Diagnostic>,
}

/// What an exception does at some point of a function.
#[derive(Clone, Copy, PartialEq)]
enum Raising {
    /// A call there may be made only to see whether it raises.
    IsCaught,
    Ends,
}

impl Finder<'_> {
    fn visit(&mut self, node: Node<'_>, mut raising: Raising) {
        match node {
            // It is refused for reaching its end.
            Node::Lambda(lambda) if lambda.result != Type::VOID => {
                self.reported.extend(lambda.body.last().map(|last| last.span));
            }
            Node::Expr(Expr { kind: ExprKind::Lambda(lambda), .. }) if lambda.result == Type::VOID => {
                self.last_statement(&lambda.body);
            }
            Node::Stmt(Stmt { kind: StmtKind::Expr(value), span }) if !self.reported.contains(span) => {
                self.statement(value, *span, raising);
            }
            Node::Stmt(Stmt { kind: StmtKind::Try { arms, .. }, .. }) if !arms.is_empty() => {
                raising = Raising::IsCaught
            }
            _ => {}
        }
        node.children(&mut |child| self.visit(child, raising));
    }

    fn statement(&mut self, value: &Expr, span: Span, raising: Raising) {
        if !is_a_value(value.ty) {
            return;
        }
        if self.program.library.is(&self.program.types, value.ty, PreludeType::Result) {
            let error = Diagnostic::error(span, "this statement drops a `result`").label("an `Err` would go unnoticed");
            let help = "pass an `Err` on with `try`, handle it with a `switch`, or drop it on purpose with `_ =`";
            self.diagnostics.push(error.help(help));
        } else if raising == Raising::Ends
            && !self.program.types.modules[self.function.module].standard
            && Effects::only_gives_its_value(self.program, self.function, value)
        {
            let warning = Diagnostic::warning(span, "this call does nothing but give a value, which is dropped");
            let help = "it changes none of its arguments: use or assign its value, or drop it on purpose with `_ =`";
            self.diagnostics.push(warning.help(help));
        }
    }

    fn last_statement(&mut self, block: &[Stmt]) {
        let Some(Stmt { kind, span }) = block.last() else { return };
        match kind {
            // A generic function may well be used at `void`.
            StmtKind::Expr(value) if matches!(self.program.types.kind(value.ty), TypeKind::Param(_)) => {}
            StmtKind::Expr(value) if is_a_value(value.ty) && !self.ends_in_semicolon(*span) => {
                let shown = self.program.types.show(value.ty, &self.function.type_params);
                let error = Diagnostic::error(*span, "a lambda's last statement does not give its result")
                    .label(format!("this `{shown}` is dropped"))
                    .help("write `return` before it, or `_ =` to drop it on purpose");
                self.diagnostics.push(error);
                self.reported.insert(*span);
            }
            StmtKind::Block(inner) => self.last_statement(inner),
            StmtKind::If { then, otherwise, .. } if !otherwise.is_empty() => {
                self.last_statement(then);
                self.last_statement(otherwise);
            }
            StmtKind::Switch { arms, handlers, .. } => {
                arms.iter().chain(handlers).for_each(|arm| self.last_statement(&arm.body));
            }
            StmtKind::Try { body, arms, .. } => {
                self.last_statement(body);
                arms.iter().for_each(|arm| self.last_statement(&arm.body));
            }
            _ => {}
        }
    }

    fn ends_in_semicolon(&self, statement: Span) -> bool {
        self.sources.files[statement.file].text[..statement.end as usize].ends_with(';')
    }
}

fn is_a_value(ty: Type) -> bool {
    ![Type::VOID, Type::NEVER, Type::ERROR].contains(&ty)
}
