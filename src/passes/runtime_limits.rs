//! The numbers of the runtime that passes depend on. The tests below fail if the runtime's headers say otherwise.

/// `LAM_GRANULE`: the size of every cell in the heap is rounded up to a multiple of this.
pub const GRANULE: u32 = 16;

/// `LAM_INLINE_LIMIT`: in a cell of up to this many bytes, the collector treats a store to one field as a store to all.
/// `Op::Fill` has no write barrier, and is safe only in such a cell.
pub const INLINE_LIMIT: u32 = 256;

/// The most words in a cell in the frame. `lam_in_frame` gives it a mask of this many bits, to say which are pointers.
pub const FRAME_CELL_WORDS: u32 = 32;

#[cfg(test)]
mod tests {
    use super::*;

    const THREAD_HEADER: &str = include_str!("../../runtime/lam_thread.h");
    const ROOTS_HEADER: &str = include_str!("../../runtime/lam_roots.h");

    /// The number that follows `prefix` in a header.
    fn number_after(prefix: &str, header: &str) -> u32 {
        let (_, rest) = header.split_once(prefix).unwrap_or_else(|| panic!("the header has no `{prefix}`"));
        rest.split_whitespace().next().unwrap().parse().unwrap()
    }

    #[test]
    fn sizes_are_those_of_the_allocator() {
        assert_eq!(GRANULE, number_after("#define LAM_GRANULE ", THREAD_HEADER));
        assert_eq!(INLINE_LIMIT, number_after("#define LAM_INLINE_LIMIT ", THREAD_HEADER));
    }

    #[test]
    fn the_mask_of_a_frame_cell_has_a_bit_for_each_word() {
        assert_eq!(FRAME_CELL_WORDS, number_after("LAM_FRAME_CELL << ", ROOTS_HEADER));
    }
}
