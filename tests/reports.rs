//! What a program says when it fails: the numbers of a failed bounds check, and the chain of functions.

mod common;

use common::{Folder, STRICT, run};

const CHAINS: &str = include_str!("reports/chains.lam");

/// `tests/reports/chains.lam`, built with some flags.
struct Chains(Folder);

impl Chains {
    fn build(flags: &[&str]) -> Self {
        let folder = Folder::with(&[("main.lam", CHAINS)]);
        let mut command = folder.lamc_command(&["build", "./main.lam", "-o", "program"]);
        run(command.args(flags).env("CFLAGS", STRICT)).success();
        Self(folder)
    }

    /// The rows of the chain, without those of the library.
    fn rows(&self, case: &str) -> Vec<String> {
        let report = run(self.0.command("./program").arg(case)).failure(70, &[]);
        let rows = report.lines().filter_map(|line| line.strip_prefix("  in "));
        rows.filter(|row| !row.contains("::")).map(String::from).collect()
    }
}

/// The row for a function at the line that ends in a comment.
fn row(function: &str, comment: &str) -> String {
    let line = CHAINS.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() + 1;
    format!("{function} (main.lam:{line})")
}

fn check_rows_with_lines(flags: &[&str]) {
    let program = Chains::build(flags);
    let check = |case: &str, inner: &[String]| {
        let expected = [inner, &[row("main", &format!("main {case}"))]].concat();
        assert_eq!(program.rows(case), expected, "{flags:?}");
    };
    check("inlined", &[row("at", "at")]);
    check("nested", &[row("at", "at"), row("both", "both")]);
    check("after", &[row("after_inlined", "after_inlined")]);
    check("peeled", &[row("walk", "leaf"), row("walk", "left") + ", 2 times"]);
    check("specialised", &[row("main.lambda", "lambda")]);
    // Whether a function that made a tail call has a row depends on what was inlined.
    assert_eq!(program.rows("group")[0], row("odd", "odd"), "{flags:?}");
    assert_eq!(program.rows("closures")[0], row("pong", "pong"), "{flags:?}");
}

#[test]
#[ignore = "needs addr2line"]
fn each_row_pairs_a_function_with_one_of_its_own_lines() {
    for flags in [&["-g"][..], &["-g", "-O0"], &["-g", "--force-units", "3"]] {
        check_rows_with_lines(flags);
    }
}

#[test]
#[ignore = "needs addr2line and clang"]
fn the_rows_are_the_same_under_clang() {
    check_rows_with_lines(&["-g", "--cc", "clang"]);
}

#[test]
fn without_lines_a_merged_group_is_called_a_group() {
    let program = Chains::build(&["-O0"]);
    assert_eq!(program.rows("group"), ["the tail-call group of even", "main"]);
    assert_eq!(program.rows("closures"), ["the tail-call group of ping", "main"]);
}

const BAD_INDEXES: &str = r#"void main() {
    int five = Sys::args().length + 4;
    <int, -1..1>array around;
    switch (Sys::args()[0]) {
    case "array": println([|1, 2, 3|][five]);
    case "bounded": println(around[five]);
    case "range": println(String::sub("abc", 1, five));
    case "finally":
        try { println("abc"[five]); } finally { try { println(""[-five]); } with { case _: print(""); } }
    default:
        try { println("abc"[five]); } with { case _: raise Out_of_bounds; }
    }
}

test "reads too far" { println(Vec::of_list(#[1, 2])[2]); }
"#;

#[test]
fn an_uncaught_bounds_check_gives_its_numbers() {
    let folder = Folder::with(&[("main.lam", BAD_INDEXES)]);
    folder.lamc(&["build", "main.lam", "-o", "program"]).success();
    for (case, line, detail) in [
        ("array", 5, "  index 5, but the length is 3\n"),
        ("bounded", 6, "  index 5, but the bounds are -1..1\n"),
        ("range", 7, "  start 1 and count 5, but the length is 3\n"),
        ("finally", 9, "  index 5, but the length is 3\n"),
        ("raised by the program", 11, ""),
    ] {
        let expected = format!("uncaught exception Out_of_bounds\n  raised at main.lam:{line}\n{detail}  in main\n");
        assert_eq!(run(folder.command("./program").arg(case)).failure(70, &[]), expected);
    }
}

#[test]
fn a_failed_test_gives_them_too() {
    let output = Folder::with(&[("main.lam", BAD_INDEXES)]).lamc(&["test", "main.lam"]).stdout;
    let expected = "      main.lam:15: uncaught exception Out_of_bounds\n      index 2, but the length is 2\n";
    assert!(output.contains(expected), "{output}");
}

#[test]
fn a_frame_is_not_repeated_for_each_function_that_was_inlined_into_it() {
    let source = "int fail(int n) { if (n > 0) raise Not_found; return n; }
        int inner(int n) { try { return fail(n); } finally { println(1); } }
        int middle(int n) { try { return inner(n); } finally { println(2); } }
        int outer(int n) { try { return middle(n); } finally { println(3); } }
        void main() { try { outer(Sys::args().length + 1); } with { case e if Sys::args().length > 0: println(e); } }";
    let report = Folder::with(&[("main.lam", source)]).lamc(&["run", "main.lam"]).failure(70, &["in main"]);
    assert!(!report.contains("times"), "{report}");
}
