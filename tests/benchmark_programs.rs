//! The benchmarks are seldom run, so this keeps their Lam programs compiling.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{check_all, repository};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn every_benchmark_program_checks_without_a_diagnostic() {
    let programs: Vec<PathBuf> = entries(&repository("benches"))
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
