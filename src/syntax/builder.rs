//! What the grammar's actions call: makes nodes, holds the tree to its depth limit, attaches doc comments, and refuses
//! the forms that the grammar accepts only so that they can have a message of their own.

use rustc_hash::FxHashSet;

use super::ast::*;
use super::token::{Kind, Token};
use super::{DEEPEST_TREE, MOST_ERRORS, is_capitalised};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Name, Span};

pub struct Builder<'a> {
    file: FileId,
    text: &'a str,
    pub tree: File,
    pub errors: Vec<Diagnostic>,
    /// The start and depth of each node that has no parent yet, in source order.
    orphans: Vec<(u32, u32)>,
    /// Where the last finished definition ends, and how many errors there were by then.
    finished: (u32, usize),
    too_deep: bool,
    mentioned_modules: FxHashSet<Name>,
}

impl<'a> Builder<'a> {
    pub fn new(file: FileId, text: &'a str, comments: Vec<Span>) -> Self {
        let tree = File { comments, ..File::default() };
        Self {
            file,
            text,
            tree,
            errors: Vec::new(),
            orphans: Vec::new(),
            finished: (0, 0),
            too_deep: false,
            mentioned_modules: FxHashSet::default(),
        }
    }

    /// Forgets the definition that is under way.
    pub fn rewind(&mut self) {
        self.errors.truncate(self.finished.1);
        self.orphans.clear();
        self.too_deep = false;
    }

    /// The index of the first token after the last finished definition.
    pub fn resumption(&self, tokens: &[Token]) -> usize {
        tokens.partition_point(|token| token.end <= self.finished.0 && token.kind != Kind::End)
    }

    pub fn span(&self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }

    pub fn text(&self, span: Span) -> &'a str {
        &self.text[span.start as usize..span.end as usize]
    }

    pub fn refuse(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        if self.errors.len() <= MOST_ERRORS {
            self.errors.push(Diagnostic::error(span, message).help(help));
        }
    }

    /// Notes a node that starts at `start`, and says whether it may keep its children. Nodes are made children first,
    /// so its children are the orphans that start within it.
    fn fits(&mut self, start: u32) -> bool {
        let mut depth = 1;
        while let Some((_, child_depth)) = self.orphans.pop_if(|(child, _)| *child >= start) {
            depth = depth.max(child_depth + 1);
        }
        let fits = depth <= DEEPEST_TREE;
        self.orphans.push((start, if fits { depth } else { 1 }));
        if !fits && !std::mem::replace(&mut self.too_deep, true) {
            let message = format!("this is nested more than {DEEPEST_TREE} levels deep");
            let help = "each operator of a chain and each `else if` is a level; move parts into variables or functions";
            self.refuse(self.span(start, start), message, help);
        }
        fits
    }

    pub fn expr(&mut self, start: u32, kind: ExprKind, end: u32) -> Box<Expr> {
        Box::new(Expr { kind: if self.fits(start) { kind } else { ExprKind::Error }, span: self.span(start, end) })
    }

    pub fn stmt(&mut self, start: u32, kind: StmtKind, end: u32) -> Box<Stmt> {
        Box::new(Stmt { kind: if self.fits(start) { kind } else { StmtKind::Error }, span: self.span(start, end) })
    }

    pub fn ty(&mut self, start: u32, kind: TypeKind, end: u32) -> Box<Type> {
        Box::new(Type { kind: if self.fits(start) { kind } else { TypeKind::Hole }, span: self.span(start, end) })
    }

    pub fn pattern(&mut self, start: u32, kind: PatternKind, end: u32) -> Box<Pattern> {
        let kind = if self.fits(start) { kind } else { PatternKind::Wildcard };
        Box::new(Pattern { kind, span: self.span(start, end) })
    }

    pub fn item(&mut self, start: u32, public: bool, mut kind: ItemKind, end: u32) {
        match &mut kind {
            ItemKind::Extern { items, .. } => items.iter_mut().for_each(|item| item.public |= public),
            ItemKind::Import { .. } | ItemKind::Test { .. } if public => {
                self.refuse(self.span(start, start + 3), "an import or a test cannot be `pub`", "remove it");
            }
            _ => {}
        }
        self.tree.items.push(Item { kind, public, doc: self.doc(start), span: self.span(start, end) });
        self.finished = (end, self.errors.len());
        self.orphans.clear();
    }

    /// The text of the `///` lines directly before `start`.
    pub fn doc(&self, mut start: u32) -> Option<String> {
        let comments = &self.tree.comments;
        let mut lines = Vec::new();
        for &comment in comments[..comments.partition_point(|comment| comment.end <= start)].iter().rev() {
            let Some(line) = self.text(comment).strip_prefix("///").filter(|line| !line.starts_with('/')) else {
                break;
            };
            if !self.text(self.span(comment.end, start)).trim_start().is_empty() {
                break;
            }
            lines.push(line.strip_prefix(' ').unwrap_or(line).trim_end());
            start = comment.start;
        }
        lines.reverse();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    pub fn ident(&self, span: Span) -> Ident {
        Ident { name: Name::from(self.text(span)), span }
    }

    pub fn type_variable(&self, span: Span) -> Ident {
        Ident { name: Name::from(&self.text(span)[1..]), span }
    }

    pub fn qualified(&mut self, module: Ident, name: Ident) -> Path {
        if !is_capitalised(&module.name) {
            let help =
                "a module's name starts with a capital; to put an element before a list, write `#[head, ..tail]`";
            self.refuse(module.span.to(name.span), "`::` follows the name of a module", help);
        } else if self.mentioned_modules.insert(module.name) {
            self.tree.mentioned_modules.push(module.name);
        }
        Path { module: Some(module), name }
    }

    /// Checks a word that is a keyword only in its own place.
    pub fn expect_word(&mut self, found: Ident, word: &str, example: &str) {
        if found.name != word {
            self.refuse(found.span, format!("expected `{word}` before this string"), format!("write `{example}`"));
        }
    }

    /// The word before a string in the heading of an `extern`.
    pub fn setting(&mut self, word: Ident) -> Setting {
        match word.name.as_str() {
            "package" => Setting::Package,
            "define" => Setting::Define,
            "include" => Setting::Include,
            "link" => Setting::Link,
            _ => {
                let message = "expected `link`, `package`, `define` or `include` before this string";
                self.refuse(word.span, message, r#"write `extern "zlib.h" link "z"`"#);
                Setting::Link
            }
        }
    }

    /// `element name[2][3]` is two arrays of three elements each.
    pub fn c_array(&mut self, element: Type, lengths: Vec<Option<Box<Expr>>>) -> Type {
        let Span { start, end, .. } = element.span;
        let wrap = |element, length| self.ty(start, TypeKind::CArray { element, length }, end);
        *lengths.into_iter().rfold(Box::new(element), wrap)
    }

    pub fn plain_text(&mut self, span: Span) -> Text {
        let value = String::from_utf8(self.string(span)).unwrap_or_else(|_| {
            self.refuse(
                span,
                "this string must be valid UTF-8",
                r"write characters outside ASCII as themselves, or with `\u{...}`",
            );
            String::new()
        });
        Text { value, span }
    }

    /// Adds a piece of a string's text, unless it is empty.
    pub fn push_text(&mut self, mut parts: Vec<StringPart>, span: Span) -> Vec<StringPart> {
        let bytes = self.string(span);
        parts.extend((!bytes.is_empty()).then_some(StringPart::Bytes(bytes)));
        parts
    }

    pub fn tuple<T>(&mut self, start: u32, parts: Vec<T>, end: u32) -> Vec<T> {
        if parts.len() < 2 {
            let help = "a list is written `#[a]`, and an array `[|a|]`";
            self.refuse(self.span(start, end), "a tuple has two or more parts", help);
        }
        parts
    }

    pub fn params(&mut self, params: Vec<Param>) -> Vec<Param> {
        if let [Param { ty: None, pattern: Pattern { kind: PatternKind::Bind(only), span } }] = &params[..]
            && only.name == "void"
        {
            self.refuse(*span, "a function without parameters is written with `()`", "remove `void`");
            return Vec::new();
        }
        params
    }

    /// `Pair[a, b]` takes a constructor apart, while `Pair [a, b]` is a tuple of the type `Pair`.
    pub fn bracketed_param(&mut self, ty: Option<Box<Type>>, start: u32, parts: Vec<Pattern>, end: u32) -> Param {
        if let Some(Type { kind: TypeKind::Named { path, args }, span }) = ty.as_deref()
            && args.is_empty()
            && span.end == start
            && is_capitalised(&path.name.name)
        {
            let kind = PatternKind::Named { path: *path, args: Some(parts) };
            return Param { ty: None, pattern: *self.pattern(span.start, kind, end) };
        }
        let kind = PatternKind::Tuple(self.tuple(start, parts, end));
        Param { ty: ty.map(|ty| *ty), pattern: *self.pattern(start, kind, end) }
    }

    pub fn name_pattern(&self, path: Path) -> PatternKind {
        match path.module {
            None if !is_capitalised(&path.name.name) => PatternKind::Bind(path.name),
            _ => PatternKind::Named { path, args: None },
        }
    }

    pub fn binding(&mut self, name: Ident) -> Box<Pattern> {
        self.pattern(name.span.start, PatternKind::Bind(name), name.span.end)
    }

    pub fn variable(&mut self, name: Ident) -> Box<Expr> {
        self.expr(name.span.start, ExprKind::Path(Path { module: None, name }), name.span.end)
    }

    /// A name that a pattern binds.
    pub fn lower_case(&mut self, name: Ident) -> Ident {
        if is_capitalised(&name.name) {
            let help = "in a pattern, a capital marks a constructor or a constant";
            self.refuse(name.span, "a name that a pattern binds cannot start with a capital", help);
        }
        name
    }

    pub fn alternatives(&mut self, start: u32, mut all: Vec<Pattern>, end: u32) -> Box<Pattern> {
        match all.len() {
            1 => Box::new(all.remove(0)),
            _ => self.pattern(start, PatternKind::Or(all), end),
        }
    }

    pub fn parenthesised_pattern(&mut self, start: u32, mut parts: Vec<Pattern>, end: u32) -> Box<Pattern> {
        match parts.len() {
            1 => Box::new(parts.remove(0)),
            _ => self.pattern(start, PatternKind::Tuple(parts), end),
        }
    }

    /// `head` runs from `case` to the colon.
    pub fn statement_arm(&mut self, head: Span, test: ArmTest, statements: Vec<Stmt>) -> Arm<Block> {
        if statements.is_empty() {
            let help =
                "arms never fall through: join patterns with `|`, as in `case 1 | 2:`, or write `{}` to do nothing";
            self.refuse(head, "this arm has no statements", help);
        }
        let span = self.span(head.end, statements.last().map_or(head.end, |last| last.span.end));
        arm(head.to(span), test, block(statements, span))
    }

    /// The arms of a `with`.
    pub fn handlers(&mut self, mut arms: Vec<Arm<Block>>) -> Vec<Arm<Block>> {
        for keyword in arms.iter_mut().filter_map(|arm| arm.exception.take()) {
            self.refuse(keyword, "every arm of a `with` is for an exception", "remove this word");
        }
        arms
    }

    pub fn nested_function(&mut self, function: Function) -> StmtKind {
        if function.body.is_some() {
            return StmtKind::Function(function);
        }
        self.refuse(
            function.span,
            "this function has no body",
            "adjacent functions see each other without being declared first",
        );
        StmtKind::Error
    }

    /// Gives `statement` unless its leading expression is a C declaration or an OCaml assignment in disguise.
    pub fn unless_foreign(&mut self, statement: StmtKind) -> StmtKind {
        let (StmtKind::Expr(first) | StmtKind::Assign { target: first, .. }) = &statement else { return statement };
        let ExprKind::Binary(op, left, right) = &first.kind else { return statement };
        let (message, help) = match (op, &left.kind, &right.kind) {
            (BinaryOp::Mul, ExprKind::Path(_), ExprKind::Path(_)) => super::mistakes::C_POINTER,
            (BinaryOp::Less, ..)
                if self.text(self.span(left.span.end, right.span.end)).trim_start().starts_with("<-") =>
            {
                ("`<-` does not assign", "write `=`")
            }
            _ => return statement,
        };
        self.refuse(first.span, message, help);
        StmtKind::Error
    }

    pub fn do_without_while(&mut self, span: Span) -> StmtKind {
        let help = "for the value of a block, write `return do { ... };` or `let x = do { ... };`";
        self.refuse(span, "a `do` that starts a statement is a loop, and needs its `while`", help);
        StmtKind::Error
    }
}

/// An arm's `exception` keyword, pattern and guard.
pub type ArmTest = (Option<Span>, Box<Pattern>, Option<Box<Expr>>);

pub fn arm<B>(span: Span, (exception, pattern, guard): ArmTest, body: B) -> Arm<B> {
    Arm { exception, pattern: *pattern, guard: guard.map(|guard| *guard), body, span }
}

pub fn push<T>(mut items: Vec<T>, item: T) -> Vec<T> {
    items.push(item);
    items
}

pub fn unbox<T>(items: impl IntoIterator<Item = Box<T>>) -> Vec<T> {
    items.into_iter().map(|item| *item).collect()
}

/// Statements are large and most blocks short, so spare capacity would be much of a tree's memory.
pub fn block(mut statements: Vec<Stmt>, span: Span) -> Block {
    statements.shrink_to_fit();
    Block { statements, span }
}
