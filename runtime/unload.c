/* What `dlclose` does to a library. The runtime forgets its globals, its finalizers and its threads, and goes on
   serving the others. The loader keeps the library that holds the runtime for as long as any other uses it. When that
   one goes too, the runtime gives back all that it has. */
#include "unload.h"

#include <stdlib.h>

#include "lam_guest.h"
#include "program.h"
#include "world.h"

/* The start of a `Waiting::thread`. A thread's `local` leads to a list of them, one for each library. */
struct library_local {
    const void *library;
    struct library_local *next;
};

/* The next library to be loaded may have the same address, and would take these for its own. */
static void forget_locals(struct lam_thread_state *thread, struct lam_extent image) {
    struct library_local *kept = NULL;
    for (struct library_local *local = thread->local; local; local = local->next) {
        if (!lam_extent_holds(image, local->library)) {
            kept = local;
            continue;
        }
        /* The thread may have been stopped just as it was adding to the list, and so link this one again. Its own
           address is no library's, so it will then match none. */
        local->library = local;
        if (kept) lam_store(kept->next, local->next);
        else thread->local = local->next;
    }
}

static void forget_programs(struct lam_extent image) {
    for (struct lam_started **link = &lam_started, *started; (started = *link);) {
        if (lam_extent_holds(image, started->program)) {
            *link = started->next;
            free(started);
        } else {
            link = &started->next;
        }
    }
}

static LAM_NOINLINE void run_finalizers(struct lam_extent image) {
    struct lam_caller caller = lam_enter();
    lam_finalize_image(image);
    lam_leave(caller);
}

static LAM_NOINLINE void forget_roots(struct lam_extent image) {
    struct lam_caller caller = lam_enter();
    lam_lock_world();
    for (size_t turn = 0; !lam_stop_others(); turn++) lam_back_off(turn);
    for LAM_EACH_THREAD(thread) forget_locals(thread, image);
    forget_programs(image);
    lam_resume_others();
    lam_unlock_world();
    lam_leave(caller);
}

static int has_started(struct lam_extent image) {
    lam_lock_world();
    struct lam_started *started = lam_started;
    while (started && !lam_extent_holds(image, started->program)) started = started->next;
    lam_unlock_world();
    return started != NULL;
}

void lam_unload(const void *address) {
    /* An image that was linked from several libraries calls once for each. */
    static _Bool is_gone;
    struct lam_extent image;
    if (is_gone || !lam_platform_find_loaded_image(address, &image)) return;
    int holds_runtime = lam_extent_holds(image, &is_gone);
    if (holds_runtime) image = (struct lam_extent){0, UINTPTR_MAX};
    if (has_started(image)) {
        run_finalizers(image);
        lam_dismiss_tasks(image);
        forget_roots(image);
    }
    if (!holds_runtime) return;
    is_gone = 1;
    lam_platform_finish_threads();
    lam_signals_close();
    lam_free_threads();
    lam_free_heap();
}
