//! Between the compiler's paths and byte offsets, and the protocol's URIs and UTF-16 columns.

use crate::source::{SourceFile, Span};
use crate::{Disk, Files};
use lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The canonical path. A buffer that was never saved gets one too, which names no file.
pub fn path_of(uri: &Uri) -> PathBuf {
    Disk.canonical(Path::new(&OsString::from_vec(percent_decode_str(uri.path().as_str()).collect())))
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED_IN_PATHS)).parse().ok()
}

pub fn position(file: &SourceFile, offset: u32) -> Position {
    let line = file.line(offset);
    let (start, text) = file.line_text(line);
    let before = text.char_indices().take_while(|(at, _)| start + at < offset as usize);
    Position::new(line - 1, before.map(|(_, letter)| letter.len_utf16() as u32).sum())
}

pub fn range(file: &SourceFile, span: Span) -> Range {
    Range::new(position(file, span.start), position(file, span.end))
}

/// A position past the end of its line means that end.
pub fn offset(file: &SourceFile, position: Position) -> u32 {
    let (start, text) = file.line_text(position.line.saturating_add(1));
    let mut column = 0;
    let reached = text.char_indices().find(|(_, letter)| {
        column += letter.len_utf16() as u32;
        column > position.character
    });
    (start + reached.map_or(text.len(), |(at, _)| at)) as u32
}
