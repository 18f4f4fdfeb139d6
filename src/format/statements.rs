//! The layout of statements.

use pretty::DocAllocator;

use super::INDENT;
use super::printer::{Doc, Lines, Printer};
use crate::syntax::ast::*;
use crate::syntax::token::Kind;

/// A `do` block with no more statements than this, counting its value, may stand on one line.
const MOST_JOINED_STATEMENTS: usize = 2;

/// Whether a statement holds no others.
fn is_simple(statement: &Stmt) -> bool {
    use StmtKind::*;
    matches!(statement.kind, Assign { .. } | Step { .. } | Expr(_) | Return(_) | Break(_) | Continue(_))
}

fn is_block(statement: &Stmt) -> bool {
    matches!(statement.kind, StmtKind::Block(_))
}

impl<'a> Printer<'a> {
    pub fn block(&mut self, block: &Block) -> Doc<'a> {
        self.braces(&block.statements, Lines::Apart, Self::statement)
    }

    /// A block that stays on its line if it is one simple statement.
    pub fn short_block(&mut self, block: &Block) -> Doc<'a> {
        let style =
            if matches!(&block.statements[..], [only] if is_simple(only)) { Lines::MayJoin } else { Lines::Apart };
        self.braces(&block.statements, style, Self::statement)
    }

    /// Without its `;`, the last expression of a lambda must not drop a value. So none is supplied there.
    pub fn lambda_block(&mut self, block: &Block) -> Doc<'a> {
        if let Some(last) = block.statements.last() {
            self.keep_open(last);
        }
        self.short_block(block)
    }

    /// The value of a `do` block has no `;`. A short block stays on its line.
    pub fn do_block(&mut self, block: &Block) -> Doc<'a> {
        self.open_statements.extend(block.split_value().1.map(|value| value.span.end));
        let is_flat = |statement: &Stmt| {
            is_simple(statement)
                || matches!(statement.kind, StmtKind::Variables(_) | StmtKind::Let { scope: LetScope::RestOfBlock, .. })
        };
        let is_short = block.statements.len() <= MOST_JOINED_STATEMENTS && block.statements.iter().all(is_flat);
        self.braces(&block.statements, if is_short { Lines::MayJoin } else { Lines::Apart }, Self::statement)
    }

    fn keep_open(&mut self, last: &Stmt) {
        match &last.kind {
            StmtKind::Expr(expr) if expr.span.end == last.span.end => _ = self.open_statements.insert(last.span.end),
            StmtKind::Block(block) => block.statements.last().into_iter().for_each(|last| self.keep_open(last)),
            StmtKind::If { then, otherwise: Some(otherwise), .. } => {
                self.keep_open(then);
                self.keep_open(otherwise);
            }
            _ => {}
        }
    }

    fn statement(&mut self, statement: &Stmt) -> Doc<'a> {
        let comments = self.comments();
        let doc = match &statement.kind {
            StmtKind::Block(block) => self.block(block),
            StmtKind::Function(function) => self.function(function),
            StmtKind::Let { pattern, value, scope: LetScope::In(block) } => {
                self.binding(pattern, value) + " " + self.supply(Kind::In, "in") + " " + self.block(block)
            }
            StmtKind::Let { pattern, value, scope: LetScope::Else(block) } => {
                self.binding(pattern, value) + self.spaced() + self.short_block(block)
            }
            StmtKind::If { condition, then, otherwise } => self.if_statement(condition, then, otherwise.as_deref()),
            StmtKind::Loop { label: None, header, body } => self.loop_statement(header, body),
            StmtKind::Loop { label: Some(_), header, body } => {
                self.token() + self.word() + self.loop_statement(header, body)
            }
            StmtKind::Switch { subject, arms } => {
                self.word() + self.expr(subject) + " " + self.braces(arms, Lines::Unindented, Self::statement_arm)
            }
            StmtKind::Try { body, arms, finally } => self.try_statement(body, arms.as_deref(), finally.as_ref()),
            StmtKind::Expr(expr) if self.open_statements.remove(&statement.span.end) => self.expr(expr),
            _ => self.clause(statement) + self.semicolon(),
        };
        comments + doc
    }

    fn try_statement(&mut self, body: &Block, arms: Option<&[Arm<Block>]>, finally: Option<&Block>) -> Doc<'a> {
        let mut doc = self.word() + self.block(body);
        if let Some(arms) = arms {
            doc += self.after_brace() + self.word() + self.braces(arms, Lines::Apart, Self::statement_arm);
        }
        if let Some(finally) = finally {
            doc += self.after_brace() + self.word() + self.block(finally);
        }
        doc
    }

    /// A statement that a `;` ends, without it.
    pub fn clause(&mut self, statement: &Stmt) -> Doc<'a> {
        match &statement.kind {
            StmtKind::Variables(variables) => self.variables(variables),
            StmtKind::Let { pattern, value, .. } => self.binding(pattern, value),
            StmtKind::Assign { target, value, .. } => self.expr(target) + self.assigned(value),
            StmtKind::Step { target, .. } => self.expr(target) + self.token(),
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::Return(Some(value)) => self.word() + self.expr(value),
            StmtKind::Break(Some(_)) | StmtKind::Continue(Some(_)) => self.word() + self.token(),
            StmtKind::Return(None) | StmtKind::Break(None) | StmtKind::Continue(None) => self.token(),
            _ => self.nil(),
        }
    }

    /// `let pattern = value`
    pub fn binding(&mut self, pattern: &Pattern, value: &Expr) -> Doc<'a> {
        self.word() + self.pattern(pattern) + self.assigned(value)
    }

    /// What separates a `}` from the keyword that continues its statement.
    fn after_brace(&self) -> Doc<'a> {
        if self.has_line_comments() { self.arena.hardline() } else { self.arena.space() }
    }

    /// The statement that an `if`, an `else` or a loop governs.
    fn body(&mut self, body: &Stmt) -> Doc<'a> {
        let doc = self.statement(body);
        match body.kind {
            StmtKind::Block(_) => self.arena.space() + doc,
            StmtKind::Empty => doc,
            _ => self.beside_or_below(doc),
        }
    }

    fn after_body(&self, body: &Stmt) -> Doc<'a> {
        if is_block(body) { self.after_brace() } else { self.arena.hardline() }
    }

    /// A keyword, and a header in parentheses.
    fn header(&mut self, inside: impl FnOnce(&mut Self) -> Doc<'a>) -> Doc<'a> {
        self.word() + self.token() + inside(self).nest(INDENT) + self.token()
    }

    fn condition(&mut self, condition: &Condition) -> Doc<'a> {
        self.header(|printer| match condition {
            Condition::Expr(expr) => printer.expr(expr),
            Condition::Let(pattern, value) => printer.binding(pattern, value),
        })
    }

    fn if_statement(&mut self, condition: &Condition, then: &Stmt, otherwise: Option<&Stmt>) -> Doc<'a> {
        let doc = self.condition(condition) + self.body(then);
        let Some(otherwise) = otherwise else { return doc };
        let doc = doc + self.after_body(then) + self.token();
        match otherwise.kind {
            StmtKind::If { .. } => doc + " " + self.statement(otherwise),
            _ => doc + self.body(otherwise),
        }
    }

    fn loop_statement(&mut self, header: &LoopHeader, body: &Stmt) -> Doc<'a> {
        let head = match header {
            LoopHeader::DoWhile(condition) => {
                let doc = self.token() + self.body(body) + self.after_body(body);
                return doc + self.header(|printer| printer.expr(condition)) + self.semicolon();
            }
            LoopHeader::While(condition) => self.condition(condition),
            LoopHeader::For { init, condition, step } => {
                self.header(|printer| printer.for_clauses(init, condition.as_ref(), step))
            }
            LoopHeader::Range { pattern, low, high, .. } => self.header(|printer| {
                printer.pattern(pattern) + printer.spaced() + printer.expr(low) + printer.token() + printer.expr(high)
            }),
            LoopHeader::Each { pattern, source } => {
                let doc = self.word() + self.token() + self.pattern(pattern) + self.spaced();
                doc + self.expr(source) + self.token()
            }
        };
        head + self.body(body)
    }

    /// `init; condition; step`, where any of the three may be empty.
    fn for_clauses(&mut self, init: &[Stmt], condition: Option<&Expr>, step: &[Stmt]) -> Doc<'a> {
        let space = self.arena.space();
        let mut doc = self.separated(init, &space, Self::clause) + self.token();
        if let Some(condition) = condition {
            doc += self.arena.line() + self.expr(condition);
        }
        doc += self.token();
        if !step.is_empty() {
            doc += self.arena.line();
        }
        (doc + self.separated(step, &space, Self::clause)).group()
    }

    fn statement_arm(&mut self, arm: &Arm<Block>) -> Doc<'a> {
        let head = self.arm_test(arm) + self.token();
        match &arm.body.statements[..] {
            [only] if is_simple(only) || is_block(only) && !self.has_comments() => head + self.body(only),
            statements => head + self.lines(statements, &self.arena.hardline(), Self::statement).nest(INDENT),
        }
    }

    /// `default`, or `case` with its pattern and guard.
    pub fn arm_test<B>(&mut self, arm: &Arm<B>) -> Doc<'a> {
        if self.at(Kind::Default) {
            return self.token();
        }
        let head = self.word() + self.word_if(Kind::Exception) + self.pattern(&arm.pattern);
        head + arm.guard.as_ref().map(|guard| self.spaced() + self.expr(guard).nest(INDENT))
    }
}
