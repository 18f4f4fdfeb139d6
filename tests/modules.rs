//! How imports find files, through the library and so with no disk.

mod common;

use common::Folder;
use lamc::Analysis;
use std::collections::HashMap;

/// The first file is the root.
fn analyse(files: &[(&str, &str)]) -> Analysis {
    let texts: HashMap<_, _> = files.iter().map(|&(path, text)| (path.into(), text.to_owned())).collect();
    lamc::analyse(files[0].0.as_ref(), &texts).unwrap()
}

fn reports(files: &[(&str, &str)]) -> String {
    let analysis = analyse(files);
    let render = |diagnostic| lamc::diagnostic::render(diagnostic, &analysis.sources, false);
    analysis.diagnostics.iter().map(render).collect::<Vec<_>>().join("\n")
}

fn user_modules(analysis: &Analysis) -> Vec<String> {
    assert_eq!(analysis.diagnostics, []);
    let users = analysis.modules.iter().filter(|module| !module.standard);
    users.map(|module| analysis.sources.files[module.file].path.display().to_string()).collect()
}

#[test]
fn imports_come_before_importers_and_a_file_is_one_module() {
    let analysis = analyse(&[
        ("app/main.lam", "import Lexer = \"front/lexer.lam\"; import TypeCheck; int n = Lexer::n + TypeCheck::n;"),
        ("app/front/lexer.lam", "import Base = \"../base.lam\"; pub int n = Base::n;"),
        ("app/typecheck.lam", "import Base; pub int n = Base::n;"),
        ("app/base.lam", "pub int n = 1;"),
    ]);
    assert_eq!(user_modules(&analysis), ["app/base.lam", "app/front/lexer.lam", "app/typecheck.lam", "app/main.lam"]);
}

#[test]
fn a_standard_module_is_loaded_only_if_it_is_mentioned() {
    let has_json = |text| analyse(&[("main.lam", text)]).modules.iter().any(|module| module.name == "Json");
    assert!(has_json("read(string s) => Json::parse(s);"));
    assert!(!has_json("void main() {}"));
}

#[test]
fn an_imported_file_hides_the_standard_module() {
    let analysis = analyse(&[("main.lam", "import List; int n = List::own;"), ("list.lam", "pub int own = 1;")]);
    assert_eq!(user_modules(&analysis), ["list.lam", "main.lam"]);
}

#[test]
fn a_file_named_like_a_standard_module_can_import_that_module() {
    assert_eq!(user_modules(&analyse(&[("list.lam", "import List::*; int n = length(#[1]);")])), ["list.lam"]);
}

#[test]
fn a_missing_module_is_named_once_with_its_file() {
    insta::assert_snapshot!(reports(&[(
        "src/main.lam",
        "import Lexer;\nimport Lists;\nimport Far = \"far/away.lam\";\nimport Prim;\nint n = Lexer::n + Far::n;"
    )]));
}

#[test]
fn a_cycle_is_named_in_full() {
    insta::assert_snapshot!(reports(&[
        ("main.lam", "import A; int n = A::n;"),
        ("a.lam", "import B; pub int n = B::n;"),
        ("b.lam", "import C; pub int n = C::n;"),
        ("c.lam", "import A; pub int n = A::n;"),
    ]));
}

#[test]
fn a_syntax_error_has_no_echoes() {
    let report = reports(&[("main.lam", "import A; int n = A::f();"), ("a.lam", "pub int = f() => 1;")]);
    assert_eq!(report.matches("-->").count(), 1, "{report}");
    assert!(report.contains("a.lam:1:"), "{report}");
}

#[test]
fn a_linked_file_is_the_same_module_and_imports_from_its_own_folder() {
    let folder = Folder::with(&[
        ("main.lam", "import Near; import Far = \"lib/far.lam\"; Near::t f(Far::t x) => x;"),
        ("lib/far.lam", "import Beside; pub struct t { Beside::t inner; }"),
        ("lib/beside.lam", "pub struct t { int n; }"),
    ]);
    std::os::unix::fs::symlink("lib/far.lam", folder.path("near.lam")).unwrap();
    folder.lamc(&["check", "main.lam"]).success();
}

#[test]
fn other_encodings_are_named() {
    let folder = Folder::with(&[("main.lam", "import Latin; int n = Latin::n;")]);
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    folder.write("latin.lam", b"\n// caf\xe9\npub int n = 1;");
    folder.write("marked.lam", utf16("\u{feff}void main() {}"));
    folder.write("unmarked.lam", utf16("void main() {}"));
    let report = folder.lamc(&["check", "main.lam"]).failure(1, &["UTF-8", "latin.lam:2:7"]);
    assert_eq!(report.matches("error").count(), 1, "{report}");
    for file in ["marked.lam", "unmarked.lam"] {
        folder.lamc(&["check", file]).failure(1, &["UTF-16", "UTF-8", &format!("{file}:1:1")]);
    }
    folder.write("returns.lam", "// The comment must not hide the rest.\rvoid main() {}\r");
    folder.lamc(&["check", "returns.lam"]).failure(1, &["carriage return", "returns.lam:1:1"]);
}
