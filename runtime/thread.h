/* Starting a thread of Lam code, and the notes that stand for C's frames in its root stack. */
#ifndef LAM_PRIVATE_THREAD_H
#define LAM_PRIVATE_THREAD_H

#include "lam_roots.h"

/* As `c_frames`: C has the whole stack, since no Lam code is running. */
#define LAM_WHOLE_STACK ((const char *)UINTPTR_MAX)

/* Takes three slots of the root stack. Its first word is the address of `lam_c_frames_mark`, which no value is. */
struct lam_c_frames {
    const char *mark, *low, *high;
};

extern const char lam_c_frames_mark;

/* Maps the root stack, unless that has been done. Until Lam code starts, C has the whole stack. */
void lam_start_thread(void);

/* The last slots of the root stack. They serve a signal handler that has interrupted Lam code. */
LAM_INLINE void **lam_spare_roots(void) { return lam_thread.end_of_roots - ((size_t)1 << 17); }

/* Whether every live reference is known. That is not so in such a handler, so nothing is collected there. */
LAM_INLINE int lam_roots_are_known(void) { return lam_thread.roots < lam_spare_roots(); }

#endif
