//! Real C libraries, each called through an import alone, with no C and no padding.

mod common;

use common::case::{Build, Case};
use common::{Folder, STRICT, check_all, repository, run, run_with_input};

#[test]
#[ignore = "needs clang, pkg-config, and zlib, SQLite, PCRE2, libuv, GMP, libpng and SDL2"]
fn seven_libraries_under_both_compilers_and_frequent_collections() {
    let cases = Case::all_in(&repository("tests/c_libraries"));
    let flags: [&[&str]; 5] = [&[], &["-O0"], &["--cc", "clang"], &["--cc", "clang", "-O0"], &["--gc-stress"]];
    let builds = flags.map(|arguments| Build { arguments, ..Build::default() });
    let runs: Vec<_> = cases.iter().flat_map(|case| builds.iter().map(move |build| (case, build))).collect();
    check_all(&runs, |(case, build)| case.check(build));
}

fn run_example(folder: &Folder, name: &str, arguments: &[&str], input: &str) -> String {
    let mut command = folder.lamc_command(&["run"]);
    command.arg(repository("examples").join(name)).arg("--").args(arguments).env("CFLAGS", STRICT);
    run_with_input(&mut command, input.as_bytes()).success()
}

#[test]
#[ignore = "needs zlib1g-dev"]
fn gzip_reads_what_the_zlib_example_writes() {
    let (folder, text) = (Folder::with(&[]), "a line with a \0 in it\n".repeat(1000));
    run_example(&folder, "gzip.lam", &["text.gz"], &text);
    assert_eq!(run(folder.command("gzip").args(["-dc", "text.gz"])).success(), text);
}

#[test]
#[ignore = "needs libsqlite3-dev"]
fn the_sqlite_example_binds_values() {
    let output = run_example(&Folder::with(&[]), "sqlite.lam", &[], "");
    assert_eq!(output, "#[[\"Mars\", 2], [\"Earth\", 1]]\nrefused: no such table: comets\n");
}

#[test]
#[ignore = "needs libuv1-dev and pkg-config"]
fn the_timers_example_calls_closures() {
    assert_eq!(run_example(&Folder::with(&[]), "timers.lam", &[], ""), "3\n2\n1\n2\n1\nlift-off\n");
}
