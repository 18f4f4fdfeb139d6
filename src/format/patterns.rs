//! The layout of patterns.

use pretty::DocAllocator;

use super::INDENT;
use super::printer::{Doc, Layout, Printer};
use crate::syntax::ast::{Ident, Pattern, PatternKind};
use crate::syntax::token::Kind;

impl<'a> Printer<'a> {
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
            PatternKind::Struct(fields) => self.list(fields, Layout::Hugged, Self::field_pattern),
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

    /// `name = pattern`, or the shorthand `name`.
    fn field_pattern(&mut self, (name, pattern): &(Ident, Pattern)) -> Doc<'a> {
        let is_shorthand = name.span == pattern.span;
        if is_shorthand { self.token() } else { self.token() + self.spaced() + self.pattern(pattern) }
    }
}
