//! lamc's own memory. When the heap or the stack runs out, it ends with one sentence instead of a crash.

use mimalloc::MiMalloc;
use rustix::process::{Resource, getrlimit};
use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{c_int, c_long, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{mem, panic, ptr};

const MESSAGE: &str = "error: lamc ran out of memory; raise `ulimit -v` or `ulimit -d` if either is set\n";
/// The unmapped pages beyond the end of a stack take at most this much.
const GUARD_SIZE: usize = 64 << 10;
const LIMITED_ARENA_KIB: c_long = 32 << 10;

/// A fault between these addresses is an overflow of the stack, or its failure to grow.
static STACK_START: AtomicUsize = AtomicUsize::new(0);
static STACK_END: AtomicUsize = AtomicUsize::new(0);

/// The loader calls this before anything is allocated.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = share_limited_memory;

/// mimalloc reserves a gibibyte at a time. Under a limit, that could leave nothing for the stack.
extern "C" fn share_limited_memory() {
    if [Resource::As, Resource::Data].into_iter().any(|resource| getrlimit(resource).current.is_some()) {
        // SAFETY: there is no other thread yet.
        unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_arena_reserve, LIMITED_ARENA_KIB) };
    }
}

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

/// Reports the ways of running out that do not pass through the allocator.
pub fn watch() {
    watch_stack();
    // ustr takes memory for names from the system, and panics with this word if there is none.
    let report = panic::take_hook();
    panic::set_hook(Box::new(
        move |panic| if panic.payload_as_str() == Some("oom") { give_up() } else { report(panic) },
    ));
}

/// Only a limit on memory makes the stack small enough to overflow.
fn watch_stack() {
    let Some(remaining) = stacker::remaining_stack() else { return };
    let here = (&raw const remaining).addr();
    STACK_START.store(here, Ordering::Relaxed);
    STACK_END.store(here.saturating_sub(remaining + GUARD_SIZE), Ordering::Relaxed);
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
    if (STACK_END.load(Ordering::Relaxed)..STACK_START.load(Ordering::Relaxed)).contains(&address) {
        give_up();
    }
}
