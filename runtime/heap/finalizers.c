/* Finalizers.
 *
 * A finalizer waits until a collection finds its object unreachable. It is then due, and keeps its object alive until
 * it has run. Its closure lives as long as its object but does not keep that alive, so the closure may capture it.
 */

/* A finalizer that has run for this long may be waiting for another thread, which then no longer waits for it. */
#define SECONDS_UNTIL_STUCK 0.5

struct finalizer {
    void *object;
    struct lambda_exp *closure;
};

struct finalizer_list {
    struct finalizer *items;
    size_t length, capacity;
};

static struct {
    struct finalizer_list waiting, due;
    /* How many at the start of `waiting` have outlived a collection, and so are marked until the next full one. */
    size_t old;
    /* How many at the start of `due` have been run. */
    size_t done;
    /* The thread that is running them, if any, and when it began the latest. */
    const struct lam_thread_state *runner;
    double began_at;
} finalizers;

static void add_finalizer(struct finalizer_list *list, struct finalizer finalizer) {
    list->items = with_room(list->items, list->length, &list->capacity, sizeof finalizer);
    list->items[list->length++] = finalizer;
}

static void trace_due_finalizers(void) {
    size_t left = finalizers.due.length - finalizers.done;
    if (!left) return;
    mark_roots(finalizers.due.items + finalizers.done, left * sizeof *finalizers.due.items);
    trace();
}

static int by_object(const void *one, const void *other) {
    uintptr_t a = (uintptr_t)((const struct finalizer *)one)->object;
    uintptr_t b = (uintptr_t)((const struct finalizer *)other)->object;
    return (a > b) - (a < b);
}

/* The index of the first finalizer in a sorted list whose object is not below `address`. */
static size_t first_from(const struct finalizer_list *sorted, const char *address) {
    size_t low = 0, high = sorted->length;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((const char *)sorted->items[middle].object < address) low = middle + 1;
        else high = middle;
    }
    return low;
}

/* Marks what the closures of marked objects lead to. That may be another finalizer's object, and so its closure too.
   Boehm's marker cannot say when it reaches one, and repeating it would take a pass for each link of a chain. */
static void mark_closures(const struct finalizer *items, size_t count) {
    struct lam_addresses work = {0};
    struct finalizer_list unreached = {0};
    for (size_t i = 0; i < count; i++) {
        if (!is_marked(items[i].object)) add_finalizer(&unreached, items[i]);
        else if (needs_marking(items[i].closure)) push_address(&work, items[i].closure);
    }
    if (work.length && unreached.length) qsort(unreached.items, unreached.length, sizeof *items, by_object);

    for (void *address; (address = pop_address(&work));) {
        if (!needs_marking(address)) continue;
        struct cell marked = mark_cell(address);
        char *cell = marked.start, *end = cell + marked.size;
        size_t first = first_from(&unreached, cell), last = first_from(&unreached, end);
        for (size_t i = first; i < last; i++) push_address(&work, unreached.items[i].closure);
        if (!block_at(cell)->holds_pointers) continue;
        for (void **field = (void **)cell; (char *)field < end; field++)
            if (find_block(*field)) push_address(&work, *field);
    }
    free(work.items);
    free(unreached.items);
}

/* Follows the tracing of the roots. Makes due each finalizer whose object was not reached, and keeps that for it. */
static void trace_finalizers(void) {
    struct finalizer_list *waiting = &finalizers.waiting, *due = &finalizers.due;
    trace_due_finalizers();
    size_t first = finalizers.old;
    if (first == waiting->length) return;
    mark_closures(waiting->items + first, waiting->length - first);

    for (size_t i = first; i < waiting->length; i++) {
        if (is_marked(waiting->items[i].object)) waiting->items[finalizers.old++] = waiting->items[i];
        else add_finalizer(due, waiting->items[i]);
    }
    waiting->length = finalizers.old;
    trace_due_finalizers();
}

/* Runs them in the order of their registration. One that collects or registers another does not start this again,
   and nor does another thread meanwhile. The lock is let go while each runs. */
static void run_due_finalizers(void) {
    if (finalizers.runner) return;
    finalizers.runner = lam_this_thread;
    void **roots = lam_get_roots();
    for (; finalizers.done < finalizers.due.length; finalizers.done++) {
        struct finalizer finalizer = finalizers.due.items[finalizers.done];
        if (lam_possible_threads != LAM_MAIN_THREAD_ONLY) finalizers.began_at = lam_clock_steady();
        /* To its gate the caller is C, so an exception ends the program there. */
        lam_unlock_world();
        lam_race_observe_all();
        lam_before_c(roots);
        ((void *(*)(void *, void *))finalizer.closure->fnc)(finalizer.closure->closure, finalizer.object);
        lam_after_c();
        lam_lock_world();
    }
    finalizers.due.length = finalizers.done = 0;
    finalizers.runner = NULL;
}

/* Waits while another thread runs finalizers. The lock is let go meanwhile. */
static void await_other_runner(void) {
    void **roots = lam_get_roots();
    while (finalizers.runner && finalizers.runner != lam_this_thread
           && lam_clock_steady() < finalizers.began_at + SECONDS_UNTIL_STUCK) {
        lam_unlock_world();
        lam_before_c(roots);
        lam_helper_nap();
        lam_after_c();
        lam_lock_world();
    }
}
