/* The roots: each thread's root stack and what it leads to on the C stack, the globals, and what C retains. */

/* For pacing, coming to another thread's memory costs about as much as scanning this many bytes. */
#define COST_OF_THREAD 1024

/* ---- Cells in Lam's frames ---- */

/* The bits for the pointers in a cell that `lam_in_frame` made; none for any other address. A pointer to one of C's
   variables may be mistaken for such a cell, but then a few more words of the stack are read, and no more. */
static READS_ANY_MEMORY uint32_t frame_cell_pointers(thread_state *thread, void *address) {
    int is_in_frame = is_on_stack(thread, address)
        || (thread->fake_stack && __asan_addr_is_in_fake_stack(thread->fake_stack, address, NULL, NULL));
    if (!is_in_frame || (uintptr_t)address % sizeof(void *)) return 0;
    uint64_t header = ((const uint64_t *)address)[-1];
    return header >> 32 == LAM_FRAME_CELL ? (uint32_t)header : 0;
}

/* Marks what a cell in a frame holds. A closure there may have captured other such cells, in a chain of any length. */
static READS_ANY_MEMORY void mark_frame_cell(thread_state *thread, void *first, struct lam_tally *seen) {
    struct lam_addresses cells = {0};
    for (void **cell = first; cell; cell = pop_address(&cells)) {
        for (uint32_t pointers = frame_cell_pointers(thread, cell); pointers; pointers &= pointers - 1) {
            void **field = cell + __builtin_ctz(pointers);
            mark_roots(field, sizeof *field);
            if (frame_cell_pointers(thread, *field) && lam_tally_add(seen, *field) == 1) push_address(&cells, *field);
        }
    }
    free(cells.items);
}

/* ---- A thread ---- */

static void mark_root_stack(thread_state *thread) {
    struct lam_tally seen = {0};
    for (void **slot = thread->first_root; slot < thread->roots; slot++) {
        if (is_in_region(*slot)) {
            /* A cell that is still being built becomes old now, and its builder has a root that points into it. With
               the card dirtied here, the builder needs no `lam_touch`. */
            lam_touch(*slot);
        } else if (lam_is_note(slot)) {
            mark_c_frames(thread, note_at(slot));
            slot += sizeof(struct lam_c_frames) / sizeof *slot - 1;
        } else if (frame_cell_pointers(thread, *slot)) {
            mark_frame_cell(thread, *slot, &seen);
        }
    }
    free(seen.entries);
    mark_roots(thread->first_root, (size_t)(thread->roots - thread->first_root) * sizeof(void *));
}

static void mark_thread(thread_state *thread) {
    mark_root_stack(thread);
    mark_roots(&thread->pending, sizeof thread->pending);
    mark_roots(&thread->local, sizeof thread->local);
    mark_roots(thread->pins.items, thread->pins.length * sizeof *thread->pins.items);
    mark_roots(thread->looped_over.items, thread->looped_over.length * sizeof *thread->looped_over.items);
    if (thread == lam_this_thread) return;
    mark_frames_of_host(thread);
    marking.scanned += COST_OF_THREAD;
}

/* ---- The rest ---- */

static struct lam_tally retained;

void *lam_retain(void *value) {
    if (!value) return NULL;
    lam_lock_world();
    lam_tally_add(&retained, value);
    lam_unlock_world();
    return value;
}

/* The caller may go on using the value, as it may any other that its variables hold. */
LAM_NOINLINE void lam_release(void *value) {
    struct lam_caller caller = lam_enter();
    lam_pin(value);
    lam_lock_world();
    lam_tally_subtract(&retained, value);
    lam_unlock_world();
    lam_leave(caller);
}

static void mark_all_roots(void) {
    if (!find_own_stacks()) die_of_unknown_stack();
    lam_renew_pins();
    size_t before = marking.scanned;
    for LAM_EACH_THREAD(thread) mark_thread(thread);
    marking.stack_size = marking.scanned - before;
    mark_roots(retained.entries, retained.capacity * sizeof *retained.entries);
    for (struct lam_started *started = lam_started; started; started = started->next)
        for (const struct lam_root *root = started->program->roots; root && root->address; root++)
            mark_roots(root->address, root->size);
}
