//! Statements inside expressions: `do` blocks, and whatever has any type because it gives no value.

use crate::check::Checker;
use crate::check::tree::walk::Node;
use crate::check::tree::{Arm, Block, Condition, Expr, ExprKind, LoopHeader, LoopId, Stmt, StmtKind};
use crate::source::Span;
use crate::syntax::ast;
use crate::types::Type;

pub fn void_value(span: Span) -> Expr {
    Expr { kind: ExprKind::Void, ty: Type::VOID, span }
}

impl Checker<'_> {
    /// A block without a value gives `void`, unless it never gets to its end.
    pub fn do_block(&mut self, block: &ast::Block, expected: Option<Type>, span: Span) -> Expr {
        let (statements, value) = block.split_value();
        let (statements, value) =
            self.scoped(|checker| (checker.statements(statements), value.map(|value| checker.expr(value, expected))));
        let value = match value {
            Some(value) => value,
            None if stops(&statements) => return self.stopping(statements, expected, span),
            None => void_value(span),
        };
        Expr { ty: value.ty, kind: ExprKind::Block { statements, value: Some(Box::new(value)) }, span }
    }

    /// Statements that no path gets through, as an expression of any type.
    pub fn stopping(&self, statements: Block, expected: Option<Type>, span: Span) -> Expr {
        let ty = expected.unwrap_or_else(|| self.unifier.fresh());
        Expr { kind: ExprKind::Block { statements, value: None }, ty, span }
    }
}

/// Whether the form of some statements shows that no path gets through them. `flow` knows more, but only later.
fn stops(block: &[Stmt]) -> bool {
    let all_stop = |arms: &[Arm<Block>]| arms.iter().all(|arm| stops(&arm.body));
    block.iter().rev().any(|statement| match &statement.kind {
        StmtKind::Return(_) | StmtKind::Break(_) | StmtKind::Continue(_) => true,
        StmtKind::Expr(expr) => gives_no_value(expr) || matches!(expr.kind, ExprKind::Error),
        StmtKind::Block(block) => stops(block),
        StmtKind::If { then, otherwise, .. } => stops(then) && stops(otherwise),
        StmtKind::Switch { arms, handlers, .. } => all_stop(arms) && all_stop(handlers),
        StmtKind::Try { body, arms, finally } => stops(body) && all_stop(arms) || finally.as_deref().is_some_and(stops),
        StmtKind::Loop { id, header, .. } => is_endless(header) && !breaks(statement, *id),
        _ => false,
    })
}

/// Whether it is a `raise`, a jump, or a call of a `never` function.
pub fn gives_no_value(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Raise(_) | ExprKind::Block { value: None, .. })
}

fn is_endless(header: &LoopHeader) -> bool {
    match header {
        LoopHeader::While(Condition::Expr(test))
        | LoopHeader::DoWhile(test)
        | LoopHeader::For { condition: Some(test), .. } => matches!(test.kind, ExprKind::Bool(true)),
        LoopHeader::For { condition: None, .. } => true,
        _ => false,
    }
}

fn breaks(statement: &Stmt, id: LoopId) -> bool {
    let mut found = false;
    Node::Stmt(statement).walk(&mut |node| {
        found |= matches!(node, Node::Stmt(Stmt { kind: StmtKind::Break(target), .. }) if *target == id);
    });
    found
}
