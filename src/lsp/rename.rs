//! Renaming. The edits are tried first, and refused if any name would come to mean something else.

use super::Answer;
use super::navigation::{self, Occurrences, Target};
use super::outline::Reach;
use super::snapshot::Snapshot;
use super::workspace::{Edited, Workspace};
use crate::source::{FileId, Span};
use crate::syntax::lexer::lex;
use crate::syntax::token::Kind;
use lsp_types::{RenameParams, SymbolKind, TextEdit, WorkspaceEdit};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

/// The changes to one file.
#[derive(Default)]
struct Changes {
    text: String,
    /// By the start and end of what each replaces.
    edits: BTreeMap<(u32, u32), TextEdit>,
}

pub fn rename(workspace: &mut Workspace, params: RenameParams) -> Answer<WorkspaceEdit> {
    let new = params.new_name;
    let target = navigation::target(workspace, &params.text_document_position).ok_or("there is no name here")?;
    check_renamable(&target, &new)?;
    let is_field = target.snapshot.symbol(target.definition).is_some_and(|symbol| symbol.kind == SymbolKind::FIELD);
    let old = target.snapshot.analysis.sources.text(target.name);
    let programs = navigation::occurrences(workspace, &target);

    let mut files: BTreeMap<PathBuf, Changes> = BTreeMap::new();
    for Occurrences { snapshot, definition, uses, .. } in &programs {
        let shorthands = fields_that_bind(snapshot);
        for &span in uses.iter().chain([definition]) {
            // `{y}` is short for `{y = y}`, and only one of the two is renamed.
            let new_text = match (shorthands.contains(&span), is_field) {
                (true, true) => format!("{new} = {old}"),
                (true, false) => format!("{old} = {new}"),
                (false, _) => new.clone(),
            };
            let file = snapshot.file(span.file);
            let changes = files.entry(snapshot.paths[span.file.index()].clone());
            let changes = changes.or_insert_with(|| Changes { text: file.text.clone(), ..Changes::default() });
            changes.edits.insert((span.start, span.end), TextEdit { range: snapshot.range(span), new_text });
        }
    }

    let texts: HashMap<PathBuf, String> =
        files.iter().map(|(path, changes)| (path.clone(), changes.applied())).collect();
    for Occurrences { root, snapshot, .. } in &programs {
        let after = Snapshot::take(root, &Edited(workspace, &texts), None);
        if !after.is_some_and(|after| means_the_same(snapshot, &after, &files)) {
            return Err(format!(
                "renaming `{old}` to `{new}` would clash with another name, or break a rule on capitals"
            ));
        }
    }
    let changes = files
        .into_iter()
        .filter_map(|(path, changes)| Some((workspace.uri(&path)?, changes.edits.into_values().collect())));
    Ok(Some(WorkspaceEdit::new(changes.collect())))
}

fn check_renamable(Target { snapshot, name, definition }: &Target, new: &str) -> Result<(), String> {
    let lexed = lex(FileId(0), new);
    if !matches!(lexed.tokens[..], [only, _] if only.kind == Kind::Name && only.text(new) == new) {
        return Err(format!("`{new}` is not a name"));
    }
    let symbol = snapshot.symbol(*definition);
    let reason = match symbol.map(|symbol| (symbol.kind, symbol.reach)) {
        _ if snapshot.module(definition.file).is_some_and(|module| module.standard) => "it is in the standard library",
        _ if snapshot.module(definition.file).is_some_and(|module| !module.is_users()) => "it is from a C header",
        Some((SymbolKind::MODULE, _)) => "a module is named by its file",
        Some((SymbolKind::EVENT, _)) => "a test's title is not a name",
        Some((_, Reach::Header)) => "that is its name in a C header",
        _ => return Ok(()),
    };
    Err(format!("`{}` cannot be renamed: {reason}", snapshot.analysis.sources.text(*name)))
}

/// The places like `y` in the pattern `{y}`, which name both a field and a variable.
fn fields_that_bind(snapshot: &Snapshot) -> FxHashSet<Span> {
    let is = |span, kind| snapshot.symbol(span).is_some_and(|symbol| symbol.kind == kind);
    let mentions_of = |kind| snapshot.index.mentions.iter().filter(move |mention| is(mention.definition, kind));
    let variables: FxHashSet<Span> = mentions_of(SymbolKind::VARIABLE).map(|mention| mention.span).collect();
    let fields = mentions_of(SymbolKind::FIELD).map(|mention| mention.span);
    fields.filter(|&span| is(span, SymbolKind::VARIABLE) || variables.contains(&span)).collect()
}

/// Whether every name refers to the same definition after the edits, and nothing new is wrong.
fn means_the_same(before: &Snapshot, after: &Snapshot, files: &BTreeMap<PathBuf, Changes>) -> bool {
    let errors = |snapshot: &Snapshot| snapshot.analysis.diagnostics.iter().filter(|found| found.is_error()).count();
    let shifts_of = |path| files.get(path).map(Changes::shifts).unwrap_or_default();
    let shifts: Vec<Shifts> = before.paths.iter().map(shifts_of).collect();

    // A definition is known by its file and by where its name ends.
    let definitions_before = before.index.mentions.iter().map(|mention| mention.definition);
    let definitions_after = after.index.mentions.iter().map(|mention| mention.definition);
    let expected = definitions_before.map(|span| (span.file, shifts[span.file.index()].moved(span.end)));
    let found = definitions_after.map(|span| (span.file, span.end));
    errors(after) <= errors(before) && expected.eq(found)
}

/// How the edits of a file move its offsets: the old and the new end of each edit, in order.
#[derive(Default)]
struct Shifts(Vec<(u32, u32)>);

impl Shifts {
    fn moved(&self, offset: u32) -> u32 {
        let earlier = &self.0[..self.0.partition_point(|&(old_end, _)| old_end <= offset)];
        earlier.last().map_or(offset, |&(old_end, new_end)| new_end + (offset - old_end))
    }
}

impl Changes {
    fn applied(&self) -> String {
        let mut text = String::new();
        let mut copied = 0;
        for (&(start, end), edit) in &self.edits {
            text += &self.text[copied..start as usize];
            text += &edit.new_text;
            copied = end as usize;
        }
        text + &self.text[copied..]
    }

    fn shifts(&self) -> Shifts {
        let mut shifts = Shifts::default();
        for (&(start, end), edit) in &self.edits {
            let new_end = shifts.moved(start) + edit.new_text.len() as u32;
            shifts.0.push((end, new_end));
        }
        shifts
    }
}
