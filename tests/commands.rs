//! The command line, its outputs and its statuses.

mod common;

use common::{Folder, run, run_with_input, run_with_output};
use std::os::unix::ffi::OsStrExt;

const HELLO: &str = "void main() { println(\"hello\"); }\n";

#[test]
fn help_version_and_completions() {
    let folder = Folder::with(&[]);
    assert!(folder.lamc(&["--help"]).success().contains("emit-c"));
    assert_eq!(folder.lamc(&["--version"]).success(), format!("lamc {}\n", env!("CARGO_PKG_VERSION")));
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.lamc(&["completions", shell]).success().contains("bundle"), "{shell}");
    }
}

#[test]
fn a_wrong_command_line_is_status_2() {
    let folder = Folder::with(&[("a.lam", HELLO)]);
    folder.lamc(&[]).failure(2, &["Usage"]);
    folder.lamc(&["biuld", "a.lam"]).failure(2, &["build"]);
    folder.lamc(&["build"]).failure(2, &["FILE.lam"]);
    folder.lamc(&["build", "a.lam", "-O7"]).failure(2, &["7"]);
    folder.lamc(&["build", "a.lam", "b.lam"]).failure(2, &["only the root file"]);
    folder.lamc(&["build", "a.lam", "--lib", "-o", "a.dll"]).failure(2, &["`.a` or `.so`"]);
    folder.lamc(&["run", "a.lam", "input.txt"]).failure(2, &["after `--`"]);
}

#[test]
fn what_is_missing_is_named() {
    let folder = Folder::with(&[("a.lam", HELLO), ("empty.lam", "")]);
    folder.lamc(&["build", "absent.lam"]).failure(1, &["error", "`absent.lam`", "No such file"]);
    folder.lamc(&["run", "a"]).failure(1, &["did you mean `a.lam`?"]);
    folder.lamc(&["test", "."]).failure(1, &["`.` is a folder"]);
    folder.lamc(&["a.lam", "-o", "a"]).failure(2, &["`lamc build a.lam`"]);
    folder.lamc(&["build", "a.lam", "absent.c"]).failure(1, &["`absent.c`"]);
    folder.lamc(&["build", "a.lam", "--cc", "no-such-cc"]).failure(1, &["C compiler `no-such-cc`"]);
    folder.lamc(&["build", "a.lam", "-O0", "-lno_such"]).failure(1, &["library `no_such`"]);
    folder.lamc(&["build", "a.lam", "-O0", "-o", "absent/a"]).failure(1, &["`absent/a`", "No such file"]);
    folder.lamc(&["build", "empty.lam"]).failure(1, &["`main`"]);
}

#[test]
fn check_and_emit_c_need_no_c_compiler_and_check_no_main() {
    let folder = Folder::with(&[("a.lam", HELLO), ("part.lam", "pub int one() => 1;")]);
    run(folder.lamc_command(&["check", "part.lam"]).env("PATH", "/absent")).success();
    let text = run(folder.lamc_command(&["emit-c", "a.lam"]).env("PATH", "/absent")).success();
    folder.lamc(&["emit-c", "a.lam", "-o", "a.c"]).success();
    assert_eq!(folder.read("a.c"), text);
    assert_eq!(folder.lamc(&["emit-c", "a.lam", "-o", "-"]).success(), text);
    let append = "\"$0\" emit-c a.lam -o /dev/stdout >> a.c";
    run(folder.command("sh").args(["-c", append, env!("CARGO_BIN_EXE_lamc")])).success();
    assert_eq!(folder.read("a.c"), text.repeat(2));
}

#[test]
fn diagnostics_have_no_colour_in_a_pipe() {
    let folder = Folder::with(&[("a.lam", "void main() {\n    int n = \"text\";\n}\n")]);
    let report = folder.lamc(&["check", "a.lam"]).failure(1, &["error", "a.lam:2:13"]);
    assert!(!report.contains('\x1b'), "{report}");
}

#[test]
fn build_names_the_executable_after_the_source_and_keeps_it_when_a_later_build_fails() {
    let folder = Folder::with(&[("src/greet.lam", HELLO), ("bad.c", "not C")]);
    let built = folder.lamc(&["build", "src/greet.lam", "--timings"]).failure(0, &["parsing", "linking", "total"]);
    assert!(!built.contains('\r'), "progress is only for terminals: {built}");
    folder.lamc(&["build", "src/greet.lam", "bad.c"]).failure(1, &["cannot compile `bad.c`", "bad.c:1"]);
    folder.write("bad.c", "int main(void) { return 0; }");
    folder.lamc(&["build", "src/greet.lam", "bad.c"]).failure(1, &["`main` is defined twice"]);
    folder.write("src/greet.lam", "void main() { oops }");
    folder.lamc(&["build", "src/greet.lam"]).failure(1, &["error"]);
    assert_eq!(run(&mut folder.command("./greet")).success(), "hello\n");
    assert_eq!(common::case::entries(&folder.path("")).len(), 3, "nothing else is left behind");
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let files = [
        ("a.lam", "import B; void main() { println(B::n); }"),
        ("b.lam", "pub int n = 1;"),
        ("bare", HELLO),
        ("c.c", "#include \"d.h\"\n"),
        ("d.h", "typedef int unused;\n"),
    ];
    let folder = Folder::with(&files);
    std::os::unix::fs::symlink("a.lam", folder.path("link")).unwrap();
    for output in ["a.lam", "./b.lam", "link", "c.c", "d.h"] {
        folder.lamc(&["build", "a.lam", "c.c", "-O0", "-o", output]).failure(1, &["would overwrite the input"]);
    }
    folder.lamc(&["build", "bare"]).failure(1, &["would overwrite the input `bare`"]);
    folder.lamc(&["emit-c", "a.lam", "-o", "b.lam"]).failure(1, &["would overwrite the input `b.lam`"]);
    folder.lamc(&["build", "-o", "a.lam", "bare"]).failure(1, &["name of a source file"]);
    folder.lamc(&["build", "a.lam", "-o", "."]).failure(1, &["is a folder"]);
    for (name, text) in files {
        assert_eq!(folder.read(name), text);
    }
}

#[test]
fn run_passes_on_arguments_input_and_status() {
    let program = "int main() { println(Sys::args()); println(Io::read_line()); eprintln(\"aside\"); return 3; }";
    let folder = Folder::with(&[("a.lam", program)]);
    let outcome = run_with_input(&mut folder.lamc_command(&["run", "a.lam", "-O0", "--", "-o", "a b", ""]), b"line\n");
    assert_eq!(outcome.stdout, "[|\"-o\", \"a b\", \"\"|]\nSome[\"line\"]\n");
    assert_eq!(outcome.failure(3, &[]), "aside\n");
}

#[test]
fn test_runs_the_blocks_of_imports_too_and_takes_a_filter() {
    let folder = Folder::with(&[
        ("a.lam", "import B;\ntest \"wrong sum\" { assert(B::two() + 2 == 5); }\ntest \"later\" { println(\"ran\"); }"),
        ("b.lam", "pub int two() => 2;\ntest \"imported\" { assert(two() == 2); }"),
    ]);
    let all = folder.lamc(&["test", "a.lam", "-O0"]);
    let report = format!("{}{}", all.stdout, all.stderr);
    assert_eq!(all.status, Some(1), "{report}");
    for text in ["wrong sum", "a.lam:2", "4", "5", "ran", "2 passed"] {
        assert!(report.contains(text), "no {text:?} in {report}");
    }
    assert!(!folder.lamc(&["test", "a.lam", "-O0", "import"]).success().contains("ran"));
}

#[test]
fn paths_may_hold_anything() {
    let folder = Folder::with(&[]);
    let place = std::ffi::OsStr::from_bytes(b"-a b'\"$HOME*/ #,\\ \xff\n??");
    let place = std::path::Path::new(place);
    folder.write(place.join("-m $x.lam"), "extern \"h.h\" { i32 seven(); }\nvoid main() { println(seven()); }");
    folder.write(place.join("h.h"), "int seven(void);");
    folder.write(place.join("@h.c"), "int seven(void) { return 7; }");
    let mut build = folder.lamc_command(&["build", "-O0", "-g", "-o", "-out", "--"]);
    build.args([place.join("-m $x.lam"), place.join("@h.c")]).env("CFLAGS", common::STRICT);
    run(build.env("XDG_CACHE_HOME", folder.path("cache, with $pace"))).success();
    assert_eq!(run(&mut folder.command("./-out")).success(), "7\n");
}

#[test]
fn a_file_as_an_editor_saves_it_runs_and_is_pointed_at_rightly() {
    let text = "\u{feff}#!/usr/bin/env lamc\r\nvoid main() {\r\n\tlet 名前 = \"é\"; println(名前);\r\n}";
    let folder = Folder::with(&[("été.lam", text), ("b.lam", "\u{feff}int 名 = x;\r\n")]);
    assert_eq!(folder.lamc(&["run", "été.lam", "-O0"]).success(), "é\n");
    folder.lamc(&["check", "b.lam"]).failure(1, &["b.lam:1:9"]);
}

#[test]
fn cc_may_be_several_words_and_cflags_reach_c_files() {
    let folder = Folder::with(&[
        ("a.lam", "extern \"a.h\" { i32 sum(); const i32 C; }\nvoid main() { println([sum(), C]); }"),
        ("include/a.h", "int sum(void);"),
        ("a.c", "int sum(void) { return A + B + C; }"),
    ]);
    let mut command = folder.lamc_command(&["run", "a.c", "a.lam", "-O2", "-O0", "-I", "include", "-DC=100"]);
    assert_eq!(run(command.env("CC", "env cc -DA=1").env("CFLAGS", "'-DB=(4 + 6)'")).success(), "[111, 100]\n");
}

#[test]
fn a_static_executable_names_no_loader() {
    let folder = Folder::with(&[("a.lam", HELLO)]);
    folder.lamc(&["build", "a.lam", "-O0", "--static"]).success();
    assert_eq!(run(&mut folder.command("./a")).success(), "hello\n");
    let bytes = std::fs::read(folder.path("a")).unwrap();
    assert!(object::Object::section_by_name(&object::File::parse(&bytes[..]).unwrap(), ".interp").is_none());
}

#[test]
fn a_full_output_fails_and_a_closed_one_is_quiet() {
    let folder = Folder::with(&[("a.lam", HELLO), ("many.lam", "void main() { while (true) println(\"y\"); }")]);
    let full = || std::fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
    for (command, status) in [("run", 70), ("emit-c", 1)] {
        let outcome = run_with_output(&mut folder.lamc_command(&[command, "a.lam", "-O0"]), full());
        outcome.failure(status, &["No space left"]);

        let (_, closed) = std::io::pipe().unwrap();
        let outcome = run_with_output(&mut folder.lamc_command(&[command, "many.lam", "-O0"]), closed);
        assert_eq!(outcome.stderr, "", "{command}");
    }
}

#[test]
fn lamc_works_in_a_limited_address_space() {
    let folder = Folder::with(&[("a.lam", HELLO)]);
    for kibibytes in [4 << 20, 1_200_000] {
        let mut shell = folder.command("sh");
        shell.args(["-c", &format!("ulimit -v {kibibytes} && exec \"$0\" run a.lam"), env!("CARGO_BIN_EXE_lamc")]);
        assert_eq!(run(&mut shell).success(), "hello\n");
    }
}

#[test]
fn fmt_refuses_a_huge_file_without_reading_it_all() {
    let folder = Folder::with(&[]);
    std::fs::File::create(folder.path("huge.lam")).unwrap().set_len(1 << 40).unwrap();
    for operand in ["huge.lam", "- < huge.lam"] {
        let script = format!(r#"exec "$0" fmt --check {operand}"#);
        run(folder.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_lamc")]))
            .failure(1, &["larger than 256 MiB"]);
    }
}
