//! What the editor tells the server about documents, files and folders. A notice that makes no sense is ignored, since
//! the protocol has no answer to one.

use super::places::Lines;
use super::workspace::Workspace;
use lsp_types::notification::{self as notice, Notification as _};
use lsp_types::{TextDocumentContentChangeEvent, Uri};
use serde_json::Value;

/// Gives `Some` if any text may have changed.
pub fn take(workspace: &mut Workspace, method: &str, mut params: Value) -> Option<()> {
    let document = &params["textDocument"];
    let uri = uri_in(&document["uri"]);
    let version = document["version"].as_i64().and_then(|version| version.try_into().ok());
    match method {
        notice::DidOpenTextDocument::METHOD => workspace.open(uri?, version, document["text"].as_str()?.to_owned()),
        notice::DidChangeTextDocument::METHOD => {
            let changes: Vec<_> = serde_json::from_value(params.get_mut("contentChanges")?.take()).ok()?;
            let uri = uri?;
            let old = workspace.document(&uri).map(|(_, document)| document.text.clone());
            let text = changes.into_iter().fold(old, changed)?;
            workspace.change(uri, version, text);
        }
        notice::DidCloseTextDocument::METHOD => workspace.close(&uri?),
        notice::DidSaveTextDocument::METHOD | notice::DidChangeWatchedFiles::METHOD => workspace.forget_the_disk(),
        notice::DidChangeWorkspaceFolders::METHOD => {
            workspace.change_folders(&folders_in(&params["event"]["added"]), &folders_in(&params["event"]["removed"]));
        }
        _ => return None,
    }
    Some(())
}

/// The folders that `initialize` names. Its other parameters do not matter, so none of them can make it fail.
pub fn first_folders(params: &Value) -> Vec<Uri> {
    folders_in(&params["workspaceFolders"]).into_iter().chain(uri_in(&params["rootUri"])).collect()
}

fn folders_in(list: &Value) -> Vec<Uri> {
    list.as_array().into_iter().flatten().filter_map(|folder| uri_in(&folder["uri"])).collect()
}

fn uri_in(value: &Value) -> Option<Uri> {
    value.as_str()?.parse().ok()
}

/// The server asks for whole texts, but a change with a range must not be taken for one.
fn changed(old: Option<String>, change: TextDocumentContentChangeEvent) -> Option<String> {
    let Some(range) = change.range else { return Some(change.text) };
    let mut text = old?;
    let lines = Lines::of(&text);
    let (start, end) = (lines.offset(&text, range.start), lines.offset(&text, range.end));
    text.replace_range(start.min(end)..start.max(end), &change.text);
    Some(text)
}
