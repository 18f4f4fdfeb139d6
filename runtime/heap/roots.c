/* The roots: the root stack and what it leads to on the C stack, the globals, and what C retains. */

/* AddressSanitizer may move a function's variables to a "fake frame" off the stack. These are null without it. */
void *__asan_get_current_fake_stack(void) __attribute__((weak));
void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **start, void **end) __attribute__((weak));

/* The part of the C stack that is in use, and the sanitizer's addition to it. */
struct stack_in_use {
    const char *low, *high;
    void *fake;
};

static int is_on_stack(const struct stack_in_use *stack, const void *address) {
    return (uintptr_t)address - (uintptr_t)stack->low < (uintptr_t)(stack->high - stack->low);
}

static LAM_NORETURN void die_of_unknown_stack(void) {
    lam_die("Lam code was called on a stack that the collector cannot find");
}

/* ---- C's frames ---- */

static READS_ANY_FRAME void mark_c_frames(const struct stack_in_use *stack, struct lam_c_frames frames) {
    if (!is_on_stack(stack, frames.low)) die_of_unknown_stack();
    const char *high = frames.high > frames.low && is_on_stack(stack, frames.high) ? frames.high : stack->high;
    lam_platform_mark_initialised(frames.low, (size_t)(high - frames.low));
    mark_roots(frames.low, (size_t)(high - frames.low));
    if (!stack->fake) return;
    for (void *const *word = (void *const *)frames.low; (const char *)word < high; word++) {
        void *start, *end;
        if (__asan_addr_is_in_fake_stack(stack->fake, *word, &start, &end))
            mark_roots(start, (size_t)((char *)end - (char *)start));
    }
}

/* ---- Cells in Lam's frames ---- */

/* The bits for the pointers in a cell that `lam_in_frame` made; none for any other address. A pointer to one of C's
   variables may be mistaken for such a cell, but then a few more words of the stack are read, and no more. */
static READS_ANY_FRAME uint32_t frame_cell_pointers(const struct stack_in_use *stack, void *address) {
    int is_in_frame = is_on_stack(stack, address)
        || (stack->fake && __asan_addr_is_in_fake_stack(stack->fake, address, NULL, NULL));
    if (!is_in_frame || (uintptr_t)address % sizeof(void *)) return 0;
    uint64_t header = ((const uint64_t *)address)[-1];
    return header >> 32 == LAM_FRAME_CELL ? (uint32_t)header : 0;
}

/* Marks what a cell in a frame holds. A closure there may have captured other such cells, in a chain of any length. */
static READS_ANY_FRAME void mark_frame_cell(const struct stack_in_use *stack, void *first, struct lam_tally *seen) {
    struct addresses cells = {0};
    for (void **cell = first; cell; cell = pop_address(&cells)) {
        for (uint32_t pointers = frame_cell_pointers(stack, cell); pointers; pointers &= pointers - 1) {
            void **field = cell + __builtin_ctz(pointers);
            mark_roots(field, sizeof *field);
            if (frame_cell_pointers(stack, *field) && lam_tally_add(seen, *field) == 1) push_address(&cells, *field);
        }
    }
    free(cells.items);
}

/* ---- The root stack ---- */

static void mark_root_stack(void) {
    struct stack_in_use stack = {__builtin_frame_address(0), lam_platform_stack_base(), NULL};
    if (!stack.high) die_of_unknown_stack();
    if (__asan_get_current_fake_stack) stack.fake = __asan_get_current_fake_stack();

    struct lam_tally seen = {0};
    for (void **slot = lam_thread.first_root; slot < lam_thread.roots; slot++) {
        if (is_in_region(*slot)) {
            /* A cell that is still being built becomes old now, and its builder has a root that points into it. With
               the card dirtied here, the builder needs no `lam_touch`. */
            lam_touch(*slot);
        } else if (lam_is_note(slot)) {
            struct lam_c_frames frames;
            memcpy(&frames, slot, sizeof frames);
            mark_c_frames(&stack, frames);
            slot += sizeof frames / sizeof *slot - 1;
        } else if (frame_cell_pointers(&stack, *slot)) {
            mark_frame_cell(&stack, *slot, &seen);
        }
    }
    free(seen.entries);
    mark_roots(lam_thread.first_root, (size_t)(lam_thread.roots - lam_thread.first_root) * sizeof(void *));
}

/* ---- The rest ---- */

static struct lam_tally retained;

void *lam_retain(void *value) {
    if (value) lam_tally_add(&retained, value);
    return value;
}

void lam_release(void *value) { lam_tally_subtract(&retained, value); }

static void mark_all_roots(void) {
    size_t before = marking.scanned;
    mark_root_stack();
    marking.stack_size = marking.scanned - before;
    mark_roots(&lam_thread.pending, sizeof lam_thread.pending);
    mark_roots(retained.entries, retained.capacity * sizeof *retained.entries);
    for (struct lam_started *started = lam_started; started; started = started->next)
        for (const struct lam_root *root = started->program->roots; root && root->address; root++)
            mark_roots(root->address, root->size);
}
