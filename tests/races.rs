//! Races at run time: what `--race` reports, and that the runtime itself has none.

mod common;

use common::{Folder, Outcome, STRICT, check_all, repository, run};

const COMPILERS: [&str; 2] = ["gcc", "clang"];

fn test_for_races(compiler: &str, file: &str) -> Outcome {
    let folder = Folder::with(&[]);
    let mut command = folder.lamc_command(&["test", "--race", "--cc", compiler]);
    run(command.arg(repository(file)).env("CFLAGS", STRICT))
}

#[test]
#[ignore = "needs clang, and ThreadSanitizer for it and for gcc"]
fn each_race_is_found() {
    for compiler in COMPILERS {
        let outcome = test_for_races(compiler, "tests/races/racy.lam");
        assert!(outcome.stdout.ends_with("0 passed, 9 failed\n"), "{compiler}: {outcome:#?}");
        let reports = outcome.failure(1, &["by another task, through Map::add\n"]);
        assert_eq!(reports.matches("data race:").count(), 9, "{reports}");
        let mut frames = reports.lines().filter(|line| line.starts_with("  "));
        assert!(frames.all(|line| line.contains("(racy.lam:")), "{reports}");
    }
}

#[test]
#[ignore = "needs clang, and ThreadSanitizer for it and for gcc"]
fn programs_without_races_get_no_report() {
    for compiler in COMPILERS {
        assert!(test_for_races(compiler, "tests/races/orderly.lam").success().ends_with("12 passed, 0 failed\n"));
    }
    let files = ["library/shared_containers", "library/net", "tasks/channels", "tasks/groups", "tasks/parallel"];
    check_all(&files, |file| {
        let outcome = test_for_races("gcc", &format!("tests/{file}.lam"));
        if outcome.status == Some(0) { Ok(()) } else { Err(format!("{outcome:#?}")) }
    });
}

#[test]
#[ignore = "needs clang, and ThreadSanitizer for it and for gcc"]
fn a_report_names_both_accesses_and_follows_the_output() {
    let source = r#"struct account { int balance; }
void deposit(account a) {
    a.balance = 5;
}
void main() {
    account a = {balance = 0};
    println("before");
    Task::group(fun (g) {
        Task::spawn(g, fun () => deposit(a));
        _ = "${a.balance}";
    });
}
"#;
    let write = "write by TASK\n  in deposit (bank.lam:3)\n  in main.lambda (bank.lam:9)\n  \
                 started in main.lambda (bank.lam:9)\n";
    let read = "read by the main task\n  in main.lambda (bank.lam:10)\n  in main (bank.lam:8)\n";
    let heading = "data race: two tasks use the same memory, one of them writes, and nothing orders them\n";
    let either = [
        format!("{heading}{}earlier {read}", write.replace("TASK", "a task")),
        format!("{heading}{read}earlier {}", write.replace("TASK", "another task")),
    ];
    let folder = Folder::with(&[("bank.lam", source)]);
    for compiler in COMPILERS {
        folder.lamc(&["build", "--race", "--cc", compiler, "bank.lam"]).success();
        for outcome in [run(&mut folder.command("./bank")), folder.lamc(&["run", "--race", "bank.lam"])] {
            assert_eq!(outcome.stdout, "before\n");
            let report = outcome.failure(70, &[]);
            assert!(either.contains(&report), "{report}");
        }
    }
}

#[test]
#[ignore = "needs ThreadSanitizer for gcc"]
fn other_failures_are_reported_as_usual() {
    for (body, report) in [
        ("raise Failure[\"no\"];", "uncaught exception Failure[\"no\"]"),
        ("println(forever(0));", "stack overflow"),
        ("<int>Channel::t c = Channel::create(0); _ = Channel::receive(c);", "deadlock"),
    ] {
        let source = format!(
            "int forever(int n) => n < 0 ? 0 : forever(n + 1) ^ forever(n + 2);
             void main() => Task::group(fun (g) {{ Task::spawn(g, fun () {{ {body} }}); }});"
        );
        Folder::with(&[("t.lam", &source)]).lamc(&["run", "--race", "--cc", "gcc", "t.lam"]).failure(70, &[report]);
    }
}

#[test]
fn a_compiler_without_the_sanitizer_gets_one_sentence() {
    let script = "case \"$*\" in *-fsanitize=thread*) echo \"error: unsupported option '-fsanitize=thread'\" >&2; \
                  exit 1;; esac\nexec cc \"$@\"\n";
    let folder = Folder::with(&[("t.lam", "void main() {}"), ("plain-cc", script)]);
    let message =
        folder.lamc(&["run", "--race", "--cc", "sh plain-cc", "t.lam"]).failure(1, &["needs ThreadSanitizer"]);
    assert_eq!(message.lines().count(), 1, "{message}");
}

#[test]
fn the_detector_needs_a_dynamic_executable() {
    let folder = Folder::with(&[("t.lam", "void main() {}")]);
    for option in ["--static", "--lib"] {
        folder.lamc(&["build", "--race", option, "t.lam"]).failure(2, &["--race"]);
    }
}

#[test]
fn containers_notice_two_writers() {
    let folder = Folder::with(&[]);
    let outcome = run(folder.lamc_command(&["test"]).arg(repository("tests/races/two_writers.lam")));
    assert!(outcome.success().ends_with("2 passed, 0 failed\n"));
}

#[test]
fn containers_are_guarded_only_where_two_threads_can_meet_in_them() {
    let fill = "void fill() { let v = Vec::create(); Vec::push(v, 1); for (x in v) println(x); }\n";
    let exit_handler = "extern \"stdlib.h\" { i32 atexit(extern *() -> void f); }\nvoid idle() {}\n";
    for (rest, is_guarded) in [
        ("void main() => fill();".to_owned(), false),
        ("void main() { fill(); Sys::sleep(0.0); println(Task::cores()); }".to_owned(), false),
        ("void main() => Parallel::each(0, 1, fun (_) => fill());".to_owned(), true),
        (format!("{exit_handler}void main() {{ atexit(idle); fill(); }}"), false),
        (format!("{exit_handler}void main() {{ atexit(fill); }}"), true),
    ] {
        let c = Folder::with(&[("t.lam", &format!("{fill}{rest}"))]).lamc(&["emit-c", "-O0", "t.lam"]).success();
        assert_eq!(c.contains("lam_guard_"), is_guarded, "{rest}");
    }
}

/// Unlike `--race`, this instruments all of the runtime, and hides none of it.
#[test]
#[ignore = "needs make, clang, and ThreadSanitizer for it and for gcc"]
fn the_runtime_has_no_races() {
    check_all(&COMPILERS, |compiler| {
        // The marker reads cells while the program changes them, and the cards make up for what it misses.
        let folder = Folder::with(&[("by_design", "race_top:GC_mark_from\n")]);
        let source = repository("tests/races/busy_heap.lam");
        run(folder.lamc_command(&["emit-c", "--bundle", "c"]).arg(source)).success();
        let mut make = folder.command("make");
        run(make.args(["-C", "c", &format!("CC={compiler}"), "CFLAGS=-g -gdwarf-4 -fsanitize=thread"])).success();
        let options = "suppressions=by_design report_thread_leaks=0";
        let outcome = run(folder.command("./c/busy_heap").env("TSAN_OPTIONS", options));
        let is_clean = outcome.status == Some(0) && outcome.stdout.ends_with("[1226400, true]\n");
        if is_clean { Ok(()) } else { Err(format!("{compiler}:\n{}{}", outcome.stdout, outcome.stderr)) }
    });
}
