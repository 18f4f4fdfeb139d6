//! Source files, places in them, and interned names. Knows nothing of Lam's syntax.

use std::path::PathBuf;

/// The size of the largest source file, in bytes.
pub const LARGEST_FILE: usize = 256 << 20;

/// An interned identifier: `Copy`, and compared by address.
pub type Name = ustr::Ustr;

/// Defines a `u32` index type for a `Vec` of `$item`, so that ids of different tables cannot be mixed up.
macro_rules! define_id {
    ($(#[$doc:meta])* $id:ident => $item:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl $id {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Index<$id> for Vec<$item> {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self[id.index()]
            }
        }

        impl std::ops::IndexMut<$id> for Vec<$item> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self[id.index()]
            }
        }
    };
}
pub(crate) use define_id;

define_id!(FileId => SourceFile);

/// A range of bytes in one file's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span from the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

#[derive(Debug)]
pub struct SourceFile {
    /// The path as messages show it.
    pub path: PathBuf,
    pub text: String,
    line_starts: Vec<u32>,
}

impl SourceFile {
    /// The line that holds a byte offset, counted from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The column of a byte offset in its line, counted in characters from 1.
    pub fn column(&self, offset: u32) -> u32 {
        let line_start = self.line_starts[self.line(offset) as usize - 1];
        self.text[line_start as usize..offset as usize].trim_start_matches('\u{feff}').chars().count() as u32 + 1
    }

    /// The offset and text of a line, counted from 1, without its ending or a byte-order mark. Any line past the last
    /// is empty.
    pub fn line_text(&self, line: u32) -> (usize, &str) {
        let start = match line {
            0 | 1 if self.text.starts_with('\u{feff}') => '\u{feff}'.len_utf8(),
            0 | 1 => 0,
            _ => self.line_starts.get(line as usize - 1).map_or(self.text.len(), |&start| start as usize),
        };
        (start, self.text[start..].lines().next().unwrap_or_default())
    }
}

/// Every file of one compilation.
#[derive(Debug, Default)]
pub struct Sources {
    pub files: Vec<SourceFile>,
}

impl Sources {
    pub fn add(&mut self, path: PathBuf, text: String) -> FileId {
        let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        self.files.push(SourceFile { path, text, line_starts });
        FileId::new(self.files.len() - 1)
    }

    pub fn text(&self, span: Span) -> &str {
        &self.files[span.file].text[span.start as usize..span.end as usize]
    }

    /// `file.lam:line`, as a running program reports a place.
    pub fn place_name(&self, span: Span) -> String {
        format!("{}:{}", self.files[span.file].path.file_name().unwrap_or_default().display(), self.line(span))
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> u32 {
        self.files[span.file].line(span.start)
    }
}
