//! Runs a command to its end, or to a time limit.

use rustix::process::{Pid, Signal, kill_process_group};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use super::Outcome;

/// Far longer than any test's command takes on a busy machine, so that only a hang reaches it.
pub const TIME_LIMIT: Duration = Duration::from_secs(300);

#[track_caller]
pub fn run(command: &mut Command) -> Outcome {
    run_with_input(command, b"")
}

#[track_caller]
pub fn run_with_input(command: &mut Command, input: &[u8]) -> Outcome {
    match run_within(TIME_LIMIT, command, input) {
        Ok(outcome) => outcome,
        Err(hang) => panic!("{hang}"),
    }
}

/// Sends standard output to `stdout`, so the outcome has none.
#[track_caller]
pub fn run_with_output(command: &mut Command, stdout: impl Into<Stdio>) -> Outcome {
    match finish_within(TIME_LIMIT, command.stdout(stdout), b"") {
        Ok(outcome) => outcome,
        Err(hang) => panic!("{hang}"),
    }
}

/// Past the limit, kills the command and all that it started, and gives a message that says so.
#[track_caller]
pub fn run_within(limit: Duration, command: &mut Command, input: &[u8]) -> Result<Outcome, String> {
    finish_within(limit, command.stdout(Stdio::piped()), input)
}

#[track_caller]
fn finish_within(limit: Duration, command: &mut Command, input: &[u8]) -> Result<Outcome, String> {
    let (mut child, watchdog) = spawn_watched(limit, command.stdin(Stdio::piped()).stderr(Stdio::piped()));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A program may end without reading its input.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if watchdog.stop() {
        return Err(format!("still running after {limit:?}, and killed: {command:?}\n{stderr:.600}"));
    }
    Ok(Outcome { status: output.status.code(), stdout, stderr })
}

/// Kills a command and all that it started when its time is up, unless it is stopped or dropped before.
pub struct Watchdog {
    /// Nothing is sent: dropping this wakes the thread.
    cancel: Sender<()>,
    thread: JoinHandle<bool>,
}

impl Watchdog {
    /// Gives whether the command was killed.
    fn stop(self) -> bool {
        drop(self.cancel);
        self.thread.join().unwrap()
    }
}

#[track_caller]
pub fn spawn_watched(limit: Duration, command: &mut Command) -> (Child, Watchdog) {
    // The command gets a process group, because a child of its own that survived it would keep the pipes open.
    let child = command.process_group(0).spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let group = Pid::from_child(&child);
    let (cancel, cancelled) = channel();
    let thread = std::thread::spawn(move || {
        let timed_out = cancelled.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
        timed_out && kill_process_group(group, Signal::KILL).is_ok()
    });
    (child, Watchdog { cancel, thread })
}
