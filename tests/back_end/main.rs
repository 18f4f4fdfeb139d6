//! Snapshots of the back end: the C for each construct, and the IR before and after each pass.

mod emitted_c;
mod passes;
mod units;
mod verifier;

use lamc::{Analysis, Options};
use std::collections::HashMap;

fn analyse(source: &str) -> Analysis {
    let files = HashMap::from([("t.lam".into(), source.to_owned())]);
    let analysis = lamc::analyse("t.lam".as_ref(), &files).unwrap();
    let errors: Vec<_> = analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).collect();
    assert!(errors.is_empty(), "{errors:#?}");
    analysis
}

fn optimised() -> Options {
    Options { optimise: true, verify: true, ..Options::default() }
}

/// Asserts a snapshot of the source above what `$make` gives for it.
#[macro_export]
macro_rules! snapshots {
    ($($name:ident: $make:expr, $source:literal;)*) => {$(
        #[test]
        fn $name() {
            let source = $source.trim_start_matches('\n');
            insta::assert_snapshot!(format!("{source}\n{}", $make(source)));
        }
    )*};
}
