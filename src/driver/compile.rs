//! Compiles C files to objects, on all cores, and only when the cache has none.

use super::dependencies::Reading;
use super::flags::check_assumptions;
use super::inputs::{Inputs, digest};
use super::toolchain::{Toolchain, operand, run};
use super::{Error, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;
use std::{env, fs, thread};

pub struct Object {
    pub path: PathBuf,
    /// The compiler, the source and its headers, apart from lamc's own.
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

    /// The object of a C file, from the cache if it is there.
    pub fn compile(&self, source: &Path, flags: &[OsString]) -> Result<Compiled> {
        let path = self.cache.path(digest((self.identity, source, flags, env::current_dir().ok())), "o");
        if let Some(inputs) = self.cache.find(&path) {
            return Ok(Ok(Object { path, inputs, warnings: String::new() }));
        }
        let scratch = self.cache.scratch()?;
        let object = match self.compile_to(&scratch.path().join("unit.o"), source, flags)? {
            Ok(object) => object,
            Err(messages) => return Ok(Err(messages)),
        };
        let bytes = fs::read(&object.path);
        let bytes = bytes.map_err(|_| Error::Message("the C compiler wrote no object file".to_owned()))?;
        self.cache.store(&path, &bytes, &object.inputs)?;
        Ok(Ok(Object { path, ..object }))
    }

    /// Runs the compiler, to write an object in a scratch folder.
    pub fn compile_to(&self, object: &Path, source: &Path, flags: &[OsString]) -> Result<Compiled> {
        // The survey must not describe a newer compiler than the one that runs.
        self.survey()?;
        let reading = Reading { rule: &object.with_extension("d"), flags, started: SystemTime::now() };
        let mut command = self.command();
        command.args(flags).args(["-pipe", "-MD", "-MT", "unit", "-MF"]).arg(reading.rule);
        let outcome = run(command.arg("-c").arg(operand(source)).arg("-o").arg(object))?;
        if !outcome.succeeded {
            check_assumptions(&outcome.messages())?;
            return Ok(Err(outcome.messages()));
        }
        let inputs = self.inputs_of_compiling(&reading)?;
        Ok(Ok(Object { path: object.to_owned(), inputs, warnings: outcome.messages() }))
    }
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
