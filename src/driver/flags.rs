//! The flags that lamc gives the C compiler, and which of them `CFLAGS` cannot override.
//!
//! A flag that would change what a Lam program means is undone by a later one from here. One that cannot be undone is
//! refused by `runtime/lam_assumptions.h`, which sees its effect however it reached the compiler.

use super::toolchain::{Toolchain, joined};
use super::{Error, Result};
use crate::generate::Output;
use std::ffi::OsString;
use std::path::Path;

const GENERATED_FLAGS: &[&str] = &[
    "-std=gnu11",
    // In this order, because clang warns when `-fno-fast-math` overrides `-ffp-contract=fast`.
    "-ffp-contract=off",
    "-fno-fast-math",
    // Makes `Math::sqrt` one instruction.
    "-fno-math-errno",
    // Generated arithmetic is unsigned, but gcc turns `k - f(n - 1)` into a loop with a signed running total, and then
    // assumes that the total cannot overflow.
    "-fwrapv",
    // A shared library's exports must be visible.
    "-fvisibility=default",
];

/// The functions of `math.h` that may set `errno`. Each also has variants that end in `f` and `l`.
const SET_ERRNO: &str = "acos acosh asin asinh atan atan2 atanh cos cosh erf erfc exp exp10 exp2 expm1 fdim fma fmod \
    drem gamma hypot ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround nextafter \
    nexttoward pow remainder remquo scalb scalbln scalbn sin sincos sinh sqrt tan tanh tgamma y0 y1 yn";

/// These follow `CFLAGS` when linking. After `-Ofast` or `-ffast-math`, a compiler would link start-up code that makes
/// the processor round tiny floats to zero.
pub const LINK_GUARDS: &[&str] = &["-O2", "-ffp-contract=off", "-fno-fast-math", "-fno-unsafe-math-optimizations"];

const ASSUMPTIONS_HEADER: &str = "lam_assumptions.h";
/// Starts each message in that header.
const ASSUMPTION_PREFIX: &str = "Lam needs ";
/// Is in the message of `LAM_HEADERS_AGREE`.
const HEADERS_DISAGREE: &str = "headers differ; run lamc";
const LAYOUT_DEPENDS_ON_FLAGS: &str = "a C header lays a struct out in another way when it is optimised, or under a \
    sanitizer; Lam needs one layout, so build with `-O0` and no sanitizer, or make the struct the same in all builds";

/// The flags for every C file of a program. They come before `CFLAGS`.
pub fn level_flags(optimise: bool, debug: bool) -> Vec<OsString> {
    let level = if optimise { "-O2" } else { "-O0" };
    // In Clang's DWARF 5, `addr2line` finds no inlined calls, so a report would give their lines to the caller.
    let debugging: &[&str] = if debug { &["-g", "-gdwarf-4"] } else { &[] };
    [level].iter().chain(debugging).map(OsString::from).collect()
}

/// The flags that give generated C its meaning. They come after `CFLAGS`. `headers` holds the runtime's headers.
pub fn generated_flags(generated: &Output, headers: &Path) -> Vec<OsString> {
    let mut flags = language_flags(generated.uses_c, headers);
    if generated.needs_sibling_calls {
        flags.extend(["-O2", "-foptimize-sibling-calls"].map(OsString::from));
    }
    flags
}

/// Whether a call can be a jump. It cannot under the flags that add code after every call or before every return.
pub fn allow_sibling_calls(toolchain: &Toolchain) -> Result<bool> {
    for flag in ["-coverage", "-fprofile", "-finstrument", "-fsanitize"] {
        if toolchain.mentions(flag)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Those of `generated_flags` that decide how C is read, and so how the headers of `extern` blocks are.
pub fn language_flags(uses_c: bool, headers: &Path) -> Vec<OsString> {
    let mut flags: Vec<_> = GENERATED_FLAGS.iter().map(OsString::from).collect();
    flags.extend(["-include".into(), headers.join(ASSUMPTIONS_HEADER).into()]);
    if uses_c {
        // Such a program may read the same memory at two types.
        flags.push("-fno-strict-aliasing".into());
        flags.extend(errno_flags());
    }
    flags
}

/// Exempts the user's calls from `-fno-math-errno`. The runtime's say `__builtin_`, which these flags do not affect.
fn errno_flags() -> impl Iterator<Item = OsString> {
    let names = SET_ERRNO.split(' ').flat_map(|name| ["", "f", "l"].map(|suffix| format!("{name}{suffix}")));
    // `math_errhandling` is defined from the first macro, and lam_library.h tests the second.
    names.map(|name| joined("-fno-builtin-", name)).chain(["-U__NO_MATH_ERRNO__".into(), "-DLAM_USES_C".into()])
}

/// Fails with a plain sentence if the compiler's messages show that one of the runtime's assumptions does not hold.
pub fn check_assumptions(messages: &str) -> Result<()> {
    if messages.lines().any(|line| line.contains("error") && line.contains(HEADERS_DISAGREE)) {
        return Err(Error::Message(LAYOUT_DEPENDS_ON_FLAGS.to_owned()));
    }
    let mut errors = messages.lines().filter(|line| line.contains(ASSUMPTIONS_HEADER) && line.contains("error"));
    match errors.find_map(|line| line.split_once(ASSUMPTION_PREFIX)) {
        Some((_, need)) => Err(Error::Message(format!("{ASSUMPTION_PREFIX}{}", need.trim_end_matches('"')))),
        None => Ok(()),
    }
}
