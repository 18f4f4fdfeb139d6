/* Starting and ending a thread of Lam code, and the notes that stand for C's frames in its root stack. */
#ifndef LAM_PRIVATE_THREAD_H
#define LAM_PRIVATE_THREAD_H

#include <stdint.h>

#include "lam_roots.h"

/* As `c_frames`: C has the whole stack, since no Lam code is running. */
#define LAM_WHOLE_STACK ((const char *)UINTPTR_MAX)

/* A note takes three slots of the root stack. Its mark is the complement of its own address, since a slot may hold any
   pointer, and any number that a program is likely to compute. */
struct lam_c_frames {
    uintptr_t mark;
    const char *low, *high;
};

LAM_ALWAYS_INLINE int lam_is_note(void *const *slot) { return (uintptr_t)*slot == ~(uintptr_t)slot; }

/* Readies a zeroed state, with a root stack of `size` bytes. Until Lam code starts, C has the whole stack. */
void lam_prepare_thread(struct lam_thread_state *thread, void *root_stack, size_t size);
/* Gives the calling thread its state, unless it has one. An executable's first thread has `lam_main_thread`. */
void lam_start_main_thread(void);
void lam_start_thread(void);
/* Takes the calling thread, which is outside, out of the world. Its state and root stack may then be freed. */
void lam_end_thread(void);

/* The last slots of the root stack. They serve a signal handler that has interrupted Lam code. */
#define LAM_SPARE_ROOTS ((size_t)1 << 17)

/* In such a handler not every live reference is known, so nothing is collected meanwhile. */
static inline __attribute__((no_sanitize_thread)) int lam_is_interrupted(const struct lam_thread_state *thread) {
    return *(void **const volatile *)&thread->roots >= thread->end_of_roots - LAM_SPARE_ROOTS;
}

static inline int lam_roots_are_known(void) { return !lam_is_interrupted(lam_this_thread); }

/* ---- What the heap does for a thread ---- */

/* Drops each pin that the thread's C frames no longer hold. The thread is inside, and has set its roots. */
void lam_renew_pins(void);
/* Lets another thread have this one's allocator. */
void lam_give_up_allocator(void);
/* The same for good, and hands on the cells that it watches. The thread has the world's lock. */
void lam_leave_heap(void);

#endif
