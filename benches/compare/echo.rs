//! An echo server on loopback, with a task for each connection. One client in C starts each server and loads it.

use crate::cases::{Case, Program, Suite};
use crate::figures::{self, Figures};
use crate::stopwatch::median;
use crate::toolchain::{Language, with};
use crate::{Bench, Result, run_time, table};

const SUITE: Suite = Suite::Tasks;

/// The connections, the requests in all, and which of the client's two figures is wanted.
struct Load {
    arguments: [&'static str; 2],
    figure: usize,
}

pub fn report(bench: &mut Bench) {
    let busy = Load { arguments: ["1000", "300000"], figure: 0 };
    let idle = Load { arguments: ["10000", "10000"], figure: 1 };
    let mut lines = Vec::new();
    if let Some(rates) = measure(bench, "echo", &busy) {
        let seconds = rates.into_iter().map(|(language, rate)| (language, 1.0 / rate)).collect();
        lines.push(figures::line("echo: time for a request, of 1,000 connections", &seconds, microseconds));
    }
    if let Some(kib) = measure(bench, "echo_idle", &idle) {
        let bytes = kib.into_iter().map(|(language, kib)| (language, kib * 1024.0)).collect();
        lines.push(figures::line("echo_idle: memory, with 10,000 connections", &bytes, table::size));
    }
    figures::print("tasks, serving sockets", &lines);
}

fn microseconds(seconds: f64) -> String {
    format!("{:.1} µs", seconds * 1e6)
}

fn measure(bench: &mut Bench, name: &str, load: &Load) -> Option<Figures> {
    if !bench.options.selects(SUITE, name) {
        return None;
    }
    bench.attempt(SUITE, name, |bench| race(bench, &Case::new(name, Program::new(SUITE, "echo"), ""), load))
}

fn race(bench: &mut Bench, case: &Case, load: &Load) -> Result<Figures> {
    let (languages, servers) = run_time::entrants(bench, case)?;
    let mut clients = Vec::new();
    for server in &servers {
        let client = bench.tools.command(Program::new(SUITE, "echo_client"), Language::C, "")?;
        clients.push(with(with(client, [server.get_program()]), load.arguments));
    }
    let mut runs = vec![Vec::new(); languages.len()];
    bench.stopwatch.race(&clients, None, bench.runs(SUITE), |index, printed| {
        let printed = String::from_utf8(printed)?;
        runs[index].push(printed.split_whitespace().nth(load.figure).ok_or("a figure is missing")?.parse()?);
        Ok(())
    })?;
    Ok(languages.into_iter().zip(runs.into_iter().map(|runs| median(runs.into_iter()))).collect())
}
