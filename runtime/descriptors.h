/* What the library's files, sockets and pipes share (library_descriptor.c). */
#ifndef LAM_DESCRIPTORS_H
#define LAM_DESCRIPTORS_H

#include <errno.h>

#include "platform.h"

static inline int lam_fail_with(int error) {
    errno = error;
    return -1;
}

/* After a call has failed, tells whether to try again: it was interrupted, or it met the soft limit on descriptors,
   which has now been raised. `attempt` counts from 0. Leaves `errno` alone. */
int lam_should_open_again(int attempt);

/* Gives what `call` does, which is a new descriptor or -1, but raises the soft limit if that stands in the way. */
#define LAM_NEW_DESCRIPTOR(call)                                                       \
    __extension__({                                                                    \
        int opened_, attempt_ = 0;                                                     \
        while ((opened_ = (call)) < 0 && lam_should_open_again(attempt_++)) {}         \
        lam_platform_avoid_standard(opened_);                                          \
    })

/* Closes a descriptor unless it is -1, and gives -1. Leaves `errno` alone. */
int lam_discard_descriptor(int descriptor);
/* Neither end passes to other programs. Tells whether it could open them. */
int lam_open_pipe(int ends[2], int flags);
/* Like `lam_descriptors_await`, for one descriptor to become readable. */
int lam_await_readable(int descriptor, int cancel, double seconds);

#endif
