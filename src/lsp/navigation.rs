//! Hover, go to definition, references and a document's symbols.

use super::Answer;
use super::outline::{self, Reach, Symbol};
use super::snapshot::Snapshot;
use super::workspace::Workspace;
use crate::source::Span;
use lsp_types::{
    DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, GotoDefinitionParams, GotoDefinitionResponse, Hover,
    HoverContents, HoverParams, Location, MarkupContent, MarkupKind, Position, Range, ReferenceParams,
    TextDocumentPositionParams,
};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

/// A name under the cursor.
pub struct Target {
    pub snapshot: Rc<Snapshot>,
    pub name: Span,
    pub definition: Span,
}

/// A definition's uses within one program.
pub struct Occurrences {
    pub root: PathBuf,
    pub snapshot: Rc<Snapshot>,
    pub definition: Span,
    pub uses: Vec<Span>,
}

pub fn target(workspace: &mut Workspace, place: &TextDocumentPositionParams) -> Option<Target> {
    let (snapshot, file, offset) = workspace.cursor(place)?;
    let (name, definition) = snapshot.name_at(file, offset)?;
    Some(Target { snapshot, name, definition })
}

pub fn hover(workspace: &mut Workspace, params: HoverParams) -> Answer<Hover> {
    Ok(target(workspace, &params.text_document_position_params).and_then(|Target { snapshot, name, definition }| {
        let symbol = snapshot.symbol(definition)?;
        let doc = symbol.doc.as_ref().map(|doc| format!("\n\n{doc}")).unwrap_or_default();
        let contents = HoverContents::Markup(markdown(format!("```lam\n{}\n```{doc}", symbol.detail)));
        Some(Hover { contents, range: Some(snapshot.range(name)) })
    }))
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

pub fn definition(workspace: &mut Workspace, params: GotoDefinitionParams) -> Answer<GotoDefinitionResponse> {
    let Some(Target { snapshot, name, definition }) = target(workspace, &params.text_document_position_params) else {
        return Ok(None);
    };
    if let Some(header) = snapshot.module(definition.file).and_then(|module| module.header.as_ref()) {
        let location = |(path, line): &(PathBuf, u32)| {
            let start = Position::new(line.saturating_sub(1), 0);
            Some(GotoDefinitionResponse::Scalar(Location::new(workspace.uri(path)?, Range::new(start, start))))
        };
        return Ok(header.places.get(snapshot.analysis.sources.text(name)).and_then(location));
    }
    if snapshot.module(definition.file).is_some_and(|module| module.standard) {
        // The cache may have been cleared since the server started.
        crate::driver::standard_sources().map_err(|_| "cannot write the standard library's sources to the cache")?;
    }
    let definition = snapshot.overridden(name).unwrap_or(definition);
    Ok(workspace.location(&snapshot, definition).map(GotoDefinitionResponse::Scalar))
}

/// The uses of a definition in every program of the workspace that can reach it.
pub fn occurrences(workspace: &mut Workspace, target: &Target) -> Vec<Occurrences> {
    let Target { snapshot, name, definition } = target;
    let origin = snapshot.origin(*definition);
    let (here, home) = (workspace.path_in(snapshot, name.file), workspace.path_in(snapshot, origin.file));
    let programs = match snapshot.symbol(origin) {
        Some(symbol) if symbol.reach != Reach::Function && !workspace.is_standard(&here) => {
            workspace.programs_with(snapshot.analysis.sources.text(*name), &here)
        }
        _ => vec![(here, Rc::clone(snapshot))],
    };
    let within = |(root, snapshot): (PathBuf, Rc<Snapshot>)| {
        let definition = Span { file: workspace.file_in(&snapshot, &home)?, ..origin };
        Some(Occurrences { root, definition, uses: snapshot.uses(definition), snapshot })
    };
    programs.into_iter().filter_map(within).collect()
}

pub fn references(workspace: &mut Workspace, params: ReferenceParams) -> Answer<Vec<Location>> {
    let Some(target) = target(workspace, &params.text_document_position) else { return Ok(None) };
    let mut locations = BTreeMap::new();
    for Occurrences { snapshot, definition, uses, .. } in occurrences(workspace, &target) {
        let is_users = |span: &Span| {
            span.file == definition.file || snapshot.module(span.file).is_some_and(|module| !module.standard)
        };
        for span in uses.into_iter().filter(is_users).chain(params.context.include_declaration.then_some(definition)) {
            locations
                .insert((workspace.path_in(&snapshot, span.file), span.start), workspace.location(&snapshot, span));
        }
    }
    Ok(Some(locations.into_values().flatten().collect()))
}

pub fn document_symbols(workspace: &mut Workspace, params: DocumentSymbolParams) -> Answer<DocumentSymbolResponse> {
    let Some(path) = workspace.path_of(&params.text_document.uri) else { return Ok(None) };
    Ok(workspace.snapshot(&path).and_then(|(snapshot, file)| {
        let symbols = outline::of_module(&snapshot.analysis, snapshot.module(file)?);
        Some(DocumentSymbolResponse::Nested(nested(&snapshot, symbols)))
    }))
}

fn nested(snapshot: &Snapshot, symbols: Vec<Symbol>) -> Vec<DocumentSymbol> {
    let convert = |symbol: Symbol| {
        #[expect(deprecated, reason = "the field must be given")]
        DocumentSymbol {
            name: snapshot.analysis.sources.text(symbol.name).to_owned(),
            detail: Some(symbol.detail),
            kind: symbol.kind,
            tags: None,
            deprecated: None,
            range: snapshot.range(symbol.whole),
            selection_range: snapshot.range(symbol.name),
            children: Some(nested(snapshot, symbol.children)),
        }
    };
    // Recovery from a syntax error may leave a definition without a name.
    symbols.into_iter().filter(|symbol| symbol.name.start < symbol.name.end).map(convert).collect()
}
