/* The thread's state, and what happens to it when C calls Lam. */
#include "thread.h"

#include <string.h>

#include "platform.h"
#include "program.h"

struct lam_thread lam_thread;

void lam_start_thread(void) {
    if (lam_thread.first_root) return;
    size_t size;
    char *slots = lam_platform_map_root_stack(&size);
    if (!slots) lam_out_of_memory();
    lam_thread.roots = lam_thread.first_root = (void **)slots;
    lam_thread.end_of_roots = (void **)(slots + size);
    lam_thread.c_frames = LAM_WHOLE_STACK;

    char *text = lam_thread.first_text;
    lam_thread.text = (struct lam_text){text, text, text, text + sizeof lam_thread.first_text};
}

/* Whether the frame that ended at `frame` has been left. The stack grows downwards. */
static int is_gone(const char *frame, const char *here) { return (uintptr_t)frame <= (uintptr_t)here; }

/* C may leave Lam code by `longjmp`, and so skip `lam_leave`. The notes of the calls that it abandoned are then still
   on the root stack. This drops them, and goes back to the C frames that are still there, which are above `here`. */
static void drop_abandoned_calls(const char *here) {
    if (!lam_platform_stack_base() || !lam_roots_are_known()) return;
    void **slot = lam_thread.roots;
    while (slot > lam_thread.first_root && is_gone(lam_thread.c_frames, here)) {
        if (!lam_is_note(--slot)) continue;
        struct lam_c_frames frames;
        memcpy(&frames, slot, sizeof frames);
        lam_leave((struct lam_caller){slot, frames.high});
    }
}

LAM_NOINLINE struct lam_caller lam_note_c_frames(void) {
    if (lam_unlikely(!lam_thread.first_root)) lam_start_thread();
    const char *here = __builtin_frame_address(0);
    if (lam_thread.c_frames && lam_unlikely(is_gone(lam_thread.c_frames, here))) drop_abandoned_calls(here);
    struct lam_caller caller = {lam_thread.roots, lam_thread.c_frames};
    if (caller.c_frames) {
        struct lam_c_frames frames = {~(uintptr_t)caller.roots, here, caller.c_frames};
        memcpy(caller.roots, &frames, sizeof frames);
        lam_set_roots(caller.roots + sizeof frames / sizeof(void *));
    } else {
        /* Lam code did not call C, so a signal has interrupted it, and any slot may be in use. */
        lam_set_roots(lam_spare_roots());
    }
    lam_after_c();
    return caller;
}
