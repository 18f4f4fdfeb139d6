//! Tests the runtime by itself, through the C programs in `tests/runtime/`.

mod common;

use common::{Folder, Outcome, STRICT, repository, run, run_with_input};
use lamc::internal::embedded;
use std::fmt::{LowerExp, Write};
use std::path::Path;
use std::process::Command;
use std::str::FromStr;

/// One of the C programs, built in a folder that also holds the runtime's sources.
struct Program(Folder);

impl Program {
    /// Links with the prebuilt archive, in which any `units` are replaced by ones compiled with `flags`.
    fn build_with(compiler: &str, name: &str, units: &[&str], flags: &[&str]) -> Self {
        let folder = Folder::with(&[]);
        let sources = if units.is_empty() { embedded::HEADERS } else { embedded::SOURCES };
        for file in sources {
            folder.write(file.path, file.text);
        }
        folder.write("liblam.a", embedded::ARCHIVE);
        let mut command = folder.command(compiler);
        command.args(embedded::FLAGS).args(STRICT.split(' ')).args(flags).args(units);
        command.args(embedded::INCLUDE_FOLDERS.iter().map(|path| format!("-I{path}")));
        command.arg(format!("-DSTRESSED_TEST={}", u8::from(flags.contains(&embedded::STRESS_FLAG))));
        command.arg(repository("tests/runtime").join(Path::new(name).with_extension("c")));
        command.args((units != embedded::UNITS).then_some("liblam.a")).args(embedded::LINK_FLAGS);
        run(command.args(["-o", "program"])).success();
        Self(folder)
    }

    fn build(name: &str) -> Self {
        Self::build_with("cc", name, &[], &[])
    }

    fn command(&self, case: &str) -> Command {
        let mut command = self.0.command("./program");
        command.arg(case);
        command
    }

    fn run(&self, case: &str) -> Outcome {
        run(&mut self.command(case))
    }

    fn shell(&self, script: &str) -> Outcome {
        run(self.0.command("sh").args(["-c", script]))
    }

    fn passes(&self, cases: &[&str]) {
        for case in cases {
            let outcome = self.run(case);
            assert_eq!(outcome.status, Some(0), "{case}: {}", outcome.stderr);
        }
    }
}

// ---- The heap ----

const LIVENESS_CASES: &[&str] = &[
    "graph",
    "every_size",
    "interior_pointers",
    "copied_range",
    "retained_values",
    "deep_stack",
    "cells_in_hand",
    "stores_from_c",
    "finalizers",
    "many_handles",
    "sparse_blocks",
];

#[test]
fn the_heap_keeps_what_is_reachable_and_no_more() {
    let program = Program::build("heap");
    program.passes(LIVENESS_CASES);
    program.passes(&["stays_small", "shrinks"]);
}

#[test]
fn a_large_heap_is_marked_while_the_program_changes_it() {
    let program = Program::build("heap");
    let cores = program.shell("nproc").success();
    assert_eq!(program.run("large_heap").success(), if cores == "1\n" { "alone" } else { "helped" });
    let on_one_core = "taskset -c $(taskset -cp $$ | sed 's/.*[ ,-]//') ./program large_heap";
    assert_eq!(program.shell(on_one_core).success(), "alone");
    program.passes(&["forks", "sparse_blocks_in_large_heap", "scattered_survivors", "leaves_main_thread"]);
}

#[test]
fn the_stress_build_passes_sound_programs_and_catches_broken_rules() {
    let program = Program::build_with("cc", "heap", &["heap.c"], &[embedded::STRESS_FLAG, "-O1"]);
    program.passes(LIVENESS_CASES);
    let outcome = program.run("untouched_stores");
    assert!(outcome.stderr.contains("stored without lam_touch"), "{outcome:?}");
    let outcome = program.run("allocates_twice");
    assert!(outcome.stderr.contains("without being told of the roots"), "{outcome:?}");
}

#[test]
fn boehms_own_assertions_hold() {
    let program = Program::build_with("cc", "heap", &["heap.c"], &["-DGC_ASSERTIONS", "-O1"]);
    program.passes(LIVENESS_CASES);
    program.passes(&["stays_small", "shrinks"]);
}

#[test]
#[ignore = "needs more than 4 GiB of memory"]
fn the_write_barrier_holds_in_a_heap_larger_than_the_card_table() {
    Program::build("heap").passes(&["beyond_four_gibibytes"]);
}

#[test]
fn running_out_of_memory_is_reported() {
    let program = Program::build("heap");
    let outcome = program.shell("ulimit -v 300000 && ./program exhausts_memory");
    assert_eq!(outcome.stdout, "before\n");
    assert_eq!(outcome.failure(70, &[]), "out of memory\n");
    program.run("absurd_array").failure(70, &["out of memory"]);
    program.shell("ulimit -v 4194304 && ./program deep_stack").success();
}

#[test]
fn libraries_share_a_heap_on_their_hosts_stack() {
    Program::build("host").passes(&[""]);
}

// ---- Text ----

/// Bit patterns that are well spread, and the same on every run.
fn scattered(count: u64) -> impl Iterator<Item = u64> {
    (1..=count).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// Pairs each value's bits with the line that the runtime writes for it.
fn written(program: &Program, letter: char, values: impl Iterator<Item = u64>) -> Vec<(u64, String)> {
    let values: Vec<u64> = values.collect();
    let mut input = String::new();
    for bits in &values {
        writeln!(input, "{letter} {bits:x}").unwrap();
    }
    let output = run_with_input(&mut program.command("numbers"), input.as_bytes()).success();
    assert_eq!(output.lines().count(), values.len());
    values.into_iter().zip(output.lines().map(String::from)).collect()
}

/// Rust's `{:?}` has the same format. When a float lies just halfway between two shortest texts, Rust takes the greater
/// and Lam the even one.
#[track_caller]
fn assert_shortest<F: LowerExp + FromStr + PartialEq + std::fmt::Debug>(value: F, text: &str) {
    let expected = format!("{value:?}").to_lowercase();
    if text != expected {
        let exact = format!("{value:.60e}");
        let is_halfway = exact.split('e').next().unwrap().trim_end_matches('0').ends_with('5');
        assert!(
            is_halfway && text.len() == expected.len() && text.parse().ok() == Some(value),
            "{text} for {expected}"
        );
    }
}

#[test]
fn numbers_are_written_as_rust_writes_them() {
    let program = Program::build("text");
    let edges = (0..20).map(|power| 10u64.pow(power)).chain([1 << 63]);
    let integers = edges.flat_map(|n| [n - 1, n, n.wrapping_neg()]).chain(scattered(5000).map(|n| n >> (n % 64)));
    let integers: Vec<u64> = integers.collect();
    for (bits, text) in written(&program, 'i', integers.iter().copied()) {
        assert_eq!(text, (bits as i64).to_string());
    }
    for (bits, text) in written(&program, 'u', integers.into_iter()) {
        assert_eq!(text, bits.to_string());
    }

    let around_powers = |width: u64, count: u64| {
        (0..count).flat_map(move |exponent| [0, 1, 2, (1 << width) - 1].map(|fraction| exponent << width | fraction))
    };
    let short = || (-330..310).flat_map(|exponent| [1, 5, 15, 999, 123_456].map(|n| format!("{n}e{exponent}")));
    let doubles = short().map(|text| text.parse::<f64>().unwrap().to_bits()).chain(around_powers(52, 4096));
    for (bits, text) in written(&program, 'd', doubles.chain(0..100).chain(scattered(100_000))) {
        assert_shortest(f64::from_bits(bits), &text);
    }
    let singles = short().map(|text| u64::from(text.parse::<f32>().unwrap().to_bits())).chain(around_powers(23, 512));
    for (bits, text) in written(&program, 'f', singles.chain(0..100).chain(scattered(100_000).map(|n| n >> 32))) {
        assert_shortest(f32::from_bits(bits as u32), &text);
    }
}

#[test]
fn strings_are_quoted_ordered_and_hashed() {
    let program = Program::build("text");
    program.passes(&["long_text", "cycles", "ordering", "mixing"]);
    let expected = r#"""
"a\"b'c\\\n\r\t\0\x01\x7f"
"$ \${x} $"
"é€😀"
"\xff\xc3(\xc0\x80\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82"
'a''\'''"''\\''\n''\xe9'null0x1f0
"#;
    assert_eq!(program.run("quoting").success(), expected);
}

#[test]
fn output_keeps_its_order_and_reports_failure() {
    let program = Program::build("text");
    let outcome = program.shell("./program interleaving 2>&1");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(5), "1 2\n3 4"));
    program.shell("./program one_line >/dev/full").failure(70, &["Io_error", "No space left on device"]);
    for disposition in ["-", "''"] {
        let outcome = program.shell(&format!("trap {disposition} PIPE; ./program endless | head -n 1"));
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("\n", ""));
    }
}

// ---- Failures ----

#[test]
fn an_uncaught_exception_shows_the_chain_of_lam_functions() {
    let program = Program::build("failures");
    let chain = "  in Calc::leaf\n  in Calc::walk, 6 times\n  in Calc::main\n";
    let outcome = program.run("live_frames");
    assert_eq!(outcome.stdout, "before\n");
    assert_eq!(outcome.failure(70, &[]), format!("uncaught exception 7\n  raised at calc.lam:3\n{chain}"));
    let report = program.run("unwound_frames").failure(70, &[]);
    assert_eq!(report, format!("uncaught exception 7\n  raised at calc.lam:4\n{chain}"));
    let report = program.run("long_chain").failure(70, &["  in Calc::even\n  ...\n  in Calc::odd\n"]);
    assert!(report.lines().count() < 50, "{report}");
}

#[test]
fn a_stack_overflow_is_told_from_other_faults() {
    let program = Program::build("failures");
    let outcome = program.shell("ulimit -v 1000000 && ./program overflow");
    assert_eq!(outcome.stdout, "before\n");
    outcome.failure(70, &["stack overflow\n  in Calc::forever, at least "]);
    program.shell("ulimit -v 1000000 && ./program overflow_by_huge_frames").failure(70, &["stack overflow"]);
    assert_eq!(program.run("wild_pointer").status, None);
}

#[test]
#[ignore = "needs addr2line"]
fn the_chain_has_lines_in_a_build_with_debugging_information() {
    let program = Program::build_with("cc", "failures", &[], &["-g", "-O0"]);
    let walk = "  in Calc::walk (calc.lam:12)\n  in Calc::walk (calc.lam:10), 5 times\n";
    for (case, first, last) in [("live_frames", 3, 20), ("unwound_frames", 4, 30)] {
        let chain = format!("  in Calc::leaf (calc.lam:{first})\n{walk}  in Calc::main (calc.lam:{last})\n");
        program.run(case).failure(70, &[&chain]);
    }
}

// ---- Other compilers ----

#[test]
#[ignore = "needs clang and gcc"]
fn the_whole_runtime_is_clean_under_both_compilers() {
    for compiler in ["gcc", "clang"] {
        Program::build_with(compiler, "heap", embedded::UNITS, &[]).passes(LIVENESS_CASES);
    }
}

#[test]
#[ignore = "needs aarch64-linux-gnu-gcc and qemu-aarch64"]
fn the_runtime_works_statically_linked_on_aarch64() {
    let build = |name| Program::build_with("aarch64-linux-gnu-gcc", name, embedded::UNITS, &["-static"]);
    let heap = build("heap");
    for case in LIVENESS_CASES {
        heap.shell(&format!("qemu-aarch64 ./program {case}")).success();
    }
    let failures = build("failures");
    failures.shell("qemu-aarch64 ./program unwound_frames").failure(70, &["Calc::leaf", "Calc::walk, 6 times"]);
    failures.shell("qemu-aarch64 ./program overflow").failure(70, &["stack overflow\n  in Calc::forever"]);
}
