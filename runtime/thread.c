/* The thread's state, and what happens to it when C calls Lam. */
#include "thread.h"

#include <string.h>

#include "platform.h"
#include "program.h"

struct lam_thread lam_thread;
const char lam_c_frames_mark;

void lam_start_thread(void) {
    if (lam_thread.first_root) return;
    size_t size;
    char *slots = lam_platform_map_root_stack(&size);
    if (!slots) lam_out_of_memory();
    lam_thread.roots = lam_thread.first_root = (void **)slots;
    lam_thread.end_of_roots = (void **)(slots + size);
    lam_thread.c_frames = LAM_WHOLE_STACK;

    char *text = lam_thread.first_text;
    lam_thread.text = (struct lam_text){text, text, text + sizeof lam_thread.first_text};
}

LAM_NOINLINE struct lam_caller lam_note_c_frames(void) {
    if (lam_unlikely(!lam_thread.first_root)) lam_start_thread();
    struct lam_caller caller = {lam_thread.roots, lam_thread.c_frames};
    if (caller.c_frames) {
        struct lam_c_frames frames = {&lam_c_frames_mark, __builtin_frame_address(0), caller.c_frames};
        memcpy(caller.roots, &frames, sizeof frames);
        lam_set_roots(caller.roots + sizeof frames / sizeof(void *));
    } else {
        /* Lam code did not call C, so a signal has interrupted it, and any slot may be in use. */
        lam_set_roots(lam_spare_roots());
    }
    lam_after_c();
    return caller;
}
