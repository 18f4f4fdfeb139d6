/* What generated code calls for failures that cross C's frames. docs/runtime.md explains them.
 *
 * A call that can be jumped out of is *packed*: its arguments and result lie in a struct, and a function makes the call
 * from that. So only the runtime calls `setjmp`.
 */
#ifndef LAM_LANDINGS_H
#define LAM_LANDINGS_H

#include "lam_roots.h"

typedef void lam_packed_call(void *packed);

/* ---- A host's `lam_try`: see tries.c ---- */

#define lam_host_is_trying() lam_unlikely(lam_open_try)

/* Makes a call from C into a library while a `lam_try` is open. Tells whether it ended without a failure. */
int lam_call_for_host(const struct lam_program *library, lam_packed_call *call, void *packed);

/* ---- Stack overflow in a library ---- */

LAM_ALWAYS_INLINE uintptr_t lam_stack_pointer(void) {
    /* The portable way costs a register in each function that asks. */
    uintptr_t pointer;
#if defined(__x86_64__)
    __asm__("mov %%rsp, %0" : "=r"(pointer));
#elif defined(__aarch64__)
    __asm__("mov %0, sp" : "=r"(pointer));
#else
    pointer = (uintptr_t)__builtin_frame_address(0);
#endif
    return pointer;
}

/* Drops what `show` has half written, and gives 1. */
__attribute__((cold)) int lam_abandon_text(void);

#define lam_stack_is_full(is_standard) \
    (lam_unlikely(lam_stack_pointer() < lam_stack_limits.lowest[is_standard]) && lam_abandon_text())

/* ---- The module `Jump`: see jumps.c ---- */

/* Gives what it was before. */
LAM_INLINE ptroff lam_set_guarded(ptroff is_guarded) {
    ptroff was_guarded = lam_thread.jumps.is_guarded;
    lam_thread.jumps.is_guarded = is_guarded;
    return was_guarded;
}

#define lam_is_guarded() (lam_thread.jumps.is_guarded)

/* Makes a call of C that may be left by a jump, or within which C may jump over Lam's frames. */
void lam_call_guarded(lam_packed_call *call, void *packed);

/* Lets an exception that is about to be raised leave its callback. */
LAM_INLINE void lam_allow_escape(struct union_exp *exception) { lam_thread.jumps.escaping = exception; }

/* The exception that ended the latest call of C, or null. */
LAM_INLINE struct union_exp *lam_take_escaped(void) {
    struct union_exp *exception = lam_thread.escaped;
    if (lam_unlikely(exception)) lam_thread.escaped = 0;
    return exception;
}

LAM_INLINE void lam_open_finally(void) { lam_thread.jumps.open_finallys++; }
LAM_INLINE void lam_close_finally(void) { lam_thread.jumps.open_finallys--; }

#endif
