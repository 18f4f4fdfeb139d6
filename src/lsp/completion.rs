//! Completion. A name that means nothing is put at the cursor, and the checker lists what could stand in its place.

use super::Answer;
use super::navigation::markdown;
use super::places::Lines;
use super::snapshot::Snapshot;
use super::workspace::{Edited, Workspace};
use crate::check::Candidate;
use crate::syntax::is_capitalised;
use lsp_types::{CompletionItem, CompletionItemKind, CompletionParams, CompletionResponse, Documentation, SymbolKind};
use rustc_hash::FxHashSet;
use std::collections::HashMap;

/// It starts with a capital, so that a pattern looks it up instead of binding it.
const STAND_IN: &str = "Z_at_the_cursor";
const KEYWORDS: &str = "as break case class const continue default do else exception export extern false finally for \
    fun if import in instance let new null opt_struct override pub raise record return sizeof struct super switch \
    this trait true try typedef union virtual while with";

pub fn complete(workspace: &mut Workspace, params: CompletionParams) -> Answer<CompletionResponse> {
    let place = params.text_document_position;
    let Some((path, document)) = workspace.document(&place.text_document.uri) else { return Ok(None) };
    let offset = Lines::of(&document.text).offset(&document.text, place.position);
    let (before, after) = document.text.split_at(offset);

    let context = before.trim_end_matches(unicode_ident::is_xid_continue);
    let is_member = ["::", "->", "."].iter().any(|mark| context.ends_with(mark)) && !context.ends_with("..");
    if !is_member && params.context.is_some_and(|context| context.trigger_character.is_some()) {
        return Ok(None);
    }
    let after = after.trim_start_matches(unicode_ident::is_xid_continue);
    let candidates_with = |ending: &&str| {
        let texts = HashMap::from([(path.clone(), format!("{before}{STAND_IN}{ending}{after}"))]);
        Snapshot::take(path, &Edited(workspace, &texts), Some(offset as u32))
            .filter(|found| !found.index.candidates.is_empty())
    };
    let Some(snapshot) = endings(context, after).iter().find_map(candidates_with) else { return Ok(None) };

    // A name comes first from the nearest scope.
    let mut seen = FxHashSet::default();
    let candidates =
        snapshot.index.candidates.iter().filter(|each| seen.insert(each.name) && !each.name.ends_with(STAND_IN));
    let mut items: Vec<CompletionItem> = candidates.map(|candidate| item(&snapshot, candidate)).collect();
    if !is_member {
        let keyword = |word: &str| CompletionItem {
            label: word.to_owned(),
            kind: Some(CompletionItemKind::KEYWORD),
            ..Default::default()
        };
        items.extend(KEYWORDS.split(' ').map(keyword));
    }
    items.sort_by(|a, b| a.label.cmp(&b.label));
    Ok(Some(CompletionResponse::Array(items)))
}

/// What may be needed after the name for the unfinished text around it to parse, likeliest first.
fn endings(before: &str, after: &str) -> &'static [&'static str] {
    let line = before.rsplit('\n').next().unwrap_or_default();
    if !after.lines().next().is_none_or(|rest| rest.trim().is_empty()) {
        &["", ";", " = 0"]
    } else if line.trim_start().starts_with("case ") && !line.contains("=>") && !line.replace("::", "").contains(':') {
        &[" => 0;", ": {}"]
    } else {
        &[";", "", " x;", ") {}"]
    }
}

fn item(snapshot: &Snapshot, candidate: &Candidate) -> CompletionItem {
    let symbol = candidate.definition.and_then(|definition| snapshot.symbol(definition));
    let kind = match symbol.map(|symbol| symbol.kind) {
        Some(SymbolKind::FUNCTION) => CompletionItemKind::FUNCTION,
        Some(SymbolKind::METHOD) => CompletionItemKind::METHOD,
        Some(SymbolKind::FIELD) => CompletionItemKind::FIELD,
        Some(SymbolKind::VARIABLE) => CompletionItemKind::VARIABLE,
        Some(SymbolKind::CONSTANT) => CompletionItemKind::CONSTANT,
        Some(SymbolKind::ENUM_MEMBER) => CompletionItemKind::ENUM_MEMBER,
        Some(SymbolKind::ENUM) => CompletionItemKind::ENUM,
        Some(SymbolKind::CLASS) => CompletionItemKind::CLASS,
        Some(_) => CompletionItemKind::STRUCT,
        None if candidate.is_unused_c_name => CompletionItemKind::VALUE,
        None if is_capitalised(&candidate.name) => CompletionItemKind::MODULE,
        None => CompletionItemKind::KEYWORD,
    };
    CompletionItem {
        label: candidate.name.to_string(),
        kind: Some(kind),
        detail: symbol.map(|symbol| symbol.detail.clone()),
        documentation: symbol
            .and_then(|symbol| symbol.doc.clone())
            .map(|doc| Documentation::MarkupContent(markdown(doc))),
        ..Default::default()
    }
}
