//! The precedence of infix operators. The grammar hands over a flat run of operands and operators, which keeps its
//! tables small and spares each operand a dozen reductions.

use super::ast::{BinaryOp, Expr, ExprKind};
use super::builder::Builder;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Infix {
    Binary(BinaryOp),
    Pipe,
}

impl Infix {
    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        use BinaryOp::*;
        match self {
            Self::Binary(Mul | Div | Rem) => 10,
            Self::Binary(Add | Sub) => 9,
            Self::Binary(ShiftLeft | ShiftRight) => 8,
            Self::Binary(BitAnd) => 7,
            Self::Binary(BitXor) => 6,
            Self::Binary(BitOr) => 5,
            Self::Pipe => 4,
            Self::Binary(Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual) => 3,
            Self::Binary(And) => 2,
            Self::Binary(Or) => 1,
        }
    }
}

/// Operators that wait for their right operands, each with its left one; each binds tighter than the one before.
pub type Waiting = Vec<(Box<Expr>, Infix, Span)>;

/// The operator of `+=` or one of its kin.
pub fn update_operator(written: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    let symbol = written.strip_suffix('=')?;
    [Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight].into_iter().find(|op| op.symbol() == symbol)
}

impl Builder<'_> {
    pub fn push_operator(&mut self, mut waiting: Waiting, operand: Box<Expr>, infix: Infix, span: Span) -> Waiting {
        let left = self.apply_waiting(&mut waiting, operand, infix.precedence());
        waiting.push((left, infix, span));
        waiting
    }

    pub fn last_operand(&mut self, mut waiting: Waiting, operand: Box<Expr>) -> Box<Expr> {
        self.apply_waiting(&mut waiting, operand, 0)
    }

    fn apply_waiting(&mut self, waiting: &mut Waiting, mut right: Box<Expr>, precedence: u8) -> Box<Expr> {
        while let Some((left, infix, span)) = waiting.pop_if(|(_, infix, _)| infix.precedence() >= precedence) {
            let (start, end) = (left.span.start, right.span.end);
            let kind = self.apply(left, infix, span, right);
            right = self.expr(start, kind, end);
        }
        right
    }

    fn apply(&mut self, left: Box<Expr>, infix: Infix, span: Span, right: Box<Expr>) -> ExprKind {
        match (&left.kind, infix, &right.kind) {
            (ExprKind::Binary(first, ..), Infix::Binary(second), _)
                if first.is_comparison() && second.is_comparison() =>
            {
                let help = match (first, second) {
                    (BinaryOp::Less, BinaryOp::Greater) => "if this is a type, its arguments come first: `<int>list`",
                    _ => "join two comparisons with `&&`, as in `a < b && b < c`, or add parentheses",
                };
                self.refuse(span, "comparisons do not chain", help);
                ExprKind::Error
            }
            (_, Infix::Pipe, ExprKind::Binary(..) | ExprKind::Unary(..)) => {
                let help = "`|>` binds looser than arithmetic: write `(x |> f) + 1`";
                self.refuse(right.span, "only a function or a call can follow `|>`", help);
                ExprKind::Error
            }
            (_, Infix::Pipe, _) => ExprKind::Pipe(left, right),
            (_, Infix::Binary(op), _) => ExprKind::Binary(op, left, right),
        }
    }
}
