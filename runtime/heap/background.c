/* What the helper thread does while the program runs on: it traces, and it has the system clear the pages that the heap
 * is about to grow into.
 *
 * While it traces, the mark stack and the marks of condemned blocks are its own. The program neither allocates in those
 * blocks nor frees any, so all that the two share is the cells' words. A word that changes under the marker is on a
 * dirty card, and is scanned again.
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
    for (;;) {
        if (background.is_tracing) {
            while (!is_all_traced() && mark_stack_has_room()) trace_step();
            background.is_tracing = 0;
        }
        if (!commit_next_page()) return;
    }
}

/* A library starts no thread in its host's process, and a stress build must do the same on every run. */
static int has_helper(void) { return lam_owns_process && !STRESSED && lam_helper_start(work_in_background); }

static void trace_in_background(void) {
    reserve_mark_stack();
    background.is_tracing = 1;
    lam_helper_wake();
}

static void wait_for_background(void) {
    while (background.is_tracing) lam_helper_nap();
}

/* Called when the program is about to write to a block for the first time. */
static void commit_pages_after(const void *block) {
    if (region.written < SMALL_HEAP || (uintptr_t)block % HUGE_PAGE || !has_helper()) return;
    size_t pages = min_size(1 + region.written / (16 * HUGE_PAGE), MOST_PAGES_AHEAD);
    /* So that the helper never sees the new start with the old end. */
    background.end_of_pages = 0;
    background.next_page = (uintptr_t)block + HUGE_PAGE;
    background.end_of_pages = min_size((uintptr_t)block + (1 + pages) * HUGE_PAGE, region.base + region.mapped);
    lam_helper_wake();
}
