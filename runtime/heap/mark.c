/* Tracing: sets Boehm's mark bit for each cell that can be reached. A pointer to any byte of a cell counts. */

/* The most that is scanned in one go, so that a large array or a deep stack does not flood the mark stack. */
#define SCAN_STEP 1024
#define CARD_SIZE ((size_t)1 << LAM_CARD_SHIFT)
#define CARDS_PER_BLOCK (HBLKSIZE / CARD_SIZE)
/* How many cells wait between being prefetched and being scanned. A power of two. */
#define PREFETCH_DISTANCE 16

/* Words that are still to be scanned. */
struct span {
    const uintptr_t *start, *end;
};

static struct {
    struct span *bottom, *top, *limit;
    /* Since the collection began: the bytes of cells newly marked, and of those, in large cells with no pointers. */
    size_t marked, marked_inert;
    /* Likewise, the bytes looked at in roots and in cards. */
    size_t scanned;
} marking;

/* Leaves room above the top for all that one step can push. */
static __attribute__((noinline)) void grow_mark_stack(void) {
    size_t depth = (size_t)(marking.top - marking.bottom), capacity = 2 * depth + 1024;
    marking.bottom = lam_resize(marking.bottom, capacity + SCAN_STEP / sizeof(uintptr_t) + 1, sizeof(struct span));
    marking.top = marking.bottom + depth;
    marking.limit = marking.bottom + capacity;
}

static void push_span(const void *start, size_t size) {
    if (marking.top >= marking.limit) grow_mark_stack();
    /* A root need not be whole words, but any pointer in it is. */
    uintptr_t first = round_up((uintptr_t)start, sizeof first), end = ((uintptr_t)start + size) & -sizeof first;
    if (first < end) *marking.top++ = (struct span){(const uintptr_t *)first, (const uintptr_t *)end};
    marking.scanned += size;
}

static size_t cell_index(const struct block *block, uintptr_t address) {
    return address % HBLKSIZE * block->inverse >> 32;
}

/* The block of the cell that `address` is in, or null if that is not in a block of cells. */
static struct block *find_block(const void *address) {
    return (uintptr_t)address - region.base < region.used && block_at(address)->header ? block_at(address) : NULL;
}

static int is_marked(const void *cell) {
    struct block *block = block_at(cell);
    return (int)mark_bit_from_hdr(block->header, cell_index(block, (uintptr_t)cell));
}

static __attribute__((noinline)) struct span *push_large_cell(const struct block *block, struct span *top) {
    const uintptr_t *start = (const uintptr_t *)block->header->hb_block;
    size_t size = block->header->hb_sz;
    marking.marked += size;
    if (block->holds_pointers) *top++ = (struct span){start, start + size / sizeof *start};
    else marking.marked_inert += size;
    return top;
}

/* Marks all that the pushed spans lead to. */
static __attribute__((noinline, no_sanitize_address)) void trace(void) {
    const uintptr_t base = region.base, size = region.used;
    const struct block *const directory = region.directory;
    struct span *top = marking.top;
    size_t marked = 0;
    struct span queue[PREFETCH_DISTANCE];
    size_t queued = 0, served = 0;

    for (;;) {
        while (top != marking.bottom && queued - served < PREFETCH_DISTANCE) {
            const uintptr_t *start = top[-1].start, *end = top[-1].end;
            top--;
            /* Two loads, not one wide one, which would have to wait for the two stores that pushed the span. */
            __asm__("" : "+r"(start), "+r"(end));
            __builtin_prefetch(start);
            __builtin_prefetch(end - 1);
            queue[queued++ % PREFETCH_DISTANCE] = (struct span){start, end};
        }
        if (served == queued) break;
        struct span next = queue[served++ % PREFETCH_DISTANCE];
        const uintptr_t *start = next.start, *at = next.end;
        if (lam_unlikely(top >= marking.limit)) {
            marking.top = top;
            grow_mark_stack();
            top = marking.top;
        }
        if (lam_unlikely((size_t)(at - start) > SCAN_STEP / sizeof *at)) {
            *top++ = (struct span){start + SCAN_STEP / sizeof *at, at};
            at = start + SCAN_STEP / sizeof *at;
        }
        /* Backwards, so that a list's head is done before its tail and the mark stack stays shallow. */
        do {
            uintptr_t pointer = *--at;
            if (pointer - base >= size) continue;
            const struct block *block = &directory[(pointer - base) / HBLKSIZE];
            hdr *header = block->header;
            if (lam_unlikely(!header)) continue;
            size_t index = cell_index(block, pointer), cell_size = block->cell_size;
            word *marks = &header->hb_marks[index / CPP_WORDSZ], bit = (word)1 << index % CPP_WORDSZ;
            if (*marks & bit) continue;
            *marks |= bit;
            header->hb_n_marks++;
            marked += cell_size;
            if (lam_unlikely(cell_size == LARGE_CELL)) {
                top = push_large_cell(block, top);
            } else if (block->holds_pointers) {
                uintptr_t cell = pointer - pointer % HBLKSIZE + index * cell_size;
                *top++ = (struct span){(const uintptr_t *)cell, (const uintptr_t *)(cell + cell_size)};
            }
        } while (at != start);
    }
    marking.top = top;
    marking.marked += marked;
}

static void trace_from(const void *start, size_t size) {
    push_span(start, size);
    trace();
}

/* ---- Cards ---- */

/* Pushes the old cells on a card. Young ones are scanned only if they prove to be alive. */
static void push_card(const struct block *block, uintptr_t card) {
    hdr *header = block->header;
    uintptr_t end = card + CARD_SIZE;
    if (block->cell_size == LARGE_CELL) {
        uintptr_t cell_end = (uintptr_t)header->hb_block + header->hb_sz;
        if (card < cell_end) push_span((void *)card, (end < cell_end ? end : cell_end) - card);
        return;
    }
    size_t size = block->cell_size, last = cell_index(block, end - 1);
    for (size_t index = cell_index(block, card); index <= last && (index + 1) * size <= HBLKSIZE; index++) {
        if (!mark_bit_from_hdr(header, index)) continue;
        uintptr_t from = (uintptr_t)header->hb_block + index * size, to = from + size;
        /* A small cell is scanned whole, so that one `lam_touch` covers all of its fields. */
        if (size > LAM_INLINE_LIMIT) from = from > card ? from : card, to = to < end ? to : end;
        push_span((void *)from, to - from);
    }
}

static void push_dirty_cards(const _Bool *flags, size_t offset) {
    const struct block *block = &region.directory[offset / HBLKSIZE];
    if (!block->header || !block->holds_pointers || GC_block_empty(block->header)) return;
    for (size_t group = 0; group < CARDS_PER_BLOCK; group += sizeof(uint64_t)) {
        uint64_t dirty;
        memcpy(&dirty, flags + group, sizeof dirty);
        if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) dirty = __builtin_bswap64(dirty);
        for (; dirty; dirty &= dirty - 1)
            push_card(block, region.base + offset + (group + (unsigned)__builtin_ctzll(dirty) / 8) * CARD_SIZE);
    }
}

static int any_dirty(const _Bool *flags) {
    typedef uint64_t sixteen_flags __attribute__((vector_size(16), aligned(1)));
    sixteen_flags any = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < CARDS_PER_BLOCK; i += sizeof any) any |= *(const sixteen_flags *)(flags + i);
    return any[0] || any[1];
}

/* Clears the cards, and if `wanted` pushes what is on the dirty ones. Beyond 4 GiB, several cards share each flag. */
static void take_cards(int wanted) {
    size_t period = sizeof lam_cards * CARD_SIZE, end = region.used < period ? region.used : period;
    for (size_t offset = 0; offset < end; offset += HBLKSIZE) {
        _Bool *flags = &lam_cards[offset / CARD_SIZE];
        if (!any_dirty(flags)) continue;
        for (size_t alias = offset; wanted && alias < region.used; alias += period) push_dirty_cards(flags, alias);
        memset(flags, 0, CARDS_PER_BLOCK);
    }
    /* Flags are read many times faster than words are traced. */
    marking.scanned += end / CARD_SIZE / 4;
}

/* A cell that is still being built becomes old if a collection finds it, and its builder then has a pointer into it.
   So with the cards of all such cells dirtied here, building needs no `lam_touch`. */
static __attribute__((no_sanitize_address)) void touch_cells_in_hand(const char *stack_top, size_t stack_size) {
    const uintptr_t base = region.base, used = region.used, *end = (const uintptr_t *)(stack_top + stack_size);
    for (const uintptr_t *at = (const uintptr_t *)stack_top; at < end; at++)
        if (*at - base < used) lam_touch((void *)*at);
}

void lam_touch_range(const void *start, size_t size) {
    if (!size) return;
    for (size_t offset = 0; offset < size; offset += CARD_SIZE) lam_touch((const char *)start + offset);
    lam_touch((const char *)start + size - 1);
}

/* ---- Roots ---- */

static struct lam_tally retained;

void *lam_retain(void *value) {
    if (value) lam_tally_add(&retained, value);
    return value;
}

void lam_release(void *value) { lam_tally_subtract(&retained, value); }

/* Traces from the globals, what C retains, and the stack above `stack_top`. Gives the stack's size. */
static size_t trace_roots(const char *stack_top) {
    const char *stack_base = lam_platform_stack_base();
    if (!stack_base) lam_die("Lam code was called on a stack that the collector cannot find");
    push_span(stack_top, (size_t)(stack_base - stack_top));
    push_span(&lam_pending, sizeof lam_pending);
    push_span(retained.entries, retained.capacity * sizeof *retained.entries);
    for (struct lam_started *started = lam_started; started; started = started->next)
        for (const struct lam_root *root = started->program->roots; root && root->address; root++)
            push_span(root->address, root->size);
    trace();
    return (size_t)(stack_base - stack_top);
}
