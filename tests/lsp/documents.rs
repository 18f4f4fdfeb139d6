//! Which text the server takes for a document, and what it notices on the disk.

use crate::client::Editor;
use serde_json::json;

#[test]
fn a_document_of_another_scheme_leaves_the_file_alone() {
    let mut editor = Editor::with(&[("base.lam", "pub int zero;")]);
    editor.open("one.lam", "pub int  newer;");
    editor.open("main.lam", "import One; int m = One::newer;");
    let path = editor.uri("one.lam").replace("file://", "");
    for uri in [format!("git:{path}?%7B%22ref%22%7D"), format!("untitled:{path}"), format!("file://elsewhere{path}")] {
        editor.open(&uri, "import Base; pub int  newer = Base::zero; int n = true;");
        editor.diagnostics(&uri, 1);
        assert!(editor.formatted(&uri).unwrap().contains("Base::zero"));
        assert_eq!(editor.formatted("one.lam").unwrap(), "pub int newer;\n");
        let renamed = editor.ask("rename", "main.lam", "::|newer", json!({ "newName": "latest" })).unwrap();
        let files: Vec<_> = renamed["changes"].as_object().unwrap().keys().cloned().collect();
        assert_eq!(files, [editor.uri("main.lam"), editor.uri("one.lam")]);
        editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }));
        editor.diagnostics(&uri, 0);
        assert_eq!(editor.formatted("one.lam").unwrap(), "pub int newer;\n");
    }
}

#[test]
fn two_buffers_for_one_file_keep_their_own_texts() {
    let mut editor = Editor::with(&[("real.lam", "")]);
    std::os::unix::fs::symlink("real.lam", editor.folder.path("link.lam")).unwrap();
    editor.open("real.lam", "int  first;");
    editor.open("link.lam", "int  second;");
    assert_eq!(editor.formatted("real.lam").unwrap(), "int first;\n");
    assert_eq!(editor.formatted("link.lam").unwrap(), "int second;\n");
}

#[test]
fn a_uri_goes_back_as_the_editor_wrote_it() {
    let mut editor = Editor::with(&[("a [é] 100%/one.lam", "pub int n;")]);
    let unescaped = editor.uri("") + "a [é] 100%/main.lam";
    editor.open(&unescaped, "import One; bool b = One::n;");
    assert!(editor.diagnostics(&unescaped, 1)[0]["message"].as_str().unwrap().contains("found `int`"));
    let renamed = editor.ask("rename", &unescaped, "bool |b", json!({ "newName": "c" })).unwrap();
    assert!(renamed["changes"][&unescaped].is_array(), "{renamed}");
    for uri in ["untitled:", "x:/", "file:", "file:///%00/%ff", "1:a b", "zip://[/a.lam#b#c", "file:///.."] {
        editor.open(uri, "int n = true;");
        editor.diagnostics(uri, 1);
    }
}

#[test]
fn an_import_is_followed_as_it_appears_changes_and_goes() {
    let mut editor = Editor::with(&[]);
    editor.open("main.lam", "import One; int a = One::n, b = One::n;");
    editor.diagnostics("main.lam", 1);
    editor.folder.write("one.lam", "pub bool n;");
    assert!(editor.ask("definition", "main.lam", "One::|n", json!({})).unwrap().is_object());
    editor.diagnostics("main.lam", 2);
    // The server is told nothing of these.
    editor.folder.write("one.lam", "pub int n;");
    editor.diagnostics("main.lam", 0);
    std::fs::rename(editor.folder.path("one.lam"), editor.folder.path("two.lam")).unwrap();
    editor.diagnostics("main.lam", 1);
}

#[test]
fn an_import_of_the_servers_input_is_not_read() {
    let mut editor = Editor::with(&[]);
    editor.open("main.lam", "import Input = \"/dev/stdin\";");
    assert!(editor.diagnostics("main.lam", 1)[0]["message"].as_str().unwrap().contains("not a regular file"));
}

#[test]
fn changes_with_ranges_are_applied_in_order() {
    let mut editor = Editor::with(&[]);
    editor.open("main.lam", "/*😀*/ int  a;\r\nint b;");
    let change = |line, from, to, text| {
        let [start, end] = [from, to].map(|character| json!({ "line": line, "character": character }));
        json!({ "range": { "start": start, "end": end }, "text": text })
    };
    let changes = [change(0, 12, 13, "first"), change(1, 0, 99, "int c = true;")];
    let document = json!({ "uri": editor.uri("main.lam"), "version": null });
    editor.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    assert!(editor.formatted("main.lam").unwrap().ends_with("int first;\nint c = true;\n"));
}

#[test]
fn positions_follow_the_protocols_lines_and_the_editors_view_of_a_mark() {
    let mut editor = Editor::with(&[("one.lam", "\u{feff}pub int n = true;")]);
    editor.open("main.lam", "\u{feff}import One; int a = true;\n/* \r */ int b = One::n + true;");
    let start = |found: &serde_json::Value| found["range"]["start"].clone();
    assert_eq!(start(&editor.diagnostics("one.lam", 1)[0]), json!({ "line": 0, "character": 12 }));
    let found = editor.diagnostics("main.lam", 2);
    assert_eq!(start(&found[0]), json!({ "line": 0, "character": 21 }));
    assert_eq!(start(&found[1]), json!({ "line": 2, "character": 21 }));
}

#[test]
fn references_are_sought_in_a_folder_that_is_added_later() {
    let user = "import One = \"../lib/one.lam\"; int m = One::n;";
    let mut editor = Editor::before_initialising(&[("lib/one.lam", "pub int n;"), ("app/main.lam", user)]);
    editor.request("initialize", json!({})).unwrap();
    let added = json!([{ "uri": editor.uri("app"), "name": "app" }]);
    editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": { "added": added, "removed": [] } }));
    let found =
        editor.ask("references", "lib/one.lam", "int |n", json!({ "context": { "includeDeclaration": false } }));
    assert_eq!(found.unwrap()[0]["uri"], editor.uri("app/main.lam"));
}
