//! Times running programs beside their twins, and reports the results.

use std::fs;
use std::process::Command;

use crate::cases::{Case, Suite};
use crate::stopwatch::{Cost, require_agreement};
use crate::table::{self, geometric_mean, optional};
use crate::toolchain::{Language, with};
use crate::{Bench, Result};

struct Entrant {
    language: Language,
    cost: Cost,
    executable_bytes: u64,
}

pub struct Row {
    pub case: Case,
    entrants: Vec<Entrant>,
}

impl Row {
    fn cost(&self, language: Language) -> Option<Cost> {
        self.entrants.iter().find(|entrant| entrant.language == language).map(|entrant| entrant.cost)
    }

    /// How many times as fast as its twin the Lam program is.
    pub fn speed_over(&self, peer: Language) -> Option<f64> {
        Some(self.cost(peer)?.seconds / self.cost(Language::Lam)?.seconds)
    }

    /// How many times its twin's memory the Lam program takes.
    fn memory_over(&self, peer: Language) -> Option<f64> {
        Some(self.cost(Language::Lam)?.bytes / self.cost(peer)?.bytes)
    }

    fn seconds_per_item(&self, language: Language) -> Option<f64> {
        Some(self.cost(language)?.seconds / self.case.work?.1 as f64)
    }
}

pub fn measure(bench: &mut Bench, suite: Suite) -> Vec<Row> {
    let mut rows = Vec::new();
    for case in suite.cases() {
        if bench.options.selects(suite, &case.name) {
            let entrants = bench.attempt(suite, &case.name, |bench| race(bench, &case));
            rows.extend(entrants.map(|entrants| Row { case, entrants }));
        }
    }
    rows
}

/// Runs the program and its twins in turn, so that a slow spell of the machine falls on all alike.
fn race(bench: &mut Bench, case: &Case) -> Result<Vec<Entrant>> {
    let peers = Language::PEERS.into_iter().filter(|peer| bench.options.against.contains(peer) && case.has_twin(*peer));
    let languages: Vec<Language> = [Language::Lam].into_iter().chain(peers).collect();
    let (mut entrants, mut commands) = (Vec::new(), Vec::new());
    for language in languages {
        let executable = bench.tools.build(case.program, language)?;
        entrants.push(Entrant { language, cost: Cost::UNMEASURED, executable_bytes: fs::metadata(&executable)?.len() });
        commands.push(with(Command::new(executable), case.arguments.split_whitespace()));
    }
    let input = bench.tools.scratch().join("input");
    fs::write(&input, (0..case.input_lines).map(|line| format!("this is line {line}\n")).collect::<String>())?;

    let suite = case.program.suite;
    let mut expected = None;
    for _ in 0..bench.runs(suite) {
        for (entrant, command) in entrants.iter_mut().zip(&commands) {
            let (cost, printed) = bench.stopwatch.time(command, Some(&input))?;
            entrant.cost.keep_best(cost);
            match &expected {
                None => expected = Some(printed),
                // The floor for starting up is a C program that does nothing.
                Some(_) if suite == Suite::Startup && entrant.language == Language::C => {}
                Some(expected) => require_agreement(expected, entrant.language.name(), &printed)?,
            }
        }
    }
    Ok(entrants)
}

const LANGUAGES: [Language; 4] = [Language::Lam, Language::OCaml, Language::Go, Language::C];

pub fn report(suite: Suite, rows: &[Row]) {
    match suite {
        Suite::Startup => report_startup(&rows[0]),
        _ => report_ratios(suite, rows),
    }
    report_growth(rows);
}

fn report_ratios(suite: Suite, rows: &[Row]) {
    type Ratio = fn(&Row, Language) -> Option<f64>;
    let speeds = Language::PEERS.map(|peer| ("Speed", Row::speed_over as Ratio, peer));
    let memories = [Language::OCaml, Language::Go].map(|peer| ("Memory", Row::memory_over as Ratio, peer));

    let mut headings = vec![String::from("Name")];
    let mut lines: Vec<Vec<String>> = rows.iter().map(|row| vec![row.case.name.clone()]).collect();
    let mut means = vec![String::from("**geometric mean**")];
    let mut add_column = |heading: String, cell: &dyn Fn(&Row) -> String, mean: Option<f64>| {
        headings.push(heading);
        lines.iter_mut().zip(rows).for_each(|(line, row)| line.push(cell(row)));
        means.push(optional(mean, |mean| format!("**{}**", table::ratio(mean))));
    };
    for language in LANGUAGES {
        let cell = |row: &Row| optional(row.cost(language).map(|cost| cost.seconds), table::time);
        add_column(language.name().into(), &cell, None);
    }
    for (measure, ratio, peer) in speeds.into_iter().chain(memories) {
        let mean = geometric_mean(rows.iter().filter_map(|row| ratio(row, peer)));
        add_column(format!("{measure} / {}", peer.name()), &|row| optional(ratio(row, peer), table::ratio), mean);
    }
    add_column("Lam's peak".into(), &|row| optional(row.cost(Language::Lam).map(|cost| cost.bytes), table::size), None);
    lines.push(means);
    table::print(&format!("{}: Lam is ahead where speed is above 1 and memory below", suite.name()), &headings, &lines);
}

/// For each operation that ran at two sizes, how much more an item costs at the larger.
fn report_growth(rows: &[Row]) {
    let operation = |row: &Row| row.case.work.map(|(operation, _)| operation);
    let mut lines = Vec::new();
    for (small, large) in rows.iter().zip(&rows[1..]) {
        if operation(small).is_some() && operation(small) == operation(large) {
            let growth = |language| Some(large.seconds_per_item(language)? / small.seconds_per_item(language)?);
            let cells = LANGUAGES.map(|language| optional(growth(language), table::ratio));
            lines.push([large.case.name.clone()].into_iter().chain(cells).collect());
        }
    }
    let headings = [&["Name"][..], &LANGUAGES.map(Language::name)].concat();
    table::print("library: time per item at millions of items, over that at a thousand", &headings, &lines);
}

fn report_startup(row: &Row) {
    let line = |entrant: &Entrant| {
        let program = if entrant.language == Language::C { "empty" } else { "hello world" };
        vec![
            format!("{}, {program}", entrant.language.name()),
            table::time(entrant.cost.seconds),
            optional(row.cost(Language::C).map(|floor| entrant.cost.seconds - floor.seconds), table::time),
            table::size(entrant.cost.bytes),
            table::size(entrant.executable_bytes as f64),
        ]
    };
    let lines: Vec<_> = row.entrants.iter().map(line).collect();
    table::print("startup", &["Program", "Time", "More than C", "Peak memory", "Executable"], &lines);
}
