/* Minor and full collections.
 *
 * Marks are sticky: a cell that is marked is old, and stays so until a full collection clears the marks. A minor
 * collection leaves them, so its tracing stops at every old cell. It starts from the roots, and from the old cells that
 * were written to since the last collection. pacing.c decides when each kind happens.
 *
 * A collection is made of rounds. Each stops the program, condemns the young blocks, takes the roots and the dirty
 * cards, and traces a little. If that is all there is, the collection ends, as most do in their first round. Otherwise
 * the program goes on while the rest is traced, and the next round catches up with what it changed meanwhile.
 */

/* Handles are scarcer than memory, so after this many new finalizers it is worth looking for dead ones. */
#define FINALIZERS_PER_COLLECTION 128

/* These are in allocators.c and stress.c, which use this file. */
static void exhaust_cursors(void);
static void check_marks(void);
static void poison_free_cells(void);

static struct collection_state {
    _Bool is_under_way, is_concurrent;
    enum collection_kind kind;
    size_t rounds;
    /* The bytes that were marked when the second round began. */
    size_t marked_early;
} collection;

/* Here and below, `team_size` is how many threads can work for this round. */
static void begin_collection(enum collection_kind kind, size_t team_size) {
    /* A full collection that replaces one under way starts afresh. */
    for EACH_SHARE(share) {
        share->marked_before = 0;
        if (share != &common) give_up_kept_blocks(share, team_size > 1);
    }
    collection = (struct collection_state){.is_under_way = 1, .kind = kind};
    marking.length = EMPTY_MARK_STACK;
    marking.traced = 0;
    pace_before_collection(footprint());
    if (kind == MINOR) return;
    do_for_each_share(condemn_young_blocks, team_size > 1);
    condemn_all_blocks();
    do_for_each_share(clear_marks, team_size > 1);
    clear_cards();
    finalizers.old = watched.old = 0;
}

static void end_collection(size_t team_size) {
    trace_finalizers();
    forget_dead_watched_cells();
    check_marks();
    poison_free_cells();

    struct collection_report report = sweep(collection.kind, team_size > 1);
    report.roots = marking.scanned;
    report.is_concurrent = collection.is_concurrent;
    report.late = collection.rounds > 1 ? report.marked - collection.marked_early : 0;
    report.threads = team_size;
    if (collection.kind == MINOR) {
        pace_after_minor(report);
    } else {
        pace_after_full(report, region.written);
        if (should_release_memory(region.written)) release_free_memory();
    }
    renew_budget(marking.stack_size, team_size);
    collection.is_under_way = 0;
}

/* The helper is not tracing, and the world is stopped. */
static LAM_NOINLINE void run_round(size_t most_traced, size_t team_size) {
    exhaust_cursors();
    marking.scanned = 0;
    if (++collection.rounds == 2) collection.marked_early = marked_in_condemned_blocks();
    do_for_each_share(condemn_young_blocks, team_size > 1);
    push_dirty_cards();
    scan_watched_cells();
    mark_all_roots();
    /* Threads that have had to stop can do nothing better than help, so a team traces more. */
    if (team_size > 1 && most_traced) trace_in_team(max_size(most_traced, TRACED_AT_ONCE));
    else trace_some(most_traced);
    if (is_all_traced()) end_collection(team_size);
}

/* Stops the world for a round, which begins a collection of this kind unless it `continues` one. Tells whether it
   could. */
static int stop_for_round(enum collection_kind kind, int continues, size_t most_traced) {
    if (!lam_stop_others()) return 0;
    size_t team_size = lam_team_size();
    for EACH_SHARE(share) count_allocation(share);
    if (!continues) begin_collection(kind, team_size);
    run_round(most_traced, team_size);
    lam_resume_others();
    return 1;
}

/* Goes on with the collection until it has ended, or is far enough along for `size` more bytes to be allocated. */
static LAM_NOINLINE void keep_pace(size_t size) {
    while (collection.is_under_way) {
        if (!background.is_tracing && is_all_traced()) {
            if (!stop_for_round(collection.kind, 1, tracing_in_round(collection.rounds))) return;
            continue;
        }
        collection.is_concurrent = can_have_helper();
        if (marking.traced >= tracing_owed(size, footprint(), collection.is_concurrent)) {
            if (collection.is_concurrent && !background.is_tracing) trace_in_background();
            return;
        }
        if (background.is_tracing) lam_helper_nap();
        else trace_some(HBLKSIZE);
    }
}

/* Collects, and returns only when that is done. A full collection starts afresh, to free what has died since. */
static LAM_NOINLINE void collect(enum collection_kind kind) {
    if (!lam_roots_are_known()) return;
    lam_helper_stop();
    stop_for_round(kind, kind == MINOR && collection.is_under_way, SIZE_MAX);
}

/* Does the collecting that is due before `size` more bytes are allocated. */
static void collect_if_due(size_t size) {
    if (!lam_roots_are_known()) return;
    if (!collection.is_under_way && is_collection_due(size))
        stop_for_round(choose_collection(size), 0, tracing_in_round(0));
    if (collection.is_under_way) keep_pace(size);
}

/* After a try to get blocks has failed. A full collection is tried once. */
static void make_room(int earlier_failures) {
    if (earlier_failures) lam_out_of_memory();
    collect(FULL);
}

static void start_heap(void) {
    region_start();
    /* Only Boehm's block allocator is ever asked for memory, so it never starts a collection of its own accord. */
    GC_use_entire_heap = TRUE;
    GC_set_dont_precollect(1);
    GC_set_no_dls(1);
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_set_stackbottom(NULL, &(struct GC_stack_base){.mem_base = __builtin_frame_address(0)});
    GC_init();
}

static void ensure_heap(void) {
    if (lam_unlikely(!GC_is_initialized)) start_heap();
}

/* ---- What programs ask for ---- */

void lam_collect_now(void) {
    lam_lock_world();
    ensure_heap();
    collect(FULL);
    await_other_runner();
    run_due_finalizers();
    lam_unlock_world();
}

/* The figure is rough, so it needs no lock. */
READS_ANY_MEMORY ptroff lam_heap_size(void) {
    return (ptroff)max_size(min_size(footprint(), region.size), HBLKSIZE);
}

/* Collects if many finalizers are waiting, so that a loop which drops handles does not run out of them. */
static void collect_if_many_wait(void) {
    static size_t threshold = FINALIZERS_PER_COLLECTION;
    /* Otherwise several threads would register them faster than one can run them. */
    if (finalizers.waiting.length >= threshold) await_other_runner();
    if (finalizers.waiting.length < threshold || finalizers.runner) return;
    collect(MINOR);
    if (finalizers.waiting.length > threshold / 4 * 3) collect(FULL);
    /* After a full collection, those that still wait are alive. Doubling keeps the total cost linear. */
    if (pace.allocated_since_full == 0) threshold = 2 * finalizers.waiting.length + FINALIZERS_PER_COLLECTION;
}

void lam_finalize(void *object, void *closure) {
    lam_lock_world();
    collect_if_many_wait();
    if (find_block(object)) add_finalizer(&finalizers.waiting, (struct finalizer){object, closure});
    run_due_finalizers();
    lam_unlock_world();
}
