/* `lam_try`, with which a host handles the failures of the calls that it makes of a library. */
#include <stdlib.h>
#include <string.h>

#include "exceptions.h"
#include "landings.h"
#include "program.h"

/* ---- For the host ---- */

static void set_last_failure(struct lam_failure *failure) {
    free(lam_thread.last_failure);
    lam_thread.last_failure = failure;
}

LAM_NOINLINE void lam_try(void) {
    /* This makes the thread known, and drops any calls that C has jumped out of. */
    struct lam_caller caller = lam_enter();
    lam_leave(caller);
    set_last_failure(NULL);
    struct lam_try *open = lam_resize(NULL, 1, sizeof *open);
    *open = (struct lam_try){.outer = lam_open_try, .roots = caller.roots};
    lam_open_try = open;
}

const struct lam_failure *lam_end_try(void) {
    struct lam_try *open = lam_open_try;
    if (!open) return NULL;
    lam_open_try = open->outer;
    set_last_failure(open->failure);
    free(open);
    return lam_thread.last_failure;
}

/* ---- Calling ---- */

/* Tells whether the call returned. If not, the thread is as it was before, but for the pending exception. */
static int attempt(const struct lam_program *library, lam_packed_call *call, void *packed) {
    struct lam_try *open = lam_open_try;
    struct lam_caller host = {lam_thread.roots, lam_thread.c_frames};
    struct lam_checkpoint checkpoint = lam_take_checkpoint();
    struct lam_limits outer_limits = lam_stack_limits;
    struct lam_landing landing;
    lam_set_stack_limits();
    open->landing = &landing;
    open->library = library;
    /* `Jump::out` must not pass over the host. */
    lam_thread.jumps.landing = NULL;
    int has_returned = lam_call_with_landing(&landing, call, packed);
    open->landing = NULL;
    lam_stack_limits = outer_limits;
    lam_restore_checkpoint(&checkpoint);
    if (!has_returned) lam_leave(host);
    return has_returned;
}

/* ---- Describing ---- */

struct description {
    const struct lam_program *library;
    const char *place;
    struct lam_detail_text detail;
    struct lam_failure *failure;
};

static const char *append(char **next, const char *bytes, size_t length) {
    char *copy = memcpy(*next, bytes, length);
    copy[length] = 0;
    *next += length + 1;
    return copy;
}

/* The failure and its three texts are one allocation. */
static struct lam_failure *new_failure(const struct description *known, const char *text, size_t length) {
    size_t place_length = strlen(known->place), detail_length = strlen(known->detail.text);
    struct lam_failure *failure = lam_resize(NULL, 1, sizeof *failure + length + place_length + detail_length + 3);
    char *next = (char *)(failure + 1);
    failure->text = append(&next, text, length);
    failure->place = append(&next, known->place, place_length);
    failure->detail = append(&next, known->detail.text, detail_length);
    return failure;
}

static LAM_NOINLINE void show_pending(void *packed) {
    struct description *description = packed;
    struct lam_caller caller = lam_enter();
    description->library->write_exception(lam_catch());
    description->failure = new_failure(description, lam_thread.text.start, (size_t)lam_text_length());
    lam_leave(caller);
}

static LAM_NOINLINE void drop_pending(void) {
    struct lam_caller caller = lam_enter();
    lam_catch();
    lam_leave(caller);
}

/* Takes the pending exception. Showing it runs the library's code, which may fail in turn. */
static struct lam_failure *describe_pending(const struct lam_program *library) {
    static const char unshown[] = "an exception that could not be shown";
    const char *site = lam_thread.raising.site;
    struct description description = {library, site ? site : "", lam_describe_detail(lam_thread.raising.detail), NULL};
    if (attempt(library, show_pending, &description)) return description.failure;
    drop_pending();
    return new_failure(&description, unshown, sizeof unshown - 1);
}

int lam_call_for_host(const struct lam_program *library, lam_packed_call *call, void *packed) {
    struct lam_try *open = lam_open_try;
    if (open->landing || open->roots != lam_thread.roots) {
        /* The caller is not the one that asked, and would take a zero for a result. */
        size_t inner_calls = open->inner_calls++;
        call(packed);
        open->inner_calls = inner_calls;
        return 1;
    }
    if (attempt(library, call, packed)) return 1;
    if (open->failure) drop_pending();
    else open->failure = describe_pending(library);
    return 0;
}

/* ---- Ending a thread ---- */

void lam_forget_tries(void) {
    for (struct lam_try *open; (open = lam_open_try); free(open)) {
        lam_open_try = open->outer;
        free(open->failure);
    }
}
