//! Imports go one way through `src/`, and only the tools at the end touch the outside world.

use Role::{Foundation, Pipeline, Stage, Tool};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Every folder and file directly in `src/`. Each may import only from those before it, and a stage from fewer still.
const LAYERS: &[(&str, Role)] = &[
    ("stack", Foundation),
    ("worklist", Foundation),
    ("embedded", Foundation),
    ("source", Foundation),
    ("diagnostic", Foundation),
    ("operator", Foundation),
    ("options", Foundation),
    ("types", Foundation),
    ("syntax", Stage(&[])),
    ("format", Stage(&["syntax"])),
    ("check", Stage(&["syntax"])),
    ("load", Stage(&["syntax", "check"])),
    ("ir", Stage(&[])),
    ("lower", Stage(&["check", "ir"])),
    ("passes", Stage(&["ir"])),
    ("roots", Stage(&["ir"])),
    ("emit", Stage(&["ir", "roots"])),
    ("generate", Pipeline),
    ("analysis", Pipeline),
    ("driver", Tool),
    ("lsp", Tool),
    ("internal", Pipeline),
    ("lib", Pipeline),
    ("cli", Tool),
    ("main", Tool),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Any later layer may import it.
    Foundation,
    /// May import the foundations, and these stages.
    Stage(&'static [&'static str]),
    /// Puts earlier layers together, and may import any of them.
    Pipeline,
    /// The same, and may also use files, processes, the environment and the standard streams.
    Tool,
}

const OUTSIDE_MODULES_OF_STD: &[&str] = &["env", "fs", "net", "process"];
/// The other ways to the outside: crates, streams, and the methods of `Path` that ask the file system.
const OUTSIDE_WORDS: &[&str] = &[
    "libc::",
    "rustix::fs",
    "rustix::process",
    "same_file::",
    "tempfile::",
    "walkdir::",
    "stdin()",
    "stdout()",
    "stderr()",
    "print!(",
    "println!(",
    "dbg!(",
    ".canonicalize()",
    ".exists()",
    ".is_dir()",
    ".is_file()",
    ".metadata()",
    ".read_dir()",
    ".read_link()",
];

#[test]
fn the_source_keeps_to_its_layers() {
    let files = source_files();
    let faults: Vec<_> = files.iter().flat_map(faults).collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
    for (layer, _) in LAYERS {
        assert!(files.iter().any(|file| layer_of(file) == *layer), "src/ has no `{layer}`");
    }
}

#[test]
fn each_kind_of_fault_is_noticed() {
    let count = |path: &str, text: &str| faults(&SourceFile { path: path.into(), text: text.to_owned() }).len();
    assert_eq!(count("src/emit/a.rs", "use crate::{emit, ir::{Op, Expr}, types};\n/// See `crate::driver`."), 0);
    assert_eq!(count("src/driver/a.rs", "use std::fs;"), 0);

    assert_eq!(count("src/ir/a.rs", "fn f() { crate::passes::run() }"), 1);
    assert_eq!(count("src/emit/a.rs", "use crate::{\n    check::tree,\n    ir::{Op, Expr},\n    passes,\n};"), 2);
    assert_eq!(count("src/ir/a.rs", "use super::super::passes;"), 1);
    assert_eq!(count("src/ir/mod.rs", "use super::passes;"), 1);
    assert_eq!(count("src/driver/a.rs", "use crate::Options;"), 1);
    assert_eq!(count("src/check/a.rs", "use std::{fmt, fs}; fn f() { path.exists() }"), 2);
    assert_eq!(count("src/unlisted.rs", ""), 1);
}

struct SourceFile {
    /// From the repository's root.
    path: PathBuf,
    text: String,
}

fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = Vec::new();
    for entry in WalkDir::new(root.join("src")).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs" || extension == "lalrpop") {
            let text = std::fs::read_to_string(&path).unwrap();
            files.push(SourceFile { path: path.strip_prefix(root).unwrap().to_owned(), text });
        }
    }
    files
}

fn faults(file: &SourceFile) -> Vec<String> {
    let (path, layer) = (file.path.display(), layer_of(file));
    let Some(place) = place_of(layer) else { return vec![format!("{path}: add `{layer}` to LAYERS")] };
    let code = code_of(file);
    let mut faults = Vec::new();
    for imported in imported_layers(file, &code) {
        match place_of(imported) {
            Some(other) if may_import(place, other) => {}
            Some(_) => faults.push(format!("{path}: `{layer}` may not import `{imported}`")),
            None => faults.push(format!("{path}: `crate::{imported}` is not in LAYERS; name the defining module")),
        }
    }
    if LAYERS[place].1 != Tool {
        let modules = names_after("std::", &code).into_iter().filter(|name| OUTSIDE_MODULES_OF_STD.contains(name));
        let words = OUTSIDE_WORDS.iter().copied().filter(|word| code.contains(word));
        faults.extend(modules.chain(words).map(|used| format!("{path}: only a tool may use `{used}`")));
    }
    faults
}

fn layer_of(file: &SourceFile) -> &str {
    let in_src = file.path.iter().nth(1).unwrap().to_str().unwrap();
    in_src.trim_end_matches(".rs")
}

fn place_of(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|&(name, _)| name == layer)
}

fn may_import(importer: usize, imported: usize) -> bool {
    if imported >= importer {
        return imported == importer;
    }
    let (name, role) = LAYERS[imported];
    match LAYERS[importer].1 {
        Stage(stages) => role == Foundation || stages.contains(&name),
        Foundation | Pipeline | Tool => true,
    }
}

/// A file without its lines of comment, and without the module of tests at its end.
fn code_of(file: &SourceFile) -> String {
    let lines = file.text.lines().take_while(|&line| line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The names that the code takes from the crate's root, through `crate::` or through enough of `super::`.
fn imported_layers<'a>(file: &SourceFile, code: &'a str) -> Vec<&'a str> {
    let module = file.path.strip_prefix("src").unwrap();
    let depth = module.iter().filter(|&part| part != "mod.rs").count();
    [names_after("crate::", code), names_after(&"super::".repeat(depth), code)].concat()
}

/// The next name of each path that starts with `prefix`. So `std::{fs, io::Read}` gives `fs` and `io`.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        match rest.strip_prefix('{') {
            Some(group) => names.extend(names_in_group(group)),
            None => names.push(first_name(rest)),
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// The first name of each path in a group, given the text after its `{`.
fn names_in_group(group: &str) -> Vec<&str> {
    let mut names = vec![first_name(group)];
    let mut depth = 0;
    for (at, character) in group.char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth == 0 => break,
            '}' => depth -= 1,
            ',' if depth == 0 => names.push(first_name(&group[at + 1..])),
            _ => {}
        }
    }
    names
}

fn first_name(text: &str) -> &str {
    text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}
