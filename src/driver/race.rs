//! What `--race` asks of the C compiler and the linker. runtime/races.c has the other side.

use super::{Error, Result};
use crate::embedded;
use crate::options::Options;
use std::ffi::OsString;

const SANITIZER: &str = "-fsanitize=thread";

/// Only the sanitizer calls the function that writes the report, so the linker must be told to take it.
pub const LINK_FLAGS: &[&str] =
    &[SANITIZER, "-Wl,--wrap=__tsan_func_entry,--wrap=__tsan_func_exit", "-Wl,--undefined=lam_race_report"];

/// How compilers and linkers name the sanitizer when they lack it.
const SIGNS_OF_ABSENCE: [&str; 4] = ["-ltsan", "libtsan", "libclang_rt.tsan", SANITIZER];
const COMPLAINTS: [&str; 5] = ["cannot find", "unable to find", "cannot open", "unsupported", "not supported"];

/// These follow `CFLAGS`. An optimiser could drop racing accesses, and would inline the runtime's.
pub fn compile_flags(options: &Options) -> Vec<OsString> {
    [SANITIZER, embedded::RACE_FLAG, "-O0"].into_iter().filter(|_| options.race).map(OsString::from).collect()
}

/// Fails with a plain sentence if the messages of a failed tool show that it has no ThreadSanitizer.
pub fn check_support(options: &Options, messages: &str) -> Result<()> {
    let holds_any = |line: &str, texts: &[&str]| texts.iter().any(|text| line.contains(text));
    if options.race && messages.lines().any(|line| holds_any(line, &SIGNS_OF_ABSENCE) && holds_any(line, &COMPLAINTS)) {
        let advice = "install gcc's `libtsan` or clang's `libclang-rt-dev`, or name another compiler with `--cc`";
        return Err(Error::Message(format!("`--race` needs ThreadSanitizer, which this C compiler lacks; {advice}")));
    }
    Ok(())
}
