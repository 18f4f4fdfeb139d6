//! The checker: the types that it infers, and each of its messages.

#[path = "../common/mod.rs"]
mod common;
mod inference;
mod limits;
mod messages;

use lamc::Analysis;
use std::collections::HashMap;
use std::path::PathBuf;

/// The source is `main.lam`; a line `//// name.lam` starts another file.
fn analyse(source: &str) -> Analysis {
    let mut parts = source.split("//// ");
    let mut files = HashMap::from([(PathBuf::from("main.lam"), parts.next().unwrap().to_owned())]);
    for (name, text) in parts.map(|part| part.split_once('\n').unwrap()) {
        files.insert(name.into(), text.to_owned());
    }
    lamc::analyse("main.lam".as_ref(), &files).unwrap()
}

/// The errors, as the command prints them.
fn errors(analysis: &Analysis) -> String {
    let errors = analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    errors
        .map(|error| lamc::diagnostic::render(error, &analysis.sources, false).trim_end().to_owned() + "\n\n")
        .collect()
}

#[track_caller]
fn accept(source: &str) -> Analysis {
    let analysis = analyse(source);
    let errors = errors(&analysis);
    assert!(errors.is_empty(), "{errors}");
    analysis
}
