/* Marking. Boehm's marker does the tracing: it takes spans of memory from a stack, marks each cell that a word of the
   span points into, and pushes that cell in turn. This file owns that stack, and grows it so it cannot overflow.
   It also tells the marker which cell an address is in, from the region's directory. */

/* `GC_mark_from` scans about a block in a call. With room for all that it can push, it never discards any. */
#define MARK_STACK_MARGIN (2 * HBLKSIZE / sizeof(void *))
/* Boehm takes an empty stack's top to be the entry before its first, so entry 0 is never used. */
#define EMPTY_MARK_STACK 1

/* About a block's worth of typical cells. */
#define MOST_QUEUED_IN_STEP (HBLKSIZE / 32)

static struct {
    mse *entries;
    size_t length, capacity;
    /* Roughly, the bytes that the marker has scanned in this collection. */
    _Atomic size_t traced;
    /* The bytes of roots and cards that the latest round has scanned. */
    size_t scanned;
    /* The bytes of the root stacks and of the frames that they lead to. */
    size_t stack_size;
} marking = {.length = EMPTY_MARK_STACK};

static int is_all_traced(void) { return marking.length == EMPTY_MARK_STACK; }
static int mark_stack_has_room(void) { return marking.length + MARK_STACK_MARGIN <= marking.capacity; }

static void reserve_mark_stack(void) {
    if (mark_stack_has_room()) return;
    marking.capacity = 2 * marking.length + 2 * MARK_STACK_MARGIN;
    marking.entries = lam_resize(marking.entries, marking.capacity, sizeof(mse));
}

/* ---- One cell ---- */

/* `cell` is any address in a cell of the heap. */
LAM_ALWAYS_INLINE int is_marked(const void *cell) {
    struct block *block = block_at(cell);
    return has_bit(block->header->hb_marks, cell_index(block, (uintptr_t)cell));
}

/* Whether an address is in a cell that will be freed unless it is marked. The spare bytes at a block's end are not,
   since Boehm keeps their mark set. */
LAM_ALWAYS_INLINE int needs_marking(const void *address) {
    return is_in_region(address) && block_at(address)->is_condemned && !is_marked(address);
}

static LAM_NOINLINE struct cell mark_mixed_cell(const struct block *block, const void *address) {
    struct cell cell = cell_at(block, (uintptr_t)address);
    size_t first = cell_index(block, (uintptr_t)cell.start), count = cell.size / LAM_GRANULE;
    fill_bits(block->header->hb_marks, first, first + count, 1);
    block->header->hb_n_marks += count;
    return cell;
}

/* Marks the cell of an address that needs it, and gives that cell. */
LAM_ALWAYS_INLINE struct cell mark_cell(const void *address) {
    const struct block *block = block_at(address);
    if (lam_unlikely(block->starts)) return mark_mixed_cell(block, address);
    hdr *header = block->header;
    size_t index = cell_index(block, (uintptr_t)address);
    struct cell cell = {(char *)header->hb_block + index * block->cell_size, header->hb_sz};
    set_bit(header->hb_marks, index);
    header->hb_n_marks++;
    return cell;
}

static mse *mark_and_push_in_team(const void *address, mse *top);

/* What Boehm's marker does with each word that may be a pointer. Gives the new top of the stack. */
LAM_ALWAYS_INLINE mse *mark_and_push(const void *address, mse *top) {
    if (!needs_marking(address)) return top;
    if (lam_unlikely(region.is_marked_in_team)) return mark_and_push_in_team(address, top);
    _Bool holds_pointers = block_at(address)->holds_pointers;
    struct cell cell = mark_cell(address);
    if (!holds_pointers) return top;
    mse span = {cell.start, cell.size | GC_DS_LENGTH};
    if (queue.is_on) return enqueue(span, top, top < marking.entries + EMPTY_MARK_STACK);
    *++top = span;
    return top;
}

/* ---- Where tracing starts ---- */

/* Has whole words of the heap scanned later. */
static void push_span(const void *start, size_t size) {
    reserve_mark_stack();
    marking.entries[marking.length++] = (mse){(ptr_t)start, size | GC_DS_LENGTH};
    marking.scanned += size;
}

/* Scans memory outside the heap at once, since it may be gone later. Any pointer in it is aligned. */
static READS_ANY_MEMORY void mark_roots(const void *start, size_t size) {
    void *const *root = (void *const *)round_up((uintptr_t)start, sizeof(void *));
    for (; (uintptr_t)(root + 1) <= (uintptr_t)start + size; root++) {
        if (!needs_marking(*root)) continue;
        reserve_mark_stack();
        marking.length = (size_t)(mark_and_push(*root, marking.entries + marking.length - 1) + 1 - marking.entries);
    }
    marking.scanned += size;
}

/* ---- Tracing ---- */

/* Scans about a block's worth. The stack is not empty, and has room. */
static void trace_step(void) {
    mse *bottom = marking.entries + EMPTY_MARK_STACK, *top = marking.entries + marking.length - 1;
    size_t start = nanoseconds(), queued_before = queue.in;
    choose_queueing();
    int is_whole;
    /* Boehm stops early if the stack runs out while cells wait in the queue. */
    do {
        top = GC_mark_from(top, bottom, marking.entries + marking.capacity);
        is_whole = top >= bottom;
        top = empty_queue(top);
    } while (!is_whole && top >= bottom && queue.in - queued_before < MOST_QUEUED_IN_STEP);
    if (top >= bottom) note_cost_of_step(nanoseconds() - start);
    queue.is_on = 0;
    marking.length = (size_t)(top + 1 - marking.entries);
    marking.traced += HBLKSIZE;
}

/* Traces about `most` bytes, or all that is left if that is less. */
static void trace_some(size_t most) {
    for (size_t done = 0; done < most && !is_all_traced(); done += HBLKSIZE) {
        reserve_mark_stack();
        trace_step();
    }
}

/* Marks all that the pushed spans lead to. */
static void trace(void) { trace_some(SIZE_MAX); }
