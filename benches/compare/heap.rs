//! What the time of a whole program does not show of the collector: its longest pause, and the memory that a few
//! scattered survivors hold.

use crate::cases::{Case, Program, Suite};
use crate::figures::{self, Figures, line};
use crate::stopwatch::{Agreement, median};
use crate::{Bench, Result, baselines, run_time, table};

const SUITE: Suite = Suite::Heap;

pub fn report(bench: &mut Bench) {
    // 800 MB of trees, each replaced two or three times.
    let pause = Case::new("pause", Program::new(SUITE, "pause"), "6100 12 15000");
    // 24 phases of 40 MB, which leave 9.6 MB alive.
    let survivors = Case::new("survivors", Program::new(SUITE, "survivors"), "24 40 100");

    let mut lines = Vec::new();
    lines.extend(measure(bench, &pause, worst_pauses).map(|it| line("pause: the longest step", &it, table::time)));
    lines.extend(measure(bench, &survivors, peaks).map(|it| line("survivors: peak memory", &it, table::size)));
    figures::print("heap", &lines);
    baselines::report_reach_of_c(bench);
}

fn measure(bench: &mut Bench, case: &Case, figures: fn(&mut Bench, &Case) -> Result<Figures>) -> Option<Figures> {
    if !bench.options.selects(SUITE, &case.name) {
        return None;
    }
    bench.attempt(SUITE, &case.name, |bench| figures(bench, case))
}

/// In seconds. Each program times its own steps, and prints the longest last, in microseconds.
fn worst_pauses(bench: &mut Bench, case: &Case) -> Result<Figures> {
    let (languages, commands) = run_time::entrants(bench, case)?;
    let mut pauses = vec![Vec::new(); languages.len()];
    let mut agreement = Agreement::default();
    bench.stopwatch.race(&commands, None, bench.runs(SUITE), |index, printed| {
        let printed = String::from_utf8(printed)?;
        let (result, microseconds) = printed.trim_end().rsplit_once('\n').ok_or("no pause was printed")?;
        pauses[index].push(microseconds.parse::<f64>()? / 1e6);
        agreement.require(languages[index].name(), result.as_bytes())
    })?;
    Ok(languages.into_iter().zip(pauses.into_iter().map(|runs| median(runs.into_iter()))).collect())
}

fn peaks(bench: &mut Bench, case: &Case) -> Result<Figures> {
    Ok(run_time::race(bench, case)?.iter().map(|entrant| (entrant.language, entrant.cost.bytes)).collect())
}
