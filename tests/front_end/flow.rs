//! Coverage of patterns, paths through functions, the order of globals, and growing recursion.

use insta::assert_snapshot;

use crate::{analyse, rendered, transcript};

const TYPES: &str = "
struct point { int x; }
opt_struct node { bool flag; node next; }
union expr { int Const; void Var; *[expr, expr] Mul; }
class shape { int id; } class circle : shape {} class ring : circle {}";

fn report(text: &str) -> String {
    let analysis = analyse(&format!("{text}{TYPES}"));
    rendered(&analysis.diagnostics, &analysis.sources)
}

fn accepts(cases: &[&str]) {
    assert_eq!(report(&cases.join("\n")), "");
}

#[test]
fn missing_cases() {
    let cases = [
        "int f(expr e) => switch e { case Const[_] => 0; };",
        "int f(expr e) => switch e { case Const[0] | Mul[Var, _] => 0; };",
        "void f(bool a, bool b) { switch ([a, b]) { case [true, _]: {} case [_, true]: {} } }",
        "int f(<int>list l) => switch l { case #[] => 0; case #[_, _, .._] => 1; };",
        "int f(<int>list l) => switch l { case #[_] => 0; };",
        "int f(u8 n) => switch n { case 0..9 => 0; case 11..200 => 1; };",
        "int f(char c) => switch c { case 'a'..'z' => 0; };",
        "int f(string s, bool b) => switch ([s, b]) { case [\"a\", true] => 0; };",
        "int f(node n) => switch n { case {flag = true} => 0; };",
        "int f(node n) => switch n { case null => 0; };",
        "int f(shape s) => switch s { case circle _ => 0; };",
        "int f(exn e) => switch e { case Not_found => 0; };",
        "int f(bool b) => switch b { case true => 0; case false if b => 1; };",
        "void f(<int>option o) { let Some[_] = o; }",
        "int f(<int>option o) => let None = o in 1;",
        "void f(<expr>list l) { for (Var in l) {} }",
        "int f([true, _]) => 0;",
    ];
    assert_snapshot!(transcript(&cases, report));
}

#[test]
fn arms_that_never_match() {
    let cases = [
        "int f(bool b) => switch b { case true | false => 0; default => 1; };",
        "int f(int n) => switch n { case 1..5 => 0; case 6..9 => 1; case 4..7 if n > 0 => 2; default => 3; };",
        "int f(shape s) => switch s { case circle _ => 0; case ring _ => 1; default => 2; };",
        "void f() { try { f(); } with { case _: {} case Not_found: {} } }",
    ];
    assert_snapshot!(transcript(&cases, report));
}

#[test]
fn complete_switches() {
    accepts(&[
        "int a(i8 n) => switch n { case -128..-1 => 0; case 0..127 => 1; };",
        "int b(node n) => switch n { case null => 0; case {flag = true} => 1; case {flag = false} => 2; };",
        "int c(shape s) => switch s { case ring _ => 0; case circle _ => 1; case shape _ => 2; };",
        "int d(<bool>list l) => switch l { case #[] | #[true, .._] => 0; case #[false] => 1; \
         case #[_, _, .._] => 2; };",
        "int e(int n) => switch n { case 0 if n > 0 => 0; case 0 => 1; default => 2; };",
        "int f(point p) => let {x} = p in x;",
    ]);
}

/// A switch over `width` booleans, whose arms each test the given positions.
fn boolean_switch(width: usize, arms: &[Vec<(usize, bool)>], last: &str) -> String {
    let arm = |tests: &Vec<(usize, bool)>| {
        let part = |at| tests.iter().find(|test| test.0 == at).map_or("_".to_owned(), |test| test.1.to_string());
        format!("case [{}] => 0;\n", (0..width).map(part).collect::<Vec<_>>().join(", "))
    };
    let arms: String = arms.iter().map(arm).collect();
    format!("int f(*[{}] t) => switch t {{\n{arms}{last} }};", vec!["bool"; width].join(", "))
}

#[test]
fn large_switches_are_checked() {
    let constructors: String = (0..1_500).map(|n| format!("int C{n}; ")).collect();
    let arms: String = (1..1_500).map(|n| format!("case C{n}[_] => {n}; ")).collect();
    let missing_first = report(&format!("union u {{ {constructors} }}\nint f(u x) => switch x {{ {arms} }};"));
    assert!(missing_first.contains("`C0[_]` is not handled"), "{missing_first}");

    let pairs: Vec<_> = (0..24).map(|n| vec![(n, true), (47 - n, n % 2 == 0)]).collect();
    assert_eq!(report(&boolean_switch(48, &pairs, "default => 1;")), "");
    assert!(report(&boolean_switch(48, &pairs, "")).contains("misses some cases"));

    let either = vec!["true | false"; 60].join(", ");
    assert_eq!(report(&boolean_switch(60, &[], &format!("case [{either}] => 0;"))), "");
}

/// That 13 pigeons do not fit in 12 holes takes exponential time to prove by cases.
#[test]
fn a_switch_past_the_work_limit_is_refused() {
    let (pigeons, holes) = (13, 12);
    let mut arms: Vec<Vec<_>> =
        (0..pigeons).map(|pigeon| (0..holes).map(|hole| (pigeon * holes + hole, false)).collect()).collect();
    for hole in 0..holes {
        let pairs = (0..pigeons).flat_map(|first| (0..first).map(move |second| [first, second]));
        arms.extend(pairs.map(|pair| pair.map(|pigeon| (pigeon * holes + hole, true)).to_vec()));
    }
    let report = report(&boolean_switch(pigeons * holes, &arms, ""));
    assert!(report.contains("too intricate") && report.contains("test.lam:1:"), "{report}");
}

#[test]
fn ends_that_can_be_reached() {
    let cases = [
        "int f(bool b) {\n    if (b) return 1;\n}",
        "int f() { f() }",
        "int f(bool b) { while (true) { if (b) break; } }",
        "int f() { try { return 1; } with { case _: {} } }",
        "_ g = fun (bool b) -> int { if (b) return 1; };",
        "void f(<int>option o) { let Some[_] = o else { println(1); } }",
    ];
    assert_snapshot!(transcript(&cases, report));
}

#[test]
fn paths_that_end() {
    accepts(&[
        "int a() { Sys::exit(1); }",
        "int b() { while (true) { while (true) break; } }",
        "int c() { for (;;) {} }",
        "int d(bool x) { switch x { case true: return 1; case false: raise Not_found; } }",
        "int e() { try { return 1; } with { case _: return 2; } finally { println(1); } }",
        "int f() { try { println(1); } finally { raise Not_found; } }",
        "int g() { do { return 1; } while (false); }",
        "void h(<int>option o) { while (true) { let Some[_] = o else { continue; } } }",
    ]);
}

#[test]
fn variables_that_may_be_unassigned() {
    let cases = [
        "int f(bool b) { point p; if (b) p = {x = 1}; return p.x + p.x; }",
        "int f(bool b) { point p; while (b) p = {x = 1}; return p.x; }",
        "void f() { point p; p.x = 1; }",
        "'a f('a _x) { 'a y; return y; }",
        "int f() { point p; let g = fun () => p.x; p = {x = 1}; return g(); }",
        "int f() { point p; void g() { p = {x = 1}; } g(); return p.x; }",
        "void f() { point p; try { p = {x = 1}; } with { case _: println(p); } }",
        "void f() { point p; try { p = {x = 1}; } finally { println(p); } }",
        "void f(bool b) { point p; do { if (b) continue; p = {x = 1}; } while (p.x > 0); }",
        "void f() { point p, q; [p, q] = [{x = 1}, p]; println(q); }",
    ];
    assert_snapshot!(transcript(&cases, report));
}

#[test]
fn variables_that_are_assigned() {
    accepts(&[
        "int a(bool b) { point p; if (b) p = {x = 1}; else return 0; return p.x; }",
        "int b() { point p; while (true) { p = {x = 1}; break; } return p.x; }",
        "int c() { point p; try { p = {x = 1}; } with { case _: p = {x = 2}; } return p.x; }",
        "int d() { point p; while (true) { try { break; } finally { p = {x = 1}; } } return p.x; }",
        "int e() { point p; do { p = {x = 1}; } while (p.x < 0); return p.x; }",
        "int f() { point p; [p, _] = [{x = 1}, 2]; let g = fun () => p.x; return g(); }",
        "int g() { let h = fun () -> int { point p; p = {x = 1}; return p.x; }; return h(); }",
    ]);
}

#[test]
fn calls_that_only_give_a_value() {
    let source = "struct counter { int n; }
        int calls;
        int square(int n) => n * n;
        int bump(counter c) { c.n++; return c.n; }
        int count() { calls++; return calls; }
        int loud(int n) { println(n); return n; }
        int checked(int n) => n < 0 ? raise Not_found : n;
        int fill(<int>array a) { a[0] = 1; return 1; }
        int scratch(int n) => fill([|n|]);
        void f(<int>list l, <counter>list counters, <int>array a, <int>Vec::t v, <int>Set::t s, *(int) -> int g) {
            int total = 0;
            List::sort(l); // warns
            l |> List::map(square); // warns
            List::sort_by_key(counters, fun (c) => c.n); // warns
            String::upper(\"a\"); // warns
            String::trim(\"a\"); // warns
            Array::map(a, fun (n) => n + total); // warns
            Tree::add(Tree::empty(), 1, 2); // warns
            square(2); // warns
            List::sum(l); // warns
            List::any(l, fun (n) => n > 0); // warns
            Seq::map(l, loud); // warns
            Seq::sum(Seq::map(l, loud));
            Seq::any(v, fun (n) => loud(n) > 0);
            scratch(2); // warns
            _ = List::sort(l);
            List::map(l, loud);
            List::map(l, g);
            List::map(l, fun (n) => g(n));
            List::map(l, fun (n) { total += n; return n; });
            List::map(counters, bump);
            List::map(counters, fun (c) { c.n = 0; return c; });
            count();
            checked(1);
            fill(a);
            Vec::pop(v);
            Set::remove(s, 1);
            Option::get(Some[1]);
            try { List::nth(l, 9); } with { case _: {} }
        }";
    let analysis = crate::analyse(source);
    let found: Vec<_> = analysis.diagnostics.iter().map(|warning| analysis.sources.line(warning.span)).collect();
    let marked = (1..).zip(source.lines()).filter(|(_, text)| text.ends_with("// warns")).map(|(line, _)| line);
    assert_eq!(found, Vec::from_iter(marked), "{}", crate::rendered(&analysis.diagnostics, &analysis.sources));
}

#[test]
fn unused_variables_and_unreachable_code() {
    let cases = [
        "void f(int parameter) { int a; let [b, _c] = [1, 2]; a = 1; for (turn in 1..3) {} void g() {} }",
        "int f() { return 1; println(1); { println(2); } }",
    ];
    assert_snapshot!(transcript(&cases, report));
}

#[test]
fn globals_reached_too_early() {
    let cases = [
        "int a = b;\nint b = 1;",
        "int a = f();\nint f() => g();\nint g() => b;\nint b = 1;",
        "*() -> int a = fun () => a();",
        "class c { virtual int get() => b; }\nc a = new c {};\nint b = 1;",
        "struct s { int x = b; }\ns a = {};\nint b = 1;",
    ];
    assert_snapshot!(transcript(&cases, report));
    accepts(&["int a = 1; int b = f(); int f() => a + f(); int c = b; int g() => c;"]);
}

#[test]
fn recursion_that_needs_ever_larger_types() {
    let cases = [
        "int f('a x) => f([x, x]);",
        "int f('a x) => g(#[x]);\nint g('b y) => f(y);",
        "union <'a>nest { 'a One; <*['a, 'a]>nest Two; }",
    ];
    assert_snapshot!(transcript(&cases, report));
    accepts(&["int f('a x, 'b y) => f(y, x) + f(1, [2, 3]);", "opt_struct <'a, 'b>swap { <<'b, 'a>swap>list rest; }"]);
}
