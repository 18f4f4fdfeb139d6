//! The parser, the checks on control flow, and the formatter.

#[path = "../common/mod.rs"]
mod common;
mod coverage;
mod flow;
mod format;
mod mutation;
#[path = "../random/program/mod.rs"]
#[allow(dead_code, unused_imports, reason = "only the programs' text is needed here")]
mod random;
mod syntax;

use std::collections::HashMap;

use lamc::diagnostic::render;
use lamc::internal::syntax::ast;
use lamc::source::{FileId, Sources};
use lamc::{Analysis, Diagnostic};
use std::path::PathBuf;
use walkdir::WalkDir;

/// A valid program that holds every construct, badly laid out.
const EVERYTHING: &str = include_str!("everything.lam");

fn parse(text: &str) -> (ast::File, Vec<Diagnostic>, Sources) {
    let mut sources = Sources::default();
    let (tree, errors) = lamc::internal::syntax::parse(sources.add("test.lam".into(), text.to_owned()), text);
    (tree, errors, sources)
}

fn analyse(text: &str) -> Analysis {
    lamc::analyse("test.lam".as_ref(), &HashMap::from([("test.lam".into(), text.to_owned())])).unwrap()
}

/// The .lam files under folders of the repository, each with its text.
fn sources_in(folders: &[&str]) -> Vec<(PathBuf, String)> {
    let entries = folders.iter().flat_map(|folder| WalkDir::new(common::repository(folder)).sort_by_file_name());
    let paths = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.extension() == Some("lam".as_ref()));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The text cut after each token.
fn pieces(text: &str) -> Vec<&str> {
    let tokens = lamc::internal::syntax::lexer::lex(FileId(0), text).tokens.into_iter();
    // Nothing can stand between a format and its `}`.
    let is_format = |word: &str| word.starts_with(':') && !matches!(word, ":" | "::");
    let ends = tokens.filter(|token| !is_format(token.text(text))).map(|token| token.end as usize);
    let cuts: Vec<_> = [0].into_iter().chain(ends).chain([text.len()]).collect();
    cuts.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

fn rendered(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    diagnostics.iter().map(|diagnostic| render(diagnostic, sources, false)).collect()
}

/// Each source above its result, which must not be empty.
fn transcript(cases: &[&str], result: impl Fn(&str) -> String) -> String {
    let entry = |source: &&str| {
        let result = result(source);
        assert!(!result.is_empty(), "nothing came of:\n{source}");
        format!("----- source\n{source}\n----- result\n{result}\n")
    };
    cases.iter().map(entry).collect()
}
