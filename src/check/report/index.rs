//! What an editor needs to know of names. Recorded only when asked for.

use crate::check::HeaderNames;
use crate::source::{FileId, Name, Span};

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
    /// Whether it is a header's name that the program does not use yet.
    pub is_unused_c_name: bool,
}

impl Candidate {
    pub(in crate::check) fn built_in<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<Self> {
        names.into_iter().map(|name| Self { name: name.into(), definition: None, is_unused_c_name: false }).collect()
    }

    pub(in crate::check) fn defined_at(name: Name, definition: Span) -> Self {
        Self { name, definition: Some(definition), is_unused_c_name: false }
    }

    /// Names that start with `_` are the system's own, and would bury the rest.
    pub(in crate::check) fn in_header(header: &HeaderNames) -> impl Iterator<Item = Self> {
        let public = header.offered.lines().filter(|name| !name.starts_with('_'));
        public.map(|name| Self { name: name.into(), definition: None, is_unused_c_name: true })
    }
}
