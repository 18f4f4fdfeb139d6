//! Rules about lamc's own source that neither the compiler nor rustfmt enforces.

mod layering;

use std::path::{Path, PathBuf};
use walkdir::WalkDir;

struct SourceFile {
    /// From the repository's root.
    path: PathBuf,
    text: String,
}

/// The files with these extensions at or below a path of the repository. There must be one.
fn source_files(start: &str, extensions: &[&str]) -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = Vec::new();
    for entry in WalkDir::new(root.join(start)).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if extensions.iter().any(|&wanted| path.extension() == Some(wanted.as_ref())) {
            let text = std::fs::read_to_string(&path).unwrap();
            files.push(SourceFile { path: path.strip_prefix(root).unwrap().to_owned(), text });
        }
    }
    assert!(!files.is_empty(), "found no files at {start}");
    files
}

#[track_caller]
fn assert_no_faults(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
