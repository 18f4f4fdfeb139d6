//! `lamc run` rebuilds exactly when it must, whatever has happened to its cache.

mod common;

use common::case::entries;
use common::{Folder, run};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

const HELLO: &str = "void main() { println(\"hello\"); }\n";

/// `lamc run main.lam`, with a cache in the folder.
fn command(folder: &Folder, arguments: &[&str]) -> Command {
    let mut command = folder.lamc_command(&["run", "main.lam", "-O0", "--timings"]);
    command.args(arguments).env("XDG_CACHE_HOME", folder.path("cache"));
    command
}

#[track_caller]
fn assert_run(command: &mut Command, output: &str, builds: bool) {
    let outcome = run(command);
    assert_eq!(outcome.stderr.contains("parsing"), builds, "{}", outcome.stderr);
    assert_eq!(outcome.success(), output);
}

/// The script is written by a child, so that no other test's child can inherit it open and make it busy.
fn write_compiler(folder: &Folder, script: &str) {
    run(folder.command("sh").args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$0\" > cc.sh; chmod +x cc.sh", script]))
        .success();
}

#[test]
fn a_change_to_any_input_rebuilds() {
    let folder = Folder::with(&[
        (
            "main.lam",
            "import Part; extern \"a.h\" { const i32 A; i32 b(); }\nvoid main() { println([Part::n, A, b()]); }",
        ),
        ("part.lam", "pub int n = 1;"),
        ("a.h", "#include \"deep/inner.h\"\nint b(void);"),
        ("deep/inner.h", "#define A 1"),
        ("b.c", "#include \"b.h\"\nint b(void) { return B; }"),
        ("b.h", "#define B 1"),
    ]);
    let command = || command(&folder, &["b.c"]);
    assert_run(&mut command(), "[1, 1, 1]\n", true);
    assert_run(&mut command(), "[1, 1, 1]\n", false);
    for (file, text, output) in [
        ("part.lam", "pub int n = 2;", "[2, 1, 1]\n"),
        ("deep/inner.h", "#define A 2", "[2, 2, 1]\n"),
        ("b.h", "#define B 2", "[2, 2, 2]\n"),
        ("b.c", "int b(void) { return 3; }", "[2, 2, 3]\n"),
    ] {
        // The same size and date do not hide a change.
        let date = fs::metadata(folder.path(file)).unwrap().modified().unwrap();
        folder.write(file, text);
        File::open(folder.path(file)).unwrap().set_modified(date).unwrap();
        assert_run(&mut command(), output, true);
    }
    assert_run(&mut command(), "[2, 2, 3]\n", false);
}

#[test]
fn a_file_that_appears_in_front_of_another_rebuilds() {
    let folder = Folder::with(&[
        ("main.lam", "import Int; extern \"a.h\" { const i32 A; }\nvoid main() { println([Int::MAX > 0, A]); }"),
        ("include/a.h", "#define A 1"),
    ]);
    let command = || command(&folder, &["-Iinclude"]);
    assert_run(&mut command(), "[true, 1]\n", true);
    folder.write("int.lam", "pub int MAX = 0;");
    assert_run(&mut command(), "[false, 1]\n", true);
    folder.write("a.h", "#define A 2");
    assert_run(&mut command(), "[false, 2]\n", true);
}

#[test]
fn other_flags_another_compiler_or_another_lamc_rebuild() {
    let folder = Folder::with(&[("main.lam", HELLO)]);
    write_compiler(&folder, "exec cc \"$@\"");
    assert_run(&mut command(&folder, &["--cc", "./cc.sh"]), "hello\n", true);
    assert_run(&mut command(&folder, &["--cc", "./cc.sh"]), "hello\n", false);
    assert_run(&mut command(&folder, &["--cc", "./cc.sh", "-g"]), "hello\n", true);
    assert_run(command(&folder, &["--cc", "./cc.sh"]).env("CFLAGS", "-DX"), "hello\n", true);
    write_compiler(&folder, "exec cc -DNEWER \"$@\"");
    assert_run(&mut command(&folder, &["--cc", "./cc.sh"]), "hello\n", true);

    run(folder.command("cp").args([env!("CARGO_BIN_EXE_lamc"), "lamc"])).success();
    let mut copy = folder.command("./lamc");
    copy.args(command(&folder, &["--cc", "./cc.sh"]).get_args()).env("XDG_CACHE_HOME", folder.path("cache"));
    assert_run(&mut copy, "hello\n", true);
}

#[test]
fn eight_runs_at_once_all_succeed() {
    let folder = Folder::with(&[("main.lam", HELLO)]);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(run(&mut command(&folder, &[])).success(), "hello\n"));
        }
    });
}

#[test]
fn damage_is_mended() {
    let folder = Folder::with(&[("main.lam", HELLO)]);
    assert_run(&mut command(&folder, &[]), "hello\n", true);
    let damages: [fn(&std::path::Path) -> std::io::Result<()>; 4] = [
        |file| File::options().write(true).open(file)?.set_len(fs::metadata(file)?.len() / 2),
        |file| fs::write(file, fs::read(file)?.iter().map(|byte| byte ^ 1).collect::<Vec<_>>()),
        |file| fs::set_permissions(file, Permissions::from_mode(0o000)),
        |file| fs::remove_file(file).and_then(|()| fs::create_dir(file)),
    ];
    for damage in damages {
        let all = entries(&folder.path("cache/lamc")).into_iter();
        for file in all.flat_map(|path| if path.is_dir() { entries(&path) } else { vec![path] }) {
            damage(&file).unwrap();
        }
        assert_run(&mut command(&folder, &[]), "hello\n", true);
    }
    assert_run(&mut command(&folder, &[]), "hello\n", false);
}

#[test]
fn a_killed_build_loses_and_blocks_nothing() {
    let folder = Folder::with(&[("main.lam", HELLO), ("main", "earlier")]);
    // Ends its parent, lamc, once the linker has written the executable.
    write_compiler(
        &folder,
        "cc \"$@\" || exit; case \"$*\" in *--gc-sections*) [ -z \"$STOP\" ] || kill -9 $PPID;; esac",
    );
    let build = || folder.lamc_command(&["build", "main.lam", "-O0", "--cc", "./cc.sh"]);
    assert_eq!(run(build().env("STOP", "yes")).status, None);
    assert_eq!(folder.read("main"), "earlier");
    assert_eq!(entries(&folder.path("")).len(), 3);
    run(&mut build()).success();
    assert_eq!(run(&mut folder.command("./main")).success(), "hello\n");
}

#[test]
fn without_a_writable_home_the_cache_is_a_private_temporary_folder() {
    // Not even root can make a folder below a file.
    let folder = Folder::with(&[("main.lam", HELLO), ("home", "")]);
    let name = format!("tmp/lamc-{}", rustix::process::geteuid().as_raw());
    fs::create_dir_all(folder.path(&name)).unwrap();
    fs::set_permissions(folder.path(&name), Permissions::from_mode(0o777)).unwrap();
    for builds in [true, false] {
        let mut command = command(&folder, &[]);
        command.env_remove("XDG_CACHE_HOME").env("HOME", folder.path("home")).env("TMPDIR", folder.path("tmp"));
        assert_run(&mut command, "hello\n", builds);
    }
    assert_eq!(fs::metadata(folder.path(&name)).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn what_was_used_longest_ago_makes_room() {
    let folder = Folder::with(&[("main.lam", HELLO), ("cache/lamc/scratch-killed/unit.o", "")]);
    let age =
        |file: File, hours: u64| file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
    for (name, hours) in [("older", 2), ("newer", 1)] {
        let sparse = File::create(folder.path("cache/lamc").join(name)).unwrap();
        sparse.set_len(200 << 20).unwrap();
        age(sparse, hours);
    }
    age(File::open(folder.path("cache/lamc/scratch-killed")).unwrap(), 48);
    assert_run(&mut command(&folder, &[]), "hello\n", true);
    let kept = ["older", "newer", "scratch-killed"].map(|name| folder.path("cache/lamc").join(name).exists());
    assert_eq!(kept, [false, true, false]);
}
