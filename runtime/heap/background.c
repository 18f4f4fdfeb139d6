/* What the helper thread does while the program runs on: it traces, and it has the system clear the pages that the heap
 * is about to grow into.
 *
 * While it traces, the mark stack and the marks of condemned blocks are its own, and the program frees no block. So
 * the two share only the cells' words. A word that changes under the marker is on a dirty card, and is scanned again.
 */

#define MOST_PAGES_AHEAD 4

static struct {
    /* Set by the program, and cleared by the helper when it has done what it can. */
    _Atomic _Bool is_tracing;
    /* The next huge page to commit, and the end of those that are wanted. */
    _Atomic uintptr_t next_page, end_of_pages;
} background;

/* Tells whether there was a page to commit. */
static int commit_next_page(void) {
    uintptr_t page = background.next_page;
    if (page >= background.end_of_pages) return 0;
    if (atomic_compare_exchange_strong(&background.next_page, &page, page + HUGE_PAGE))
        lam_platform_commit((void *)page, HUGE_PAGE);
    return 1;
}

/* Runs on the helper thread. It leaves the growing of the mark stack to the program, which can report a failure. */
static void work_in_background(void) {
    do {
        if (!background.is_tracing) continue;
        while (!is_all_traced() && mark_stack_has_room() && !lam_helper_should_stop()) trace_step();
        background.is_tracing = 0;
    } while (!lam_helper_should_stop() && commit_next_page());
}

/* A library starts no thread in its host's process, and a stress build must do the same on every run. */
static int can_have_helper(void) { return lam_owns_process && !STRESSED && lam_helper_is_available(); }

static void trace_in_background(void) {
    reserve_mark_stack();
    background.is_tracing = 1;
    if (!lam_helper_wake(work_in_background)) background.is_tracing = 0;
}

/* Called when the program is about to write to a block for the first time. */
static void commit_pages_after(const void *block) {
    if (region.written < SMALL_HEAP || (uintptr_t)block % HUGE_PAGE || !can_have_helper()) return;
    size_t pages = min_size(1 + region.written / (16 * HUGE_PAGE), MOST_PAGES_AHEAD);
    /* So that the helper never sees the new start with the old end. */
    background.end_of_pages = 0;
    background.next_page = (uintptr_t)block + HUGE_PAGE;
    background.end_of_pages = min_size((uintptr_t)block + (1 + pages) * HUGE_PAGE, region.base + region.mapped);
    lam_helper_wake(work_in_background);
}
