//! Checks a range of seeds under every build, and shrinks and saves what fails. docs/testing.md lists the settings.

use std::collections::HashSet;
use std::env;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use crate::harness::{Build, Fault};
use crate::program::evaluate::evaluate;
use crate::program::print::tasks;
use crate::program::tree::Program;
use crate::program::{Random, foreign, generate_sized};
use crate::shrink::shrink;

pub struct Campaign {
    pub seeds: Range<u64>,
    pub builds: Vec<Build>,
    /// Whether each executable gets its own split into units, and its own passes left out.
    pub vary: bool,
    /// The size of each program.
    pub scenarios: usize,
    /// Programs to an executable.
    pub batch: usize,
    pub jobs: usize,
    /// No new batch starts after this many failures.
    pub most_failures: usize,
    pub shrink: bool,
    pub saved: PathBuf,
}

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} cannot be {text:?}")))
}

fn words(name: &str, default: &str) -> Vec<String> {
    setting(name, default.to_string()).split([',', ' ']).filter(|word| !word.is_empty()).map(Into::into).collect()
}

impl Campaign {
    /// Both levels under the usual C compiler.
    pub fn plain(seeds: Range<u64>) -> Self {
        let build = |optimised| Build {
            lamc: env!("CARGO_BIN_EXE_lamc").into(),
            compiler: "cc".into(),
            emulator: None,
            optimised,
            stress: false,
            sanitize: false,
            in_tasks: false,
            flags: vec![],
        };
        Self {
            seeds,
            builds: vec![build(false), build(true)],
            vary: true,
            scenarios: 2,
            batch: 20,
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            most_failures: 1,
            shrink: true,
            saved: Path::new(env!("CARGO_TARGET_TMPDIR")).join("random"),
        }
    }

    pub fn from_environment() -> Self {
        let seeds = setting("LAM_SEEDS", "1000..1400".to_string());
        let bounds = seeds.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
        let plain = Self::plain(bounds.expect("LAM_SEEDS is a range, such as 0..100"));
        let mut builds = vec![];
        for compiler in words("LAM_COMPILERS", "gcc,clang") {
            builds.extend(words("LAM_LEVELS", "O0,O2").iter().map(|level| Build {
                lamc: std::path::absolute(setting("LAM_BINARY", plain.builds[0].lamc.clone())).expect("a path"),
                compiler: compiler.clone(),
                emulator: env::var("LAM_EMULATOR").ok(),
                optimised: ["O0", "O2"].iter().position(|known| known == level).expect("a level is O0 or O2") == 1,
                stress: setting("LAM_STRESS", 0) != 0,
                sanitize: setting("LAM_SANITIZE", 0) != 0,
                in_tasks: setting("LAM_TASKS", 0) != 0,
                flags: words("LAM_FLAGS", ""),
            }));
        }
        Self {
            builds,
            vary: setting("LAM_VARY", 1) != 0,
            scenarios: setting("LAM_SCENARIOS", 1),
            batch: setting("LAM_BATCH", 40),
            jobs: setting("LAM_JOBS", plain.jobs),
            most_failures: setting("LAM_FAILURES", 3),
            shrink: setting("LAM_SHRINK", 1) != 0,
            ..plain
        }
    }

    /// Panics unless every program agrees with the evaluator under every build.
    pub fn run(&self) {
        assert!(!self.seeds.is_empty() && !self.builds.is_empty() && self.jobs > 0, "there is nothing to run");
        let started = Instant::now();
        let starts = Mutex::new(self.seeds.clone().step_by(self.batch));
        let (failures, checked) = (Mutex::new(vec![]), Mutex::new(0));
        let next = || starts.lock().unwrap().next().filter(|_| failures.lock().unwrap().len() < self.most_failures);
        let work = || {
            for start in std::iter::from_fn(next) {
                let seeds = start..self.seeds.end.min(start + self.batch as u64);
                let programs = self.programs(seeds.clone());
                let found = self.batch_failures(&programs);
                *checked.lock().unwrap() += programs.len();
                eprintln!("seeds {seeds:?}: {} failed, after {:.0?}", found.len(), started.elapsed());
                failures.lock().unwrap().extend(found);
            }
        };
        std::thread::scope(|scope| (0..self.jobs).for_each(|_| drop(scope.spawn(work))));
        let (failures, checked) = (failures.into_inner().unwrap(), checked.into_inner().unwrap());
        assert!(failures.is_empty(), "{} of {checked} programs failed:\n\n{}", failures.len(), failures.join("\n"));
        assert!(checked > 0, "no seed gave a program that suits the builds");
        eprintln!("{checked} programs agree under {} builds, in {:.0?}", self.builds.len(), started.elapsed());
    }

    fn programs(&self, seeds: Range<u64>) -> Vec<(u64, Program)> {
        let in_tasks = self.builds.iter().any(|build| build.in_tasks);
        let programs = seeds.map(|seed| (seed, generate_sized(seed, self.scenarios)));
        programs.filter(|(_, program)| !in_tasks || tasks::can_run_beside_others(&program.to_string())).collect()
    }

    fn batch_failures(&self, programs: &[(u64, Program)]) -> Vec<String> {
        let programs = programs.iter().map(|(seed, program)| (*seed, program));
        // C changes how a whole executable is compiled and collected, so the programs that call it get their own.
        let (with_c, without_c): (Vec<_>, Vec<_>) =
            programs.partition(|(_, program)| foreign::is_used_in(&program.to_string()));
        let executables = [without_c, with_c].into_iter().filter(|batch| !batch.is_empty());
        executables.flat_map(|batch| self.first_failures(&batch)).collect()
    }

    /// The reports for the first build that goes wrong.
    fn first_failures(&self, batch: &[(u64, &Program)]) -> Vec<String> {
        let mut random = Random(batch[0].0);
        let builds = self.builds.iter().map(|build| if self.vary { build.varied(&mut random) } else { build.clone() });
        let mut reports = builds.map(|build| self.failures(&build, batch, &mut HashSet::new()));
        reports.find(|reports| !reports.is_empty()).unwrap_or_default()
    }

    /// Reports no more than a few faults, and of builds that fail for one reason, only the first.
    fn failures(&self, build: &Build, batch: &[(u64, &Program)], seen: &mut HashSet<String>) -> Vec<String> {
        let programs: Vec<_> = batch.iter().map(|(_, program)| *program).collect();
        match build.check(&programs) {
            Ok(faults) => {
                let report = |(at, fault): (usize, Fault)| match build.check_alone(programs[at]) {
                    Some(alone) => self.report_program(build, batch[at], alone),
                    None => self.report(build, &format!("{}-among-others", batch[at].0), &programs, &fault),
                };
                faults.into_iter().take(self.most_failures).map(report).collect()
            }
            Err(fault) if seen.contains(&fault.kind) => vec![],
            Err(fault) if batch.len() == 1 => {
                seen.insert(fault.kind.clone());
                vec![self.report_program(build, batch[0], fault)]
            }
            Err(fault) => {
                let mut reports = vec![];
                for half in batch.chunks(batch.len().div_ceil(2)) {
                    if reports.len() < self.most_failures {
                        reports.extend(self.failures(build, half, seen));
                    }
                }
                if reports.is_empty() {
                    reports.push(self.report(build, &format!("{}-with-others", batch[0].0), &programs, &fault));
                }
                reports
            }
        }
    }

    fn report_program(&self, build: &Build, (seed, program): (u64, &Program), mut fault: Fault) -> String {
        let mut program = program.clone();
        if self.shrink {
            program = shrink(program, |smaller| {
                let same = build.check_alone(smaller).filter(|other| other.kind == fault.kind);
                same.map(|same| fault = same).is_some()
            });
        }
        self.report(build, &seed.to_string(), &[&program], &fault)
    }

    fn report(&self, build: &Build, name: &str, programs: &[&Program], fault: &Fault) -> String {
        let folder = self.saved.join(name);
        fs::create_dir_all(&folder).unwrap();
        for (at, (file, text)) in build.files(programs).into_iter().enumerate() {
            fs::write(folder.join(&file), text).unwrap();
            if let Some(program) = programs.get(at) {
                fs::write(folder.join(file).with_extension("out"), evaluate(program).unwrap().output).unwrap();
            }
        }
        let main = folder.join("main.lam");
        let report =
            format!("seed {name}: {}\n{} {}\n{}", fault.kind, build.command_line(), main.display(), fault.detail);
        fs::write(folder.join("report.txt"), &report).unwrap();
        report
    }
}
