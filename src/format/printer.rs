//! A cursor over the source's tokens and comments, and the layouts that all constructs share. Every comment is printed
//! before the token that follows it; a construct takes those before its first token outside its own groups.
//!
//! The syntax tree chooses the layout, but the text comes from the tokens: `token` and `word` each print the next one
//! and move on. So `self.word() + self.expr(value)` prints `return x`, and the order of such calls matters.

use std::borrow::Cow;

use pretty::{Arena, DocAllocator, DocBuilder};
use rustc_hash::FxHashSet;

use super::INDENT;
use super::writer::Note;
use crate::source::Span;
use crate::syntax::token::{Kind, Token};

pub type Doc<'a> = DocBuilder<'a, Arena<'a, Note<'a>>, Note<'a>>;

pub struct Printer<'a> {
    pub arena: &'a Arena<'a, Note<'a>>,
    source: &'a str,
    /// What is still to be printed.
    tokens: &'a [Token],
    comments: &'a [Span],
    /// Where the last token or comment that was printed ends.
    printed: u32,
    /// Whether a blank line in the source here would be kept.
    keeps_blank_lines: bool,
    /// Where the statements end that have no `;`, and would mean something else with one.
    pub open_statements: FxHashSet<u32>,
}

/// Where a comment stands in the source.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    /// Code follows on its line.
    Inline,
    EndOfLine,
    OwnLine,
}

/// How the elements of a list are laid out when they do not fit on one line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    OnePerLine,
    /// As many on each line as fit.
    Filled,
    /// They stay beside the brackets, and only break inside.
    Hugged,
}

/// Whether the lines between braces may share the braces' line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    MayJoin,
    Apart,
    /// Apart, and level with the braces.
    Unindented,
}

impl<'a> Printer<'a> {
    pub fn new(arena: &'a Arena<'a, Note<'a>>, source: &'a str, tokens: &'a [Token], comments: &'a [Span]) -> Self {
        Self {
            arena,
            source,
            tokens,
            comments,
            printed: 0,
            keeps_blank_lines: false,
            open_statements: FxHashSet::default(),
        }
    }

    pub fn next(&self) -> Token {
        self.tokens[0]
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.next().kind == kind
    }

    /// The length of the tokens from here to `end`, or some larger number once that passes `most`.
    pub fn length_until(&self, end: u32, most: usize) -> usize {
        let tokens = self.tokens.iter().take_while(|token| token.start < end).take(most);
        tokens.filter(|token| token.kind != Kind::Comma).map(|token| (token.end - token.start) as usize + 1).sum()
    }

    pub fn nil(&self) -> Doc<'a> {
        self.arena.nil()
    }

    pub fn note(&self, note: Note<'a>) -> Doc<'a> {
        self.nil().annotate(note)
    }

    /// Keeps every group around it from being laid out flat.
    fn break_groups(&self) -> Doc<'a> {
        self.nil().flat_alt(self.arena.fail())
    }

    fn between(&self, start: u32, end: u32) -> &'a str {
        &self.source[start as usize..end as usize]
    }

    fn verbatim(&mut self, start: u32, end: u32) -> Doc<'a> {
        self.printed = end;
        let text = self.between(start, end);
        let Some(first_end) = text.find('\n') else { return self.arena.text(text) };
        let first = text[..first_end].trim_end_matches('\r');
        self.arena.text(first) + self.note(Note::Verbatim(with_line_feeds(&text[first.len()..])))
    }

    /// The next token, with the comments before it.
    pub fn token(&mut self) -> Doc<'a> {
        self.tokens_as_written(self.next().end)
    }

    /// The next token and a space.
    pub fn word(&mut self) -> Doc<'a> {
        self.token() + " "
    }

    /// The next token between spaces.
    pub fn spaced(&mut self) -> Doc<'a> {
        self.arena.space() + self.word()
    }

    pub fn word_if(&mut self, kind: Kind) -> Doc<'a> {
        if self.at(kind) { self.word() } else { self.nil() }
    }

    /// Everything from the next token up to `end`, untouched.
    pub fn tokens_as_written(&mut self, end: u32) -> Doc<'a> {
        let (comments, start) = (self.comments(), self.next().start);
        while self.next().start < end {
            self.tokens = &self.tokens[1..];
        }
        while self.comments.first().is_some_and(|comment| comment.start < end) {
            self.comments = &self.comments[1..];
        }
        comments + self.verbatim(start, end)
    }

    /// Drops any tokens of this kind that come next; their comments go to the token after them.
    pub fn drop_all(&mut self, kind: Kind) {
        while self.at(kind) {
            if !self.has_comments() {
                self.printed = self.next().end;
            }
            self.tokens = &self.tokens[1..];
        }
    }

    /// The next token if it is of this kind, and otherwise `text`.
    pub fn supply(&mut self, kind: Kind, text: &'a str) -> Doc<'a> {
        if self.at(kind) { self.token() } else { self.arena.text(text) }
    }

    pub fn semicolon(&mut self) -> Doc<'a> {
        self.supply(Kind::Semicolon, ";")
    }

    /// The tokens up to `end`, on one line, spaced as in a type, a path or a literal.
    pub fn run(&mut self, end: u32) -> Doc<'a> {
        let mut doc = self.nil();
        while self.next().start < end {
            match self.next().kind {
                Kind::Comma if self.tokens[1].kind.closes() || self.tokens[1].kind == Kind::Greater => {
                    self.drop_all(Kind::Comma)
                }
                Kind::Comma | Kind::Const | Kind::Extern => doc += self.word(),
                Kind::Arrow => doc += self.spaced(),
                _ => doc += self.token(),
            }
        }
        doc
    }

    pub fn has_comments(&self) -> bool {
        self.comments.first().is_some_and(|comment| self.at(Kind::End) || comment.start < self.next().start)
    }

    /// Whether a comment before the next token ends its line.
    pub fn has_line_comments(&self) -> bool {
        self.has_comments() && self.placement(self.comments[0]) != Placement::Inline
    }

    fn placement(&self, comment: Span) -> Placement {
        if !self.at(Kind::End) && !self.between(comment.end, self.next().start).contains('\n') {
            Placement::Inline
        } else if self.printed > 0 && !self.between(self.printed, comment.start).contains('\n') {
            Placement::EndOfLine
        } else {
            Placement::OwnLine
        }
    }

    fn blank_line_before(&self, start: u32) -> Doc<'a> {
        let mut lines = self.between(self.printed.min(start), start).split_inclusive('\n').skip(1);
        let is_kept = self.keeps_blank_lines && lines.any(|line| line.ends_with('\n') && line.trim().is_empty());
        if is_kept { self.note(Note::BlankLine) } else { self.nil() }
    }

    /// The comments before the next token.
    pub fn comments(&mut self) -> Doc<'a> {
        self.comments_after(|printer| printer.nil())
    }

    /// The comments before a closing bracket, where the layout has not started a line for them.
    fn last_comments(&mut self) -> Doc<'a> {
        self.comments_after(|printer| printer.arena.hardline())
    }

    fn comments_after(&mut self, own_line: impl Fn(&Self) -> Doc<'a>) -> Doc<'a> {
        let mut doc = self.nil();
        while self.has_comments() {
            let comment = self.comments[0];
            let placement = self.placement(comment);
            let text = with_line_feeds(self.between(comment.start, comment.end).trim_end());
            let blank_line = self.blank_line_before(comment.start);
            let is_before_mark = self.next().kind.closes() || self.at(Kind::Comma) || self.at(Kind::Semicolon);
            doc += match placement {
                Placement::EndOfLine => self.break_groups() + self.note(Note::EndOfLine(text)),
                Placement::OwnLine => {
                    self.break_groups() + own_line(self) + blank_line + self.note(Note::OwnLine(text))
                }
                Placement::Inline => {
                    let after = if is_before_mark { "" } else { " " };
                    blank_line + self.note(Note::Gap) + self.verbatim(comment.start, comment.end) + after
                }
            };
            self.keeps_blank_lines |= placement == Placement::OwnLine;
            (self.printed, self.comments) = (comment.end, &self.comments[1..]);
        }
        doc
    }

    /// Starts a line of a sequence: the comments above it, with the blank lines around them.
    pub fn line_start(&mut self, is_first: bool) -> Doc<'a> {
        self.keeps_blank_lines = !is_first;
        let doc = self.comments() + self.blank_line_before(self.next().start);
        self.keeps_blank_lines = false;
        doc
    }

    /// The comments after the last line of a sequence.
    pub fn sequence_end(&mut self, is_empty: bool) -> Doc<'a> {
        self.keeps_blank_lines = !is_empty;
        let doc = self.last_comments();
        self.keeps_blank_lines = false;
        doc
    }

    /// Each element on a line of its own, after `separator`.
    pub fn lines<T>(
        &mut self,
        elements: &[T],
        separator: &Doc<'a>,
        mut print: impl FnMut(&mut Self, &T) -> Doc<'a>,
    ) -> Doc<'a> {
        let mut doc = self.nil();
        for (index, element) in elements.iter().enumerate() {
            doc += separator.clone() + self.line_start(index == 0) + print(self, element);
        }
        doc
    }

    pub fn braces<T>(&mut self, elements: &[T], style: Lines, print: impl FnMut(&mut Self, &T) -> Doc<'a>) -> Doc<'a> {
        self.braces_around(elements.is_empty(), style, |printer, separator| printer.lines(elements, separator, print))
    }

    pub fn braces_around(
        &mut self,
        is_empty: bool,
        style: Lines,
        inside: impl FnOnce(&mut Self, &Doc<'a>) -> Doc<'a>,
    ) -> Doc<'a> {
        let open = self.token();
        let separator = if style == Lines::MayJoin || is_empty { self.arena.line() } else { self.arena.hardline() };
        let inside = inside(self, &separator);
        let last_break = if is_empty && !self.has_comments() { self.nil() } else { separator };
        let indent = if style == Lines::Unindented { 0 } else { INDENT };
        open + (inside.nest(indent) + self.sequence_end(is_empty).nest(INDENT) + last_break).group() + self.token()
    }

    /// Elements between the next token and the bracket that closes it.
    pub fn list<T>(
        &mut self,
        elements: impl IntoIterator<Item = T>,
        layout: Layout,
        print: impl FnMut(&mut Self, T) -> Doc<'a>,
    ) -> Doc<'a> {
        let open = self.token();
        let is_empty = self.next().kind.closes();
        let separator = match layout {
            Layout::OnePerLine => self.arena.line(),
            Layout::Filled => self.arena.softline(),
            Layout::Hugged => self.arena.space(),
        };
        let inside = self.separated(elements, &separator, print);
        if layout == Layout::Hugged || is_empty {
            return open + inside + self.token();
        }

        let inside = self.arena.line_() + inside + self.last_comma() + self.sequence_end(true);
        open + (inside.nest(INDENT) + self.arena.line_()).group() + self.token()
    }

    /// A comma, if the group around it is broken.
    pub fn last_comma(&self) -> Doc<'a> {
        self.arena.text(",").flat_alt(self.nil())
    }

    /// Elements with their commas, but not one after the last.
    pub fn separated<T>(
        &mut self,
        elements: impl IntoIterator<Item = T>,
        separator: &Doc<'a>,
        mut print: impl FnMut(&mut Self, T) -> Doc<'a>,
    ) -> Doc<'a> {
        let mut doc = self.nil();
        for (index, element) in elements.into_iter().enumerate() {
            if index > 0 {
                doc += self.token();
                let is_filled = matches!(*separator.1, pretty::Doc::Group(_));
                doc += if is_filled && self.has_line_comments() { self.arena.hardline() } else { separator.clone() };
            }
            doc += self.comments() + print(self, element);
        }
        self.drop_all(Kind::Comma);
        doc
    }

    /// On the same line if it fits there whole, and otherwise indented on the next.
    pub fn beside_or_below(&self, doc: Doc<'a>) -> Doc<'a> {
        (self.arena.line() + doc).nest(INDENT).group()
    }
}

/// CRLF becomes LF, except after another CR, where that would change a string's bytes.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return Cow::Borrowed(text);
    }
    let parts = text.split_inclusive('\n').flat_map(|line| match line.strip_suffix("\r\n") {
        Some(content) if !content.ends_with('\r') => [content, "\n"],
        _ => [line, ""],
    });
    Cow::Owned(parts.collect())
}
