//! The conversation with one editor, from `initialize` to `exit`. No message but `exit` ends it.

use super::diagnostics::Publisher;
use super::headers::{Findings, HeaderChecks};
use super::transport::{self, Incoming, Refusal};
use super::uris::Spellings;
use super::workspace::Workspace;
use super::{capabilities, notices, respond};
use lsp_server::ErrorCode;
use lsp_types::notification::{Exit, Notification as _, PublishDiagnostics};
use lsp_types::request::{Initialize, Request as _, Shutdown};
use serde_json::{Value, json};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// How often an idle server looks at the disk. Many editors report no changes there, and none does outside its folders.
const POLLING_TIME: Duration = Duration::from_secs(1);

pub enum Event {
    Message(Incoming),
    HeadersChecked(Findings),
    EndOfInput,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Running,
    ShutDown,
}

struct Server {
    stage: Stage,
    spellings: Spellings,
    workspace: Workspace,
    publisher: Publisher,
    headers: HeaderChecks,
}

/// Fails if the editor leaves without `shutdown`, as the protocol asks.
pub fn converse() -> io::Result<()> {
    let (sender, events) = mpsc::channel();
    let mut server = Server {
        stage: Stage::Starting,
        spellings: Spellings::default(),
        workspace: Workspace::new(),
        publisher: Publisher::default(),
        headers: HeaderChecks::start(sender.clone())?,
    };
    std::thread::Builder::new().spawn(move || {
        let mut input = io::stdin().lock();
        let messages = std::iter::from_fn(|| transport::read(&mut input)).map(Event::Message);
        messages.chain([Event::EndOfInput]).try_for_each(|event| sender.send(event).ok())
    })?;
    loop {
        match server.wait(&events)? {
            Event::Message(Incoming::Notification { method, .. }) if method == Exit::METHOD => break,
            Event::Message(message) => server.take(message)?,
            Event::HeadersChecked(findings) => {
                server.headers.receive(findings);
                server.publisher.restart(&server.workspace);
            }
            Event::EndOfInput => break,
        }
    }
    match server.stage {
        Stage::ShutDown => Ok(()),
        _ => Err(io::Error::other("the editor left without asking the server to shut down")),
    }
}

impl Server {
    /// Publishes diagnostics until something happens, so that neither fast typing nor a request queues behind them.
    fn wait(&mut self, events: &Receiver<Event>) -> io::Result<Event> {
        let mut patience = Duration::ZERO;
        loop {
            match events.recv_timeout(patience) {
                Ok(event) => return Ok(event),
                Err(RecvTimeoutError::Disconnected) => return Ok(Event::EndOfInput),
                Err(RecvTimeoutError::Timeout) if patience.is_zero() => {}
                Err(RecvTimeoutError::Timeout) => self.look_at_the_disk(),
            }
            let has_more = self.stage == Stage::Running && self.publish_next()?;
            patience = if has_more { Duration::ZERO } else { POLLING_TIME };
        }
    }

    /// Says whether the round of diagnostics goes on.
    fn publish_next(&mut self) -> io::Result<bool> {
        let next = surviving_panics(|| self.publisher.next(&mut self.workspace, &mut self.headers));
        let Some(reports) = next.unwrap_or(Some(Vec::new())) else { return Ok(false) };
        for report in reports {
            transport::notify(PublishDiagnostics::METHOD, self.spellings.restore(json!(report)))?;
        }
        Ok(true)
    }

    fn look_at_the_disk(&mut self) {
        if self.workspace.disk_has_changed() {
            self.workspace.forget_the_disk();
            self.publisher.restart(&self.workspace);
        }
    }

    fn take(&mut self, message: Incoming) -> io::Result<()> {
        match message {
            Incoming::Request { id, method, mut params } => {
                self.spellings.make_valid(&mut params);
                let outcome = self.answer(&method, params);
                transport::respond(id, outcome.map(|result| self.spellings.restore(result)))?;
            }
            Incoming::Notification { method, mut params } if self.stage == Stage::Running => {
                self.spellings.make_valid(&mut params);
                if notices::take(&mut self.workspace, &method, params).is_some() {
                    self.publisher.restart(&self.workspace);
                }
            }
            Incoming::Malformed { id, refusal } => transport::respond(id, Err(refusal))?,
            Incoming::Notification { .. } | Incoming::Response => {}
        }
        Ok(())
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, Refusal> {
        let refuse = |code, why: &str| Err((code, why.to_owned()));
        match (self.stage, method) {
            (Stage::Starting, Initialize::METHOD) => {
                self.stage = Stage::Running;
                self.workspace.change_folders(&notices::first_folders(&params), &[]);
                let about = json!({ "name": "lamc", "version": env!("CARGO_PKG_VERSION") });
                Ok(json!({ "capabilities": capabilities(), "serverInfo": about }))
            }
            (Stage::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "the first request must be `initialize`"),
            (Stage::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server has been shut down"),
            (Stage::Running, Initialize::METHOD) => refuse(ErrorCode::InvalidRequest, "the server is already running"),
            (Stage::Running, Shutdown::METHOD) => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (Stage::Running, _) => {
                self.look_at_the_disk();
                surviving_panics(|| respond(&mut self.workspace, method, params))
                    .unwrap_or_else(|| refuse(ErrorCode::InternalError, "a bug in lamc; the server's log has more"))
            }
        }
    }
}

/// A bug that one text provokes must not cost the editor its server. The panic's message goes to standard error.
fn surviving_panics<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
