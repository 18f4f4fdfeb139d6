//! The C syntax tree as text.

use super::c::{self, Case, Expr, Stmt};
use pretty::{Arena, DocAllocator, DocBuilder};
use std::cell::RefCell;

const WIDTH: usize = 120;
const INDENT: isize = 4;

type Doc<'a> = DocBuilder<'a, Arena<'a>>;

/// How tightly each kind of expression binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Comma,
    Assignment,
    Conditional,
    Logical,
    Comparison,
    Bitwise,
    Sum,
    Product,
    Prefix,
    Postfix,
}

fn level(expr: &Expr) -> Level {
    match expr {
        Expr::Binary(op, _) | Expr::FloatOrder(op, _) => match *op {
            "=" => Level::Assignment,
            "&&" | "||" => Level::Logical,
            "&" | "|" | "^" | "<<" | ">>" => Level::Bitwise,
            "+" | "-" => Level::Sum,
            "*" | "/" | "%" => Level::Product,
            _ => Level::Comparison,
        },
        Expr::Comma(_) => Level::Comma,
        Expr::Conditional(_) => Level::Conditional,
        Expr::Prefix(..) | Expr::Cast(..) | Expr::FromVoid(..) => Level::Prefix,
        _ => Level::Postfix,
    }
}

pub fn function(heading: &str, body: &[Stmt]) -> String {
    let text = render(|printer| {
        let location = match body.first() {
            Some(line @ Stmt::Line(_)) => printer.located(line),
            _ => printer.arena.nil(),
        };
        location + printer.heading(heading) + " " + printer.braces(body)
    });
    with_trailing_comments(&text)
}

pub fn prototype(heading: &str) -> String {
    render(|printer| printer.heading(heading) + ";")
}

/// Moves each comment to the end of the line that it is about, if it fits there and no expression goes on below.
fn with_trailing_comments(text: &str) -> String {
    let (mut moved, mut lines) = (String::with_capacity(text.len()), text.lines().peekable());
    while let Some(line) = lines.next() {
        let comment = line.trim_start();
        let has_room = |next: &&str| next.ends_with([';', '{']) && next.len() + comment.len() < WIDTH;
        match lines.next_if(|next| comment.starts_with("/*") && has_room(next)) {
            Some(code) => moved.extend([code, " ", comment, "\n"]),
            None => moved.extend([line, "\n"]),
        }
    }
    moved
}

pub fn expression(expr: &Expr) -> String {
    render(|printer| printer.whole(expr)).trim_end().to_owned()
}

pub fn enumeration(members: &[Expr]) -> String {
    render(|printer| printer.text("enum { ") + printer.list(members, Level::Conditional) + " };")
}

pub fn statement(statement: &Stmt) -> String {
    render(|printer| printer.statement(statement))
}

fn render(build: impl for<'a> FnOnce(&Printer<'a>) -> Doc<'a>) -> String {
    let (arena, mut text) = (Arena::new(), String::new());
    build(&Printer { arena: &arena, line: RefCell::new(None) })
        .render_fmt(WIDTH, &mut text)
        .expect("a string takes any text");
    text + "\n"
}

struct Printer<'a> {
    arena: &'a Arena<'a>,
    /// C counts lines on from a `#line`, so each statement has the latest again.
    line: RefCell<Option<Doc<'a>>>,
}

impl<'a> Printer<'a> {
    fn text(&self, text: &str) -> Doc<'a> {
        self.arena.text(text.to_owned())
    }

    /// The `#line` to put before a statement, if any.
    fn located(&self, statement: &Stmt) -> Doc<'a> {
        if let Stmt::Line(line) = statement {
            self.line.replace(Some(self.text(line) + self.arena.hardline()));
        }
        self.arena.nil() + self.line.borrow().clone()
    }

    fn statements(&self, block: &[Stmt]) -> Doc<'a> {
        let mut doc = self.arena.nil();
        for statement in block {
            let location = self.located(statement);
            if !matches!(statement, Stmt::Line(_)) {
                let indent = if let Stmt::Label(_) = statement { 0 } else { INDENT };
                doc += (self.arena.hardline() + location + self.statement(statement)).nest(indent);
            }
        }
        doc
    }

    fn braces(&self, block: &[Stmt]) -> Doc<'a> {
        self.arena.text("{") + self.statements(block) + self.arena.hardline() + self.located(&Stmt::Break) + "}"
    }

    /// Parameters that do not fit go on further lines, indented more than the body.
    fn heading(&self, heading: &str) -> Doc<'a> {
        let parts = heading.split(", ").map(|part| self.text(part));
        self.arena.intersperse(parts, self.arena.text(",") + self.gap().group()).nest(2 * INDENT)
    }

    fn declaration(&self, declaration: &str, value: &Expr) -> Doc<'a> {
        let value = match value {
            // A compound literal of the variable's own type is just its initialiser.
            Expr::Braces(Some(ty), items) if c::declaration(ty, c::name_in(declaration)) == declaration => {
                self.list(items, Level::Conditional).braces()
            }
            _ => self.expr(value, Level::Conditional),
        };
        self.text(declaration) + " = " + value
    }

    fn statement(&self, statement: &Stmt) -> Doc<'a> {
        let arena = self.arena;
        match statement {
            Stmt::Declare(declaration, Some(value)) => self.declaration(declaration, value) + ";",
            Stmt::Declare(declaration, None) => self.text(declaration) + ";",
            Stmt::Expr(expr) | Stmt::Macro(expr) | Stmt::Fail(expr) => self.whole(expr) + ";",
            Stmt::Return(Some(value)) => arena.text("return ") + self.whole(value) + ";",
            Stmt::Return(None) => arena.text("return;"),
            Stmt::If(condition, then, otherwise) => self.if_statement(condition, then, otherwise),
            Stmt::Switch(subject, cases) => {
                let cases = arena.concat(cases.iter().map(|case| arena.hardline() + self.case(case)));
                arena.text("switch (") + self.whole(subject) + ") {" + cases + arena.hardline() + "}"
            }
            Stmt::For { init: None, condition: Some(condition), step, body } if step.is_empty() => {
                arena.text("while (") + self.whole(condition) + ") " + self.braces(body)
            }
            Stmt::For { init, condition, step, body } => {
                let init = init.as_ref().map(|(declaration, value)| self.declaration(declaration, value));
                let condition = condition.as_ref().map(|condition| arena.space() + self.whole(condition));
                let step = arena.intersperse(step.iter().map(|step| arena.space() + self.whole(step)), ",");
                arena.text("for (") + init + ";" + condition + ";" + step + ") " + self.braces(body)
            }
            Stmt::DoWhile(body, condition) => {
                arena.text("do ") + self.braces(body) + " while (" + self.whole(condition) + ");"
            }
            Stmt::Comment(text) => self.text(&c::comment(text)),
            Stmt::Break => arena.text("break;"),
            Stmt::Continue => arena.text("continue;"),
            Stmt::Goto(label) => self.text(&format!("goto {label};")),
            Stmt::Label(label) => self.text(&format!("{label}:;")),
            Stmt::Line(_) => arena.nil(),
        }
    }

    fn if_statement(&self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) -> Doc<'a> {
        let heading = self.arena.text("if (") + self.whole(condition) + ")";
        match (then, &c::without_comments(otherwise)[..]) {
            ([only], []) if self.needs_no_braces(only) => {
                heading + (self.gap() + self.statement(only)).nest(INDENT).group()
            }
            (_, []) => heading + " " + self.braces(then),
            (_, [next @ Stmt::If(..)]) => heading + " " + self.braces(then) + " else " + self.statement(next),
            _ => heading + " " + self.braces(then) + " else " + self.braces(otherwise),
        }
    }

    /// With `#line`s, a call needs a line of its own.
    fn needs_no_braces(&self, only: &Stmt) -> bool {
        let is_call = matches!(only, Stmt::Expr(Expr::Call(..) | Expr::Comma(_)) | Stmt::Macro(_) | Stmt::Fail(_));
        only.is_jump() || is_call && !self.has_lines()
    }

    fn case(&self, case: &Case) -> Doc<'a> {
        let arena = self.arena;
        let labels = case.values.iter().map(|value| arena.text("case ") + self.whole(value) + ":");
        let labels =
            if case.values.is_empty() { arena.text("default:") } else { arena.intersperse(labels, arena.softline()) };
        let comment = case.comment.as_ref().map(|comment| arena.space() + self.text(comment));
        match case.body.iter().any(|statement| matches!(statement, Stmt::Declare(..))) {
            true => labels + " {" + comment + self.statements(&case.body) + arena.hardline() + "}",
            false => labels + comment + self.statements(&case.body),
        }
    }

    fn whole(&self, expr: &Expr) -> Doc<'a> {
        self.expr(expr, Level::Comma)
    }

    /// Where a line may break, unless lines have to match the source's.
    fn gap(&self) -> Doc<'a> {
        if self.has_lines() { self.arena.space() } else { self.arena.line() }
    }

    fn has_lines(&self) -> bool {
        self.line.borrow().is_some()
    }

    fn list(&self, items: &[Expr], least: Level) -> Doc<'a> {
        let mut doc = self.arena.nil();
        for (place, item) in items.iter().enumerate() {
            let item = self.expr(item, least).group();
            // An item that does not fit starts a new line, rather than being split.
            doc += if place == 0 { item } else { self.arena.text(",") + (self.gap() + item).group() };
        }
        doc.nest(INDENT)
    }

    fn expr(&self, expr: &Expr, least: Level) -> Doc<'a> {
        let doc = match expr {
            Expr::Word(word) | Expr::LamCode(word) => self.text(word),
            Expr::Call(function, args) => {
                self.expr(function, Level::Postfix) + self.list(args, Level::Conditional).parens()
            }
            Expr::Prefix(op, operand) => {
                // `- -x` must not become `--x`.
                let least = if let Expr::Prefix("-" | "&", _) = **operand { Level::Postfix } else { Level::Prefix };
                self.arena.text(*op) + self.expr(operand, least)
            }
            Expr::Binary("=", operands) => {
                self.expr(&operands[0], Level::Prefix) + " = " + self.expr(&operands[1], Level::Conditional)
            }
            Expr::Binary(op, operands) | Expr::FloatOrder(op, operands) => self.binary(op, level(expr), operands),
            Expr::Cast(ty, operand) | Expr::FromVoid(ty, operand) => {
                self.text(ty).parens() + self.expr(operand, Level::Prefix)
            }
            Expr::Postfix(operand, suffix) => self.expr(operand, Level::Postfix) + self.text(suffix),
            Expr::Index(parts) => self.expr(&parts[0], Level::Postfix) + self.whole(&parts[1]).brackets(),
            Expr::Conditional(parts) => self.conditional(parts),
            Expr::Braces(ty, items) => {
                let cast = ty.as_ref().map(|ty| self.text(ty).parens());
                self.arena.nil() + cast + self.list(items, Level::Conditional).braces()
            }
            Expr::Comma(items) => self.list(items, Level::Assignment),
            Expr::Parenthesised(inner) => self.whole(inner).parens(),
        };
        if level(expr) < least { doc.parens() } else { doc }
    }

    fn conditional(&self, [condition, then, otherwise]: &[Expr; 3]) -> Doc<'a> {
        let least = if level(condition) == Level::Bitwise { Level::Prefix } else { Level::Logical };
        let condition = self.expr(condition, least);
        let then = self.gap() + "? " + self.expr(then, Level::Logical);
        let otherwise = self.gap() + ": " + self.expr(otherwise, Level::Conditional);
        (condition + (then + otherwise).nest(INDENT)).group()
    }

    fn binary(&self, op: &'static str, own: Level, [left, right]: &[Expr; 2]) -> Doc<'a> {
        let left = self.expr(left, if continues_chain(left, op, own) { own } else { least_as_operand(left, own) });
        let right = self.expr(right, least_as_operand(right, own));
        (left + (self.gap() + op + " " + right).nest(INDENT)).group()
    }
}

/// Whether a left operand reads on into its operator, as in `a && b && c` or `a + b - c`.
fn continues_chain(left: &Expr, op: &str, own: Level) -> bool {
    let Expr::Binary(left_op, _) = left else { return false };
    *left_op == op && own != Level::Comparison || own >= Level::Sum && level(left) == own
}

/// How tightly an operand must bind to go without parentheses. They go wherever a reader, or `-Wparentheses`, might be
/// in doubt.
fn least_as_operand(operand: &Expr, own: Level) -> Level {
    match (operand, own) {
        (Expr::Prefix("!", _), _) if own != Level::Logical => Level::Postfix,
        _ if level(operand) == Level::Bitwise => Level::Prefix,
        (_, Level::Logical) => Level::Comparison,
        (_, Level::Comparison) => Level::Sum,
        (_, Level::Sum) => Level::Product,
        _ => Level::Prefix,
    }
}
