//! Times running programs beside their twins, and reports the results.

use std::fs;
use std::process::Command;

use crate::cases::{Case, Suite};
use crate::stopwatch::{Agreement, Cost};
use crate::table::{self, geometric_mean, optional};
use crate::toolchain::Language;
use crate::{Bench, Result};

pub struct Entrant {
    pub language: Language,
    pub cost: Cost,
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
    fn speed_over(&self, peer: Language) -> Option<f64> {
        Some(self.cost(peer)?.seconds / self.cost(Language::Lam)?.seconds)
    }

    /// The faster of OCaml and Go on this program. It is unknown if one that has a twin was left out.
    pub fn faster_peer(&self) -> Option<Language> {
        let twins = Language::YARDSTICKS.into_iter().filter(|peer| self.case.has_twin(*peer));
        let times: Option<Vec<_>> = twins.map(|peer| Some((peer, self.cost(peer)?.seconds))).collect();
        Some(times?.into_iter().min_by(|(_, a), (_, b)| a.total_cmp(b))?.0)
    }

    pub fn speed_over_faster_peer(&self) -> Option<f64> {
        self.speed_over(self.faster_peer()?)
    }

    /// How many times its twin's memory the Lam program takes.
    fn memory_over(&self, peer: Language) -> Option<f64> {
        Some(self.cost(Language::Lam)?.bytes / self.cost(peer)?.bytes)
    }

    fn seconds_per_item(&self, language: Language) -> Option<f64> {
        Some(self.cost(language)?.seconds / self.case.work?.1 as f64)
    }
}

fn measure(bench: &mut Bench, suite: Suite) -> Vec<Row> {
    let mut rows = Vec::new();
    for case in suite.cases() {
        if bench.options.selects(suite, &case.name) {
            let entrants = bench.attempt(suite, &case.name, |bench| race(bench, &case));
            rows.extend(entrants.map(|entrants| Row { case, entrants }));
        }
    }
    rows
}

/// Lam and the languages of the twins that are wanted, and the command that runs each.
pub fn entrants(bench: &mut Bench, case: &Case) -> Result<(Vec<Language>, Vec<Command>)> {
    let peers = Language::PEERS.into_iter().filter(|peer| bench.options.against.contains(peer) && case.has_twin(*peer));
    let languages: Vec<Language> = [Language::Lam].into_iter().chain(peers).collect();
    let commands = languages.iter().map(|language| bench.tools.command(case.program, *language, &case.arguments));
    let commands = commands.collect::<Result<_>>()?;
    Ok((languages, commands))
}

/// Times the program beside its twins, which must print the same.
pub fn race(bench: &mut Bench, case: &Case) -> Result<Vec<Entrant>> {
    let (languages, commands) = entrants(bench, case)?;
    let input = bench.tools.scratch().join("input");
    fs::write(&input, (0..case.input_lines).map(|line| format!("this is line {line}\n")).collect::<String>())?;

    let suite = case.program.suite;
    let mut agreement = Agreement::default();
    let costs = bench.stopwatch.race(&commands, Some(&input), bench.runs(suite), |index, printed| {
        // The floor for starting up is a C program that does nothing.
        let is_floor = suite == Suite::Startup && languages[index] == Language::C;
        if is_floor { Ok(()) } else { agreement.require(languages[index].name(), &printed) }
    })?;

    let mut entrants = Vec::new();
    for ((language, command), cost) in languages.into_iter().zip(&commands).zip(costs) {
        entrants.push(Entrant { language, cost, executable_bytes: fs::metadata(command.get_program())?.len() });
    }
    Ok(entrants)
}

/// Measures the rows of a suite that are wanted, and prints its tables.
pub fn report(bench: &mut Bench, suite: Suite) -> Vec<Row> {
    let rows = measure(bench, suite);
    match (suite, &rows[..]) {
        (_, []) => {}
        (Suite::Startup, [hello, ..]) => report_startup(hello),
        _ => {
            report_ratios(suite, &rows);
            report_growth(&rows);
        }
    }
    rows
}

fn report_ratios(suite: Suite, rows: &[Row]) {
    type Ratio = Box<dyn Fn(&Row) -> Option<f64>>;
    let mut ratios: Vec<(String, Ratio)> = vec![("Speed / faster peer".into(), Box::new(Row::speed_over_faster_peer))];
    for peer in Language::PEERS {
        ratios.push((format!("Speed / {}", peer.name()), Box::new(move |row| row.speed_over(peer))));
    }
    for peer in Language::YARDSTICKS {
        ratios.push((format!("Memory / {}", peer.name()), Box::new(move |row| row.memory_over(peer))));
    }

    let mut headings = vec![String::from("Name")];
    let mut lines: Vec<Vec<String>> = rows.iter().map(|row| vec![row.case.name.clone()]).collect();
    let mut means = vec![String::from("**geometric mean**")];
    let mut add_column = |heading: String, cell: &dyn Fn(&Row) -> String, mean: Option<f64>| {
        headings.push(heading);
        lines.iter_mut().zip(rows).for_each(|(line, row)| line.push(cell(row)));
        means.push(optional(mean, |mean| format!("**{}**", table::ratio(mean))));
    };
    for language in Language::ALL {
        let cell = |row: &Row| optional(row.cost(language).map(|cost| cost.seconds), table::time);
        add_column(language.name().into(), &cell, None);
    }
    for (heading, ratio) in ratios {
        let mean = geometric_mean(rows.iter().filter_map(&ratio));
        add_column(heading, &|row| optional(ratio(row), table::ratio), mean);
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
            let cells = Language::ALL.map(|language| optional(growth(language), table::ratio));
            lines.push([large.case.name.clone()].into_iter().chain(cells).collect());
        }
    }
    let headings = [&["Name"][..], &Language::ALL.map(Language::name)].concat();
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
