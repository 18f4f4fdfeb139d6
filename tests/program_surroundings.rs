//! Programs in unusual surroundings: closed and non-blocking descriptors, inherited signal settings, and limits.

mod common;

use common::{Folder, Outcome, STRICT, repository, run};
use std::sync::LazyLock;

/// `tests/program_surroundings/main.lam`, whose first argument names what it does. It is built once.
static PROGRAM: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = Folder::with(&[]);
    let mut command = folder.lamc_command(&["build", "-o", "program"]);
    command.args(["main.lam", "helpers.c"].map(|name| repository("tests/program_surroundings").join(name)));
    run(command.env("CFLAGS", STRICT)).success();
    std::fs::read(folder.path("program")).unwrap()
});

/// Runs a script in a folder that holds `./program`.
fn shell(script: &str) -> Outcome {
    let folder = Folder::with(&[]);
    folder.write("built", &*PROGRAM);
    // A file that this process has written may still be open in another test's child, and could not be run.
    run(folder.command("bash").args(["-c", &format!("install built program && {{ {script}\n}}")]))
}

#[test]
fn a_closed_pipe_ends_the_program_quietly_with_its_files_written() {
    for disposition in ["--default-signal=PIPE", "--ignore-signal=PIPE", "--block-signal=PIPE"] {
        let script = format!("env {disposition} ./program endless | head -n 1; echo $PIPESTATUS; cat file");
        let outcome = shell(&script);
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("0\n141\nkept\n", ""), "{disposition}");
    }
    assert_eq!(shell("./program endless_in_c | head -n 1; cat file").success(), "0\nkept\n");
    assert_eq!(shell("./program endless_to_file | head -n 1; cat file").success(), "0\nkept\n");
}

#[test]
fn a_closed_pipe_does_not_hide_a_failure() {
    let outcome = shell("./program raises_at_closed_pipe; echo $?; cat file");
    assert!(outcome.stderr.starts_with("uncaught exception Failure[\"late\"]"), "{outcome:?}");
    assert_eq!(outcome.stdout, "70\nkept\n");
}

#[test]
fn other_programs_are_still_ended_by_a_closed_pipe() {
    let outcome = shell("./program run bash -c 'yes | head -n 1; echo $PIPESTATUS'");
    assert_eq!(outcome.success(), "y\n141\n0\n");
}

#[test]
fn a_write_past_the_limit_on_file_size_raises() {
    shell("ulimit -f 1; ./program endless > output").failure(70, &["Io_error", "File too large"]);
}

#[test]
fn no_file_takes_the_place_of_a_closed_standard_descriptor() {
    let outcome = shell("./program chatters >&-; echo $?; cat file c_file");
    assert!(outcome.stderr.contains("standard output: Bad file descriptor"), "{outcome:?}");
    assert_eq!(outcome.stdout, "70\nkept\nkept by C\n");
    assert_eq!(shell("./program chatters 2>&- >/dev/null; cat file c_file").success(), "kept\nkept by C\n");
    shell("./program reads <&-").failure(70, &["standard input: Bad file descriptor"]);
    assert_eq!(shell("./program closes_output; cat file").success(), "kept\n");
}

#[test]
fn output_waits_for_a_non_blocking_pipe() {
    let numbers: String = (0..100_000).map(|n| format!("{n}\n")).collect();
    let expected = format!("{numbers}{}\n", "x".repeat(300_000));
    for buffering in ["", "stdbuf -oL", "stdbuf -o0", "stdbuf -o512"] {
        let output = shell(&format!("{buffering} ./program floods | (sleep 0.1; cat)")).success();
        assert!(output == expected, "{buffering}: {} bytes of {}", output.len(), expected.len());
    }
    assert!(shell("./program floods_with_c | (sleep 0.1; cat)").success() == numbers);
    let report = shell("./program floods_and_raises 2>&1 | (sleep 0.1; cat)").success();
    assert!(report.starts_with(&format!("uncaught exception Failure[\"{}\"]\n  raised at", "x".repeat(300_000))));
}

#[test]
fn output_goes_on_after_a_signal() {
    let numbers: String = (0..100_000).map(|n| format!("{n}\n")).collect();
    assert!(shell("./program interrupted | (sleep 0.1; cat)").success() == numbers);
}

#[test]
fn input_waits_for_a_non_blocking_pipe() {
    let outcome = shell("(sleep 0.1; echo one; sleep 0.1; echo two) | ./program reads");
    assert_eq!(outcome.success(), "#[\"one\", \"two\"]\n");
}

#[test]
fn stdbuf_chooses_the_buffering() {
    for (buffering, expected) in [("", ""), ("stdbuf -oL", "line\n"), ("stdbuf -o0", "line\npart")] {
        assert_eq!(shell(&format!("{buffering} ./program vanishes")).success(), expected);
    }
}

#[test]
fn printing_takes_the_lock_once_there_are_threads() {
    let output = shell("./program beside_a_thread").success();
    let count = |wanted| output.lines().filter(|&line| line == wanted).count();
    assert_eq!((count("from Lam"), count("from a thread"), output.lines().count()), (200_000, 200_000, 400_000));
}

#[test]
fn an_ignored_child_signal_does_not_lose_the_status() {
    assert_eq!(shell("env --ignore-signal=CHLD ./program run sh -c 'exit 3'").success(), "3\n");
    assert_eq!(shell("env --ignore-signal=CHLD ./program forks").success(), "4\n");
}

#[test]
fn utc_does_not_depend_on_the_local_zone() {
    let utc = "1000000000 %s 001000000000 +0000 GMT Sun Sep  9 01:46:40 2001 %";
    let local = "1000000000 %s 001000000000 -0500 EST Sat Sep  8 20:46:40 2001 %";
    assert_eq!(shell("TZ=EST5 ./program times").success(), format!("{utc}\n{local}\n"));
}

#[test]
fn the_stack_does_not_count_as_data() {
    assert_eq!(shell("ulimit -d 60000; ./program recurses").success(), "5000000\n");
    shell("ulimit -d 60000; ./program hoards").failure(70, &["out of memory"]);
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_finds_nothing_in_a_program_that_collects() {
    let outcome = shell("valgrind -q --error-exitcode=1 ./program collects");
    assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()), (Some(0), "20000\n", ""));
}

#[test]
fn a_containers_limit_is_the_lowest_of_its_groups() {
    let folder = Folder::with(&[
        ("mounts/outer/memory.max", "3000\n"),
        ("mounts/outer/inner/memory.max", "max\n"),
        ("mounts/outer/inner/small/memory.max", "2000\n"),
        ("mounts/free/memory.max", "max\n"),
        ("mounts/memory/memory.limit_in_bytes", "9000\n"),
        ("mounts/memory/job/memory.limit_in_bytes", "5000\n"),
        ("mounts/memory/job/step/memory.limit_in_bytes", "9223372036854771712\n"),
    ]);
    folder.write("built", &*PROGRAM);
    run(folder.command("install").args(["built", "program"])).success();
    for (membership, expected) in [
        ("0::/outer/inner\n", 3000),
        ("0::/outer/inner/small\n", 2000),
        ("0::/free\n", -1),
        ("0::/\n", -1),
        ("5:cpu:/outer\n4:memory:/job/step\n0::/\n", 5000),
        ("4:hugetlb,memory:/docker/abc\n", 9000),
        ("4:memory:/docker/abc/job\n", 5000),
        ("nonsense\n\n4:memory\n4:memory:", 9000),
    ] {
        folder.write("membership", membership);
        assert_eq!(run(folder.command("./program").arg("limit")).success(), format!("{expected}\n"), "{membership}");
    }
}
