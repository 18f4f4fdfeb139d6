/* Tells whether the stack has been deep. An executable's stack gets its pages only as it uses them. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Too large for the heap's small cells. */
struct quad { int64_t a, b, c, d; };
struct row { struct quad a, b, c, d; };
struct grid { struct row a, b, c, d; };

/* Looks at a page far below the caller, and gives it back for the next look. */
static __attribute__((noinline)) _Bool stack_was_deep(void) {
    void *page = (void *)(((uintptr_t)__builtin_frame_address(0) - 300000) & ~(uintptr_t)0xffff);
    unsigned char is_present;
    if (mincore(page, 1, &is_present) != 0 || madvise(page, 1, MADV_DONTNEED) != 0) abort();
    return is_present & 1;
}
