//! Visits the parts of a typed tree, for code that cares about a few kinds of node.

use super::{Arm, Block, Condition, Expr, ExprKind, Lambda, LoopHeader, Pattern, PatternKind, Stmt, StmtKind};

#[derive(Clone, Copy, Debug)]
pub enum Node<'t> {
    Stmt(&'t Stmt),
    Expr(&'t Expr),
    Pattern(&'t Pattern),
    Lambda(&'t Lambda),
}

/// A node that the visitor may change.
pub enum NodeMut<'t> {
    Stmt(&'t mut Stmt),
    Expr(&'t mut Expr),
    Pattern(&'t mut Pattern),
    Lambda(&'t mut Lambda),
}

impl<'t> Node<'t> {
    /// Visits this node and everything in it, each before its children.
    pub fn walk(self, visit: &mut dyn FnMut(Self)) {
        visit(self);
        self.children(&mut |child| child.walk(visit));
    }
}

type Shared<'t, T> = &'t T;
type Mutable<'t, T> = &'t mut T;

/// Rust cannot be generic over `&` and `&mut`, so a macro gives both kinds of node the one definition of `children`.
macro_rules! define_children {
    ($Node:ident, $Ref:ident) => {
        impl<'t> $Node<'t> {
            /// Visits the nodes directly inside this one, in source order, except that a value comes before the
            /// pattern that it is matched against, and a switch's handlers after its other arms.
            pub fn children(self, visit: &mut dyn FnMut(Self)) {
                match self {
                    Self::Stmt(Stmt { kind, .. }) => Self::in_statement(kind, visit),
                    Self::Expr(Expr { kind, .. }) => Self::in_expr(kind, visit),
                    Self::Pattern(Pattern { kind, .. }) => Self::in_pattern(kind, visit),
                    Self::Lambda(Lambda { params, body, .. }) => {
                        Self::patterns(params, visit);
                        Self::block(body, visit);
                    }
                }
            }

            fn block(statements: $Ref<'t, Block>, visit: &mut dyn FnMut(Self)) {
                for statement in statements {
                    visit(Self::Stmt(statement));
                }
            }

            fn exprs(exprs: impl IntoIterator<Item = $Ref<'t, Expr>>, visit: &mut dyn FnMut(Self)) {
                exprs.into_iter().for_each(|expr| visit(Self::Expr(expr)));
            }

            fn patterns(patterns: $Ref<'t, Vec<Pattern>>, visit: &mut dyn FnMut(Self)) {
                for pattern in patterns {
                    visit(Self::Pattern(pattern));
                }
            }

            fn binding(pattern: $Ref<'t, Pattern>, value: $Ref<'t, Expr>, visit: &mut dyn FnMut(Self)) {
                visit(Self::Expr(value));
                visit(Self::Pattern(pattern));
            }

            fn condition(condition: $Ref<'t, Condition>, visit: &mut dyn FnMut(Self)) {
                match condition {
                    Condition::Expr(expr) => visit(Self::Expr(expr)),
                    Condition::Let(pattern, value) => Self::binding(pattern, value, visit),
                }
            }

            fn block_arms(arms: $Ref<'t, Vec<Arm<Block>>>, visit: &mut dyn FnMut(Self)) {
                for Arm { pattern, guard, body } in arms {
                    visit(Self::Pattern(pattern));
                    Self::exprs(guard, visit);
                    Self::block(body, visit);
                }
            }

            fn loop_header(header: $Ref<'t, LoopHeader>, visit: &mut dyn FnMut(Self)) {
                match header {
                    LoopHeader::While(condition) => Self::condition(condition, visit),
                    LoopHeader::DoWhile(condition) => visit(Self::Expr(condition)),
                    LoopHeader::For { init, condition, step } => {
                        Self::block(init, visit);
                        Self::exprs(condition, visit);
                        Self::block(step, visit);
                    }
                    LoopHeader::Range { pattern, low, high, .. } => {
                        Self::exprs([low, high], visit);
                        visit(Self::Pattern(pattern));
                    }
                    LoopHeader::Each { pattern, source } => Self::binding(pattern, source, visit),
                }
            }

            fn in_statement(statement: $Ref<'t, StmtKind>, visit: &mut dyn FnMut(Self)) {
                match statement {
                    StmtKind::Declare(_) | StmtKind::Break(_) | StmtKind::Continue(_) => {}
                    StmtKind::Block(statements) => Self::block(statements, visit),
                    StmtKind::Let { pattern, value, otherwise } => {
                        Self::binding(pattern, value, visit);
                        if let Some(otherwise) = otherwise {
                            Self::block(otherwise, visit);
                        }
                    }
                    StmtKind::Functions(functions) => {
                        for (_, lambda) in functions {
                            visit(Self::Lambda(lambda));
                        }
                    }
                    StmtKind::Assign { target, value, .. } => Self::exprs([target, value], visit),
                    StmtKind::Expr(expr) => visit(Self::Expr(expr)),
                    StmtKind::Return(value) => Self::exprs(value, visit),
                    StmtKind::If { condition, then, otherwise } => {
                        Self::condition(condition, visit);
                        Self::block(then, visit);
                        Self::block(otherwise, visit);
                    }
                    StmtKind::Loop { header, body, .. } => {
                        Self::loop_header(header, visit);
                        Self::block(body, visit);
                    }
                    StmtKind::Switch { subject, arms, handlers } => {
                        visit(Self::Expr(subject));
                        Self::block_arms(arms, visit);
                        Self::block_arms(handlers, visit);
                    }
                    StmtKind::Try { body, arms, finally } => {
                        Self::block(body, visit);
                        Self::block_arms(arms, visit);
                        if let Some(finally) = finally {
                            Self::block(finally, visit);
                        }
                    }
                }
            }

            fn in_expr(expr: $Ref<'t, ExprKind>, visit: &mut dyn FnMut(Self)) {
                use ExprKind::*;
                match expr {
                    Int(_) | Float(_) | Bool(_) | Char(_) | String(_) | Null | Void | Sizeof(_) | Discard | Error => {}
                    Local(_) | Global(_) | Extern(_) | Function(..) | Constructor(_) | Construct(_, None) => {}
                    Interpolation(parts) | Tuple(parts) | Array(parts) => Self::exprs(parts, visit),
                    Method { object: inner, .. } | Field(inner, _) | Bound(_, inner) => visit(Self::Expr(inner)),
                    Construct(_, Some(inner)) | Unary(_, inner) | Raise(inner) => visit(Self::Expr(inner)),
                    Convert(_, inner) | Formatted(inner, _) => visit(Self::Expr(inner)),
                    Lambda(lambda) => visit(Self::Lambda(lambda)),
                    Call(callee, args) => {
                        visit(Self::Expr(callee));
                        Self::exprs(args, visit);
                    }
                    List { items, rest } => {
                        Self::exprs(items, visit);
                        if let Some(rest) = rest {
                            visit(Self::Expr(rest));
                        }
                    }
                    Record { base, fields } => {
                        if let Some(base) = base {
                            visit(Self::Expr(base));
                        }
                        for (_, value) in fields {
                            visit(Self::Expr(value));
                        }
                    }
                    Index(left, right) | Binary(_, left, right) => {
                        visit(Self::Expr(left));
                        visit(Self::Expr(right));
                    }
                    Conditional(condition, then, otherwise) => {
                        visit(Self::Expr(condition));
                        visit(Self::Expr(then));
                        visit(Self::Expr(otherwise));
                    }
                    Block { statements, value } => {
                        Self::block(statements, visit);
                        if let Some(value) = value {
                            visit(Self::Expr(value));
                        }
                    }
                    Switch { subject, arms, handlers } => {
                        visit(Self::Expr(subject));
                        for Arm { pattern, guard, body } in [arms, handlers].into_iter().flatten() {
                            visit(Self::Pattern(pattern));
                            Self::exprs(guard, visit);
                            visit(Self::Expr(body));
                        }
                    }
                    Let { pattern, value, body } => {
                        Self::binding(pattern, value, visit);
                        visit(Self::Expr(body));
                    }
                }
            }

            fn in_pattern(pattern: $Ref<'t, PatternKind>, visit: &mut dyn FnMut(Self)) {
                use PatternKind::*;
                match pattern {
                    Wildcard | Literal(_) | Range(..) | Null | Construct(_, None) => {}
                    Equal(constant) => visit(Self::Expr(constant)),
                    Bind(_, inner) | Construct(_, Some(inner)) | Class(_, inner) => visit(Self::Pattern(inner)),
                    Tuple(parts) | Or(parts) => Self::patterns(parts, visit),
                    List { items, rest } => {
                        Self::patterns(items, visit);
                        if let Some(rest) = rest {
                            visit(Self::Pattern(rest));
                        }
                    }
                    Record(fields) => {
                        for (_, field) in fields {
                            visit(Self::Pattern(field));
                        }
                    }
                }
            }
        }
    };
}

define_children!(Node, Shared);
define_children!(NodeMut, Mutable);
