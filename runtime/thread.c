/* The thread's state, and what happens to it when C calls Lam. */
#include "thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "addresses.h"
#include "helper.h"
#include "landings.h"
#include "platform.h"
#include "unload.h"
#include "world.h"

struct lam_thread_state lam_main_thread;
struct lam_allocator lam_sole_allocator;
LAM_THREAD_LOCAL struct lam_runtime_thread lam_runtime_thread = {.allocator = &lam_sole_allocator};

/* ---- Starting and ending ---- */

void lam_prepare_thread(struct lam_thread_state *thread, void *root_stack, size_t size) {
    thread->roots = thread->first_root = root_stack;
    thread->end_of_roots = thread->first_root + size / sizeof(void *);
    thread->c_frames = LAM_WHOLE_STACK;
    char *text = thread->first_text;
    thread->text = (struct lam_text){text, text, text, text + sizeof thread->first_text};
}

static void start_thread_with(struct lam_thread_state *thread) {
    size_t size;
    void *root_stack = lam_platform_map_root_stack(&size);
    if (!thread || !root_stack) lam_out_of_memory();
    lam_prepare_thread(thread, root_stack, size);
    lam_lock_world();
    lam_add_thread(thread);
    lam_this_thread = thread;
    lam_unlock_world();
}

void lam_start_main_thread(void) {
    start_thread_with(&lam_main_thread);
    lam_this_allocator = &lam_sole_allocator;
}

static void free_buffers(struct lam_thread_state *thread) {
    if (thread->text.buffer != thread->first_text) free(thread->text.buffer);
    free(thread->being_shown.entries);
    free(thread->known_gates.entries);
    free(thread->pins.items);
    free(thread->looped_over.items);
    free(thread->newly_watched.items);
    free(thread->last_failure);
}

void lam_end_thread(void) {
    struct lam_thread_state *thread = lam_this_thread;
    lam_lock_world();
    lam_leave_heap();
    lam_remove_thread(thread);
    lam_this_thread = NULL;
    lam_unlock_world();
    free_buffers(thread);
    lam_forget_tries();
}

/* Tells when one of C's threads ends. */
static pthread_key_t ending_key;
static _Bool has_ending_key;

/* How many are ending now. */
static _Atomic size_t ending_count;

static void free_c_thread(struct lam_thread_state *thread) {
    lam_platform_unmap_root_stack(thread->first_root, thread->end_of_roots);
    free(thread);
}

static void end_c_thread(void *state) {
    ending_count++;
    lam_end_thread();
    free_c_thread(state);
    ending_count--;
}

static void make_ending_key(void) { has_ending_key = pthread_key_create(&ending_key, end_c_thread) == 0; }

/* A thread may outlive a library, even one that an exit handler unloads. This is the last of its destructors. */
static __attribute__((destructor(101))) void delete_ending_key(void) {
    if (has_ending_key) pthread_key_delete(ending_key);
    has_ending_key = 0;
}

void lam_free_threads(void) {
    delete_ending_key();
    /* A thread that is ending is in this library's code for a moment before it is counted, and after. */
    do lam_helper_nap();
    while (ending_count);
    lam_helper_nap();
    lam_lock_world();
    for (struct lam_thread_state *thread; (thread = lam_first_thread);) {
        lam_remove_thread(thread);
        free_buffers(thread);
        free_c_thread(thread);
    }
    lam_this_thread = NULL;
    lam_unlock_world();
    lam_forget_tries();
}

void lam_start_thread(void) {
    if (lam_this_thread) return;
    if (lam_possible_threads == LAM_MAIN_THREAD_ONLY) {
        /* Generated code knows no other state. */
        lam_this_thread = &lam_main_thread;
        return;
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int error = errno;
    struct lam_thread_state *thread = calloc(1, sizeof *thread);
    start_thread_with(thread);
    /* Another thread's collection cannot ask for it. */
    lam_platform_stack_base();
    pthread_once(&once, make_ending_key);
    lam_watch_for_exit();
    if (!has_ending_key || pthread_setspecific(ending_key, thread) != 0) lam_out_of_memory();
    errno = error;
}

/* ---- Calls from C ---- */

/* Whether the frame that ended at `frame` has been left. The stack grows downwards. */
static int is_gone(const char *frame, const char *here) { return (uintptr_t)frame <= (uintptr_t)here; }

/* C may leave Lam code by `longjmp`, and so skip `lam_leave`. The notes of the calls that it abandoned are then still
   on the root stack. This drops them, and goes back to the C frames that are still there, which are above `here`. */
static void drop_abandoned_calls(struct lam_caller *caller, const char *here) {
    if (!lam_platform_stack_base() || !lam_roots_are_known()) return;
    void **slot = caller->roots;
    while (slot > lam_thread.first_root && is_gone(caller->c_frames, here)) {
        if (!lam_is_note(--slot)) continue;
        struct lam_c_frames frames;
        memcpy(&frames, slot, sizeof frames);
        *caller = (struct lam_caller){slot, frames.high};
    }
}

LAM_NOINLINE struct lam_caller lam_note_c_frames(void) {
    if (lam_unlikely(!lam_this_thread)) lam_start_thread();
    const char *here = __builtin_frame_address(0);
    struct lam_caller caller = {lam_thread.roots, lam_thread.c_frames};
    if (lam_unlikely(!caller.c_frames)) {
        /* Lam code did not call C, so a signal has interrupted it, and any slot may be in use. */
        lam_set_roots(lam_thread.end_of_roots - LAM_SPARE_ROOTS);
        __atomic_fetch_add(&lam_thread.interruptions, 1, __ATOMIC_SEQ_CST);
        return caller;
    }
    lam_come_inside();
    if (lam_unlikely(is_gone(caller.c_frames, here))) drop_abandoned_calls(&caller, here);
    struct lam_c_frames frames = {~(uintptr_t)caller.roots, here, caller.c_frames};
    memcpy(caller.roots, &frames, sizeof frames);
    lam_set_roots(caller.roots + sizeof frames / sizeof(void *));
    if (caller.c_frames == LAM_WHOLE_STACK) lam_thread.host_frames = here;
    if (lam_unlikely(lam_thread.pins.length > lam_thread.most_pins)) lam_renew_pins();
    return caller;
}

void lam_pin(const void *value) {
    if (lam_possible_threads != LAM_MAIN_THREAD_ONLY) push_address(&lam_thread.pins, (void *)value);
}

void lam_pin_frames(struct lam_caller caller) {
    if (!caller.c_frames) return;
    lam_set_roots(caller.roots + sizeof(struct lam_c_frames) / sizeof(void *));
    /* A thread that has no pins is spared the search. */
    lam_pin(NULL);
    lam_renew_pins();
}

/* ---- Calls that may reach C ---- */

static const void *gate_key(void *gate, const struct lam_program *library) {
    return (const void *)((uintptr_t)gate ^ (uintptr_t)library << 16);
}

int lam_is_known_gate(void *function, const struct lam_program *library) {
    return lam_tally_has(&lam_thread.known_gates, gate_key(function, library));
}

/* Also comes inside. */
void lam_learn_gate(void *gate, const struct lam_program *library) {
    lam_come_inside();
    lam_tally_add(&lam_thread.known_gates, gate_key(gate, library));
}
