//! Builds and runs everything in `tests/programs/`. `PROGRAM=text` picks those whose path holds the text.

mod common;

use common::case::{Build, Case};

fn check_programs(builds: &[Build], one_in: usize) {
    let wanted = std::env::var("PROGRAM").unwrap_or_default();
    let mut cases = Case::all_in(&common::repository("tests/programs"));
    cases.retain(|case| case.source.to_string_lossy().contains(&wanted));
    let runs = cases.iter().step_by(one_in).flat_map(|case| builds.iter().map(move |build| (case, build)));
    let runs: Vec<_> = runs.filter(|(case, build)| case.suits(build)).collect();
    common::check_all(&runs, |(case, build)| case.check(build));
}

fn with(arguments: &'static [&'static str]) -> Build {
    Build { arguments, ..Build::default() }
}

#[test]
fn at_both_levels() {
    check_programs(&[Build::UNOPTIMISED, Build::OPTIMISED], 1);
}

/// Only a divided program is written tersely.
#[test]
fn a_sample_divided_and_unoptimised() {
    check_programs(&[with(&["-O0", "--force-units", "2"])], 7);
}

#[test]
#[ignore = "needs clang"]
fn under_clang() {
    check_programs(&[with(&["--cc", "clang", "-O0"]), with(&["--cc", "clang"])], 1);
}

#[test]
#[ignore = "needs gcc-aarch64-linux-gnu and qemu-user"]
fn a_sample_on_aarch64() {
    let build = with(&["--cc", "aarch64-linux-gnu-gcc", "--static"]);
    check_programs(&[Build { emulator: Some("qemu-aarch64"), ..build }], 3);
}

#[test]
#[ignore = "needs time to build a second runtime"]
fn with_frequent_collections() {
    check_programs(&[with(&["--gc-stress"])], 1);
}

#[test]
#[ignore = "needs ThreadSanitizer"]
fn a_sample_under_the_race_detector() {
    check_programs(&[with(&["--race", "-O0"])], 3);
}

#[test]
#[ignore = "needs libubsan"]
fn without_undefined_behaviour() {
    check_programs(&[Build { c_flags: "-fsanitize=undefined -fno-sanitize-recover=all", ..Build::OPTIMISED }], 1);
}
