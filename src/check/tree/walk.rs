//! Visits the parts of a typed tree, for analyses that care about a few kinds of node.

use super::{Arm, Block, Condition, Expr, ExprKind, Lambda, LoopHeader, Pattern, PatternKind, Stmt, StmtKind};

#[derive(Clone, Copy, Debug)]
pub enum Node<'t> {
    Stmt(&'t Stmt),
    Expr(&'t Expr),
    Pattern(&'t Pattern),
    Lambda(&'t Lambda),
}

type Visit<'v, 't> = &'v mut dyn FnMut(Node<'t>);

impl<'t> Node<'t> {
    /// Visits this node and everything in it, each before its children.
    pub fn walk(self, visit: Visit<'_, 't>) {
        visit(self);
        self.children(&mut |child| child.walk(visit));
    }

    /// Visits the nodes directly inside this one, in source order.
    pub fn children(self, visit: Visit<'_, 't>) {
        match self {
            Node::Stmt(statement) => statement_children(statement, visit),
            Node::Expr(expr) => expr_children(expr, visit),
            Node::Pattern(pattern) => pattern_children(pattern, visit),
            Node::Lambda(lambda) => {
                lambda.params.iter().for_each(|param| visit(Node::Pattern(param)));
                block(&lambda.body, visit);
            }
        }
    }
}

fn block<'t>(statements: &'t Block, visit: Visit<'_, 't>) {
    statements.iter().for_each(|statement| visit(Node::Stmt(statement)));
}

fn exprs<'t>(exprs: impl IntoIterator<Item = &'t Expr>, visit: Visit<'_, 't>) {
    exprs.into_iter().for_each(|expr| visit(Node::Expr(expr)));
}

fn binding<'t>(pattern: &'t Pattern, values: impl IntoIterator<Item = &'t Expr>, visit: Visit<'_, 't>) {
    visit(Node::Pattern(pattern));
    exprs(values, visit);
}

fn condition<'t>(condition: &'t Condition, visit: Visit<'_, 't>) {
    match condition {
        Condition::Expr(expr) => visit(Node::Expr(expr)),
        Condition::Let(pattern, value) => binding(pattern, [value], visit),
    }
}

fn block_arms<'t>(arms: &'t [Arm<Block>], visit: Visit<'_, 't>) {
    for arm in arms {
        binding(&arm.pattern, &arm.guard, visit);
        block(&arm.body, visit);
    }
}

fn statement_children<'t>(statement: &'t Stmt, visit: Visit<'_, 't>) {
    match &statement.kind {
        StmtKind::Declare(_) | StmtKind::Break(_) | StmtKind::Continue(_) => {}
        StmtKind::Block(statements) => block(statements, visit),
        StmtKind::Let { pattern, value, otherwise } => {
            binding(pattern, [value], visit);
            otherwise.iter().for_each(|otherwise| block(otherwise, visit));
        }
        StmtKind::Functions(functions) => functions.iter().for_each(|(_, lambda)| visit(Node::Lambda(lambda))),
        StmtKind::Assign { target, value, .. } => exprs([target, value], visit),
        StmtKind::Expr(expr) => visit(Node::Expr(expr)),
        StmtKind::Return(value) => exprs(value, visit),
        StmtKind::If { condition: test, then, otherwise } => {
            condition(test, visit);
            block(then, visit);
            block(otherwise, visit);
        }
        StmtKind::Loop { header, body, .. } => {
            match &**header {
                LoopHeader::While(test) => condition(test, visit),
                LoopHeader::DoWhile(test) => visit(Node::Expr(test)),
                LoopHeader::For { init, condition, step } => {
                    block(init, visit);
                    exprs(condition, visit);
                    block(step, visit);
                }
                LoopHeader::Range { pattern, low, high, .. } => binding(pattern, [low, high], visit),
                LoopHeader::Each { pattern, source } => binding(pattern, [source], visit),
            }
            block(body, visit);
        }
        StmtKind::Switch { subject, arms } => {
            visit(Node::Expr(subject));
            block_arms(arms, visit);
        }
        StmtKind::Try { body, arms, finally } => {
            block(body, visit);
            block_arms(arms, visit);
            finally.iter().for_each(|finally| block(finally, visit));
        }
    }
}

fn expr_children<'t>(expr: &'t Expr, visit: Visit<'_, 't>) {
    match &expr.kind {
        ExprKind::Interpolation(parts) | ExprKind::Tuple(parts) | ExprKind::Array(parts) => exprs(parts, visit),
        ExprKind::Method { object: inner, .. }
        | ExprKind::Construct(_, Some(inner))
        | ExprKind::Field(inner, _)
        | ExprKind::Bound(_, inner)
        | ExprKind::Unary(_, inner)
        | ExprKind::Raise(inner)
        | ExprKind::Convert(_, inner) => visit(Node::Expr(inner)),
        ExprKind::Lambda(lambda) => visit(Node::Lambda(lambda)),
        ExprKind::Call(callee, args) => exprs(std::iter::once(&**callee).chain(args), visit),
        ExprKind::List { items, rest } => exprs(items.iter().chain(rest.as_deref()), visit),
        ExprKind::Record { base, fields } => {
            exprs(base.as_deref().into_iter().chain(fields.iter().map(|(_, value)| value)), visit);
        }
        ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => exprs([&**left, right], visit),
        ExprKind::Conditional(test, then, otherwise) => exprs([&**test, then, otherwise], visit),
        ExprKind::Switch { subject, arms } => {
            visit(Node::Expr(subject));
            for arm in arms {
                binding(&arm.pattern, arm.guard.iter().chain([&arm.body]), visit);
            }
        }
        ExprKind::Let { pattern, value, body } => binding(pattern, [&**value, body], visit),
        _ => {}
    }
}

fn pattern_children<'t>(pattern: &'t Pattern, visit: Visit<'_, 't>) {
    if let PatternKind::Equal(constant) = &pattern.kind {
        return visit(Node::Expr(constant));
    }
    let mut visit = |pattern| visit(Node::Pattern(pattern));
    match &pattern.kind {
        PatternKind::Bind(_, inner) | PatternKind::Construct(_, Some(inner)) | PatternKind::Class(_, inner) => {
            visit(&**inner);
        }
        PatternKind::Tuple(parts) | PatternKind::Or(parts) => parts.iter().for_each(visit),
        PatternKind::List { items, rest } => items.iter().chain(rest.as_deref()).for_each(visit),
        PatternKind::Record(fields) => fields.iter().for_each(|(_, field)| visit(field)),
        _ => {}
    }
}
