//! A snapshot of the errors for each file in `refused/`, below its source.
//!
//! Every line that ends in `//~` must have an error, and no other may, so a cascade fails even before the snapshot.

use super::{analyse, errors};
use std::collections::BTreeSet;

fn refuse(name: &str, source: &str) {
    let analysis = analyse(source);
    let errors = errors(&analysis);
    let sources = &analysis.sources;
    let found = analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let found: BTreeSet<_> = found.map(|error| (error.span.file.index(), sources.line(error.span) as usize)).collect();
    let mut marked = BTreeSet::new();
    for (index, file) in sources.files.iter().enumerate() {
        marked.extend(
            (1..).zip(file.text.lines()).filter(|(_, text)| text.ends_with("//~")).map(|(line, _)| (index, line)),
        );
    }
    let differing: Vec<_> = found.symmetric_difference(&marked).map(|(_, line)| line).collect();
    assert!(differing.is_empty(), "the errors and the marks differ on lines {differing:?}:\n{errors}");
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, format!("{source}\n-----\n\n{errors}"));
    });
}

macro_rules! refused {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            refuse(stringify!($name), include_str!(concat!("refused/", stringify!($name), ".txt")));
        }
    )*};
}

refused! {
    annotations assignments c_declarations calls classes constraints copies definitions endless_instances expressions
    habits literals mismatches misspellings namesakes patterns pointers privacy races records statements structs
    traits
}
