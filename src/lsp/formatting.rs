//! Formatting a document.

use super::Answer;
use super::places::Lines;
use super::workspace::Workspace;
use lsp_types::{DocumentFormattingParams, TextEdit};

/// Text with syntax errors gets no edits and no refusal, since editors ask on every save.
pub fn format(workspace: &mut Workspace, params: DocumentFormattingParams) -> Answer<Vec<TextEdit>> {
    Ok(workspace.document(&params.text_document.uri).and_then(|(_, document)| {
        let text = &document.text;
        // It may stand for bytes that were not Unicode, which a rewrite would lose.
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return None;
        }
        let new_text = crate::format::format(text).ok()?;
        let range = Lines::of(text).range(text, 0, text.len());
        Some(if new_text == *text { Vec::new() } else { vec![TextEdit { range, new_text }] })
    }))
}
