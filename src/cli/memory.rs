//! lamc's own memory. When the heap or the stack runs out, it ends with one sentence instead of a crash.

use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{mem, ptr};

const MESSAGE: &str = "error: lamc ran out of memory; raise `ulimit -v` or `ulimit -d` if either is set\n";
/// A fault this near the end of the stack is an overflow.
const GUARD_SIZE: usize = 64 << 10;

static STACK_END: AtomicUsize = AtomicUsize::new(0);

/// mimalloc asks for huge pages: with the system's allocator, page faults take a quarter of the time of a check.
#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

struct Allocator;

// SAFETY: each method passes its caller's promises on to mimalloc, and returns only what that gave.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_give_up(unsafe { MiMalloc.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_give_up(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        or_give_up(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

#[inline]
fn or_give_up(block: *mut u8) -> *mut u8 {
    if block.is_null() { give_up() } else { block }
}

#[cold]
fn give_up() -> ! {
    // SAFETY: the pointer and length are those of a string. Neither call allocates, and a signal handler may make both.
    unsafe {
        libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
        libc::_exit(1)
    }
}

/// Reports an overflow of the current stack. Only a limit on memory makes it small enough for that.
pub fn watch_stack() {
    let Some(remaining) = stacker::remaining_stack() else { return };
    STACK_END.store((&raw const remaining).addr().saturating_sub(remaining), Ordering::Relaxed);
    // SAFETY: zeros are a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        // Rust has set up a stack for signals. Any other fault recurs, and then has its default action.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
    }
}

extern "C" fn on_fault(_signal: c_int, fault: *mut libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: the kernel gives a valid description of the fault.
    let address = unsafe { (*fault).si_addr() }.addr();
    if address.abs_diff(STACK_END.load(Ordering::Relaxed)) < GUARD_SIZE {
        give_up();
    }
}
