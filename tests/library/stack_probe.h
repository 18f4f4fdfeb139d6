/* Tells whether the stack has been deep. An executable's stack starts out as zeros. */
#include <stdint.h>

/* Looks at a stretch of the stack far below the caller, and clears it for the next look. */
static __attribute__((noinline)) _Bool stack_was_deep(void) {
    volatile char *probe = (volatile char *)((uintptr_t)__builtin_frame_address(0) - 300000);
    _Bool was_used = 0;
    for (int i = 0; i < 4096; i++) {
        was_used |= probe[i] != 0;
        probe[i] = 0;
    }
    return was_used;
}
