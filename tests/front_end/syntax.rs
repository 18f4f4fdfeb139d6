//! Syntax errors, recovery from them, and the limits of the parser.

use insta::assert_snapshot;
use lamc::internal::syntax::ast::{Body, ExprKind, ItemKind, StmtKind};
use lamc::internal::syntax::decode;
use lamc::source::Sources;

use crate::{parse, rendered, transcript};

fn errors(text: &str) -> String {
    let (_, errors, sources) = parse(text);
    rendered(&errors, &sources)
}

/// Each case holds one mistake, and so must draw exactly one error.
fn one_error_each(cases: &[&str]) -> String {
    let others: String = cases.iter().filter(|text| parse(text).1.len() != 1).map(|text| errors(text)).collect();
    assert!(others.is_empty(), "{others}");
    transcript(cases, errors)
}

#[test]
fn mistakes_in_text() {
    assert_snapshot!(one_error_each(&[
        "int a = 010;",
        "int a = 18446744073709551616;",
        "int a = 0xfg;",
        "float a = 1.5f;",
        "float a = 1.;",
        "float a = .5;",
        "int a = pair.0;",
        "char c = '';",
        "char c = 'é';",
        "string s = 'word';",
        "string s = 'two words';",
        "char c = '\\';",
        r#"string s = "\q";"#,
        r#"string s = "\x1";"#,
        r#"string s = "\u{d800}";"#,
        r#"test "\xff" {}"#,
        "void main() {\n    println(\"one);\n    println(\"two\");\n}",
        "void main() {\n    println(\"${one\");\n    println(\"two\");\n}",
        "string s = \"${}\";",
        "void main() { /* outer /* inner */\n}",
        "string s = “hello there”;",
        "char c = ‘a’;",
        "int\u{a0}a = 1;",
        "int a = 2 – 1;",
        "int a = 2 × 3;",
    ]));
}

#[test]
fn habits_from_c() {
    assert_snapshot!(one_error_each(&[
        "#include <stdio.h>\nvoid main() {}",
        "#define N 8",
        "void main(void) {}",
        "int main(int argc, char **argv) {}",
        "void f() { int a[10]; }",
        "void f() { int[] a; }",
        "void f() { int *p = null; }",
        "void f(char *s) {}",
        "void f() { x = *p; }",
        "void f() { x = (int)y; }",
        "void f() { ++x; }",
        "void f() { a[i++] = 0; }",
        "void f() { if (x = y) g(); }",
        "void f() { let g = fun () => n += 1; }",
        "void f() { let g = fun () => { n = 1; }; }",
        "int f(int x) => switch x { default => { g(); return 1; } };",
        "void f() { done: return; }",
        "void f() { for (int x : xs) g(x); }",
        "void f() { if x > 0 { g(); } }",
        "void f() { struct point p; }",
        "typedef struct { int x; } point;",
        "enum colour { Red, Green }",
        "static int f() => 1;",
        "unsigned int n = 0;",
        "const N = 8;",
        "list<int> xs;",
        "<int>array a = {1, 2};",
        "bool b = 1 < 2 < 3;",
        "void f() { switch (x) { case 1: case 2: g(); } }",
        "void f() { int g(int x); }",
        "void f() { try { g(); } catch { h(); } }",
        "extern \"stdio.h\" { i32 printf(<const char>ptr format, ...); }",
    ]));
}

#[test]
fn habits_from_ocaml() {
    assert_snapshot!(one_error_each(&[
        "int f(int x) => match x with | 0 -> 1 | _ -> 2;",
        "void f() { match x with | 0 -> g(); }",
        "let x = 1;",
        "void f() { let rec g x = x; }",
        "void f() { let g(x) = x; }",
        "void f() { let x: int = 1; }",
        "void f() { let x = 1 in g(x); }",
        "_ a = x :: rest;",
        "_ a = 1 :: #[];",
        "_ a = (1, 2);",
        "_ a = #[1; 2];",
        "_ a = [1];",
        "_ a = ();",
        "_ a = fun x -> x;",
        "_ a = if (b) 1 else 2;",
        "_ a = 1.0 +. 2.0;",
        "_ a = b <> c;",
        "_ a = b and c;",
        "_ a = b @ c;",
        "_ a = switch o { case Some(x) => x; };",
        "_ a = switch o { case x when x > 0 => x; };",
        "_ a = switch o { case None -> 0; };",
        "int list xs;",
        "_ a = List::map xs f;",
        "type t = A of int;",
        "void f() { a[0] <- 1; }",
        "(* a comment *)\nint a;",
        "void f() { let a = [1; 2; 3]; }",
        "_ a = fun (x) -> x + 1;",
        "_ a = fun (x) -> g(x);",
        "_ a = fun (x) -> 0;",
        "_ a = Some 1;",
        "void f() { println \"a\"; }",
        "void f() { return (); }",
        "void f() { let a = try g() with { default => 0; }; }",
        "exception Stop;",
        "exception Bad of string;",
        "open List\nvoid f() {}",
        "struct p { mutable int x; }",
        "struct p { mutable <int>list x; }",
    ]));
}

#[test]
fn habits_from_rust_and_java() {
    assert_snapshot!(one_error_each(&[
        "void f() { let n = parse(s)?; }",
        "void f() { g(a? + b?); }",
        "void f() { let n = a? - 1; }",
        "void f() { find(a)?.run(); }",
        "_ a = b ?? 0;",
        "void f() { let x = { let y = 1; y }; }",
        "impl Shape for circle { float area() => 1.0; }",
        "impl circle { float area() => 1.0; }",
        "interface shape { float area(); }",
        "pub enum colour { Red, Green }",
        "class <'a>box { 'a item; }",
        "class box<T> { T item; }",
        "class square extends shape { }",
        "class square implements shape { }",
        "'a sum(<'a>list l) where 'a: monoid { return l; }",
        "instance <<'a>list>shape where <'a>shape { }",
    ]));
}

#[test]
fn broken_records_traits_and_instances() {
    assert_snapshot!(one_error_each(&[
        "record vec { x: float; }",
        "record box<T> { T item; }",
        "record { int x; }",
        "record vec { float x, y }",
        "record vec { float x; float length() => x; }",
        "record vec { float x;\nrecord size { int n; }",
        "trait shape<'a> { float area('a s); }",
        "trait <a>shape { float area(a s); }",
        "trait <'a>ordered : equal { }",
        "trait <'a>monoid { 'a zero; }",
        "trait <'a>shape { virtual float area('a s); }",
        "instance shape<circle> { area(c) => 1.0; }",
        "instance shape for circle { area(c) => 1.0; }",
        "instance <circle>shape { area(c) => ; name(c) => 1; }",
        "void f() {\n    record vec { float x; }\n}",
    ]));
}

#[test]
fn mistakes_in_formats_and_handlers() {
    assert_snapshot!(one_error_each(&[
        r#"_ a = "${x:5d}";"#,
        r#"_ a = "${x:8.}";"#,
        r#"_ a = "${x:.2x}";"#,
        r#"_ a = "${x:>width}";"#,
        r#"_ a = "${x:99999999999}";"#,
        r#"_ a = "${x:.2000}";"#,
        r#"_ a = "${:5}";"#,
        r#"_ a = "${x:5";"#,
        "_ a = `open;\nint b;",
        "_ a = switch x { case exception A | exception B => 1; };",
        "void f() { try { g(); } with { case exception A: {} } }",
        "_ a = -return 1;",
    ]));
}

#[test]
fn misplaced_forms() {
    assert_snapshot!(one_error_each(&[
        "void f() {\n    int a = 1\n    g(a);\n}",
        "void f() { g(1, 2; }",
        "int f(int x) { do { let y = x; y + 1 } }",
        "void f() { g(1 2); }",
        "void f() { for (key, value in m) g(); }",
        "_ a = switch x { case 1 => 2, default => 3 };",
        "void f() { g(\"a\" \"b\"); }",
        "_ a = point { x = 1 };",
        "void f() { let b = a[0; g(a[1]); }",
        "int a = 1 + ;",
        "void f() { int new = 1; }",
        "int f(int a,, int b) => a;",
        "struct p { int x }",
        "struct p { pub int x; }",
        "union u { A, B }",
        "void f() { switch x { case 1 => g(); } }",
        "_ a = switch x { case 1: 2; };",
        "_ a = switch x { case 1.5 => 2; };",
        "_ a = switch x { case _ as Big => 2; };",
        "_ a = x |> f + 1;",
        "_ a = 1..3;",
        "_ a = (x) => x;",
        "void f() { g(x) => x; }",
        "void f() { if (a) { g(); }; else { h(); } }",
        "void f() { try { g(); } h(); }",
        "pub import Lexer;",
        "check \"name\" {}",
        "void f() {}\n}\nvoid g() {}",
        "void f() {\n    if (a) {\n        g();\n}\n\nvoid g() {\n}\n",
        "void f() {\n    g();\n\nstruct p { int x; }",
    ]));
}

#[test]
fn independent_errors_show_in_one_run() {
    let source = "int a = ;\nvoid f() {\n    g(1 +);\n    for (int i = 0; i < ; i++) { h(); }\n    h()\n    p.;\n}\n\
                  struct s { int; int y; }\nstring t = \"open;\nint b = 010;";
    assert_snapshot!(transcript(&[source], errors));
}

#[test]
fn carets_follow_tabs_scripts_and_line_ends() {
    let long = format!("int a = {}+ ;{}", "1 + ".repeat(400), " int b;".repeat(400));
    let cases = ["\tint\ta = ;", "string 名前 = \"é😀\" 1;", "\u{feff}int a = ;\r\nint b;\r\n", "int a =\r\n"];
    assert_snapshot!(transcript(&cases, errors).replace(['\r', '\u{feff}'], "") + &errors(&long));
}

#[test]
fn other_encodings_are_named() {
    let cases: [&[u8]; 2] = [b"int a;\n// caf\xe9\n", b"\xff\xfei\0n\0t\0"];
    let report = |bytes: &[u8]| {
        let mut sources = Sources::default();
        let (_, error) = decode(&mut sources, "test.lam".into(), bytes.to_vec());
        rendered(&[error.unwrap()], &sources)
    };
    assert_snapshot!(cases.map(report).concat());
}

#[test]
fn an_unfinished_name_leaves_the_function_whole() {
    for unfinished in ["p.", "List::", "g(p.);", "let y = p.", "p.;"] {
        let (tree, errors, _) =
            parse(&format!("void f() {{\n    int a;\n    {unfinished}\n    let b = a;\n}}\nint c;"));
        assert_eq!((errors.len(), tree.items.len()), (1, 2), "{unfinished}");
        let ItemKind::Function(function) = &tree.items[0].kind else { panic!("{tree:?}") };
        let Some(Body::Block(body)) = &function.body else { panic!("{tree:?}") };
        assert_eq!(body.statements.len(), 3, "{unfinished}");
        assert!(!body.statements.iter().any(|statement| matches!(statement.kind, StmtKind::Error)), "{unfinished}");
    }
}

/// A repair that changes nothing would be made again and again, until the parser gave up on the rest of the file.
#[test]
fn recovery_reaches_the_next_definition() {
    for broken in [
        // A `;` is allowed here, but supplying one does not help.
        "class c {\n    42\n}",
        "extern \"a.h\" {\n    42\n}",
        // The `}` closes nothing.
        "}",
        "a b c }",
        "int f() => 1 + };",
        // These semicolons end no statement.
        "void f() { for (int i = 0; i < ; i++) { g(); } }",
        "void f() { for (i = 0; i < 3; i 1) g(); }",
    ] {
        let (tree, errors, _) = parse(&format!("{broken}\nint first;\nint last;"));
        assert!(matches!(errors.len(), 1 | 2), "{broken}: {errors:?}");
        let last = tree.items.last().map(|item| &item.kind);
        assert!(matches!(last, Some(ItemKind::Variables(line)) if line.names[0].0.name == "last"), "{broken}");
    }
}

#[test]
fn a_broken_initialiser_keeps_its_variable() {
    let (tree, ..) = parse("int a = 1 + * 2;");
    let ItemKind::Variables(variables) = &tree.items[0].kind else { panic!("{tree:?}") };
    assert!(matches!(variables.names[0].1.as_ref().unwrap().kind, ExprKind::Error));
}

#[test]
fn doc_comments_and_public_extern_blocks_reach_the_tree() {
    let (tree, errors, _) = parse("#!/bin/lamc\n// no\n/// One.\r\n///  Two.\npub extern \"a.h\" { i32 f(); }");
    assert_eq!((errors.len(), tree.items[0].doc.as_deref()), (0, Some("One.\n Two.")));
    assert!(matches!(&tree.items[0].kind, ItemKind::Extern { items, .. } if items[0].public));
}

#[test]
fn long_chains_parse() {
    lamc::on_large_stack(|| {
        assert_eq!(errors(&format!("int a = 1{};", " + 2 * 3".repeat(5_000))), "");
        assert_eq!(errors(&format!("void f() {{ {} g(); }}", "if (a) { g(); } else ".repeat(2_000))), "");
        assert_eq!(errors(&format!("void f() {{ {} }}", "if (a) {}".repeat(21_000))), "");
    });
}

#[test]
fn deeper_trees_are_refused_briefly() {
    let depth = lamc::internal::syntax::DEEPEST_TREE as usize + 1;
    let nest = |open: &str, close: &str| format!("{}x{}", open.repeat(depth), close.repeat(depth));
    for source in [
        format!("_ a = {};", nest("(", ")")),
        format!("_ a = {};", nest("\"${", "}\"")),
        format!("_ a = {};", nest("", "+1")),
        format!("_ a = {};", nest("!", "")),
        format!("{} a;", nest("<", ">t")),
        format!("void f() {{ let {} = 1; }}", nest("S[", "]")),
        format!("void f() {{ {} }}", nest("{", "}")),
    ] {
        let report = lamc::on_large_stack(|| errors(&source));
        assert!(report.contains("levels deep") && report.contains("test.lam:1:") && report.len() < 1_000, "{report}");
    }
}
