/* Minor and full collections.
 *
 * Marks are sticky: a cell that is marked is old, and stays so until a full collection clears the marks. A minor
 * collection leaves them, so its tracing stops at every old cell. It starts from the roots, and from the old cells that
 * were written to since the last collection. pacing.c decides when each kind happens.
 */

/* Handles are scarcer than memory, so after this many new finalizers it is worth looking for dead ones. */
#define FINALIZERS_PER_COLLECTION 128

/* These are in cursors.c and stress.c, which use this file. */
static void exhaust_cursors(void);
static void check_cards(void);
static void poison_free_cells(enum collection collection);

/* Without `lam_touch` on every store, an old cell may hold the only pointer to a young one, on a clean card. */
static int minor_is_safe(void) {
    for (struct lam_started *started = lam_started; started; started = started->next)
        if (started->program->c_stores_references) return 0;
    return lam_started != NULL;
}

static struct collection_report report_of(struct marks marks) {
    return (struct collection_report){marks.bytes, marks.without_scanning, marking.scanned};
}

static void collect_minor(void) {
    /* A young block may hold old cells too, which are marked already. */
    size_t marked_before = young_marks().bytes;
    push_dirty_cards();
    trace_roots();
    trace_finalizers();
    struct marks marks = young_marks();
    marks.bytes -= marked_before;

    check_cards();
    poison_free_cells(MINOR);
    sweep_young_blocks();
    pace_after_minor(report_of(marks));
}

/* Boehm calls this in a full collection, for the roots, after it has cleared the marks and before it sweeps. */
static void GC_CALLBACK trace_for_boehm(void) {
    trace_roots();
    trace_finalizers();
    poison_free_cells(FULL);
    GC_apply_to_all_blocks(unlist_if_empty, NULL);
}

static void collect_full(void) {
    clear_cards();
    hand_blocks_to_boehm();
    finalizers.old = 0;
    GC_gcollect();

    pace_after_full(report_of(all_marks()), region.written);
    if (should_release_memory(region.written)) release_free_memory();
}

/* Collects now, fully if a minor collection would not be safe. */
static LAM_NOINLINE void collect(enum collection wanted) {
    if (!lam_roots_are_known()) return;
    enum collection cheapest = minor_is_safe() ? MINOR : FULL;
    exhaust_cursors();
    marking.scanned = 0;
    if (wanted == FULL || cheapest == FULL) collect_full();
    else collect_minor();
    renew_budget(cheapest, marking.stack_size);
}

/* Collects if allocating `size` more bytes would overspend the budget. */
static void collect_if_due(size_t size) {
    if (is_collection_due(size)) collect(choose_collection(size));
}

/* Asks `take` for blocks, and if there are none, again after a full collection. */
static hdr *find_room(hdr *(*take)(size_t cell_size, int holds_pointers), size_t cell_size, int holds_pointers) {
    hdr *header = take(cell_size, holds_pointers);
    if (header) return header;
    collect(FULL);
    header = take(cell_size, holds_pointers);
    if (!header) lam_out_of_memory();
    return header;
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

/* ---- What programs ask for ---- */

void lam_collect_now(void) {
    ensure_heap();
    collect(FULL);
    run_due_finalizers();
}

ptroff lam_heap_size(void) { return (ptroff)max_size(footprint(), HBLKSIZE); }

/* Collects if many finalizers are waiting, so that a loop which drops handles does not run out of them. */
static void collect_if_many_wait(void) {
    static size_t threshold = FINALIZERS_PER_COLLECTION;
    if (finalizers.waiting.length < threshold || finalizers.running) return;
    collect(MINOR);
    if (finalizers.waiting.length > threshold / 4 * 3) collect(FULL);
    /* After a full collection, those that still wait are alive. Doubling keeps the total cost linear. */
    if (pace.allocated_since_full == 0) threshold = 2 * finalizers.waiting.length + FINALIZERS_PER_COLLECTION;
}

void lam_finalize(void *object, void *closure) {
    collect_if_many_wait();
    if (find_block(object)) add_finalizer(&finalizers.waiting, (struct finalizer){object, closure});
    run_due_finalizers();
}
