//! Measures the wall time and peak memory of one run of a command, through stopwatch.c.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;
use crate::cases::project_path;
use crate::toolchain::{Toolchain, require_success, run};

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// The peak resident size of the command, or of its largest child.
    pub bytes: f64,
}

/// The costs of several runs of one command.
#[derive(Clone, Default)]
pub struct Runs(Vec<Cost>);

impl Runs {
    pub fn add(&mut self, cost: Cost) {
        self.0.push(cost);
    }

    /// The median time and the median peak, which may come from different runs.
    pub fn median(&self) -> Cost {
        Cost {
            seconds: median(self.0.iter().map(|cost| cost.seconds)),
            bytes: median(self.0.iter().map(|cost| cost.bytes)),
        }
    }
}

/// There is at least one value.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = values.collect();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

pub struct Stopwatch {
    folder: PathBuf,
}

impl Stopwatch {
    pub fn new(tools: &Toolchain) -> Result<Self> {
        let folder = tools.scratch().to_owned();
        run(tools.cc().arg(project_path("benches/compare/stopwatch.c")).arg("-o").arg(folder.join("stopwatch")))?;
        Ok(Stopwatch { folder })
    }

    /// Runs a command that must succeed, and gives its cost and standard output. Output goes to a file, so that no
    /// reader competes with the command for a core.
    pub fn time(&self, command: &Command, input: Option<&Path>) -> Result<(Cost, Vec<u8>)> {
        let (report, printed) = (self.folder.join("report"), self.folder.join("printed"));
        let output = Command::new(self.folder.join("stopwatch"))
            .arg(&report)
            .arg(command.get_program())
            .args(command.get_args())
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(command.get_current_dir().unwrap_or(&self.folder))
            .stdin(input.map(File::open).transpose()?.map_or(Stdio::null(), Stdio::from))
            .stdout(File::create(&printed)?)
            .output()?;
        require_success(command, &output)?;
        let report = fs::read_to_string(report)?;
        let (seconds, bytes) = report.split_once(' ').ok_or("the stopwatch wrote no report")?;
        Ok((Cost { seconds: seconds.parse()?, bytes: bytes.parse()? }, fs::read(printed)?))
    }

    /// Runs the commands in turn, `rounds` times over, so that a slow spell of the machine falls on all alike. Gives
    /// the median cost of each. `inspect` is shown the output of every run, with the index of its command.
    pub fn race(
        &self,
        commands: &[Command],
        input: Option<&Path>,
        rounds: u32,
        mut inspect: impl FnMut(usize, Vec<u8>) -> Result<()>,
    ) -> Result<Vec<Cost>> {
        let mut all = vec![Runs::default(); commands.len()];
        for _ in 0..rounds {
            for (index, (command, runs)) in commands.iter().zip(&mut all).enumerate() {
                let (cost, printed) = self.time(command, input)?;
                inspect(index, printed)?;
                runs.add(cost);
            }
        }
        Ok(all.iter().map(Runs::median).collect())
    }
}

/// Requires each output that it is shown to be the same as the first.
#[derive(Default)]
pub struct Agreement(Option<Vec<u8>>);

impl Agreement {
    pub fn require(&mut self, name: &str, printed: &[u8]) -> Result<()> {
        require_agreement(self.0.get_or_insert_with(|| printed.to_vec()), name, printed)
    }
}

/// Fails with the first line at which a twin's output differs from Lam's.
pub fn require_agreement(lam: &[u8], twin_name: &str, twin: &[u8]) -> Result<()> {
    if lam == twin {
        return Ok(());
    }
    let (lam, twin) = (String::from_utf8_lossy(lam), String::from_utf8_lossy(twin));
    let same = lam.lines().zip(twin.lines()).take_while(|(ours, theirs)| ours == theirs).count();
    let line = |text: &str| text.lines().nth(same).map_or("nothing".into(), |line| format!("{line:?}"));
    Err(format!("at line {}, Lam printed {} and {twin_name} {}", same + 1, line(&lam), line(&twin)).into())
}
