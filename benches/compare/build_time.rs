//! Times lamc itself beside OCaml's compilers: checking and building from an empty cache, and then with a warm one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cases::{Suite, project_path};
use crate::generated::{self, Generated};
use crate::stopwatch::{Cost, Runs, require_agreement};
use crate::table::{self, optional};
use crate::toolchain::{Language, run, with};
use crate::{Bench, Result};

/// What lamc is asked to do, and what it is held against.
const STEPS: [(&str, OcamlStep); 3] =
    [("check", OcamlStep::Typing), ("build -O0", OcamlStep::Native), ("build", OcamlStep::Native)];
const OPTIMISED: usize = 2;
/// Starting a cached program takes milliseconds, which need more runs to measure.
const CACHED_RUNS: u32 = 20;

#[derive(Clone, Copy)]
enum OcamlStep {
    Typing,
    Native,
}

enum Subject {
    Tiny,
    Lox,
    Generated(Generated),
}

impl Subject {
    fn name(&self) -> &'static str {
        match self {
            Subject::Tiny => "tiny",
            Subject::Lox => "lox",
            Subject::Generated(program) => program.name,
        }
    }

    /// Puts what the subject needs into `folder`.
    fn prepare(&self, folder: &Path) -> Result<Sources> {
        let (lam, twin) = (folder.join(self.name()).with_extension("lam"), format!("{}.ml", self.name()));
        Ok(match self {
            Subject::Tiny => {
                fs::copy(project_path("benches/startup/hello.ml"), folder.join(&twin))?;
                Sources { lam: project_path("benches/startup/hello.lam"), twin: Some(twin), arguments: &[] }
            }
            Subject::Lox => {
                fs::write(folder.join("script.lox"), "print 1 + 2;\n")?;
                Sources { lam: project_path("examples/lox/main.lam"), twin: None, arguments: &["script.lox"] }
            }
            Subject::Generated(program) => {
                program.write(folder)?;
                Sources { lam, twin: Some(twin), arguments: &[] }
            }
        })
    }
}

struct Sources {
    lam: PathBuf,
    twin: Option<String>,
    /// What the built program is run with.
    arguments: &'static [&'static str],
}

struct Builds {
    name: &'static str,
    /// One for each of `STEPS`.
    lamc: [Cost; 3],
    /// One for each `OcamlStep`.
    ocaml: Option<[Cost; 2]>,
    /// `lamc run` with nothing changed, and the executable alone.
    cached: [Cost; 2],
    rebuild: Option<Cost>,
}

fn measure(bench: &Bench, subject: &Subject, runs: u32) -> Result<Builds> {
    let temporary = tempfile::tempdir_in(bench.tools.scratch())?;
    let folder = temporary.path();
    let sources = subject.prepare(folder)?;
    let twin = sources.twin.as_deref().filter(|_| bench.options.against.contains(&Language::OCaml));
    let cache = folder.join("cache");
    let time = |mut command: Command| bench.stopwatch.time(command.current_dir(folder), None);
    let lamc = |step: &str| {
        let mut command = bench.tools.lamc();
        command.env("XDG_CACHE_HOME", &cache).args(step.split(' ')).arg(&sources.lam);
        if step.starts_with("build") { with(command, ["-o", "built"]) } else { command }
    };
    let built = || with(Command::new(folder.join("built")), sources.arguments);

    let (mut lamc_runs, mut ocaml_runs): ([Runs; 3], [Runs; 2]) = Default::default();
    for _ in 0..runs {
        for ((step, _), step_runs) in STEPS.iter().zip(&mut lamc_runs) {
            if cache.exists() {
                fs::remove_dir_all(&cache)?;
            }
            step_runs.add(time(lamc(step))?.0);
        }
        if let Some(twin) = twin {
            let typing = with(bench.tools.peer("ocamlc"), ["-stop-after", "typing", twin]);
            ocaml_runs[OcamlStep::Typing as usize].add(time(typing)?.0);
            let native = with(bench.tools.peer("ocamlopt"), ["-o", "twin", twin]);
            ocaml_runs[OcamlStep::Native as usize].add(time(native)?.0);
        }
    }
    let (_, printed) = time(built())?;
    if twin.is_some() {
        require_agreement(&printed, "OCaml", run(&mut Command::new(folder.join("twin")))?.as_bytes())?;
    }

    let mut cached: [Runs; 2] = Default::default();
    for _ in 0..CACHED_RUNS {
        let (cost, printed_by_run) = time(with(with(lamc("run"), ["--"]), sources.arguments))?;
        require_agreement(&printed, "`lamc run`", &printed_by_run)?;
        cached[0].add(cost);
        cached[1].add(time(built())?.0);
    }

    let mut rebuild = None;
    if let Subject::Generated(program) = subject {
        for edit in 1..=runs as usize {
            program.write_edited(folder, edit)?;
            rebuild.get_or_insert_with(Runs::default).add(time(lamc("build"))?.0);
            if time(built())?.1 == printed {
                return Err("the rebuilt program does not show the edit".into());
            }
        }
    }
    Ok(Builds {
        name: subject.name(),
        lamc: lamc_runs.each_ref().map(Runs::median),
        ocaml: twin.map(|_| ocaml_runs.each_ref().map(Runs::median)),
        cached: cached.each_ref().map(Runs::median),
        rebuild: rebuild.as_ref().map(Runs::median),
    })
}

fn measure_all(bench: &mut Bench, suite: Suite, subjects: &[Subject]) -> Vec<Builds> {
    let attempt =
        |subject: &Subject| bench.attempt(suite, subject.name(), |bench| measure(bench, subject, bench.runs(suite)));
    let all: Vec<Builds> = subjects.iter().filter_map(attempt).collect();
    print_cold(suite, &all);
    print_warm(suite, &all);
    all
}

pub fn report_builds(bench: &mut Bench) {
    let mut subjects = vec![Subject::Tiny, Subject::Lox, Subject::Generated(generated::SMALL)];
    subjects.retain(|subject| bench.options.selects(Suite::Build, subject.name()));
    measure_all(bench, Suite::Build, &subjects);
}

/// Measures the large generated program, and the small one again, so that the two are compared side by side.
pub fn report_scaling(bench: &mut Bench) {
    if !bench.options.selects(Suite::Scaling, generated::LARGE.name) {
        return;
    }
    let all = measure_all(bench, Suite::Scaling, &generated::ALL.map(Subject::Generated));
    let [small, large] = &all[..] else { return };
    let mut lines = Vec::new();
    for (index, (step, against)) in STEPS.into_iter().enumerate() {
        let growth =
            |small: Cost, large: Cost| [large.seconds / small.seconds, large.bytes / small.bytes].map(table::ratio);
        let mut line = vec![step.to_owned()];
        line.extend(growth(small.lamc[index], large.lamc[index]));
        if let (Some(small), Some(large)) = (small.ocaml, large.ocaml) {
            line.extend(growth(small[against as usize], large[against as usize]));
        }
        lines.push(line);
    }
    let headings = ["Step", "lamc's time", "lamc's memory", "OCaml's time", "OCaml's memory"];
    table::print("scaling: the cost of ten times the input, as a multiple", &headings, &lines);
}

fn print_cold(suite: Suite, all: &[Builds]) {
    let mut lines = Vec::new();
    for builds in all {
        for ((step, against), lamc) in STEPS.into_iter().zip(builds.lamc) {
            let ocaml = builds.ocaml.map(|costs| costs[against as usize]);
            lines.push(vec![
                format!("{}: {step}", builds.name),
                table::time(lamc.seconds),
                optional(ocaml.map(|ocaml| ocaml.seconds), table::time),
                optional(ocaml.map(|ocaml| ocaml.seconds / lamc.seconds), table::ratio),
                table::size(lamc.bytes),
                optional(ocaml.map(|ocaml| ocaml.bytes), table::size),
            ]);
        }
    }
    let headings = ["Step", "lamc", "OCaml", "Speed / OCaml", "lamc's peak", "OCaml's peak"];
    table::print(&format!("{}: from an empty cache", suite.name()), &headings, &lines);
}

fn print_warm(suite: Suite, all: &[Builds]) {
    let line = |builds: &Builds| {
        let [through_lamc, alone] = builds.cached.map(|cost| cost.seconds);
        let rebuild = builds.rebuild.map(|cost| cost.seconds);
        vec![
            builds.name.to_owned(),
            table::time(through_lamc),
            table::time(through_lamc - alone),
            optional(rebuild, table::time),
            optional(rebuild.map(|rebuild| builds.lamc[OPTIMISED].seconds / rebuild), table::ratio),
        ]
    };
    let headings = ["Program", "`lamc run`", "More than the executable", "Rebuild after an edit", "Speed / full build"];
    table::print(&format!("{}: with a warm cache", suite.name()), &headings, &all.iter().map(line).collect::<Vec<_>>());
}
