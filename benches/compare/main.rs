//! `cargo bench`: times Lam programs, and lamc itself, beside twins in OCaml, Go, C and Rust. Tables go to standard
//! output as Markdown, and progress to standard error. docs/performance.md describes the method.

mod baselines;
mod build_time;
mod cases;
mod chart;
mod echo;
mod figures;
mod generated;
mod heap;
mod run_time;
mod stopwatch;
mod table;
mod toolchain;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use clap::Parser;

use cases::Suite;
use stopwatch::Stopwatch;
use toolchain::{Language, Toolchain};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Times Lam programs, and lamc itself, beside twins in OCaml, Go, C and Rust.
#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Options {
    /// Run only these suites, and the rows whose SUITE/NAME contains any other word. The suites are programs, untuned,
    /// applications, held_out, library, boundary, startup, tasks, abstraction, heap, build and scaling
    filters: Vec<String>,
    /// Take the median of this many runs [default: 5; 200 for startup, 1 for scaling]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// The languages to compare with
    #[arg(long, value_delimiter = ',', default_value = "ocaml,go,c,rust", value_name = "LANGUAGES")]
    against: Vec<Language>,
    /// The lamc to measure [default: the one that Cargo built]
    #[arg(long, value_name = "PATH")]
    lamc: Option<PathBuf>,
    /// Build the Lam programs without this optimiser pass
    #[arg(long, value_name = "NAME")]
    no_pass: Vec<String>,
    /// A conda environment that holds OCaml and Go [default: $LAMC_BENCH_PEERS, or else they are looked for on PATH]
    #[arg(long, value_name = "PREFIX")]
    peers: Option<PathBuf>,
    /// Write a chart of the suites of whole programs to this file
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    /// Write the generated programs of the build and scaling suites to this folder, and time nothing
    #[arg(long, value_name = "FOLDER")]
    write_generated: Option<PathBuf>,
    /// Passed by `cargo bench`, and not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn selects(&self, suite: Suite, name: &str) -> bool {
        let path = format!("{}/{name}", suite.name());
        let named_suite = |filter: &str| {
            Suite::CHARTED.into_iter().chain(Suite::OTHERS).find(|suite| suite.name() == filter.trim_end_matches('/'))
        };
        let matches = |filter: &String| named_suite(filter).map_or(path.contains(filter), |named| named == suite);
        self.filters.is_empty() || self.filters.iter().any(matches)
    }
}

/// What every suite works with.
struct Bench {
    options: Options,
    tools: Toolchain,
    stopwatch: Stopwatch,
    rows_tried: usize,
    failures: Vec<String>,
}

impl Bench {
    fn runs(&self, suite: Suite) -> u32 {
        self.options.runs.unwrap_or(suite.default_runs())
    }

    /// Measures one row. A failure is recorded, and does not stop the other rows.
    fn attempt<T>(&mut self, suite: Suite, name: &str, measure: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let path = format!("{}/{name}", suite.name());
        eprintln!("{path}");
        self.rows_tried += 1;
        let outcome = measure(self);
        if let Err(error) = &outcome {
            eprintln!("error: {path}: {error}");
            self.failures.push(path);
        }
        outcome.ok()
    }
}

fn run(options: Options) -> Result<()> {
    if let Some(folder) = &options.write_generated {
        fs::create_dir_all(folder)?;
        return generated::ALL.iter().try_for_each(|program| program.write(folder));
    }
    let lamc = options.lamc.clone().unwrap_or(env!("CARGO_BIN_EXE_lamc").into());
    let peers = options.peers.clone().or(env::var_os("LAMC_BENCH_PEERS").map(PathBuf::from));
    let tools = Toolchain::new(&lamc, &options.no_pass, peers.as_deref(), &options.against)?;
    let stopwatch = Stopwatch::new(&tools)?;
    println!("{}\n", tools.describe());

    let mut bench = Bench { options, tools, stopwatch, rows_tried: 0, failures: Vec::new() };
    let charted = Suite::CHARTED.map(|suite| (suite, run_time::report(&mut bench, suite)));
    if let Some(path) = &bench.options.chart {
        fs::write(path, chart::draw(&charted)?).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    for suite in [Suite::Library, Suite::Boundary, Suite::Startup, Suite::Tasks] {
        run_time::report(&mut bench, suite);
    }
    baselines::report_use_of_cores(&mut bench);
    echo::report(&mut bench);
    baselines::report_abstraction(&mut bench);
    heap::report(&mut bench);
    build_time::report_builds(&mut bench);
    build_time::report_scaling(&mut bench);

    if bench.rows_tried == 0 {
        return Err(format!("no row matches {}", bench.options.filters.join(" or ")).into());
    }
    if !bench.failures.is_empty() {
        return Err(format!("these failed, and are not in the tables: {}", bench.failures.join(", ")).into());
    }
    Ok(())
}

fn main() -> ExitCode {
    // `cargo test --all-targets` starts this too, with flags meant for the test harness.
    if !env::args_os().any(|argument| argument == "--bench") {
        eprintln!("The benchmarks run only under `cargo bench`.");
        return ExitCode::SUCCESS;
    }
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
