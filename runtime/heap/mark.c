/* Drives Boehm's marker, and for a minor collection gives it the dirty cards. */

#define CARD_SIZE ((size_t)1 << LAM_CARD_SHIFT)
#define CARDS_PER_BLOCK (HBLKSIZE / CARD_SIZE)
/* `GC_mark_from` scans about a block in a call. With room for all that it can push, it never discards any. */
#define MARK_STACK_MARGIN (2 * HBLKSIZE / sizeof(void *))

static struct {
    mse *bottom;
    size_t depth, capacity;
    /* The bytes of roots and cards that this collection has pushed. */
    size_t scanned;
    /* Of those, the bytes of the root stack and of the frames that it leads to. */
    size_t stack_size;
} marking;

static void reserve_mark_stack(void) {
    if (marking.depth + MARK_STACK_MARGIN <= marking.capacity) return;
    marking.capacity = 2 * marking.depth + 2 * MARK_STACK_MARGIN;
    marking.bottom = lam_resize(marking.bottom, marking.capacity, sizeof(mse));
    /* An empty stack's top is the entry before its first. */
    if (!marking.depth) marking.depth = 1;
}

static void push_span(const void *start, size_t size) {
    reserve_mark_stack();
    /* A root need not be whole words, but any pointer in it is. */
    uintptr_t first = round_up((uintptr_t)start, sizeof first), end = ((uintptr_t)start + size) & -sizeof first;
    if (first < end) marking.bottom[marking.depth++] = (mse){(ptr_t)first, (end - first) | GC_DS_LENGTH};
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

/* Marks all that the pushed spans lead to. */
static void trace(void) {
    while (marking.depth > 1) {
        reserve_mark_stack();
        mse *bottom = marking.bottom;
        marking.depth = (size_t)(GC_mark_from(bottom + marking.depth - 1, bottom + 1, bottom + marking.capacity) + 1 - bottom);
    }
}

/* The bytes of marked cells, and of those, the bytes in large cells with no pointers. */
struct marks {
    size_t bytes, inert;
};

static void GC_CALLBACK count_marks(struct hblk *start, void *total) {
    const hdr *header = HDR(start);
    struct marks *marks = total;
    marks->bytes += header->hb_n_marks * header->hb_sz;
    if (is_large(header) && header->hb_obj_kind == PTRFREE) marks->inert += header->hb_n_marks * header->hb_sz;
}

static struct marks young_marks(void) {
    struct marks marks = {0, 0};
    for (struct hblk *start = blocks.young; start; start = HDR(start)->hb_next) count_marks(start, &marks);
    return marks;
}

static void trace_from(const void *start, size_t size) {
    push_span(start, size);
    trace();
}

/* Addresses that wait to be looked at, for the searches that Boehm's marker cannot make. Empty when zeroed. */
struct worklist {
    void **items;
    size_t length, capacity;
};

static void add_work(struct worklist *list, void *item) {
    if (list->length == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->items = lam_resize(list->items, list->capacity, sizeof item);
    }
    list->items[list->length++] = item;
}

/* Null when there is none left. */
static void *take_work(struct worklist *list) { return list->length ? list->items[--list->length] : NULL; }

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

void lam_touch_range(const void *start, size_t size) {
    if (!size) return;
    for (size_t offset = 0; offset < size; offset += CARD_SIZE) lam_touch((const char *)start + offset);
    lam_touch((const char *)start + size - 1);
}
