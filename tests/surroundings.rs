//! lamc under what a parent process can leave it: ignored signals, closed streams and limits on memory.

mod common;

use common::{Folder, Outcome, TIME_LIMIT, run, spawn_watched};
use std::io::Read;

const HELLO: &str = "void main() { println(\"hello\"); }\n";

/// Runs a script in which `$0` is lamc.
fn shell(folder: &Folder, script: &str) -> Outcome {
    run(folder.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_lamc")]))
}

#[test]
fn lamc_builds_with_sigchld_ignored_and_the_program_inherits_ignored_signals() {
    let header = "#include <signal.h>\n#define IS_IGNORED(n) ((_Bool)(signal(n, SIG_DFL) == SIG_IGN))\n";
    let program = "extern \"own.h\" { bool IS_IGNORED(i32 n); const i32 SIGCHLD; const i32 SIGPIPE; }
        void main() { println([IS_IGNORED(SIGCHLD), IS_IGNORED(SIGPIPE)]); }";
    let folder = Folder::with(&[("a.lam", program), ("own.h", header)]);
    assert_eq!(shell(&folder, "env --ignore-signal=CHLD,PIPE \"$0\" run a.lam -O0").success(), "[true, true]\n");
    assert!(shell(&folder, "\"$0\" run a.lam -O0").success().starts_with("[false, "));
}

#[test]
fn a_closed_stream_fails_only_the_command_that_needs_it() {
    let folder = Folder::with(&[("a.lam", HELLO), ("wrong.lam", "int n = x;")]);
    shell(&folder, "\"$0\" emit-c a.lam >&-").failure(1, &["cannot write to standard output"]);
    shell(&folder, "\"$0\" run a.lam -O0 >&-").failure(70, &["standard output"]);
    shell(&folder, "\"$0\" check wrong.lam 2>&-").failure(1, &[]);
    assert_eq!(shell(&folder, "\"$0\" build a.lam -O0 --timings <&- >&- 2>&- && ./a").success(), "hello\n");

    let (_, unread) = std::io::pipe().unwrap();
    let (mut lamc, _watchdog) = spawn_watched(TIME_LIMIT, folder.lamc_command(&["check", "wrong.lam"]).stderr(unread));
    assert_eq!(lamc.wait().unwrap().code(), Some(1));
}

#[test]
fn output_that_does_not_block_is_waited_for() {
    let program = format!("void main() {{ println(\"{}\"); }}", "long ".repeat(200_000));
    let folder = Folder::with(&[("a.lam", &program)]);
    let (mut reader, writer) = std::io::pipe().unwrap();
    rustix::io::ioctl_fionbio(&writer, true).unwrap();
    let (mut lamc, _watchdog) = spawn_watched(TIME_LIMIT, folder.lamc_command(&["emit-c", "a.lam"]).stdout(writer));
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    assert!(lamc.wait().unwrap().success());
    assert_eq!(text, folder.lamc(&["emit-c", "a.lam"]).success());
}

#[test]
fn running_out_of_memory_is_one_sentence() {
    let folder = Folder::with(&[("a.lam", HELLO), ("starved", "echo 'cc1: out of memory' >&2; exit 1")]);
    std::fs::File::create(folder.path("large.lam")).unwrap().set_len(250 << 20).unwrap();
    for script in ["ulimit -v 250000; \"$0\" check large.lam", "\"$0\" build a.lam --cc 'sh starved'"] {
        let report = shell(&folder, script).failure(1, &["ran out of memory"]);
        assert_eq!(report.lines().count(), 1, "{report}");
    }
}

#[test]
fn a_compiler_from_another_folder_keeps_its_own_linker() {
    let folder = Folder::with(&[("a.lam", HELLO)]);
    let script = r#"mkdir bin
        printf '#!/bin/sh\ncase "$*" in *-fuse-ld*) exit 1;; esac\nexec %s "$@"\n' "$(command -v cc)" > bin/cc
        chmod +x bin/cc; PATH="$PWD/bin:$PATH" "$0" run a.lam -O0"#;
    assert_eq!(shell(&folder, script).success(), "hello\n");
}

#[test]
fn under_any_limit_on_memory_lamc_works_or_says_that_it_cannot() {
    let deep = format!("void main() {{ println({}1{}); }}", "-(".repeat(4000), ")".repeat(4000));
    let folder = Folder::with(&[("a.lam", HELLO), ("deep.lam", &deep)]);
    for (option, mebibytes) in ["-v", "-d"].into_iter().flat_map(|option| (5..12).map(move |n| (option, 3 << (n - 1))))
    {
        for file in ["a.lam", "deep.lam"] {
            let outcome = shell(&folder, &format!("ulimit {option} {}; \"$0\" emit-c {file}", mebibytes << 10));
            let may_run_out = mebibytes < if file == "a.lam" { 150 } else { 1000 };
            let ran_out = outcome.status == Some(1) && outcome.stderr.starts_with("error: lamc ran out of memory");
            let worked = outcome.status == Some(0);
            assert!(worked || (ran_out && may_run_out), "{file}, {option} {mebibytes} MiB: {}", outcome.stderr);
        }
    }
}
