/* A *landing* is a call to which a failure can jump, over frames that have nothing left to do. */
#ifndef LAM_PRIVATE_LANDINGS_H
#define LAM_PRIVATE_LANDINGS_H

#include <setjmp.h>

#include "lam_ops.h"

struct lam_landing {
    jmp_buf target;
};

/* An open `lam_try`. */
struct lam_try {
    struct lam_try *outer;
    /* The thread's roots when it began. A call that finds others comes from C that Lam code has called since. */
    void **roots;
    /* The call that the host is making, if any, and its library. */
    struct lam_landing *landing;
    const struct lam_program *library;
    /* How many calls from C lie within that one. A failure in those cannot reach the landing. */
    size_t inner_calls;
    struct lam_failure *failure;
};

/* What Lam code undoes on its way out, other than by `finally`. A jump skips that, so it is undone from this. */
struct lam_checkpoint {
    size_t text_start, text_next, loops, objects_being_shown, inner_calls;
    struct lam_jumps jumps;
};

struct lam_checkpoint lam_take_checkpoint(void);
void lam_restore_checkpoint(const struct lam_checkpoint *checkpoint);

/* Makes a call, and tells whether it returned. Otherwise a failure has jumped to `landing`, and is still pending. */
int lam_call_with_landing(struct lam_landing *landing, lam_packed_call *call, void *packed);

/* For a pending exception that no Lam code can catch. Returns only if no landing awaits it. */
void lam_jump_to_landing(const struct lam_program *library);

/* Sets `lam_stack_limits` for the stack that is in use, or clears them if its bounds are not known. */
void lam_set_stack_limits(void);

/* Frees each `lam_try` that this thread has left open. */
void lam_forget_tries(void);

#endif
