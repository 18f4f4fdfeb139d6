//! Publishes errors and warnings: for each open document, and for the files that those import.

use super::headers::HeaderChecks;
use super::snapshot::Snapshot;
use super::workspace::Workspace;
use crate::diagnostic::Diagnostic;
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, PublishDiagnosticsParams, Uri};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// An editor can show no more to any purpose.
const MOST_IN_A_FILE: usize = 200;

/// Works through the open documents one at a time, so that requests are answered in between.
#[derive(Default)]
pub struct Publisher {
    waiting: Vec<PathBuf>,
    /// The files that the editor shows something for.
    marked: BTreeMap<PathBuf, Uri>,
    /// Those among them that this round has not reached yet.
    stale: BTreeMap<PathBuf, Uri>,
}

impl Publisher {
    pub fn restart(&mut self, workspace: &Workspace) {
        self.waiting = workspace.documents.keys().filter(|path| !workspace.is_standard(path)).cloned().collect();
        self.waiting.sort_by_key(|path| workspace.latest.as_ref() == Some(path));
        self.stale.append(&mut self.marked);
    }

    /// The reports for one more document, or nothing once the round is over.
    pub fn next(
        &mut self,
        workspace: &mut Workspace,
        headers: &mut HeaderChecks,
    ) -> Option<Vec<PublishDiagnosticsParams>> {
        let Some(root) = self.waiting.pop() else {
            let (_, uri) = self.stale.pop_first()?;
            return Some(vec![PublishDiagnosticsParams::new(uri, Vec::new(), None)]);
        };
        let mut reports = Vec::new();
        let Some((snapshot, _)) = workspace.snapshot(&root) else { return Some(reports) };
        let awaits_headers = headers.bring_up_to_date(&root, &snapshot, workspace);
        let from_headers = headers.diagnostics(&root, &snapshot);
        for module in snapshot.analysis.modules.iter().filter(|module| module.is_users()) {
            let path = &snapshot.paths[module.file.index()];
            let document = workspace.documents.get(path);
            let found = snapshot.analysis.diagnostics.iter().chain(&from_headers);
            let found = found.filter(|diagnostic| diagnostic.span.file == module.file);
            let found: Vec<_> = found.take(MOST_IN_A_FILE).map(|each| convert(workspace, &snapshot, each)).collect();
            let is_wanted = *path == root || document.is_none() && !found.is_empty() && !self.marked.contains_key(path);
            // A document that has had no report yet is not called clean before its headers have been read.
            let is_premature = awaits_headers && found.is_empty() && !self.stale.contains_key(path);
            if let Some(uri) = workspace.uri(path).filter(|_| is_wanted && !is_premature) {
                self.stale.remove(path);
                self.marked.insert(path.clone(), uri.clone());
                reports.push(PublishDiagnosticsParams::new(uri, found, document.and_then(|document| document.version)));
            }
        }
        Some(reports)
    }
}

fn convert(workspace: &Workspace, snapshot: &Snapshot, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
    let mut message = diagnostic.message.clone();
    if !diagnostic.label.is_empty() {
        message = format!("{message}: {}", diagnostic.label);
    }
    if let Some(help) = &diagnostic.help {
        message = format!("{message}\nhelp: {help}");
    }
    let related = diagnostic.related.iter().filter_map(|(span, message)| {
        Some(DiagnosticRelatedInformation { location: workspace.location(snapshot, *span)?, message: message.clone() })
    });
    lsp_types::Diagnostic {
        range: snapshot.range(diagnostic.span),
        severity: Some(if diagnostic.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        source: Some("lamc".to_owned()),
        message,
        related_information: Some(related.collect()),
        ..Default::default()
    }
}
