//! Formatting a document.

use super::workspace::Workspace;
use super::{Answer, places};
use crate::source::Span;
use lsp_types::{DocumentFormattingParams, TextEdit};

/// Text with syntax errors gets no edits and no refusal, since editors ask on every save.
pub fn format(workspace: &mut Workspace, params: DocumentFormattingParams) -> Answer<Vec<TextEdit>> {
    Ok(workspace.documents.get(&places::path_of(&params.text_document.uri)).and_then(|document| {
        let new_text = crate::format::format(&document.text).ok()?;
        let (sources, file) = document.alone();
        let range = places::range(&sources.files[file], Span { file, start: 0, end: document.text.len() as u32 });
        Some(if new_text == document.text { Vec::new() } else { vec![TextEdit { range, new_text }] })
    }))
}
