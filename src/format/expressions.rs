//! The layout of expressions and patterns.

use pretty::DocAllocator;

use super::printer::{Doc, Layout, Lines, Printer};
use super::{INDENT, WIDTH};
use crate::syntax::ast::*;
use crate::syntax::operators::Infix;
use crate::syntax::token::Kind;

/// A last argument stays beside its bracket only if what precedes its body is no longer than this.
const LONGEST_HUGGED_HEAD: usize = 70;
/// Lists of elements that are no longer than this fill their lines.
const LONGEST_FILLER: u32 = 16;

fn as_infix(expr: &Expr) -> Option<(&Expr, u8, &Expr)> {
    match &expr.kind {
        ExprKind::Binary(op, left, right) => Some((left, Infix::Binary(*op).precedence(), right)),
        ExprKind::Pipe(left, right) => Some((left, Infix::Pipe.precedence(), right)),
        _ => None,
    }
}

/// Whether an expression ends in lines between braces, so that its start may as well stay on the line before them.
fn ends_in_braces(expr: &Expr) -> bool {
    let mut last = Some(expr);
    // Anything longer would not fit on that line.
    for _ in 0..4 {
        last = match last.map(|last| &last.kind) {
            Some(ExprKind::Switch { .. } | ExprKind::Lambda { body: Body::Block(_), .. }) => return true,
            Some(ExprKind::Lambda { body: Body::Expr(body), .. }) => Some(body),
            Some(ExprKind::Call(_, args)) => args.last(),
            _ => None,
        };
    }
    false
}

/// Where the body starts, for an expression that has one.
fn body_start(expr: &Expr) -> Option<u32> {
    match &expr.kind {
        ExprKind::Lambda { body: Body::Expr(body), .. } => Some(body.span.start),
        ExprKind::Lambda { body: Body::Block(body), .. } => Some(body.span.start),
        ExprKind::Switch { subject, .. } => Some(subject.span.end),
        _ => None,
    }
}

fn is_filler(expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Unary(_, operand) => !matches!(operand.kind, Unary(..)) && is_filler(operand),
        Int(_) | Float(_) | Char(_) | Bool(_) => true,
        String(_) | Path(self::Path { module: None, .. }) => expr.span.end - expr.span.start <= LONGEST_FILLER,
        _ => false,
    }
}

impl<'a> Printer<'a> {
    pub fn expr(&mut self, expr: &Expr) -> Doc<'a> {
        self.indented_expr(expr, INDENT)
    }

    /// `indent` is for the lines that continue a chain of operators.
    fn indented_expr(&mut self, expr: &Expr, indent: isize) -> Doc<'a> {
        self.comments()
            + match &expr.kind {
                ExprKind::String(_) => self.tokens_as_written(expr.span.end),
                ExprKind::Paren(inner) => self.token() + self.expr(inner) + self.token(),
                ExprKind::Tuple(items) => self.list(items, Layout::OnePerLine, Self::expr),
                ExprKind::Array(items) => self.elements(items, None),
                ExprKind::List { items, rest } => self.elements(items, rest.as_deref()),
                ExprKind::Struct { base: None, fields } => self.field_values(fields),
                ExprKind::Struct { base: Some(base), fields } => {
                    let head = self.token() + self.expr(base) + " " + self.token();
                    let changes = self.separated(fields, &self.arena.line(), Self::field_value);
                    head + (!fields.is_empty()).then(|| self.beside_or_below(changes)) + self.token()
                }
                ExprKind::New { class, fields } => {
                    self.word() + self.run(class.name.span.end) + " " + self.object(fields)
                }
                ExprKind::Field(base, _) | ExprKind::Arrow(base, _) => {
                    // `1.x` would read as a float.
                    let gap = matches!(base.kind, ExprKind::Int(_)).then_some(" ");
                    self.expr(base) + gap + self.token() + self.token()
                }
                ExprKind::Brackets(base, args) | ExprKind::Call(base, args) => {
                    let is_index = matches!(expr.kind, ExprKind::Brackets(..)) && args.len() == 1;
                    self.expr(base) + self.arguments(args, is_index)
                }
                ExprKind::Unary(op, operand) => {
                    let sign = self.token();
                    sign + (*op == UnaryOp::Negate && self.at(Kind::Minus)).then_some(" ") + self.expr(operand)
                }
                ExprKind::Binary(..) | ExprKind::Pipe(..) => self.chain(expr, indent),
                ExprKind::Conditional(..) => self.choices(expr, indent),
                ExprKind::Lambda { params, result, body } => {
                    let mut head = self.word() + self.list(params, Layout::Hugged, Self::param);
                    head += result.as_ref().map(|result| self.spaced() + self.ty(result));
                    match body {
                        Body::Block(block) => head + " " + self.short_block(block),
                        Body::Expr(body) => head + self.arrow_body(body),
                    }
                }
                ExprKind::Switch { subject, arms } => {
                    let arm = |printer: &mut Self, arm: &Arm<Expr>| {
                        printer.arm_test(arm) + printer.arrow_body(&arm.body) + printer.semicolon()
                    };
                    self.word() + self.expr(subject) + " " + self.braces(arms, Lines::Apart, arm)
                }
                ExprKind::Let { pattern, value, body } => {
                    let head = self.binding(pattern, value) + " " + self.token();
                    (head + (self.arena.line() + self.indented_expr(body, 0)).nest(indent)).group()
                }
                ExprKind::Raise(value) => self.word() + self.expr(value),
                _ => self.run(expr.span.end),
            }
    }

    /// `= value`, or `+= value` and the like.
    pub fn assigned(&mut self, value: &Expr) -> Doc<'a> {
        self.spaced() + self.expr(value)
    }

    /// `=> body`
    pub fn arrow_body(&mut self, body: &Expr) -> Doc<'a> {
        let arrow = self.arena.space() + self.token();
        let is_long_literal = is_bracketed(body) && self.length_until(body.span.end, WIDTH) > WIDTH;
        if (ends_in_braces(body) || is_long_literal) && !self.has_line_comments() {
            return arrow + " " + self.expr(body);
        }
        let body = self.indented_expr(body, 0);
        arrow + self.beside_or_below(body)
    }

    fn arguments(&mut self, args: &[Expr], is_index: bool) -> Doc<'a> {
        let hugs = match args.split_last() {
            Some((last, others)) if others.iter().all(|other| body_start(other).is_none()) => match body_start(last) {
                Some(start) => self.length_until(start, LONGEST_HUGGED_HEAD) <= LONGEST_HUGGED_HEAD,
                None => {
                    others.is_empty() && (is_index && is_filler(last) || is_bracketed(last) || ends_in_braces(last))
                }
            },
            _ => false,
        };
        self.list(args, if hugs { Layout::Hugged } else { Layout::OnePerLine }, Self::expr)
    }

    fn elements(&mut self, items: &[Expr], rest: Option<&Expr>) -> Doc<'a> {
        let layout = if items.iter().all(is_filler) { Layout::Filled } else { Layout::OnePerLine };
        self.list(items.iter().chain(rest), layout, |printer, item| printer.rest_marker() + printer.expr(item))
    }

    fn rest_marker(&mut self) -> Doc<'a> {
        if self.at(Kind::Range) { self.token() } else { self.nil() }
    }

    fn field_values(&mut self, fields: &[(Ident, Expr)]) -> Doc<'a> {
        self.list(fields, Layout::OnePerLine, Self::field_value)
    }

    fn field_value(&mut self, (_, value): &(Ident, Expr)) -> Doc<'a> {
        self.token() + self.assigned(value)
    }

    /// Unlike a struct's, the braces after `new` have spaces inside.
    fn object(&mut self, fields: &[(Ident, Expr)]) -> Doc<'a> {
        self.braces_around(fields.is_empty(), Lines::MayJoin, |printer, line| match fields {
            [] => printer.nil(),
            _ => line.clone() + printer.separated(fields, line, Self::field_value) + printer.last_comma(),
        })
    }

    /// Operators of one precedence: all on one line, or each at the start of its own.
    fn chain(&mut self, whole: &Expr, indent: isize) -> Doc<'a> {
        let precedence = as_infix(whole).map(|(_, precedence, _)| precedence);
        let (mut first, mut others) = (whole, Vec::new());
        while let Some((left, _, right)) = as_infix(first).filter(|infix| Some(infix.1) == precedence) {
            first = left;
            others.push(right);
        }
        let head = self.expr(first);
        if let [only] = others[..]
            && ends_in_braces(only)
            && as_infix(first).is_none()
            && !self.has_line_comments()
        {
            return head + self.spaced() + self.expr(only);
        }
        let mut rest = self.nil();
        for operand in others.into_iter().rev() {
            rest += self.arena.line() + self.word() + self.expr(operand);
        }
        (head + rest.nest(indent)).group()
    }

    /// `a ? b : c` breaks before `?` and `:`; a longer chain only before each `:`.
    fn choices(&mut self, whole: &Expr, indent: isize) -> Doc<'a> {
        let is_chain =
            matches!(&whole.kind, ExprKind::Conditional(_, _, no) if matches!(no.kind, ExprKind::Conditional(..)));
        let (before_question, indent) =
            if is_chain { (self.arena.space(), indent) } else { (self.arena.line(), INDENT) };
        let (mut doc, mut last) = (self.nil(), whole);
        while let ExprKind::Conditional(condition, yes, no) = &last.kind {
            doc += self.expr(condition) + before_question.clone() + self.word() + self.expr(yes);
            doc += self.arena.line() + self.word();
            last = no;
        }
        (doc + self.expr(last)).nest(indent).group()
    }

    pub fn pattern(&mut self, pattern: &Pattern) -> Doc<'a> {
        let comments = self.comments();
        // The tree has no node for the parentheses around one pattern.
        let (mut open, mut depth) = (self.nil(), 0);
        while self.next().start < pattern.span.start {
            open += self.token();
            depth += 1;
        }
        let mut doc = comments + open + self.bare_pattern(pattern);
        for _ in 0..depth {
            self.drop_all(Kind::Comma);
            doc += self.token();
        }
        doc
    }

    fn bare_pattern(&mut self, pattern: &Pattern) -> Doc<'a> {
        match &pattern.kind {
            PatternKind::Named { path, args: Some(args) } => {
                self.run(path.name.span.end) + self.list(args, Layout::Hugged, Self::pattern)
            }
            PatternKind::Tuple(parts) => self.list(parts, Layout::Hugged, Self::pattern),
            PatternKind::List { items, rest } => {
                self.list(items.iter().chain(rest.as_deref()), Layout::Hugged, |printer, item| {
                    printer.rest_marker() + printer.pattern(item)
                })
            }
            PatternKind::Struct(fields) => {
                self.list(fields, Layout::Hugged, |printer, (name, field)| match name.span == field.span {
                    true => printer.token(),
                    false => printer.token() + printer.spaced() + printer.pattern(field),
                })
            }
            PatternKind::Or(choices) => {
                let mut doc = self.pattern(&choices[0]);
                for choice in &choices[1..] {
                    doc += (self.arena.line() + self.word() + self.pattern(choice)).group();
                }
                doc.nest(2 * INDENT)
            }
            PatternKind::As(inner, _) => self.pattern(inner) + self.spaced() + self.token(),
            PatternKind::Class { class, .. } => self.run(class.name.span.end) + " " + self.token(),
            _ => self.run(pattern.span.end),
        }
    }
}

fn is_bracketed(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Tuple(_) | ExprKind::Array(_) | ExprKind::List { .. } | ExprKind::Struct { base: None, .. }
    )
}
