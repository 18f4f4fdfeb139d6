/* Allocators: the sets of cursors that threads make cells from, without a lock.
 *
 * A cursor may hold a block of each size, which is far too much for each of thousands of tasks. So a thread that waits
 * gives its allocator up, and takes one again when it next allocates. It gets the one that was used last, whose blocks
 * are likeliest to be in the cache.
 */

#define CURSORS (2 * LAM_SIZE_CLASSES)

static struct {
    struct lam_allocator *all;
    /* A thread adds to this list without the lock. */
    struct lam_allocator *_Atomic idle;
} allocators;

static struct lam_allocator *new_allocator(void) {
    int is_sole = lam_possible_threads == LAM_MAIN_THREAD_ONLY && !STRESSED;
    struct lam_allocator *allocator = is_sole ? &lam_sole_allocator : lam_platform_map(sizeof *allocator);
    if (!allocator) lam_out_of_memory();
    allocator->share = lam_possible_threads == LAM_MAIN_THREAD_ONLY ? &common : new_share();
    allocator->next = allocators.all;
    return allocators.all = allocator;
}

static void take_allocator(void) {
    lam_lock_world();
    struct lam_allocator *allocator = allocators.idle;
    while (allocator && !atomic_compare_exchange_weak(&allocators.idle, &allocator, allocator->next_idle)) {}
    lam_thread.allocator = allocator ? allocator : new_allocator();
    lam_unlock_world();
    /* In the stress build generated code keeps an empty one, so that every allocation comes to the runtime. */
    if (!STRESSED) lam_this_allocator = lam_thread.allocator;
}

void lam_give_up_allocator(void) {
    struct lam_allocator *allocator = lam_thread.allocator;
    if (!allocator || lam_possible_threads == LAM_MAIN_THREAD_ONLY) return;
    lam_this_allocator = &lam_sole_allocator;
    lam_thread.allocator = NULL;
    allocator->next_idle = allocators.idle;
    while (!atomic_compare_exchange_weak(&allocators.idle, &allocator->next_idle, allocator)) {}
}

void lam_leave_heap(void) {
    lam_give_up_allocator();
    gather_watched_cells(lam_this_thread);
}

/* Before a collection, moves every cursor to the end of its list, since the collection may give its block away. */
static void exhaust_cursors(void) {
    for (struct lam_allocator *allocator = allocators.all; allocator; allocator = allocator->next) {
        for (size_t index = 0; index < CURSORS; index++) {
            struct lam_listing *listing = &allocator->listings[index];
            if (!listing->is_in_use) continue;
            listing->is_in_use = 0;
            allocator->cursors[index].next = listing->count;
        }
    }
}
