//! The language server. It has no parser or checker of its own: each answer comes from checking the program whose
//! root is the file in hand, with the editor's unsaved text in place of what is on disk.

mod completion;
mod diagnostics;
mod disk;
mod formatting;
mod headers;
mod navigation;
mod notices;
mod outline;
mod places;
mod rename;
mod server;
mod snapshot;
mod transport;
mod uris;
mod workspace;

use lsp_server::ErrorCode;
use lsp_types::request::{self, Request as _};
use lsp_types::{
    CompletionOptions, OneOf, ServerCapabilities, TextDocumentSyncKind, WorkspaceFoldersServerCapabilities,
    WorkspaceServerCapabilities,
};
use serde_json::{Value, json};
use std::error::Error;
use transport::Refusal;
use workspace::Workspace;

/// What a request gives, or why it is refused.
type Answer<T> = Result<Option<T>, String>;

/// Serves one editor over standard input and output, until it says to stop.
pub fn serve() -> Result<(), Box<dyn Error>> {
    Ok(crate::stack::on_large_stack(server::converse)?)
}

fn capabilities() -> ServerCapabilities {
    let triggers = [".", ":", ">"].map(String::from).to_vec();
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    ServerCapabilities {
        workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
        text_document_sync: Some(TextDocumentSyncKind::FULL.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions { trigger_characters: Some(triggers), ..Default::default() }),
        document_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        ..Default::default()
    }
}

fn respond(workspace: &mut Workspace, method: &str, params: Value) -> Result<Value, Refusal> {
    match method {
        request::HoverRequest::METHOD => answer::<request::HoverRequest>(workspace, params, navigation::hover),
        request::GotoDefinition::METHOD => answer::<request::GotoDefinition>(workspace, params, navigation::definition),
        request::References::METHOD => answer::<request::References>(workspace, params, navigation::references),
        request::Rename::METHOD => answer::<request::Rename>(workspace, params, rename::rename),
        request::Completion::METHOD => answer::<request::Completion>(workspace, params, completion::complete),
        request::Formatting::METHOD => answer::<request::Formatting>(workspace, params, formatting::format),
        request::DocumentSymbolRequest::METHOD => {
            answer::<request::DocumentSymbolRequest>(workspace, params, navigation::document_symbols)
        }
        _ => Err((ErrorCode::MethodNotFound, format!("lamc does not answer `{method}`"))),
    }
}

fn answer<R: request::Request>(
    workspace: &mut Workspace,
    params: Value,
    handle: fn(&mut Workspace, R::Params) -> Result<R::Result, String>,
) -> Result<Value, Refusal> {
    let params = serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    handle(workspace, params).map(|result| json!(result)).map_err(|reason| (ErrorCode::RequestFailed, reason))
}
