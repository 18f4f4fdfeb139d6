//! A stack large enough for the compiler's recursion over deeply nested programs.

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use std::sync::LazyLock;

/// Only the pages that are used take memory.
const FULL_SIZE: usize = 1 << 30;
/// A smaller stack is no better than the one that a thread starts with.
const LEAST_SIZE: usize = 8 << 20;

/// The largest size that leaves twice as much for the heap. Trying it covers `ulimit -v`, `ulimit -d` and the kernel's
/// rules for overcommitting alike.
static SIZE: LazyLock<Option<usize>> = LazyLock::new(|| {
    let sizes = std::iter::successors(Some(FULL_SIZE), |size| Some(size / 2));
    sizes.take_while(|&size| size >= LEAST_SIZE).find(|&size| can_map(3, size))
});

/// Runs `work` on a stack that is large enough for any stage, unless the current one already is.
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    match *SIZE {
        Some(size) => stacker::maybe_grow(size / 2, size, work),
        None => work(),
    }
}

/// Whether the system would grant `count` blocks of this size at once.
fn can_map(count: usize, size: usize) -> bool {
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the system chooses the address, so no existing memory is replaced.
    let map = |_| unsafe { mmap_anonymous(std::ptr::null_mut(), size, access, MapFlags::PRIVATE) }.ok();
    let blocks: Vec<_> = (0..count).map_while(map).collect();
    for &block in &blocks {
        // SAFETY: the block was mapped above, and nothing points into it.
        let _ = unsafe { munmap(block, size) };
    }
    blocks.len() == count
}
