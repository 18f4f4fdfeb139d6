//! Builds programs with lamc, many to an executable, and holds each one's run against the evaluator.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::common::{Folder, STRICT, TIME_LIMIT, run_within};
use crate::program::evaluate::evaluate;
use crate::program::print::{Style, source, tasks};
use crate::program::tree::Program;
use crate::program::{Random, foreign};

/// A program takes a fraction of a second, even under an emulator.
const RUN_LIMIT: Duration = Duration::from_secs(20);

/// One way to make an executable.
#[derive(Clone, Debug)]
pub struct Build {
    pub lamc: PathBuf,
    pub compiler: String,
    /// What runs the executable, if this machine cannot.
    pub emulator: Option<String>,
    pub optimised: bool,
    pub stress: bool,
    pub sanitize: bool,
    /// Whether several programs run at once, as tasks.
    pub in_tasks: bool,
    /// More arguments for `lamc build`.
    pub flags: Vec<String>,
}

#[derive(Debug)]
pub struct Fault {
    /// The same for a program and for a smaller one that goes wrong in the same way.
    pub kind: String,
    pub detail: String,
}

/// Runs a command under a limit on the size of files, since a miscompiled program may never stop printing. The limit on
/// processor time is for when the tests are interrupted, and nothing else is left to stop it.
fn limited(folder: &Folder, time: Duration, redirection: &str) -> Command {
    let mut command = folder.command("sh");
    let seconds = 2 * time.as_secs();
    command.args(["-c", &format!("ulimit -t {seconds}; ulimit -f 200000; exec \"$@\" {redirection}"), "sh"]);
    command
}

impl Build {
    /// The same, but perhaps split into units, and perhaps with some passes left out.
    pub fn varied(&self, random: &mut Random) -> Self {
        let mut build = self.clone();
        if random.chance(40) {
            build.flags.extend(["--force-units".into(), random.between(2, 4).to_string()]);
        }
        if self.optimised && random.chance(30) {
            let left_out = lamc::internal::switch_names().filter(|_| random.chance(20));
            build.flags.extend(left_out.flat_map(|pass| ["--no-pass".into(), pass.into()]));
        }
        build
    }

    fn arguments(&self) -> Vec<&str> {
        let switches = [(!self.optimised, "-O0"), (self.stress, "--gc-stress"), (self.emulator.is_some(), "--static")];
        let switches = switches.into_iter().filter_map(|(on, switch)| on.then_some(switch));
        ["--cc", &self.compiler].into_iter().chain(switches).chain(self.flags.iter().map(String::as_str)).collect()
    }

    fn c_flags(&self) -> String {
        format!("{STRICT}{}", if self.sanitize { " -fsanitize=undefined -fno-sanitize-recover=all" } else { "" })
    }

    pub fn command_line(&self) -> String {
        format!("CFLAGS='{}' lamc build {}", self.c_flags(), self.arguments().join(" "))
    }

    pub fn style(&self, entry: &'static str) -> Style {
        let churn_turns = if self.stress { 40 } else { Style::default().churn_turns };
        Style { entry, churn_turns, in_tasks: self.in_tasks }
    }

    /// The source files, with the programs first and in order.
    pub fn files(&self, programs: &[&Program]) -> Vec<(String, String)> {
        let mut files = self.modules(programs);
        if files.iter().any(|(_, text)| foreign::is_used_in(text)) {
            files.push((foreign::HEADER_NAME.into(), foreign::HEADER.into()));
        }
        files
    }

    /// Each program is a module, and `main` runs the one that its argument names. So no `try` has to stand above them,
    /// and one that crashes does not hide the rest.
    fn modules(&self, programs: &[&Program]) -> Vec<(String, String)> {
        if let ([program], false) = (programs, self.in_tasks) {
            return vec![("main.lam".into(), source(program, self.style("void main()")))];
        }
        let imports: String = (0..programs.len()).map(|at| format!("import Part{at};\n")).collect();
        let main = imports + &self.main_function(programs.len());
        let parts = programs.iter().enumerate();
        let parts = parts.map(|(at, program)| (format!("part{at}.lam"), source(program, self.style("pub void run()"))));
        parts.chain([("main.lam".into(), main)]).collect()
    }

    fn main_function(&self, part_count: usize) -> String {
        if self.in_tasks {
            let parts: Vec<_> = (0..part_count).map(|at| format!("[Part{at}::run, Part{at}::LINES]")).collect();
            return tasks::MAIN.replace("PARTS", &parts.join(", "));
        }
        let arms: String = (0..part_count).map(|at| format!("    case \"{at}\": Part{at}::run();\n")).collect();
        format!("void main() {{\n    switch (Sys::args()[0]) {{\n{arms}    default: {{}}\n    }}\n}}\n")
    }

    /// The programs that go wrong, by position; or the fault that stopped the build.
    pub fn check(&self, programs: &[&Program]) -> Result<Vec<(usize, Fault)>, Fault> {
        let folder = Folder::with(&[]);
        self.files(programs).iter().for_each(|(name, text)| folder.write(name, text));
        let mut build = limited(&folder, TIME_LIMIT, "");
        build
            .arg(&self.lamc)
            .args(["build", "main.lam"])
            .args(self.arguments())
            .env("CFLAGS", self.c_flags())
            .env("RUST_BACKTRACE", "0");
        let built = run_within(TIME_LIMIT, &mut build, b"")
            .map_err(|detail| Fault { kind: "the build hangs".into(), detail })?;
        if built.status != Some(0) {
            return Err(build_fault(&built.stderr));
        }
        Ok(programs
            .iter()
            .enumerate()
            .filter_map(|(at, program)| Some((at, run(&folder, self.emulator.as_deref(), at, program).err()?)))
            .collect())
    }

    pub fn check_alone(&self, program: &Program) -> Option<Fault> {
        self.check(&[program]).map_or_else(Some, |mut faults| faults.pop().map(|(_, fault)| fault))
    }
}

fn build_fault(report: &str) -> Fault {
    let lines: Vec<_> = report.lines().collect();
    let first = lines.iter().position(|line| line.contains("error") || line.contains("panicked")).unwrap_or(0);
    let detail = lines[first..].iter().take(14).map(|line| format!("{line:.300}\n")).collect::<String>();
    // Names, numbers and types change as a program shrinks, and plain words do not.
    let heading = lines[first..].iter().filter(|line| line.contains("error") || line.contains("panicked")).take(2);
    let words =
        heading.flat_map(|line| line.split(' ')).filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    Fault { kind: format!("no executable: {}", words.take(12).collect::<Vec<_>>().join(" ")), detail }
}

fn run(folder: &Folder, emulator: Option<&str>, position: usize, program: &Program) -> Result<(), Fault> {
    let expected = evaluate(program).expect("only usable programs are built");
    let mut command = limited(folder, RUN_LIMIT, "> output");
    command.args(emulator).args(["./main", &position.to_string()]);
    let ran = run_within(RUN_LIMIT, &mut command, b"")
        .map_err(|detail| Fault { kind: "the program hangs".into(), detail })?;
    let output = fs::read(folder.path("output")).expect("the shell made it");
    let (status, message) = match &expected.uncaught {
        Some(uncaught) => (70, format!("uncaught exception {}", String::from_utf8_lossy(&uncaught.text))),
        None => (0, String::new()),
    };
    if ran.status != Some(status) || !ran.stderr.contains(&message) {
        let detail = format!("expected status {status} {message}\nfound status {:?} {:.600}\n", ran.status, ran.stderr);
        return Err(Fault { kind: format!("wrong ending: {:?}", ran.status), detail });
    }
    let lines = |bytes: &[u8]| {
        bytes.split(|&byte| byte == b'\n').map(|line| line.escape_ascii().to_string()).collect::<Vec<_>>()
    };
    let (wanted, found) = (lines(&expected.output), lines(&output));
    match (0..wanted.len().max(found.len())).find(|&at| wanted.get(at) != found.get(at)) {
        None => Ok(()),
        Some(at) => {
            let [wanted, found] = [wanted, found].map(|lines| lines.get(at).cloned().unwrap_or("nothing".into()));
            let detail = format!("line {}:\nexpected {wanted:.600}\nfound    {found:.600}\n", at + 1);
            let kind = if found.contains("the heap holds") { "dead data stays" } else { "wrong output" };
            Err(Fault { kind: kind.into(), detail })
        }
    }
}
