/* Finalizers. A finalizer's closure lives as long as its object but does not keep it alive, so it may capture it. */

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
    _Bool running;
} finalizers;

static void add_finalizer(struct finalizer_list *list, struct finalizer finalizer) {
    if (list->length == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->items = lam_resize(list->items, list->capacity, sizeof finalizer);
    }
    list->items[list->length++] = finalizer;
}

/* Follows the tracing of the roots. Makes due each finalizer whose object was not reached, and keeps that for it. */
static void trace_finalizers(void) {
    struct finalizer_list *waiting = &finalizers.waiting, *due = &finalizers.due;
    trace_from(due->items, due->length * sizeof *due->items);

    /* A closure may lead to another finalizer's object. Passes alternate in direction, so a chain takes only two. */
    size_t first = finalizers.old, count = waiting->length - first, reached = 0, before;
    int backwards = 0;
    do {
        before = reached, reached = 0;
        backwards = !backwards;
        for (size_t i = 0; i < count; i++) {
            struct finalizer *finalizer = &waiting->items[first + (backwards ? count - 1 - i : i)];
            if (is_marked(finalizer->object)) reached++, trace_from(&finalizer->closure, sizeof finalizer->closure);
        }
    } while (reached != before);

    for (size_t i = first; i < waiting->length; i++) {
        if (is_marked(waiting->items[i].object)) waiting->items[finalizers.old++] = waiting->items[i];
        else add_finalizer(due, waiting->items[i]);
    }
    waiting->length = finalizers.old;
    trace_from(due->items, due->length * sizeof *due->items);
}

/* Runs them in the order of their registration. One that collects or registers another does not start this again. */
static void run_due_finalizers(void) {
    if (finalizers.running) return;
    finalizers.running = 1;
    for (size_t i = 0; i < finalizers.due.length; i++) {
        struct finalizer finalizer = finalizers.due.items[i];
        ((void *(*)(void *, void *))finalizer.closure->fnc)(finalizer.closure->closure, finalizer.object);
        if (lam_pending) lam_uncaught();
    }
    finalizers.due.length = 0;
    finalizers.running = 0;
}
