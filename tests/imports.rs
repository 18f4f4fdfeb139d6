//! `import Name = extern "header.h";`, and the settings that may follow a header's name.

mod common;

use common::{Folder, STRICT, run};

const DATA: &str = include_str!("programs/c_import_data/data.h");

const MISUSES: &str = r#"import D = extern "data.h";
import Jumps = extern "setjmp.h";
void f(D::shape s, D::mixed m) {
    D::add_number(1, 2);
    D::shpe t;
    println(s.layr);
    println(D::precise());
    println(m.huge);
    println(D::TWICE(2));
    println(D::OPEN);
    D::sum(2, 1, 2);
    D::hidden secret;
    Jumps::setjmp(null);
    D::unit.x = 3;
    u8 small = D::ALL_ONES;
    s.text[32] = 'a';
    D::vector v = {v = [|1.0, 2.0, 3.0, 4.0|]};
}
"#;

const NO_ADDRESS: &str = r#"import D = extern "data.h";
void f(<int>Vec::t items) {
    println([&(1 + 2), &f, &D::NOWHERE, &items[0]]);
}
"#;

const WRONG_ADDRESS: &str = r#"import D = extern "data.h";
struct holder { int n; D::mixed m; }
void f(D::shape s, holder h) {
    println(&s.layer);
    D::fill_mixed(&h.m);
}
"#;

fn refusal(program: &str, compiler: &str) -> String {
    let folder = Folder::with(&[("a.lam", program), ("data.h", DATA), ("broken.h", "FILE *log_file(void);\n")]);
    folder.lamc(&["check", "a.lam", "--cc", compiler]).failure(1, &[])
}

#[test]
fn what_cannot_be_used_is_an_error_where_it_is_used() {
    insta::assert_snapshot!(refusal(MISUSES, "cc"));
}

#[test]
fn addresses_that_do_not_exist() {
    insta::assert_snapshot!(refusal(NO_ADDRESS, "cc") + &refusal(WRONG_ADDRESS, "cc"));
}

#[test]
#[ignore = "needs clang"]
fn clang_gives_the_same_errors() {
    for program in [MISUSES, WRONG_ADDRESS] {
        assert_eq!(refusal(program, "clang"), refusal(program, "cc"));
    }
}

#[test]
fn a_wrong_heading_is_an_error_at_its_place() {
    let faults = [
        (r#"import A = extern "absent.h";"#, "cannot find the header `absent.h`", 19),
        (r#"import A = extern "broken.h";"#, "`broken.h` does not compile", 19),
        (r#"import A = extern "a\"b.h";"#, "this cannot be the name of a header", 19),
        (r#"import A = extern "data.h" link "absent";"#, "cannot find the library `absent`", 33),
        (r#"import A = extern "data.h" define "1x";"#, "this cannot define a macro", 35),
        (r#"import A = extern "data.h" define "N=1" define "N=2";"#, "`N` is given two values", 48),
        (r#"import A = extern "data.h" package "--help";"#, "this cannot be the name of a package", 36),
        (r#"import A = "absent.h";"#, r#"for a C header, write `extern "absent.h"`"#, 12),
    ];
    for (program, message, column) in faults {
        let report = refusal(program, "cc");
        assert!(report.contains(message) && report.contains(&format!("a.lam:1:{column}\n")), "{report}");
    }
}

fn output(folder: &Folder, flags: &[&str]) -> String {
    let outcome = run(folder.lamc_command(&["run", "main.lam", "-O0"]).args(flags).env("CFLAGS", STRICT));
    assert_eq!(outcome.stderr, "");
    outcome.success()
}

#[test]
fn a_struct_is_one_type_in_every_import_that_has_it() {
    let main = r#"import Stdio::* = extern "stdio.h";
        import Log::* = extern "log.h";
        import Inner = "lib/inner.lam";
        void main() { <FILE>ptr out = Inner::out(); log_to(out); fputs("three", out); fflush(out); }"#;
    let inner =
        "import C = extern \"stdio.h\";\npub <C::FILE>ptr out() { C::fputs(\"one \", C::stdout); return C::stdout; }";
    let log = "#include <stdio.h>\nstatic inline void log_to(FILE *file) { fputs(\"two \", file); }";
    let folder = Folder::with(&[("main.lam", main), ("lib/inner.lam", inner), ("log.h", log)]);
    assert_eq!(output(&folder, &[]), "one two three");
}

#[test]
fn a_change_to_a_header_or_to_what_it_includes_is_seen() {
    let main = "import H = extern \"outer.h\";\nvoid main() { H::pair p = {b = H::N}; print([p, sizeof(H::pair)]); }";
    let outer = "#include \"inner.h\"\ntypedef struct { word a, b; } pair;";
    let folder = Folder::with(&[("main.lam", main), ("outer.h", outer)]);
    folder.write("inner.h", "typedef short word;\n#define N 1");
    assert_eq!(output(&folder, &[]), "[{a = 0, b = 1}, 4]");
    folder.write("inner.h", "typedef float word;\n#define N 2");
    assert_eq!(output(&folder, &[]), "[{a = 0.0, b = 2.0}, 8]");
    folder.write("inner.h", "typedef float word;");
    folder.lamc(&["check", "main.lam"]).failure(1, &["no constructor or constant named `N`"]);
}

#[test]
fn a_second_check_runs_no_compiler_even_for_a_mistyped_name() {
    let program = |name| format!("import D = extern \"data.h\" link \"m\";\nint n = D::LIMIT + D::{name};");
    let folder = Folder::with(&[("a.lam", &program("LABEL")), ("data.h", DATA), ("cc", "echo >> runs; cc \"$@\"")]);
    let check = || folder.lamc(&["check", "a.lam", "--cc", "sh cc"]);
    // What was written within a tick of the clock of being read is not trusted.
    std::thread::sleep(std::time::Duration::from_millis(50));
    check().success();
    folder.write("runs", "");
    check().success();
    folder.write("a.lam", program("LABEL + D::LABLE"));
    check().failure(1, &["did you mean `LABEL`?"]);
    assert_eq!(folder.read("runs"), "");
}

const CONFIGURED: &str = "#include <deep.h>\n#ifndef SIZE\n#error\n#endif\nenum { TOTAL = SIZE + DEPTH };";

#[test]
fn a_binding_carries_its_macros_and_folders_and_the_command_line_has_the_last_word() {
    let binding =
        "import C = extern \"sized.h\" define \"SIZE=(1 + 2)\" include \"its headers\";\npub int n = C::TOTAL;";
    let folder = Folder::with(&[
        ("main.lam", "import Sized = \"lib/sized.lam\";\nvoid main() { print(Sized::n); }"),
        ("lib/sized.lam", binding),
        ("lib/its headers/sized.h", CONFIGURED),
        ("lib/its headers/deep.h", "#define DEPTH 10"),
    ]);
    assert_eq!(output(&folder, &[]), "13");
    assert_eq!(output(&folder, &["-DSIZE=5"]), "15");
}

#[test]
fn a_package_needs_pkg_config() {
    let folder = Folder::with(&[("a.lam", "import A = extern \"a.h\" package \"a\";")]);
    run(folder.lamc_command(&["check", "a.lam"]).env("PKG_CONFIG", "absent")).failure(1, &["needs `absent`", ":1:33"]);
}

#[test]
#[ignore = "needs pkg-config and make"]
fn a_package_gives_flags_to_a_build_and_to_a_bundle() {
    let main = "import C = extern \"sized.h\" package \"sized\";\nvoid main() { print(C::cbrt(float(C::TOTAL))); }";
    let header = format!("#include <math.h>\n{CONFIGURED}");
    let folder = Folder::with(&[("main.lam", main), ("x/sized.h", &header), ("x/deep.h", "#define DEPTH 7")]);
    let describe = |size| {
        let flags = format!("Cflags: -I{} -DSIZE={size}\nLibs: -lm", folder.path("x").display());
        folder.write("pc/sized.pc", format!("Name: sized\nDescription:\nVersion: 1\n{flags}\n"));
    };
    let with_path = |mut command: std::process::Command| run(command.env("PKG_CONFIG_PATH", folder.path("pc")));
    let lamc = |arguments: &[&str]| with_path(folder.lamc_command(arguments));
    lamc(&["check", "main.lam"]).failure(1, &["cannot find the package `sized`", "main.lam:1:37"]);
    describe(57);
    assert_eq!(lamc(&["run", "main.lam", "-O0"]).success(), "4.0");
    describe(1);
    assert_eq!(lamc(&["run", "main.lam", "-O0"]).success(), "2.0");

    lamc(&["emit-c", "main.lam", "--bundle", "out"]).success();
    let make = || {
        let mut make = folder.command("make");
        make.args(["-C", "out", "-j2", "CFLAGS=-O0"]);
        with_path(make)
    };
    describe(2);
    make().failure(2, &["this system's headers differ"]);
    describe(1);
    make().success();
    assert_eq!(run(&mut folder.command("./out/main")).success(), "2.0");
}

#[test]
fn layout_shows_where_the_header_puts_each_field() {
    let program = "extern \"data.h\" { struct shape { char text[32]; i32 tilt; } }";
    let report = Folder::with(&[("a.lam", program), ("data.h", DATA)]).lamc(&["layout", "a.lam"]).success();
    let wanted = "size 56, alignment 8\n  offset 16, size 32: char[32] text\n  bit 41, width 4: i32 tilt\n";
    assert!(report.ends_with(wanted), "{report}");
}

fn with_header(header: &str, items: &str) -> Folder {
    Folder::with(&[("main.lam", &format!("import H::* = extern \"own.h\";\n{items}")), ("own.h", header)])
}

#[test]
fn a_header_that_is_not_whole_c_is_an_error_at_the_import() {
    let headers =
        [("struct a { int x; }", "expected"), ("static inline char *f(void) { return (char *)g(); }", "implicit")];
    for (header, complaint) in headers {
        let outcome = with_header(header, "").lamc(&["check", "main.lam"]);
        outcome.failure(1, &["`own.h` does not compile", "main.lam:1", complaint]);
    }
}

#[test]
fn a_struct_with_what_lam_lacks_is_passed_by_value_only_in_a_direct_call() {
    let header = "struct z { double _Complex v; };
        struct wide { long double v; };
        struct z make(void);
        void use(struct z);
        void visit(void (*f)(struct z));
        extern struct wide (*hook)(void);";
    with_header(header, "void f() { use(make()); }").lamc(&["check", "main.lam"]).success();
    for items in ["void f() { visit(fun (_) {}); }", "void f() { _ = hook(); }", "export void f(z it) { use(it); }"] {
        with_header(header, items)
            .lamc(&["check", "main.lam"])
            .failure(1, &["cannot be passed by value", "main.lam:2"]);
    }
}

#[test]
fn a_layout_that_changes_with_optimisation_is_refused() {
    let header =
        "struct s {\n#ifdef __OPTIMIZE__\nlong extra;\n#endif\nint n; };\nstatic int get(struct s it) { return it.n; }";
    let folder = with_header(header, "void main() { println(get({n = 5})); }");
    assert_eq!(output(&folder, &[]), "5\n");
    folder.lamc(&["run", "main.lam"]).failure(1, &["lays a struct out in another way"]);
}

#[test]
#[ignore = "needs gcc"]
fn a_field_in_another_byte_order_cannot_be_used() {
    let header = "struct __attribute__((scalar_storage_order(\"big-endian\"))) s { int n; };";
    with_header(header, "i32 f(s it) => it.n;")
        .lamc(&["check", "main.lam", "--cc", "gcc"])
        .failure(1, &["big-endian int"]);
}
