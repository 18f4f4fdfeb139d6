//! What something costs a Lam program: each row times one beside a baseline that does the same work without it.

use std::thread;

use crate::cases::{Companion, MAP_ARGUMENTS, Program, Suite};
use crate::stopwatch::{Agreement, Cost};
use crate::table;
use crate::toolchain::Language;
use crate::{Bench, Result};

struct Pair {
    /// Its stem is the row's name.
    program: Program,
    /// The stem and language of a program in the same folder.
    baseline: (&'static str, Language),
    arguments: &'static str,
}

pub fn report_abstraction(bench: &mut Bench) {
    let pair =
        |stem, baseline, arguments| Pair { program: Program::new(Suite::Abstraction, stem), baseline, arguments };
    let pairs = [
        pair("seq_chain", ("seq_chain_by_hand", Language::Lam), "100000 1000"),
        pair("ordered_map", ("ordered_map_of_int", Language::Lam), "10000 120"),
        pair("records", ("records", Language::C), "10000 15000"),
    ];
    report(bench, "abstraction: it costs nothing where the ratio is 1 or below", &pairs);
}

/// What it costs the collector that C can reach the heap.
pub fn report_reach_of_c(bench: &mut Bench) {
    let pair = |stem, companion| Pair {
        program: Program { companion, ..Program::new(Suite::Heap, stem) },
        baseline: ("plain", Language::Lam),
        arguments: "20 150000",
    };
    let pairs = [pair("with_strtol", None), pair("as_library", Some(Companion::Host("host.c")))];
    report(bench, "heap: sharing memory with C costs the rest of the program nothing where the ratio is 1", &pairs);
}

/// How `Parallel::map` compares with a program that has no threads at all.
pub fn report_use_of_cores(bench: &mut Bench) {
    let (suite, name) = (Suite::Tasks, "parallel_map_speedup");
    let program = Program::new(suite, "parallel_map");
    let pair = Pair { program, baseline: ("plain_map", Language::Lam), arguments: MAP_ARGUMENTS };
    if bench.options.selects(suite, name)
        && let Some([all, one]) = bench.attempt(suite, name, |bench| race(bench, &pair))
    {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let speedup = one.seconds / all.seconds;
        let times = [one.seconds, all.seconds].map(table::time);
        let ratios = [speedup, speedup / cores as f64].map(table::ratio);
        let line = [&[name.to_owned()][..], &times, &ratios].concat();
        let headings = ["Name", "One core", "All cores", "Speed-up", "Speed-up / cores"];
        table::print("tasks: no core is wasted where the last ratio is 1", &headings, &[line]);
    }
}

fn report(bench: &mut Bench, title: &str, pairs: &[Pair]) {
    let mut lines = Vec::new();
    for pair in pairs {
        let Program { suite, stem, .. } = pair.program;
        if bench.options.selects(suite, stem)
            && let Some([own, baseline]) = bench.attempt(suite, stem, |bench| race(bench, pair))
        {
            lines.push(vec![
                stem.to_owned(),
                format!("{}.{}", pair.baseline.0, pair.baseline.1.extension()),
                table::time(own.seconds),
                table::time(baseline.seconds),
                table::ratio(own.seconds / baseline.seconds),
            ]);
        }
    }
    table::print(title, &["Name", "Baseline", "Time", "Baseline's time", "Ratio"], &lines);
}

fn race(bench: &mut Bench, pair: &Pair) -> Result<[Cost; 2]> {
    let (suite, (stem, language)) = (pair.program.suite, pair.baseline);
    let commands = [
        bench.tools.command(pair.program, Language::Lam, pair.arguments)?,
        bench.tools.command(Program::new(suite, stem), language, pair.arguments)?,
    ];
    let mut agreement = Agreement::default();
    let inspect = |_, printed: Vec<u8>| agreement.require("the baseline", &printed);
    let costs = bench.stopwatch.race(&commands, None, bench.runs(suite), inspect)?;
    Ok([costs[0], costs[1]])
}
