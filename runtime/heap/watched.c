/* Watched cells: those that C may store references in. They are the cells that C or `Ptr::alloc` made, and those of the
   types that C can reach. C sets no cards, so after it has run, a collection scans each of them. */

static struct {
    struct lam_addresses cells;
    /* How many at the start of `cells` have outlived a collection, and so are marked until the next full one. */
    size_t old;
    /* Whether C has run in some thread since they were last scanned. */
    _Bool c_has_run;
} watched;

/* Needs no lock. */
void *lam_watch(void *cell) {
    push_address(&lam_thread.newly_watched, cell);
    return cell;
}

static void gather_watched_cells(struct lam_thread_state *thread) {
    for (void *cell; (cell = pop_address(&thread->newly_watched));) push_address(&watched.cells, cell);
    watched.c_has_run |= thread->c_has_run;
    /* Any other may still be running C. */
    if (thread == lam_this_thread || __atomic_load_n(&thread->is_waiting, __ATOMIC_ACQUIRE)) thread->c_has_run = 0;
}

/* A cell that is not marked yet is scanned later, if it proves to be alive. */
static void scan_watched_cells(void) {
    for LAM_EACH_THREAD(thread) gather_watched_cells(thread);
    if (!watched.c_has_run) return;
    watched.c_has_run = 0;
    for (size_t i = 0; i < watched.cells.length; i++) {
        void *address = watched.cells.items[i];
        if (!is_marked(address)) continue;
        struct cell cell = cell_at(block_at(address), (uintptr_t)address);
        mark_roots(cell.start, cell.size);
    }
}

static void forget_dead_watched_cells(void) {
    for (size_t i = watched.old; i < watched.cells.length; i++)
        if (is_marked(watched.cells.items[i])) watched.cells.items[watched.old++] = watched.cells.items[i];
    watched.cells.length = watched.old;
}
