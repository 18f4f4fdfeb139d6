//! What a command writes to standard error: diagnostics, progress and timings.

use super::{Error, Result};
use crate::diagnostic::{self, Diagnostic};
use crate::source::Sources;
use anstream::{AutoStream, ColorChoice};
use std::io::{IsTerminal, stderr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// More would scroll the first, which matters most, out of sight.
const MOST_DIAGNOSTICS: usize = 100;
const QUIET_TIME: Duration = Duration::from_secs(2);
const REDRAW_TIME: Duration = Duration::from_millis(200);

pub struct Console {
    colour: bool,
    started: Instant,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// What the build is doing; empty between stages.
    activity: String,
    progress_is_shown: bool,
    timings: Option<Vec<(&'static str, Duration)>>,
}

impl State {
    fn erase_progress(&mut self) {
        if std::mem::take(&mut self.progress_is_shown) {
            write("\r\x1b[K");
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// There is nowhere to report that standard error is closed or full.
fn write(text: &str) {
    let _ = super::output::write_all(stderr(), text.as_bytes());
}

impl Console {
    /// With `timings`, `finish` prints the time of each stage.
    pub fn new(timings: bool) -> Self {
        let console = Self::without_progress();
        lock(&console.state).timings = timings.then(Vec::new);
        if stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb") {
            let (state, started) = (Arc::clone(&console.state), console.started);
            // Under a limit on memory or threads, the build goes on without showing progress.
            let _ = std::thread::Builder::new().spawn(move || draw_progress(&state, started));
        }
        console
    }

    pub(super) fn without_progress() -> Self {
        let colour = AutoStream::choice(&stderr()) != ColorChoice::Never;
        Self { colour, started: Instant::now(), state: Arc::default() }
    }

    pub fn stage<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        self.describe(name.to_owned());
        let started = Instant::now();
        let result = work();
        let mut state = lock(&self.state);
        state.activity.clear();
        state.erase_progress();
        if let Some(timings) = &mut state.timings {
            timings.push((name, started.elapsed()));
        }
        result
    }

    /// Says how far the current stage has come.
    pub fn describe(&self, activity: String) {
        lock(&self.state).activity = activity;
    }

    pub fn print(&self, text: &str) {
        let mut state = lock(&self.state);
        state.erase_progress();
        write(text);
    }

    /// Shows diagnostics, and fails if any is an error.
    pub fn report(&self, diagnostics: &[Diagnostic], sources: &Sources) -> Result<()> {
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
        // Errors have the first claim on the limit, and warnings get what is left.
        let mut errors_left = MOST_DIAGNOSTICS;
        let mut warnings_left = MOST_DIAGNOSTICS.saturating_sub(errors);
        for diagnostic in diagnostics {
            let left = if diagnostic.is_error() { &mut errors_left } else { &mut warnings_left };
            if *left > 0 {
                *left -= 1;
                self.print(&format!("{}\n\n", diagnostic::render(diagnostic, sources, self.colour).trim_end()));
            }
        }
        if diagnostics.len() > MOST_DIAGNOSTICS {
            self.print(&format!("and {} more, not shown\n", diagnostics.len() - MOST_DIAGNOSTICS));
        }
        if errors > 0 { Err(Error::Reported) } else { Ok(()) }
    }

    pub fn error(&self, error: &Error) {
        if let Error::Message(message) = error {
            let label = if self.colour { "\x1b[1;91merror\x1b[0m" } else { "error" };
            self.print(&format!("{label}: {}\n", message.trim_end()));
        }
    }

    /// Prints the timings, if they were asked for and have not been printed.
    pub fn finish(&self) {
        let Some(mut timings) = lock(&self.state).timings.take() else { return };
        timings.push(("total", self.started.elapsed()));
        for (name, time) in timings {
            self.print(&format!("{:>10.1} ms  {name}\n", time.as_secs_f64() * 1000.0));
        }
    }
}

fn draw_progress(state: &Mutex<State>, started: Instant) {
    std::thread::sleep(QUIET_TIME);
    loop {
        let mut state = lock(state);
        if !state.activity.is_empty() {
            write(&format!("\r{} ({} s)\x1b[K", state.activity, started.elapsed().as_secs()));
            state.progress_is_shown = true;
        }
        drop(state);
        std::thread::sleep(REDRAW_TIME);
    }
}
