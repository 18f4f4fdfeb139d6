//! What an abstraction costs: each row times a Lam program beside a baseline that does the same work without it.

use std::process::Command;

use crate::cases::{Program, Suite};
use crate::stopwatch::{Cost, require_agreement};
use crate::table;
use crate::toolchain::{Language, with};
use crate::{Bench, Result};

const SUITE: Suite = Suite::Abstraction;

struct Pair {
    /// The stem of the Lam program, and the row's name.
    name: &'static str,
    baseline: (&'static str, Language),
    arguments: &'static str,
}

const PAIRS: &[Pair] = &[
    Pair { name: "seq_chain", baseline: ("seq_chain_by_hand", Language::Lam), arguments: "100000 1000" },
    Pair { name: "ordered_map", baseline: ("ordered_map_of_int", Language::Lam), arguments: "10000 120" },
    Pair { name: "records", baseline: ("records", Language::C), arguments: "10000 15000" },
];

pub fn report(bench: &mut Bench) {
    let mut lines = Vec::new();
    for pair in PAIRS {
        if bench.options.selects(SUITE, pair.name)
            && let Some([own, baseline]) = bench.attempt(SUITE, pair.name, |bench| race(bench, pair))
        {
            lines.push(vec![
                pair.name.to_owned(),
                format!("{}.{}", pair.baseline.0, pair.baseline.1.extension()),
                table::time(own.seconds),
                table::time(baseline.seconds),
                table::ratio(own.seconds / baseline.seconds),
            ]);
        }
    }
    let headings = ["Name", "Baseline", "Time", "Baseline's time", "Ratio"];
    table::print("abstraction: it costs nothing where the ratio is 1 or below", &headings, &lines);
}

/// Runs the two in turn, so that a slow spell of the machine falls on both alike.
fn race(bench: &mut Bench, pair: &Pair) -> Result<[Cost; 2]> {
    let mut commands = Vec::new();
    for (stem, language) in [(pair.name, Language::Lam), pair.baseline] {
        let executable = bench.tools.build(Program::new(SUITE, stem), language)?;
        commands.push(with(Command::new(executable), pair.arguments.split_whitespace()));
    }
    let mut best = [Cost::UNMEASURED; 2];
    for _ in 0..bench.runs(SUITE) {
        let (own, expected) = bench.stopwatch.time(&commands[0], None)?;
        let (baseline, printed) = bench.stopwatch.time(&commands[1], None)?;
        require_agreement(&expected, "the baseline", &printed)?;
        best[0].keep_best(own);
        best[1].keep_best(baseline);
    }
    Ok(best)
}
