//! Compiles C files to objects, on all cores, and only when the cache has none.

use super::inputs::{Inputs, digest};
use super::toolchain::{Toolchain, operand, run};
use super::{Error, Result};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};
use std::{env, fs, thread};

pub struct Object {
    pub path: PathBuf,
    /// The source and its headers, apart from lamc's own.
    pub inputs: Inputs,
    /// What the compiler said, if it ran.
    pub warnings: String,
}

/// An object, or the compiler's messages.
pub type Compiled = std::result::Result<Object, String>;

impl Toolchain {
    /// Puts C that lamc wrote at a path that depends only on the text, which lets ccache and debuggers find it again.
    pub fn place_source(&self, text: &str) -> Result<PathBuf> {
        let path = self.cache.path(digest(text), "c");
        self.cache.place(&path, text.as_bytes()).map(|()| path)
    }

    /// `sought` are places where a header might have been, which the compiler does not list.
    pub fn compile(&self, source: &Path, flags: &[OsString], sought: &Inputs) -> Result<Compiled> {
        let path = self.cache.path(digest((self.identity, source, flags, env::current_dir().ok())), "o");
        if let Some(inputs) = self.cache.find(&path) {
            return Ok(Ok(Object { path, inputs, warnings: String::new() }));
        }
        let scratch = self.cache.scratch()?;
        let (object, rule) = (scratch.path().join("unit.o"), scratch.path().join("unit.d"));
        let started = SystemTime::now();
        let mut command = self.command();
        command.args(flags).args(["-pipe", "-MD", "-MT", "unit", "-MF"]).arg(&rule);
        let outcome = run(command.arg("-c").arg(operand(source)).arg("-o").arg(&object))?;
        if !outcome.succeeded {
            return Ok(Err(outcome.messages));
        }
        let bytes = fs::read(&object).map_err(|_| Error::Message("the C compiler wrote no object file".to_owned()))?;
        let mut inputs = sought.clone();
        let read = fs::read(&rule).map(|rule| prerequisites(&rule)).unwrap_or_default();
        if read.is_empty() {
            inputs.add_unknown(source);
        }
        for file in read.iter().filter(|file| !self.cache.holds(file)) {
            if !inputs.add(file) || changed_since(file, started) {
                inputs.add_unknown(file);
            }
        }
        self.cache.store(&path, &bytes, &inputs)?;
        Ok(Ok(Object { path, inputs, warnings: outcome.messages }))
    }
}

fn changed_since(file: &Path, time: SystemTime) -> bool {
    let changed = |file: fs::Metadata| Duration::new(file.ctime() as u64, file.ctime_nsec() as u32);
    fs::metadata(file)
        .map_or(true, |file| Ok(changed(file)) > time.duration_since(SystemTime::UNIX_EPOCH).map_err(drop))
}

/// The files that a make rule, as the C compiler writes one, lists after its target.
pub fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let mut words = vec![Vec::new()];
    let mut rest = rule;
    loop {
        let (byte, after) = match rest {
            [] | [b'\n', ..] => break,
            [b'\\', b'\n', after @ ..] | [b' ', after @ ..] => (None, after),
            [b'\\', byte @ (b' ' | b'\t' | b'#'), after @ ..] | [b'$', byte @ b'$', after @ ..] => (Some(*byte), after),
            [byte, after @ ..] => (Some(*byte), after),
        };
        match (byte, words.last_mut()) {
            (Some(byte), Some(word)) => word.push(byte),
            _ => words.push(Vec::new()),
        }
        rest = after;
    }
    words.into_iter().skip(1).filter(|word| !word.is_empty()).map(|word| OsString::from_vec(word).into()).collect()
}

/// Does `work` on each job, as many at once as there are cores, and gives the results in order.
pub fn in_parallel<J: Sync, R: Send>(jobs: &[J], work: impl Fn(&J) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        taken.map_while(|index| Some((index, work(jobs.get(index)?)))).collect::<Vec<_>>()
    };
    let cores = if jobs.len() > 1 { thread::available_parallelism().map_or(1, usize::from) } else { 1 };
    let mut results = thread::scope(|scope| {
        // Under a limit on memory or threads, fewer workers do the same jobs.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..cores.min(jobs.len())).filter_map(spawn).collect();
        let mut results = worker();
        results.extend(others.into_iter().flat_map(|other| other.join().expect("a worker does not panic")));
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_may_span_lines_and_escape_its_paths() {
        let found = prerequisites(b"unit: a\\ b.c \\\n /usr/x$$y.h c\\#d\\e.h\nphony.h:\n");
        assert_eq!(found, ["a b.c", "/usr/x$y.h", "c#d\\e.h"].map(PathBuf::from));
    }
}
