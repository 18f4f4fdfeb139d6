//! Statements, other than loops and assignments.

use super::body::Enclosing;
use super::expr::failed;
use super::loops::leaves_finally;
use super::mismatch::Site;
use super::pattern::binding;
use crate::check::Checker;
use crate::check::declare::annotation::is_built_in;
use crate::check::declare::globals::constant_without_value;
use crate::check::names::table::{Miss, TypeName};
use crate::check::report::habits;
use crate::check::tree::{Arm, BinaryOp, Block, Condition, Expr, ExprKind, PatternKind, Stmt, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, Ident, LetScope};
use crate::syntax::is_capitalised;
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    pub fn block(&mut self, block: &ast::Block) -> Block {
        self.scoped(|checker| checker.statements(&block.statements))
    }

    /// The body of an `if` or a loop, which is a scope even without braces.
    pub fn substatement(&mut self, statement: &ast::Stmt) -> Block {
        match &statement.kind {
            ast::StmtKind::Block(block) => self.block(block),
            _ => self.scoped(|checker| checker.statements(std::slice::from_ref(statement))),
        }
    }

    pub fn statements(&mut self, statements: &[ast::Stmt]) -> Block {
        let mut block = Vec::with_capacity(statements.len());
        for run in statements.chunk_by(|a, b| as_function(a).is_some() && as_function(b).is_some()) {
            let span = run[0].span.to(run[run.len() - 1].span);
            let kind = match &run[0].kind {
                ast::StmtKind::Empty => continue,
                ast::StmtKind::Variables(variables) => {
                    self.variables(variables, &mut block);
                    continue;
                }
                ast::StmtKind::Function(_) => {
                    self.nested_functions(&run.iter().filter_map(as_function).collect::<Vec<_>>())
                }
                kind => self.statement(kind, span),
            };
            block.push(Stmt { kind, span });
        }
        block
    }

    fn statement(&mut self, statement: &ast::StmtKind, span: Span) -> StmtKind {
        use ast::StmtKind as Syntax;
        match statement {
            Syntax::Block(block) => StmtKind::Block(self.block(block)),
            Syntax::Let { pattern, value, scope } => self.let_statement(pattern, value, scope, span),
            Syntax::Assign { target, op, value } => self.assignment(target, *op, value),
            Syntax::Step { target, op } => self.step(target, *op, span),
            Syntax::Expr(expr) => StmtKind::Expr(self.expression_statement(expr)),
            Syntax::If { condition, then, otherwise } => {
                let (condition, then) =
                    self.scoped(|checker| (checker.condition(condition), checker.substatement(then)));
                let otherwise = otherwise.as_ref().map(|otherwise| self.substatement(otherwise)).unwrap_or_default();
                StmtKind::If { condition, then, otherwise }
            }
            Syntax::Loop { label, header, body } => self.scoped(|checker| checker.loop_statement(*label, header, body)),
            Syntax::Switch { subject, arms } => {
                let subject = self.infer(subject);
                let (arms, handlers) = self.statement_arms(arms, subject.ty, Enclosing::Switch);
                StmtKind::Switch { subject, arms, handlers }
            }
            Syntax::Try { body, arms, finally } => StmtKind::Try {
                body: self.block(body),
                arms: self.statement_arms(arms.as_deref().unwrap_or_default(), Type::EXN, Enclosing::With).0,
                finally: finally.as_ref().map(|block| self.inside(Enclosing::Finally, |checker| checker.block(block))),
            },
            Syntax::Return(value) => self.return_statement(value.as_ref(), span),
            Syntax::Break(label) => self.jump_target("break", *label, span).map_or(unchecked(span), StmtKind::Break),
            Syntax::Continue(label) => {
                self.jump_target("continue", *label, span).map_or(unchecked(span), StmtKind::Continue)
            }
            Syntax::Error | Syntax::Empty | Syntax::Variables(_) | Syntax::Function(_) => {
                // What did not parse may have been a `return`.
                self.body.frame.returns_a_value = true;
                unchecked(span)
            }
        }
    }

    pub fn inside<T>(&mut self, enclosing: Enclosing, work: impl FnOnce(&mut Self) -> T) -> T {
        self.body.frame.enclosing.push(enclosing);
        let result = work(self);
        self.body.frame.enclosing.pop();
        result
    }

    fn variables(&mut self, variables: &ast::Variables, block: &mut Block) {
        for (name, initialiser) in &variables.names {
            let ty = self.annotation(&variables.ty);
            let value = initialiser.as_ref().map(|value| self.check(value, ty, Site::Variable(name.name)));
            let known = initialiser.as_ref().filter(|_| variables.constant).and_then(|value| self.evaluate(value, ty));
            let local = self.body.locals.declare(*name, ty);
            if variables.constant {
                let facts = self.body.locals.facts_mut(local);
                (facts.fixed, facts.value) = (Some("a constant"), known);
                if value.is_none() {
                    self.report(constant_without_value(*name));
                }
            }
            let kind = match value {
                Some(value) => StmtKind::Let { pattern: binding(local, ty, name.span), value, otherwise: None },
                None => StmtKind::Declare(local),
            };
            block.push(Stmt { kind, span: variables.span });
        }
    }

    fn let_statement(&mut self, pattern: &ast::Pattern, value: &ast::Expr, scope: &LetScope, span: Span) -> StmtKind {
        if matches!(scope, LetScope::RestOfBlock)
            && let Some(name) = self.function_in_disguise(pattern)
        {
            let error = Diagnostic::error(pattern.span, "`let` does not define functions");
            self.report(
                error.label(format!("there is no class named `{}` to match", name.name)).help(habits::NESTED_FUNCTIONS),
            );
            self.body.locals.declare(name, Type::ERROR);
            return unchecked(span);
        }
        let value = self.infer(value);
        let otherwise = if let LetScope::Else(block) = scope { Some(self.block(block)) } else { None };
        let bind = |checker: &mut Self| {
            let pattern = checker.pattern(pattern, value.ty);
            if let (PatternKind::Bind(local, _), ExprKind::Lambda(_)) = (&pattern.kind, &value.kind) {
                checker.note_open_parameters(*local);
            }
            StmtKind::Let { pattern, value, otherwise }
        };
        match scope {
            LetScope::In(inner) => self.scoped(|checker| {
                let mut block = vec![Stmt { kind: bind(checker), span }];
                block.append(&mut checker.statements(&inner.statements));
                StmtKind::Block(block)
            }),
            _ => bind(self),
        }
    }

    /// The `f` of OCaml's `let f x = ...`, which reads as a pattern for a class `f`.
    fn function_in_disguise(&self, pattern: &ast::Pattern) -> Option<Ident> {
        let ast::PatternKind::Class { class: ast::Path { module: None, name }, .. } = pattern.kind else { return None };
        let is_unknown = matches!(self.find::<TypeName>(None, name.name), Err(Miss::Unknown));
        let may_be_a_type =
            is_capitalised(&name.name) || is_built_in(name.name) || habits::for_type(&name.name).is_some();
        (is_unknown && !may_be_a_type && !self.reporter.is_at_cursor(name.span)).then_some(name)
    }

    fn expression_statement(&mut self, expr: &ast::Expr) -> Expr {
        use ast::ExprKind as Syntax;
        let errors_before = self.reporter.count();
        let checked = match &expr.kind {
            Syntax::Paren(inner) => return self.expression_statement(inner),
            Syntax::Call(..) | Syntax::Pipe(..) | Syntax::Raise(_) | Syntax::Try(_) | Syntax::Error => {
                return self.infer(expr);
            }
            Syntax::Do(_) | Syntax::Jump(_) => return self.infer(expr),
            _ => self.infer(expr),
        };
        if self.reporter.count() == errors_before {
            let help = match (&expr.kind, self.kind(checked.ty)) {
                (Syntax::Binary(BinaryOp::Equal, ..), _) => "to assign, write `=`",
                (_, TypeKind::Function(_)) => "to call it, add `(...)`",
                (_, TypeKind::Exn) => "to raise it, write `raise` before it",
                (Syntax::Conditional(..) | Syntax::Binary(BinaryOp::And | BinaryOp::Or, ..), _) => {
                    "to choose between two actions, use `if`"
                }
                _ => "to give it as the result, write `return` before it; to drop it, `_ =`",
            };
            let error =
                Diagnostic::error(expr.span, "only a call, a pipeline, a `try` or a `raise` can stand as a statement");
            self.report(error.label("this value is not used").help(help));
        }
        failed(expr.span)
    }

    pub fn condition(&mut self, condition: &ast::Condition) -> Condition {
        match condition {
            ast::Condition::Expr(expr) => Condition::Expr(self.check(expr, Type::BOOL, Site::Condition)),
            ast::Condition::Let(pattern, value) => {
                let value = self.infer(value);
                Condition::Let(self.pattern(pattern, value.ty), value)
            }
        }
    }

    fn statement_arms(
        &mut self,
        arms: &[ast::Arm<ast::Block>],
        subject: Type,
        enclosing: Enclosing,
    ) -> (Vec<Arm<Block>>, Vec<Arm<Block>>) {
        self.inside(enclosing, |checker| {
            checker.arms(arms, subject, |checker, arm| checker.statements(&arm.body.statements))
        })
    }

    /// Whether the function can be left from here, by a `return` or a `try`. Reports why not.
    pub fn allow_return(&mut self, keyword: &str, span: Span) -> bool {
        let frame = &self.body.frame;
        let error = if frame.is_initialiser {
            Diagnostic::error(span, format!("this `{keyword}` has no function to return from"))
                .help("move the value of this global or field into a function")
        } else if frame.enclosing.iter().any(|enclosing| matches!(enclosing, Enclosing::Finally)) {
            leaves_finally(keyword, span)
        } else {
            return true;
        };
        self.report(error);
        false
    }

    fn return_statement(&mut self, value: Option<&ast::Expr>, span: Span) -> StmtKind {
        let result = self.body.frame.result;
        self.allow_return("return", span);
        if value.is_none() && self.unifier.shallow(result) == Type::NEVER {
            let error = Diagnostic::error(span, "a `never` function cannot return");
            self.report(error.help("raise an exception here, or make the function `void`"));
            return unchecked(span);
        }
        if value.is_none() && self.unifier.unify(result, Type::VOID).is_err() {
            self.report(Diagnostic::error(span, format!("this `return` needs a value of type {}", self.show(result))));
        }
        self.body.frame.returns_a_value |= value.is_some();
        StmtKind::Return(value.map(|value| self.check(value, result, Site::Result)))
    }
}

fn as_function(statement: &ast::Stmt) -> Option<&ast::Function> {
    match &statement.kind {
        ast::StmtKind::Function(function) => Some(function),
        _ => None,
    }
}

fn unchecked(span: Span) -> StmtKind {
    StmtKind::Expr(failed(span))
}
