//! The benchmarks are seldom run, so this keeps their Lam programs compiling.

mod common;

use std::path::PathBuf;

use common::case::entries;
use common::{check_all, repository};

#[test]
fn every_benchmark_program_checks_without_a_diagnostic() {
    let programs: Vec<PathBuf> = entries(&repository("benches"))
        .into_iter()
        .filter(|path| path.is_dir())
        .flat_map(|suite| entries(&suite))
        .filter(|path| path.extension().is_some_and(|extension| extension == "lam"))
        .collect();
    check_all(&programs, |path| {
        let analysis = lamc::analyse(path, &lamc::Disk).map_err(|error| format!("{}: {error}", path.display()))?;
        let render = |diagnostic| lamc::diagnostic::render(diagnostic, &analysis.sources, false);
        if analysis.diagnostics.is_empty() { Ok(()) } else { Err(analysis.diagnostics.iter().map(render).collect()) }
    });
}
