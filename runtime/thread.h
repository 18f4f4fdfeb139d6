/* Starting a thread of Lam code, and the notes that stand for C's frames in its root stack. */
#ifndef LAM_PRIVATE_THREAD_H
#define LAM_PRIVATE_THREAD_H

#include "lam_roots.h"

/* As `c_frames`: C has the whole stack, since no Lam code is running. */
#define LAM_WHOLE_STACK ((const char *)UINTPTR_MAX)

/* A note takes three slots of the root stack. Its mark is the complement of its own address, since a slot may hold any
   pointer, and any number that a program is likely to compute. */
struct lam_c_frames {
    uintptr_t mark;
    const char *low, *high;
};

LAM_INLINE int lam_is_note(void *const *slot) { return (uintptr_t)*slot == ~(uintptr_t)slot; }

/* Maps the root stack, unless that has been done. Until Lam code starts, C has the whole stack. */
void lam_start_thread(void);

/* The last slots of the root stack. They serve a signal handler that has interrupted Lam code. */
LAM_INLINE void **lam_spare_roots(void) { return lam_thread.end_of_roots - ((size_t)1 << 17); }

/* Whether every live reference is known. That is not so in such a handler, so nothing is collected there. */
LAM_INLINE int lam_roots_are_known(void) { return lam_thread.roots < lam_spare_roots(); }

#endif
