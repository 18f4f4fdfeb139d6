//! What the checker tells its caller beside the typed tree: diagnostics, and an index of names for an editor.

mod describe;
pub mod habits;
pub mod index;
mod spelling;
pub mod wording;

use crate::diagnostic::Diagnostic;
use crate::source::{Sources, Span};
use index::{Index, Mention};

/// Source that is longer than this is not quoted in a message.
const LONGEST_QUOTATION: usize = 40;

pub struct Reporter<'a> {
    sources: &'a Sources,
    diagnostics: Vec<Diagnostic>,
    index: Option<&'a mut Index>,
}

impl<'a> Reporter<'a> {
    pub fn new(sources: &'a Sources, index: Option<&'a mut Index>) -> Self {
        Self { sources, diagnostics: Vec::new(), index }
    }

    pub fn add(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// How many diagnostics there are so far.
    pub fn count(&self) -> usize {
        self.diagnostics.len()
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    /// Records for an editor that the name at `span` refers to the one at `definition`.
    pub fn mention(&mut self, span: Span, definition: Span) {
        if let Some(index) = &mut self.index {
            index.mentions.push(Mention { span, definition });
        }
    }

    pub fn is_at_cursor(&self, span: Span) -> bool {
        let cursor = self.index.as_ref().and_then(|index| index.cursor);
        cursor.is_some_and(|(file, offset)| file == span.file && (span.start..=span.end).contains(&offset))
    }

    pub fn sources(&self) -> &'a Sources {
        self.sources
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.sources.text(span)
    }

    pub fn text_before(&self, span: Span) -> &'a str {
        &self.sources.files[span.file].text[..span.start as usize]
    }

    pub fn text_after(&self, span: Span) -> &'a str {
        &self.sources.files[span.file].text[span.end as usize..]
    }

    /// The source at `span`, if it is short enough to go in a message.
    pub fn short_text(&self, span: Span) -> Option<&'a str> {
        Some(self.text(span)).filter(|text| text.len() <= LONGEST_QUOTATION && !text.contains('\n'))
    }

    /// A short piece of source in backquotes, or else `fallback`.
    pub fn quote(&self, span: Span, fallback: &str) -> String {
        match self.short_text(span) {
            Some(text) => format!("`{text}`"),
            None => fallback.to_owned(),
        }
    }
}
