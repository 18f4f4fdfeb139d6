//! The language server, driven as an editor drives it.

mod client;
#[path = "../common/mod.rs"]
mod common;
mod documents;
mod headers;
mod protocol;

use client::Editor;
use serde_json::{Value, json};

const SHAPES: &str = "\
/// A place in the plane.
pub struct point {
    /// Rightward.
    int x, y;
}
pub union turn { void Left; int Right; }
/// Swaps the parts.
pub flip([a, b]) => [b, a];
int hidden() => 0;
pub class shape { virtual int area() => hidden(); }
pub class square : shape { override int area() => 1; }
";

const MAIN: &str = "\
import Shapes;
int width(Shapes::point p, Shapes::square s) {
    let {x} = p;
    let pair = [\"😀é\", Shapes::flip([p.x, x])];
    println(List::rev(#[pair]));
    return s.area();
}
";

fn project() -> Editor {
    let mut editor = Editor::with(&[("shapes.lam", SHAPES), ("my café.lam", MAIN)]);
    editor.open("my café.lam", MAIN);
    editor
}

/// `name:line:column`, counted from 0.
fn brief(location: &Value) -> String {
    let start = &location["range"]["start"];
    format!(
        "{}:{}:{}",
        location["uri"].as_str().unwrap().rsplit('/').next().unwrap(),
        start["line"],
        start["character"]
    )
}

#[test]
fn diagnostics_follow_unsaved_text_across_modules() {
    let mut editor = Editor::with(&[("one.lam", "pub int n = 1;")]);
    editor.open("main.lam", "import One;\r\nstring s = \"😀é\" + One::n;\r\n");
    let found = editor.diagnostics("main.lam", 1);
    assert_eq!(
        found[0]["range"],
        json!({ "start": { "line": 1, "character": 19 }, "end": { "line": 1, "character": 25 } })
    );
    assert!(found[0]["message"].as_str().unwrap().contains("expected `string`, found `int`\nhelp: "));
    editor.open("one.lam", "pub string n = \"\";");
    editor.diagnostics("main.lam", 0);
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri("one.lam") } }));
    editor.diagnostics("main.lam", 1);
    assert_eq!(editor.quit(), Some(0));
}

#[test]
fn the_faults_of_a_closed_import_come_and_go_with_it() {
    let mut editor = Editor::with(&[("one.lam", "pub int n = true;")]);
    editor.open("main.lam", "import One; int m = One::n;");
    assert_eq!(editor.diagnostics("one.lam", 1)[0]["severity"], 1);
    editor.change("main.lam", "int m = 1;");
    editor.diagnostics("one.lam", 0);
}

#[test]
fn hover_gives_the_inferred_type_and_the_doc_comment() {
    let mut editor = project();
    for (place, detail, doc) in [
        ("fl|ip(", "*['b, 'a] flip(*['a, 'b] [a, b])", "\n\nSwaps the parts."),
        ("#[pair|]", "*[string, *[int, int]] pair", ""),
        ("p.|x", "int x", "\n\nRightward."),
        ("::|point", "struct point", "\n\nA place in the plane."),
        ("s.|area", "int area()", ""),
    ] {
        let hover = editor.ask("hover", "my café.lam", place, json!({})).unwrap();
        assert_eq!(hover["contents"]["value"], format!("```lam\n{detail}\n```{doc}"));
    }
    assert_eq!(editor.ask("hover", "my café.lam", "ret|urn", json!({})), Ok(Value::Null));
}

const TRAITS: &str = "trait <'a>shape {
    /// How much it covers.
    float area('a s);
}
record square { float side; }
instance <square>shape { area(s) => s.side * s.side; }
largest(shapes) { let most = 0.0; for (s in shapes) most = max(most, area(s)); return most; }
void main() { let side = 2.0; println(largest(#[{side}])); }
";

#[test]
fn traits_show_in_hover_and_are_renamed_with_their_instances() {
    let mut editor = project();
    editor.change("my café.lam", TRAITS);
    for (place, detail, doc) in [
        ("(larg|est(", "float largest('a shapes) // needs <'a, 'b, 'c>iterable, <'c>shape", ""),
        (", ar|ea(s)", "float area('a s) // needs <'a>shape", "\n\nHow much it covers."),
        ("{ ar|ea(s)", "float area(square s)", ""),
        ("square>sh|ape", "trait <'a>shape", ""),
        ("<squ|are>", "record square", ""),
    ] {
        let hover = editor.ask("hover", "my café.lam", place, json!({})).unwrap();
        assert_eq!(hover["contents"]["value"], format!("```lam\n{detail}\n```{doc}"));
    }
    let definition = editor.ask("definition", "my café.lam", "{ ar|ea(s)", json!({})).unwrap();
    assert_eq!(brief(&definition), "my%20caf%C3%A9.lam:2:10");
    for (place, count) in [("{ ar|ea(s)", 3), ("'a>sh|ape", 2), ("float si|de", 4), ("let si|de", 2)] {
        let renamed = editor.ask("rename", "my café.lam", place, json!({"newName": "other"})).unwrap();
        let edits = renamed["changes"].as_object().unwrap().values().next().unwrap();
        assert_eq!(edits.as_array().unwrap().len(), count, "{place}");
    }
}

#[test]
fn definitions_are_found_in_other_modules_and_in_broken_text() {
    let mut editor = project();
    editor.change("my café.lam", &MAIN.replace("    return", "    let = ((;\n    return"));
    for (place, expected) in
        [("fl|ip(", "shapes.lam:7:4"), ("#[|pair", "my%20caf%C3%A9.lam:3:8"), ("import S|hapes", "shapes.lam:0:0")]
    {
        assert_eq!(brief(&editor.ask("definition", "my café.lam", place, json!({})).unwrap()), expected);
    }
}

#[test]
fn a_closed_file_that_changes_on_disk_is_read_again() {
    let mut editor = project();
    for (blank_lines, expected) in [("", "shapes.lam:7:4"), ("\n\n", "shapes.lam:9:4")] {
        editor.folder.write("shapes.lam", format!("{blank_lines}{SHAPES}"));
        assert_eq!(brief(&editor.ask("definition", "my café.lam", "fl|ip(", json!({})).unwrap()), expected);
    }
}

#[test]
fn the_standard_library_can_be_opened_and_explored() {
    let mut editor = project();
    let found = editor.ask("definition", "my café.lam", "print|ln", json!({})).unwrap();
    let uri = found["uri"].as_str().unwrap();
    let path = percent_encoding::percent_decode_str(uri.strip_prefix("file://").unwrap()).decode_utf8().unwrap();
    let text = std::fs::read_to_string(&*path).unwrap();
    let line = text.lines().nth(found["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap();
    assert!(line.starts_with("pub void println("), "{line}");
    editor.open(uri, &text);
    assert!(brief(&editor.ask("definition", uri, "Prim::|text", json!({})).unwrap()).starts_with("prim.lam:"));
}

#[test]
fn references_reach_importers_that_are_not_open() {
    let mut editor = Editor::with(&[("shapes.lam", SHAPES), ("main.lam", MAIN)]);
    editor.open("shapes.lam", SHAPES);
    let mut references = |place, declaration: bool| {
        let found =
            editor.ask("references", "shapes.lam", place, json!({ "context": { "includeDeclaration": declaration } }));
        found.unwrap().as_array().unwrap().iter().map(brief).collect::<Vec<_>>()
    };
    assert_eq!(references("int |x", false), ["main.lam:2:9", "main.lam:3:39"]);
    assert_eq!(references("override int |area", true), ["main.lam:5:13", "shapes.lam:9:30", "shapes.lam:10:40"]);
}

#[test]
fn renaming_keeps_what_every_name_means() {
    let mut editor = project();
    let mut rename = |place, name: &str| {
        let changes = &editor.ask("rename", "my café.lam", place, json!({ "newName": name }))?["changes"];
        let edited = |file| changes.get(editor.uri(file)).map(|edits| editor.edited(file, edits));
        Ok::<_, String>([edited("my café.lam"), edited("shapes.lam")])
    };
    let field = [MAIN.replace("{x}", "{left = x}").replace("p.x", "p.left"), SHAPES.replace("int x", "int left")];
    assert_eq!(rename("p.|x", "left"), Ok(field.map(Some)));
    assert_eq!(
        rename(", |x]", "größe"),
        Ok([Some(MAIN.replace("{x}", "{x = größe}").replace(", x]", ", größe]")), None])
    );
    assert_eq!(rename("s.|area", "size"), Ok([MAIN, SHAPES].map(|text| Some(text.replace("area", "size")))));
    for (place, name, reason) in [
        ("let |pair", "s", "would clash"),
        ("p.|x", "y", "would clash"),
        ("let |pair", "Pair", "capitals"),
        ("let |pair", "while", "is not a name"),
        ("List::|rev", "reverse", "standard library"),
        ("|Shapes::flip", "Forms", "named by its file"),
    ] {
        assert!(rename(place, name).unwrap_err().contains(reason), "{name}");
    }
}

#[test]
fn completion_works_in_unfinished_text() {
    let mut editor = project();
    for (line, wanted, unwanted) in [
        ("p.|", &["x", "y"][..], "p"),
        ("println(p.|)", &["x"], "p"),
        ("println(\"é${p.|}\");", &["x"], "p"),
        ("if (p.|", &["x"], "p"),
        ("let n = s.a|", &["area"], "x"),
        ("List::|", &["map", "rev"], "println"),
        ("#[1] |> List::m|ap(float);", &["map"], "println"),
        ("Shapes::|", &["flip", "Left", "point"], "hidden"),
        ("pri|", &["println", "p", "local", "List", "Shapes", "string", "while"], "later"),
        ("let n = 1 + |", &["local"], "n"),
        ("Shapes::point q = {|};", &["x", "y"], "p"),
        ("switch t {\ncase |\n}", &["Left", "Right"], "later"),
    ] {
        let start = "import Shapes;\nvoid f(Shapes::point p, Shapes::square s, Shapes::turn t) {\nint local = 1;\n";
        let (before, after) = line.rsplit_once('|').unwrap();
        editor.change("my café.lam", &format!("{start}{before}{after}\nint later = 2;\n}}\n"));
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let place = json!({ "line": 3 + before.matches('\n').count(), "character": column });
        let document = json!({ "uri": editor.uri("my café.lam") });
        let items =
            editor.request("textDocument/completion", json!({ "textDocument": document, "position": place })).unwrap();
        let labels: Vec<_> =
            items.as_array().into_iter().flatten().map(|item| item["label"].as_str().unwrap()).collect();
        assert!(wanted.iter().all(|name| labels.contains(name)) && !labels.contains(&unwanted), "{line}: {labels:?}");
    }
}

#[test]
fn symbols_are_nested_in_their_types() {
    let mut editor = project();
    let symbols = editor.ask("documentSymbol", "shapes.lam", "|pub", json!({})).unwrap();
    let names =
        |symbols: &Value| symbols.as_array().unwrap().iter().map(|each| each["name"].clone()).collect::<Vec<_>>();
    assert_eq!(names(&symbols), ["point", "turn", "flip", "hidden", "shape", "square"]);
    assert_eq!(names(&symbols[1]["children"]), ["Left", "Right"]);
    assert_eq!(symbols[5]["detail"], "class square : shape");
}

#[test]
fn formatting_leaves_alone_what_is_tidy_or_broken() {
    let mut editor = project();
    let mut format = |text| {
        editor.change("my café.lam", text);
        let options = json!({ "options": { "tabSize": 2, "insertSpaces": true } });
        let edits = editor.ask("formatting", "my café.lam", "|string", options).unwrap();
        edits.get(0).map(|_| editor.edited("my café.lam", &edits))
    };
    let tidy = "string s = \"😀\";\n";
    assert_eq!(format("string  s=\r\n\"😀\" ;").as_deref(), Some(tidy));
    assert_eq!(format("string  s=\"😀\";\n\n").as_deref(), Some(tidy));
    assert_eq!(format(tidy), None);
    assert_eq!(format("string  s = (;"), None);
}

#[test]
fn a_wrong_request_is_refused_and_the_server_goes_on() {
    let mut editor = project();
    assert!(editor.request("textDocument/moniker", json!({})).unwrap_err().contains("does not answer"));
    assert!(editor.request("textDocument/hover", json!({ "position": 1 })).is_err());
    editor.notify("textDocument/didChange", json!({}));
    let far = json!({ "line": u32::MAX, "character": u32::MAX });
    for name in ["my café.lam", "absent.lam"] {
        let place = json!({ "textDocument": { "uri": editor.uri(name) }, "position": far });
        assert_eq!(editor.request("textDocument/hover", place), Ok(Value::Null));
    }
    assert_eq!(editor.quit(), Some(0));
}
