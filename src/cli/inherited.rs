//! What lamc inherits from its parent: closed standard streams and ignored signals.
//!
//! lamc cannot work under some of these, and Rust's start-up code changes others. The program that `lamc run` becomes
//! gets them all as they were.

use libc::{SIG_DFL, SIG_IGN, SIGCHLD, SIGPIPE, c_int};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

/// Signals, and whether the parent left each ignored. While SIGCHLD is, the C compiler's status cannot be had.
static IGNORED: [(c_int, AtomicBool); 2] = [(SIGCHLD, AtomicBool::new(false)), (SIGPIPE, AtomicBool::new(false))];

/// The loader calls this before Rust's start-up code, which would hide a closed stream behind `/dev/null`.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = take_over;

extern "C" fn take_over() {
    for (signal, was_ignored) in &IGNORED {
        // SAFETY: no handler is installed, and there is no other thread yet.
        was_ignored.store(unsafe { libc::signal(*signal, SIG_DFL) } == SIG_IGN, Ordering::Relaxed);
    }
    // A closed stream's number must not go to the next file that is opened. The placeholder that takes it is open in
    // the wrong direction, so that using it fails, and it closes again when the program starts.
    for (descriptor, direction) in [(0, libc::O_WRONLY), (1, libc::O_RDONLY), (2, libc::O_RDONLY)] {
        // SAFETY: the path is a C string, and `open` gives the lowest free number, which nothing owns.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), direction | libc::O_CLOEXEC);
            }
        }
    }
}

/// Makes a command ignore the signals that lamc was started ignoring.
pub fn pass_on(command: &mut Command) -> &mut Command {
    let restore = || {
        for (signal, _) in IGNORED.iter().filter(|(_, was_ignored)| was_ignored.load(Ordering::Relaxed)) {
            // SAFETY: no handler is installed.
            unsafe { libc::signal(*signal, SIG_IGN) };
        }
        Ok(())
    };
    // SAFETY: the closure calls only `signal`, which is async-signal-safe.
    unsafe { command.pre_exec(restore) }
}
