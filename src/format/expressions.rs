//! The layout of expressions.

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
    let mut last = expr;
    // A longer start would not fit on that line.
    for _ in 0..4 {
        last = match &last.kind {
            ExprKind::Switch { .. } | ExprKind::Do(_) | ExprKind::Lambda { body: Body::Block(_), .. } => return true,
            ExprKind::Lambda { body: Body::Expr(body), .. } | ExprKind::Try(body) => body,
            ExprKind::Call(_, args) if let Some(argument) = args.last() => argument,
            _ => return false,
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
        ExprKind::Do(body) => Some(body.span.start),
        _ => None,
    }
}

/// Whether an element is short and simple enough to share a line with others in a long list.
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
        let comments = self.comments();
        let doc = match &expr.kind {
            ExprKind::String(_) => self.tokens_as_written(expr.span.end),
            ExprKind::Paren(inner) => self.token() + self.expr(inner) + self.token(),
            ExprKind::Tuple(items) => self.list(items, Layout::OnePerLine, Self::expr),
            ExprKind::Array(items) => self.elements(items, None),
            ExprKind::List { items, rest } => self.elements(items, rest.as_deref()),
            ExprKind::Struct { base: None, fields } => self.field_values(fields),
            ExprKind::Struct { base: Some(base), fields } => self.struct_update(base, fields),
            ExprKind::New { class, fields } => self.word() + self.run(class.name.span.end) + " " + self.object(fields),
            ExprKind::Field(base, _) | ExprKind::Arrow(base, _) => self.field_access(base),
            ExprKind::Brackets(base, args) => self.expr(base) + self.subscripts(args),
            ExprKind::Call(callee, args) => self.expr(callee) + self.arguments(args),
            ExprKind::Unary(_, operand) | ExprKind::Address(operand) => self.prefixed(operand),
            ExprKind::Binary(..) | ExprKind::Pipe(..) => self.chain(expr, indent),
            ExprKind::Conditional(..) => self.conditional(expr, indent),
            ExprKind::Lambda { params, result, body } => self.lambda(params, result.as_deref(), body),
            ExprKind::Switch { subject, arms } => {
                self.word() + self.expr(subject) + " " + self.braces(arms, Lines::Apart, Self::value_arm)
            }
            ExprKind::Let { pattern, value, body } => {
                let head = self.binding(pattern, value) + " " + self.token();
                (head + (self.arena.line() + self.indented_expr(body, 0)).nest(indent)).group()
            }
            ExprKind::Raise(value) | ExprKind::Try(value) => self.word() + self.expr(value),
            ExprKind::Do(block) => self.word() + self.do_block(block),
            ExprKind::Jump(jump) => self.clause(jump),
            _ => self.run(expr.span.end),
        };
        comments + doc
    }

    /// `{base with field = value}`
    fn struct_update(&mut self, base: &Expr, fields: &[(Ident, Expr)]) -> Doc<'a> {
        let head = self.token() + self.expr(base) + " " + self.token();
        let changes = self.separated(fields, &self.arena.line(), Self::field_value);
        head + (!fields.is_empty()).then(|| self.beside_or_below(changes)) + self.token()
    }

    fn field_access(&mut self, base: &Expr) -> Doc<'a> {
        // `1.x` would read as a float.
        let gap = matches!(base.kind, ExprKind::Int(_)).then_some(" ");
        self.expr(base) + gap + self.token() + self.token()
    }

    fn prefixed(&mut self, operand: &Expr) -> Doc<'a> {
        let (kind, sign) = (self.next().kind, self.token());
        // `--x` and `&&x` would each read as one operator.
        let gap = (matches!(kind, Kind::Minus | Kind::Ampersand) && self.at(kind)).then_some(" ");
        sign + gap + self.expr(operand)
    }

    fn lambda(&mut self, params: &[Param], result: Option<&Type>, body: &Body) -> Doc<'a> {
        let mut head = self.word() + self.list(params, Layout::Hugged, Self::param);
        if let Some(result) = result {
            head += self.spaced() + self.ty(result);
        }
        match body {
            Body::Block(block) => head + " " + self.lambda_block(block),
            Body::Expr(body) => head + self.arrow_body(body),
        }
    }

    /// `case pattern => value;`
    fn value_arm(&mut self, arm: &Arm<Expr>) -> Doc<'a> {
        self.arm_test(arm) + self.arrow_body(&arm.body) + self.semicolon()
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

    /// An index or a constructor's payload. A short index is never put on a line of its own.
    fn subscripts(&mut self, args: &[Expr]) -> Doc<'a> {
        match args {
            [only] if is_filler(only) => self.list(args, Layout::Hugged, Self::expr),
            _ => self.arguments(args),
        }
    }

    fn arguments(&mut self, args: &[Expr]) -> Doc<'a> {
        let layout = if self.hugs_last_argument(args) { Layout::Hugged } else { Layout::OnePerLine };
        self.list(args, layout, Self::expr)
    }

    /// Whether the arguments stay on the call's line, and only the last one breaks inside: one literal, or a lambda or
    /// a switch after a short start.
    fn hugs_last_argument(&self, args: &[Expr]) -> bool {
        let Some((last, others)) = args.split_last() else { return false };
        if others.iter().any(|other| body_start(other).is_some()) {
            return false;
        }
        match body_start(last) {
            Some(start) => self.length_until(start, LONGEST_HUGGED_HEAD) <= LONGEST_HUGGED_HEAD,
            None => others.is_empty() && (is_bracketed(last) || ends_in_braces(last)),
        }
    }

    fn elements(&mut self, items: &[Expr], rest: Option<&Expr>) -> Doc<'a> {
        let layout = if items.iter().all(is_filler) { Layout::Filled } else { Layout::OnePerLine };
        self.list(items.iter().chain(rest), layout, |printer, item| printer.rest_marker() + printer.expr(item))
    }

    /// The `..` before the rest of a list, if it comes next.
    pub fn rest_marker(&mut self) -> Doc<'a> {
        if self.at(Kind::Range) { self.token() } else { self.nil() }
    }

    fn field_values(&mut self, fields: &[(Ident, Expr)]) -> Doc<'a> {
        self.list(fields, Layout::OnePerLine, Self::field_value)
    }

    /// `name = value`, or the shorthand `name`.
    fn field_value(&mut self, (name, value): &(Ident, Expr)) -> Doc<'a> {
        let is_shorthand = name.span == value.span;
        if is_shorthand { self.token() } else { self.token() + self.assigned(value) }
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
    fn conditional(&mut self, whole: &Expr, indent: isize) -> Doc<'a> {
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
}

fn is_bracketed(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Tuple(_) | ExprKind::Array(_) | ExprKind::List { .. } | ExprKind::Struct { base: None, .. }
    )
}
