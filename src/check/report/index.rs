//! What an editor needs to know of names. Recorded only when asked for.

use crate::check::Checker;
use crate::source::{FileId, Name, Span};
use crate::types::ModuleId;

#[derive(Debug, Default)]
pub struct Index {
    /// Set by the caller: a place inside a name that means nothing, for which it wants `candidates`.
    pub cursor: Option<(FileId, u32)>,
    /// The names that could stand at the cursor.
    pub candidates: Vec<Candidate>,
    pub mentions: Vec<Mention>,
}

/// A use of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    pub span: Span,
    /// The name in its definition; for a module, the empty span at the start of its file.
    pub definition: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub name: Name,
    /// Absent for what is built in, and for a standard module.
    pub definition: Option<Span>,
}

impl Checker<'_> {
    pub fn mention(&mut self, span: Span, definition: Span) {
        if let Some(index) = &mut self.index {
            index.mentions.push(Mention { span, definition });
        }
    }

    pub fn mention_module(&mut self, span: Span, module: ModuleId) {
        self.mention(span, Span { file: self.types.modules[module].file, start: 0, end: 0 });
    }

    pub fn is_at_cursor(&self, span: Span) -> bool {
        let cursor = self.index.as_ref().and_then(|index| index.cursor);
        cursor.is_some_and(|(file, offset)| file == span.file && (span.start..=span.end).contains(&offset))
    }
}
