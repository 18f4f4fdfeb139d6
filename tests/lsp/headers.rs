//! `extern` blocks are compared with their headers.

use crate::client::Editor;
use serde_json::{Value, json};

const BLOCK: &str = "extern \"sum.h\" { word sum(word n); }\n";

fn message(found: &Value) -> &str {
    found[0]["message"].as_str().unwrap()
}

#[test]
fn findings_follow_unsaved_text_and_the_header() {
    let mut editor = Editor::with(&[("sum.h", "long sum(long);")]);
    editor.open("main.lam", &format!("typedef float word;\n{BLOCK}"));
    let first = editor.receive()["params"]["diagnostics"].take();
    assert!(message(&first).contains("contradicts `sum.h`"), "{first}");

    // The finding moves with its block, and stays while the rest has errors.
    editor.change("main.lam", &format!("typedef float word;\nint n = true;\n\n{BLOCK}"));
    assert_eq!(editor.diagnostics("main.lam", 2)[1]["range"]["start"]["line"], 3);

    editor.change("main.lam", &format!("typedef int word;\n{BLOCK}"));
    editor.diagnostics("main.lam", 0);
    editor.folder.write("sum.h", "long total(long);");
    assert!(message(&editor.diagnostics("main.lam", 1)).contains("does not declare `sum`"));
}

#[test]
fn a_block_in_a_closed_import_is_checked_with_the_flags_of_the_environment() {
    let files = [("sum.lam", "extern \"sum.h\" { pub int sum(int n); }"), ("sum.h", "RESULT sum(long);")];
    let mut editor = Editor::in_environment(&files, &[("CFLAGS", "-DRESULT=double")]);
    editor.request("initialize", json!({})).unwrap();
    editor.open("main.lam", "import Sum; int n = Sum::sum(1);");
    assert!(message(&editor.diagnostics("sum.lam", 1)).contains("double"));
}

#[test]
fn a_missing_compiler_is_a_warning() {
    let mut editor = Editor::in_environment(&[], &[("CC", "no-such-compiler")]);
    editor.request("initialize", json!({})).unwrap();
    editor.open("main.lam", "extern \"stdlib.h\" { int labs(int n); }");
    let found = editor.diagnostics("main.lam", 1);
    assert!(found[0]["severity"] == 2 && message(&found).contains("cannot find the C compiler"), "{found}");
}

#[test]
fn an_imported_header_has_completion_hover_and_definitions() {
    let header =
        "#define LIMIT 8\nvoid add(long sum);\nlong sum(long);\nstruct point { int x; };\nint unmentioned(void);\n";
    let mut editor = Editor::with(&[("sum.h", header)]);
    let start = "import S = extern \"sum.h\";\nint f(S::point p) => S::sum(S::LIMIT) + int(p.x)";
    editor.open("main.lam", &format!("{start};\n"));
    editor.diagnostics("main.lam", 0);
    let mut ask = |method, snippet| editor.ask(method, "main.lam", snippet, json!({})).unwrap().to_string();
    assert!(ask("hover", "S::s|um").contains("int sum(int"));
    assert!(ask("hover", "S::L|IMIT").contains("Its value is `8`"));
    let definition = ask("definition", "S::s|um");
    assert!(definition.contains("sum.h") && definition.contains("\"line\":2"), "{definition}");
    assert!(ask("completion", "p.|x").contains("\"label\":\"x\""));

    editor.change("main.lam", &format!("{start} + S::un;\n"));
    let offered = editor.ask("completion", "main.lam", "S::un|", json!({})).unwrap().to_string();
    assert!(offered.contains("\"label\":\"unmentioned\""), "{offered}");
}
