//! The language server. It has no parser or checker of its own: each answer comes from checking the program whose
//! root is the file in hand, with the editor's unsaved text in place of what is on disk.

mod completion;
mod diagnostics;
mod formatting;
mod navigation;
mod outline;
mod places;
mod rename;
mod snapshot;
mod workspace;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notice, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{CompletionOptions, InitializeParams, OneOf, ServerCapabilities, TextDocumentSyncKind};
use serde_json::{Value, json};
use std::error::Error;
use workspace::Workspace;

/// What a request gives, or why it is refused.
type Answer<T> = Result<Option<T>, String>;

/// Serves one editor over standard input and output, until it says to stop.
pub fn serve() -> Result<(), Box<dyn Error>> {
    let (connection, threads) = Connection::stdio();
    let stopped = crate::on_large_stack(|| converse(&connection));
    drop(connection);
    stopped?;
    Ok(threads.join()?)
}

fn capabilities() -> ServerCapabilities {
    let triggers = [".", ":", ">"].map(String::from).to_vec();
    ServerCapabilities {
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

fn converse(connection: &Connection) -> Result<(), Box<dyn Error>> {
    let (id, params) = connection.initialize_start()?;
    let params: InitializeParams = serde_json::from_value(params)?;
    let about = json!({ "name": "lamc", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": about }))?;
    let mut workspace = Workspace::new(&params);
    let mut publisher = diagnostics::Publisher::default();
    loop {
        // Diagnostics wait for a pause, so that neither fast typing nor a request queues behind them.
        while connection.receiver.is_empty()
            && let Some(reports) = publisher.next(&mut workspace)
        {
            for report in reports {
                connection.sender.send(Notification::new(notice::PublishDiagnostics::METHOD.into(), report).into())?;
            }
        }
        match connection.receiver.recv().map_err(|_| "the editor left without asking the server to shut down")? {
            Message::Request(request) if connection.handle_shutdown(&request)? => return Ok(()),
            Message::Request(request) => connection.sender.send(respond(&mut workspace, request).into())?,
            Message::Notification(notification) => {
                if take_notice(&mut workspace, notification).is_ok_and(|changed| changed) {
                    publisher.restart(&workspace);
                }
            }
            Message::Response(_) => {}
        }
    }
}

/// Says whether any text may have changed.
fn take_notice(workspace: &mut Workspace, Notification { method, params }: Notification) -> serde_json::Result<bool> {
    match method.as_str() {
        notice::DidOpenTextDocument::METHOD => {
            let opened = serde_json::from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
            workspace.set_text(opened.uri, opened.version, opened.text);
        }
        notice::DidChangeTextDocument::METHOD => {
            let mut changed: lsp_types::DidChangeTextDocumentParams = serde_json::from_value(params)?;
            if let Some(whole) = changed.content_changes.pop() {
                workspace.set_text(changed.text_document.uri, changed.text_document.version, whole.text);
            }
        }
        notice::DidCloseTextDocument::METHOD => {
            workspace
                .close(&serde_json::from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri);
        }
        notice::DidSaveTextDocument::METHOD | notice::DidChangeWatchedFiles::METHOD => workspace.forget_snapshots(),
        _ => return Ok(false),
    }
    Ok(true)
}

fn respond(workspace: &mut Workspace, Request { id, method, params }: Request) -> Response {
    let result = match method.as_str() {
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
    };
    match result {
        Ok(result) => Response::new_ok(id, result),
        Err((code, message)) => Response::new_err(id, code as i32, message),
    }
}

fn answer<R: request::Request>(
    workspace: &mut Workspace,
    params: Value,
    handle: fn(&mut Workspace, R::Params) -> Result<R::Result, String>,
) -> Result<Value, (ErrorCode, String)> {
    let params = serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    handle(workspace, params).map(|result| json!(result)).map_err(|reason| (ErrorCode::RequestFailed, reason))
}
