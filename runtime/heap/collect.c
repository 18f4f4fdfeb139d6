/* Minor and full collections, and when each happens. A cell that is marked is old, and stays so until a full one. */

/* The least that is allocated between minor collections: little enough to be reused while it is still in the cache. */
#define SMALLEST_NURSERY (MIB / 2)
/* The nursery grows until it is this many times the bytes that a minor collection has to trace. */
#define NURSERY_PER_WORK 64
/* The least that the heap may grow by between full collections. */
#define SMALLEST_HEADROOM (8 * MIB)
/* Even with no growth, a full collection comes after allocating this many times the limit, to find what has died. */
#define ALLOCATION_PER_FULL 128

enum collection { MINOR, FULL };

static struct {
    /* Bytes allocated since the last collection, how many may be before the next, and the total since a full one. */
    size_t allocated, budget, allocated_since_full;
    /* Bytes in marked cells. */
    size_t old;
    /* What old and young cells may take together, and the `old` past which the next collection is full. */
    size_t limit, full_at;
    /* Of every 1024 bytes allocated, how many outlived the last collection. */
    size_t survival;
    /* `old` after the last full collection, and how many it found dead of every 1024 newly old bytes. */
    size_t live, mortality;
    /* The size that the nursery would have if memory were no object. */
    size_t nursery;
} pace = {.budget = SMALLEST_NURSERY, .limit = SMALLEST_HEADROOM, .full_at = SMALLEST_HEADROOM / 2, .mortality = 1024};

static size_t least(size_t a, size_t b) { return a < b ? a : b; }
static size_t most(size_t a, size_t b) { return a > b ? a : b; }

static void exhaust_cursors(void);
static void check_cards(void);
static void poison_free_cells(enum collection collection);

/* Without `lam_touch` on every store, an old cell may hold the only pointer to a young one. */
static int minor_is_safe(void) {
    for (struct lam_started *started = lam_started; started; started = started->next)
        if (started->program->c_stores_references) return 0;
    return lam_started != NULL;
}

static void note_survivors(size_t bytes) { pace.survival = least(1024, bytes * 1024 / (pace.allocated + 1)); }

/* What `old` would be after a minor collection now, if it went as the last one did. */
static size_t expected_old(void) { return pace.old + pace.allocated / 1024 * pace.survival; }

static void trace_all(void) {
    trace_roots();
    trace_finalizers();
}

static void collect_minor(void) {
    size_t before = young_marks().bytes;
    take_cards(1);
    trace_all();
    struct marks marked = young_marks();
    marked.bytes -= before;
    check_cards();
    poison_free_cells(MINOR);
    sweep_young_blocks();

    pace.old += marked.bytes;
    note_survivors(marked.bytes);
    /* A larger nursery saves tracing only those cells that go on to die. */
    size_t work = (marked.bytes - marked.inert) * pace.mortality / 1024 + marking.scanned;
    /* It shrinks slowly, since the work varies with where in its cycle the program was stopped. */
    pace.nursery = most(NURSERY_PER_WORK * work, least(pace.nursery, pace.limit) / 8 * 7);
}

/* Boehm calls this in a full collection, for the roots, after it has cleared the marks and before it sweeps. */
static void GC_CALLBACK trace_for_boehm(void) {
    trace_all();
    poison_free_cells(FULL);
    GC_apply_to_all_blocks(unlist_if_empty, NULL);
}

static void collect_full(void) {
    take_cards(0);
    hand_blocks_to_boehm();
    finalizers.old = 0;
    GC_gcollect();
    struct marks marked = {0, 0};
    GC_apply_to_all_blocks(count_marks, &marked);

    size_t grown = expected_old(), dead = grown > marked.bytes ? grown - marked.bytes : 0;
    /* Old cells that died hide as many young survivors, so the last figure stands, and fades until a minor is tried. */
    size_t earlier = pace.survival;
    note_survivors(marked.bytes > pace.old ? marked.bytes - pace.old : 0);
    pace.survival = most(pace.survival, earlier / 16 * 15);
    pace.mortality = least(1024, 64 + dead * 1024 / (grown - pace.live + 1));
    pace.old = pace.live = marked.bytes;

    /* The headroom is in step with the cost of the next full collection, which large cells of numbers barely add to.
       A heap in which nothing dies gets more, since it will not be filled with garbage. */
    size_t work = marked.bytes - marked.inert + marking.scanned;
    size_t headroom = (pace.mortality < 256 ? work / 2 * 3 : work) + marked.inert / 4;
    size_t limit = pace.old + most(headroom, SMALLEST_HEADROOM);
    /* Memory that was needed lately is already paid for, and using it makes collections rarer. */
    pace.limit = most(limit, least(least(pace.limit, region.written), 4 * limit));
    pace.full_at = pace.limit - (pace.limit - pace.old) / 4;
    pace.allocated_since_full = 0;
    if (region.written > 2 * pace.limit + 16 * MIB) release_free_memory();
}

static __attribute__((noinline)) void collect(enum collection collection) {
    if (!lam_roots_are_known()) return;
    exhaust_cursors();
    marking.scanned = 0;
    pace.allocated_since_full += pace.allocated;
    if (collection == FULL || !minor_is_safe()) collect_full();
    else collect_minor();
    pace.allocated = 0;

    size_t room = pace.limit > pace.old ? pace.limit - pace.old : 0;
    /* A deep stack is scanned every time, so it earns room of its own. */
    pace.budget = most(minor_is_safe() ? least(pace.nursery, most(room, marking.stack_size)) : room, SMALLEST_NURSERY);
}

/* Collects if allocating `size` more bytes would overspend the budget. */
static void collect_if_due(size_t size) {
    if (pace.allocated + size < pace.budget) return;
    /* If a minor collection would win back less than half of what room is left, a full one is the better bargain. */
    int is_poor = pace.old + pace.allocated >= pace.limit && pace.survival > 512;
    int is_overdue = pace.allocated_since_full / ALLOCATION_PER_FULL > pace.limit;
    collect(expected_old() + size > pace.full_at || is_poor || is_overdue ? FULL : MINOR);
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
    GC_set_push_other_roots(trace_for_boehm);
    if (!GC_alloc_reclaim_list(&GC_obj_kinds[NORMAL]) || !GC_alloc_reclaim_list(&GC_obj_kinds[PTRFREE]))
        lam_out_of_memory();
}

static void ensure_heap(void) {
    if (lam_unlikely(!GC_is_initialized)) start_heap();
}

void lam_collect_now(void) {
    ensure_heap();
    collect(FULL);
    run_due_finalizers();
}

ptroff lam_heap_size(void) { return (ptroff)most(footprint(), HBLKSIZE); }

/* Handles are scarcer than memory, so after this many new finalizers it is worth looking for dead ones. */
#define FINALIZERS_PER_COLLECTION 128

void lam_finalize(void *object, void *closure) {
    static size_t collect_at = FINALIZERS_PER_COLLECTION;
    if (finalizers.waiting.length >= collect_at && !finalizers.running) {
        collect(MINOR);
        if (finalizers.waiting.length > collect_at / 4 * 3) collect(FULL);
        if (!pace.allocated_since_full) collect_at = 2 * finalizers.waiting.length + FINALIZERS_PER_COLLECTION;
    }
    if (find_block(object)) add_finalizer(&finalizers.waiting, (struct finalizer){object, closure});
    run_due_finalizers();
}
