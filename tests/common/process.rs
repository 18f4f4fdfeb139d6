//! Runs a command to its end, or to a time limit.

use rustix::process::{Pid, Signal, kill_process_group};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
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

/// Past the limit, kills the command and all that it started, and gives a message that says so.
#[track_caller]
pub fn run_within(limit: Duration, command: &mut Command, input: &[u8]) -> Result<Outcome, String> {
    // The command gets a process group, because a child of its own that survived it would keep the pipes open.
    let spawned = command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let (group, mut stdin) = (Pid::from_child(&child), child.stdin.take().unwrap());
    let (running, ended) = channel::<()>();
    let (output, was_killed) = std::thread::scope(|scope| {
        // A program may end without reading its input.
        scope.spawn(move || stdin.write_all(input));
        let watchdog = scope.spawn(move || {
            ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)
                && kill_process_group(group, Signal::KILL).is_ok()
        });
        let output = child.wait_with_output();
        drop(running);
        (output.unwrap(), watchdog.join().unwrap())
    });
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if was_killed {
        return Err(format!("still running after {limit:?}, and killed: {command:?}\n{stderr:.600}"));
    }
    Ok(Outcome { status: output.status.code(), stdout, stderr })
}
