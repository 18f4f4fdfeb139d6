//! `lamc run` sees a change to anything that the C compiler or the linker read, or would now read instead.

mod common;

use common::{Folder, run};
use std::process::Command;

const FROM_LIBRARY: &str = "extern \"n.h\" { i32 n(); }\nvoid main() { println(n()); }";
const FROM_MACRO: &str = "extern \"n.h\" { const i32 N; }\nvoid main() { println(N); }";

fn lamc_run(folder: &Folder, arguments: &[&str], variables: &[(&str, &str)]) -> Command {
    let mut command = folder.lamc_command(&["run", "main.lam", "-O0", "--timings"]);
    command.args(arguments).envs(variables.iter().copied());
    command
}

/// After each script in turn, the program must print the next number from 1, and then run without being built.
#[track_caller]
fn assert_sees_each(folder: &Folder, mut command: Command, changes: &[&str]) {
    // `archive PATH N` makes a library whose function returns N, and `script PATH LINE` makes a shell script.
    let helpers = r#"
        object() { echo "int n(void) { return $1; }" | cc -fPIC -c -x c - -o n.o; }
        archive() { object "$2"; mkdir -p "$(dirname "$1")"; ar rcs "$1" n.o; }
        script() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n%s\n' "$2" > "$1"; chmod +x "$1"; }"#;
    for (number, change) in (1..).zip(changes) {
        folder.shell(&format!("{helpers}\n{change}")).success();
        assert_eq!(run(&mut command).success(), format!("{number}\n"), "after `{change}`");
    }
    let warm = run(&mut command).failure(0, &["searching the cache"]);
    assert!(!warm.contains("parsing"), "{warm}");
}

fn with_library() -> Folder {
    Folder::with(&[("main.lam", FROM_LIBRARY), ("n.h", "int n(void);")])
}

fn with_header(header: &str) -> Folder {
    Folder::with(&[("main.lam", FROM_MACRO), ("n.h", header)])
}

#[test]
fn a_static_library_changes_or_is_shadowed_however_it_is_found() {
    let changes = ["archive 'la te/libn.a' 1", "archive 'la te/libn.a' 2", "archive early/libn.a 3"];
    for (arguments, variables) in [
        (&["-ln"][..], &[("CFLAGS", "-Learly -L 'la te'")][..]),
        (&["-ln"], &[("LIBRARY_PATH", "early:la te")]),
        (&["-l", ":libn.a", "-Learly", "-Lla te"], &[]),
    ] {
        let folder = with_library();
        assert_sees_each(&folder, lamc_run(&folder, arguments, variables), &changes);
    }
}

#[test]
fn a_linker_script_a_thin_archive_and_a_new_shared_library() {
    let folder = with_library();
    let changes = [
        "archive lib/libone.a 1; archive lib/libtwo.a 2; echo 'INPUT(-lone)' > lib/libn.a",
        "echo 'INPUT(-ltwo)' > lib/libn.a",
        "object 3; rm lib/libtwo.a; ar rcsT lib/libtwo.a n.o",
        "object 4",
        "object 5; cc -shared n.o -o lib/libn.so; object 4",
    ];
    assert_sees_each(&folder, lamc_run(&folder, &["-ln", "-Llib"], &[]), &changes);
}

#[test]
fn a_linker_that_cannot_list_its_inputs_links_at_each_run() {
    let folder = with_library();
    let refusal = "case \"$*\" in *--dependency-file*) echo unrecognized option --dependency-file >&2; exit 1;; esac";
    folder.write("old-cc", format!("{refusal}\nexec cc \"$@\""));
    for number in [1, 2] {
        folder
            .shell(&format!("echo 'int n(void) {{ return {number}; }}' > n.c; cc -c n.c; ar rcs libn.a n.o"))
            .success();
        let mut command = lamc_run(&folder, &["-ln", "-L.", "--cc", "sh old-cc"], &[]);
        assert_eq!(run(&mut command).success(), format!("{number}\n"));
    }
}

#[test]
fn has_include_finds_a_new_header_or_loses_one() {
    let header = "#define WANTED <third.h>\n\
        #if __has_include(WANTED)\n#define N 4\n\
        #elif __has_include(<deep/second.h>)\n#define N 3\n\
        #elif __has_include(\"first.h\")\n#define N 2\n\
        #elif __has_include(\"start.h\")\n#define N 1\n\
        #else\n#define N 5\n#endif\n";
    let folder = with_header(header);
    let changes = [
        "touch start.h",
        "touch first.h",
        "mkdir -p new/deep; touch new/deep/second.h",
        "touch new/third.h",
        "rm -r new first.h start.h",
    ];
    assert_sees_each(&folder, lamc_run(&folder, &[], &[("CFLAGS", "-isystem new")]), &changes);
}

#[test]
fn a_nested_header_is_shadowed_from_any_earlier_folder() {
    let folder = with_header("#include \"sub/outer.h\"\n");
    folder.write("sub/outer.h", "#include \"inner.h\"\n");
    let define = |folder: &str, n: usize| format!("mkdir -p {folder}; echo '#define N {n}' > {folder}/inner.h");
    let changes: Vec<_> =
        ["path", "flags", "option", "sub"].into_iter().zip(1..).map(|(at, n)| define(at, n)).collect();
    let command = lamc_run(&folder, &["-Ioption"], &[("CFLAGS", "-Iflags"), ("CPATH", "path")]);
    assert_sees_each(&folder, command, &changes.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn response_files_and_forced_headers() {
    let folder = with_header("");
    let changes = [
        "echo @inner > outer; echo -DN=1 > inner",
        "echo -DN=2 > inner",
        "echo '-include forced.h' > outer; echo '#define N 3' > forced.h",
        "echo '#define N 4' > forced.h",
    ];
    assert_sees_each(&folder, lamc_run(&folder, &[], &[("CFLAGS", "@outer")]), &changes);
}

#[test]
fn what_a_wrapper_script_runs_and_reads() {
    let folder = with_header("");
    let changes = [
        r#"script bin/outer 'echo >> log; exec "$(dirname "$0")/inner" "$@"'; script bin/inner 'exec cc -DN=1 "$@"'"#,
        r#"script bin/inner 'exec cc -DN=2 "$@"'"#,
        r#"script bin/inner 'exec cc -DN=${NUMBER:-3} "$@"'"#,
    ];
    let arguments = ["--cc", "bin/outer"];
    assert_sees_each(&folder, lamc_run(&folder, &arguments, &[]), &changes);
    assert_eq!(run(&mut lamc_run(&folder, &arguments, &[("NUMBER", "4")])).success(), "4\n");
}

#[test]
#[ignore = "needs ccache"]
fn a_new_compiler_or_header_behind_a_link_to_ccache() {
    let folder = with_header("#if __has_include(\"new.h\")\n#undef N\n#define N 3\n#endif\n");
    let changes = [
        r#"mkdir links; ln -s "$(command -v ccache)" links/my-gcc; script real/my-gcc 'exec gcc -DN=1 "$@"'"#,
        r#"script real/my-gcc 'exec gcc -DN=2 -DNEWER "$@"'"#,
        "touch new.h",
    ];
    let [links, real, cache] = ["links", "real", "ccache"].map(|name| folder.path(name).display().to_string());
    let path = format!("{links}:{real}:{}", std::env::var("PATH").unwrap());
    let variables = [("PATH", &path[..]), ("CCACHE_DIR", &cache), ("CC", "my-gcc")];
    assert_sees_each(&folder, lamc_run(&folder, &[], &variables), &changes);
}

#[test]
fn the_temporary_objects_of_link_time_optimisation_are_not_inputs() {
    let folder = with_header("#define N 1");
    assert_sees_each(&folder, lamc_run(&folder, &[], &[("CFLAGS", "-flto")]), &["true"]);
}

#[test]
#[ignore = "compiles the runtime twice"]
fn a_runtime_with_assertions_is_compiled_again_when_a_header_changes() {
    let folder = Folder::with(&[("main.lam", "void main() { Gc::collect(); }")]);
    let flags = [("CFLAGS", "-DGC_ASSERTIONS -include mark.h")];
    for number in [1, 2] {
        let mark = format!("__attribute__((constructor)) static void mark(void) {{ __builtin_puts(\"{number}\"); }}");
        folder.write("mark.h", format!("#ifdef GC_ASSERTIONS\n{mark}\n#endif\n"));
        // The program is one unit, so any further marks are the runtime's.
        let marks = run(&mut lamc_run(&folder, &[], &flags)).success();
        assert!(marks.lines().count() > 1 && marks.lines().all(|mark| mark == number.to_string()), "{marks}");
    }
}
