//! Types that grow exponentially are refused, and large programs are not.

use super::common::{Folder, run};
use super::{accept, analyse, errors};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|index| line(index) + "\n").collect()
}

#[track_caller]
fn too_large(source: &str) {
    let errors = errors(&analyse(source));
    assert!(errors.starts_with("error: this type is too large"), "{errors}");
    assert!(errors.len() < 20_000, "{} bytes of errors", errors.len());
}

#[test]
fn types_that_double_are_refused() {
    let lets = lines(40, |n| format!("let x{n} = [x{0}, x{0}];", n - 1));
    too_large(&format!("void main() {{ let x0 = 1; {lets} println(x40 == x40); }}"));
    too_large(&format!("void main() {{ let x0 = true; {lets} println(x40); }}"));
    too_large(&format!("f(x0) {{ {lets} return x40; }}"));
    too_large(&format!("twice(x) => [x, x]; void main() {{ println({}1{}); }}", "twice(".repeat(40), ")".repeat(40)));
    too_large(&format!("f0(x) => [x, x]; {}", lines(40, |n| format!("f{n}(x) => f{0}(f{0}(x));", n - 1))));
    too_large(&format!("typedef int t0; {}", lines(40, |n| format!("typedef *[t{0}, t{0}] t{n};", n - 1))));
}

#[test]
fn types_that_double_after_they_are_used_are_refused() {
    let params = lines(40, |n| format!(", x{n}"));
    too_large(&format!("f(x0 {params}) {{ {} }}", lines(40, |n| format!("x{} = [x{n}, x{n}];", n - 1))));
}

#[test]
fn records_that_double_are_refused_once() {
    let refused = |source: &str, start: &str| {
        let errors = errors(&analyse(source));
        assert!(errors.starts_with(start) && errors.matches("error:").count() == 1, "{errors}");
    };
    let wider = lines(80, |n| format!("record r{n} {{ r{} a, b; }}", n - 1));
    refused(
        &format!("record r0 {{ string s; }} {wider} r80 zero;"),
        "error: the record `r13` has more than 20000 fields",
    );
    let deeper = lines(80, |n| format!("record <'a>r{n} {{ <<'a>r{0}>r{0} a; }}", n - 1));
    refused(&format!("record <'a>r0 {{ 'a a; }} {deeper} <int>r80 zero;"), "error: an instance of the record `r13`");
    let in_c = lines(80, |n| format!("struct s{n} {{ s{} a, b; }}", n - 1));
    refused(
        &format!("extern \"a.h\" {{ struct s0 {{ int n; }} {in_c} }}"),
        "error: the C struct `s28` is larger than 1 GiB",
    );
}

#[test]
fn a_record_that_doubles_in_generic_functions_is_refused() {
    let calls = lines(12, |n| format!("void f{n}('a x) => f{}({{a = x, b = x, c = x}});", n - 1));
    let source = format!("record <'a>three {{ 'a a, b, c; }} void f0('a _x) {{}} {calls} void main() {{ f12(1); }}");
    Folder::with(&[("main.lam", &source)]).lamc(&["emit-c", "main.lam"]).failure(1, &["has more than 20000 fields"]);
}

#[test]
fn a_record_of_thousands_of_strings_does_not_hold_up_the_c_compiler() {
    let records = lines(11, |n| format!("record r{n} {{ r{} a, b; }}", n - 1));
    let main = "void main() { r11 all; all.a = all.b; let l = #[all]; Gc::collect(); println(l == #[all]); }";
    let folder = Folder::with(&[("main.lam", &format!("record r0 {{ string s; }} {records} {main}"))]);
    assert_eq!(folder.lamc(&["run", "main.lam"]).success(), "true\n");
}

#[test]
fn long_literals_and_wide_unions_are_accepted() {
    accept(&format!("_ table = [|{}|];", lines(10_000, |n| format!("[{n}, 0.5],"))));
    let constructors = lines(1500, |n| format!("int K{n};"));
    let arms = lines(1500, |n| format!("case K{n}[x] => x;"));
    accept(&format!("union wide {{ {constructors} }} int f(wide w) => switch w {{ {arms} }};"));
}

#[test]
fn objects_from_two_long_chains_meet_at_their_root() {
    let classes = lines(1000, |n| format!("class a{n} : a{0} {{}} class b{n} : b{0} {{}}", n - 1));
    let joins = lines(20, |n| format!("let x{n} = c ? a : b; println(x{n}.size);"));
    let roots = "class root { int size; } class a0 : root {} class b0 : root {}";
    accept(&format!("{roots} {classes} void f(bool c, a1000 a, b1000 b) {{ {joins} }}"));
}

#[test]
fn the_command_checks_within_a_small_address_space() {
    let folder = Folder::with(&[("main.lam", "void main() { println(1); }")]);
    for kibibytes in ["1000000", "2000000"] {
        let script = r#"ulimit -v "$1" && exec "$0" check main.lam"#;
        run(folder.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_lamc"), kibibytes])).success();
    }
}

#[test]
fn a_pattern_that_tests_12000_fields_is_checked() {
    let (fields, tests) = (lines(12_000, |n| format!("int f{n};")), lines(12_000, |n| format!("f{n} = 1,")));
    let start = format!("struct wide {{ {fields} }} int f(wide w) => switch w {{ case {{ {tests} }} => 1;");
    accept(&format!("{start} default => 0; }};"));
    assert!(errors(&analyse(&format!("{start} }};"))).starts_with("error: this switch misses some cases"));
}
