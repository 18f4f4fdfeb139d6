/* The root stack, and the crossings between Lam and C. docs/runtime.md explains both.
 *
 * Generated code stores its live references in the root stack, and its frames are never scanned. C cannot do that, so
 * each stretch of C frames is noted in the root stack, and every word in it counts as a possible reference.
 */
#ifndef LAM_ROOTS_H
#define LAM_ROOTS_H

#include "lam_thread.h"

/* The library that this unit belongs to; null in an executable. Several may share one runtime. */
#ifdef LAM_LIBRARY
#ifdef __clang__
/* lam_ops.h completes the type. */
#pragma clang diagnostic ignored "-Wtentative-definition-incomplete-type"
#endif
static const struct lam_program lam_program_description;
#define lam_this_library (&lam_program_description)
#else
#define lam_this_library ((const struct lam_program *)0)
#endif

/* ---- From Lam to Lam, and to the runtime ---- */

/* Tells the next callee which slots are in use: those below `roots`. A function of the runtime that allocates must be
   called after this, with its arguments in those slots, and may then allocate once. */
LAM_INLINE void lam_set_roots(void **roots) { lam_thread.roots = roots; }

LAM_INLINE void **lam_get_roots(void) { return lam_thread.roots; }

/* The upper half of the word before a cell in a frame. The lower half has a bit for each word that holds a pointer. */
#define LAM_FRAME_CELL 0x1a3c0de5u

/* Room for a cell in the frame. When a root points at it, the collector follows the pointers in it. */
#define lam_in_frame(type, pointers) \
    (&((struct { uint64_t header; type cell; }){.header = (uint64_t)LAM_FRAME_CELL << 32 | (pointers)}).cell)

/* ---- Stopping for another thread's collection: see world.h ---- */

/* A loop that may not allocate for long asks this, and then calls `lam_stop` after `lam_set_roots`. */
#define lam_must_stop() lam_unlikely(__atomic_load_n(&lam_stop_is_requested, __ATOMIC_RELAXED))
__attribute__((cold)) void lam_stop(void);
__attribute__((cold)) void lam_wait_until_resumed(void);

/* While a thread is outside Lam code, a collection goes ahead without it. */
#ifdef LAM_ONE_THREAD
#define lam_go_outside(frames) (lam_thread.c_frames = (frames))
#define lam_come_inside() (lam_thread.c_frames = 0)
#else
#define lam_go_outside(frames) __atomic_store_n(&lam_thread.c_frames, frames, __ATOMIC_RELEASE)
/* The store must come before the load. The thread that asks for a stop has the system fence all the others. */
LAM_INLINE void lam_come_inside(void) {
    __atomic_store_n(&lam_thread.c_frames, 0, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (lam_unlikely(__atomic_load_n(&lam_stop_is_requested, __ATOMIC_ACQUIRE))) lam_wait_until_resumed();
}
#endif

/* ---- From Lam to C ---- */

/* The calling frame counts as C's, since the C compiler may have inlined C code into it. */
#define lam_before_c(roots) (lam_set_roots(roots), lam_thread.c_has_run = 1, lam_go_outside(__builtin_dwarf_cfa()))
#define lam_after_c() lam_come_inside()

/* Comes before a call of a closure or method that C may have made. If Lam made it, its gate finds the announcement. */
#define lam_name_callee(function) (lam_thread.callee = (function), lam_thread.calling_library = lam_this_library)
#define lam_announce(roots, function) (lam_name_callee(function), lam_before_c(roots))

/* Beside other threads, such a call must come inside again if the callee was C's. That would make it no tail call, so
   it is skipped for a function that has proved to be a gate. */
int lam_is_known_gate(void *function, const struct lam_program *library);
void lam_learn_gate(void *gate, const struct lam_program *library);
#define lam_announce_to_gate(roots, function) \
    (lam_is_known_gate(function, lam_this_library) && (lam_set_roots(roots), lam_name_callee(function), 1))
#define lam_after_announced_call() (lam_thread.c_frames ? lam_after_c() : (void)0)

/* ---- From C to Lam ---- */

/* Whether a gate was reached with no announcement. Another library counts as C, since its exceptions are not these. */
LAM_INLINE int lam_is_unannounced(void *gate, const struct lam_program *library) {
#ifndef LAM_ONE_THREAD
    if (!lam_this_thread) return 1;
#endif
    int is_announced = lam_thread.callee == gate && lam_thread.calling_library == library;
    lam_thread.callee = 0;
#ifdef LAM_ONE_THREAD
    if (is_announced) lam_after_c();
#else
    if (is_announced && lam_unlikely(lam_thread.c_frames)) lam_learn_gate(gate, library);
#endif
    return !is_announced;
}

#define lam_called_by_c(gate) lam_is_unannounced(gate, lam_this_library)

/* What to restore when Lam code returns to C. */
struct lam_caller {
    void **roots;
    const char *c_frames;
};

struct lam_caller lam_note_c_frames(void);

/* Shows the collector the C frames from this one up, until `lam_leave`. Callers may have references in the registers
   that callees preserve, so this function saves them all. It must be LAM_NOINLINE, and it must root its own values. */
#define lam_enter() (__builtin_unwind_init(), lam_note_c_frames())

/* Comes before `lam_leave` for each reference that C is given. Another thread's collection cannot read this one's
   registers, so it keeps the value until this thread has looked for it in its own frames. */
void lam_pin(const void *value);
/* The same for all that C's frames hold, after a call that may have stored references in them. */
void lam_pin_frames(struct lam_caller caller);

LAM_INLINE void lam_leave(struct lam_caller caller) {
    lam_thread.roots = caller.roots;
    lam_thread.c_has_run = 1;
    lam_go_outside(caller.c_frames);
}

#endif
