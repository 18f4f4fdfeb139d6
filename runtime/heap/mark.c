/* Marking. Boehm's marker does the tracing: it takes spans of memory from a stack, marks each cell that a word of the
   span points into, and pushes that cell in turn. This file owns that stack, and grows it so it cannot overflow. */

/* `GC_mark_from` scans about a block in a call. With room for all that it can push, it never discards any. */
#define MARK_STACK_MARGIN (2 * HBLKSIZE / sizeof(void *))
/* Boehm takes an empty stack's top to be the entry before its first, so entry 0 is never used. */
#define EMPTY_MARK_STACK 1

static struct {
    mse *entries;
    size_t length, capacity;
    /* The bytes of roots and cards that this collection has pushed. */
    size_t scanned;
    /* Of those, the bytes of the root stack and of the frames that it leads to. */
    size_t stack_size;
} marking = {.length = EMPTY_MARK_STACK};

static void reserve_mark_stack(void) {
    if (marking.length + MARK_STACK_MARGIN <= marking.capacity) return;
    marking.capacity = 2 * marking.length + 2 * MARK_STACK_MARGIN;
    marking.entries = lam_resize(marking.entries, marking.capacity, sizeof(mse));
}

/* Adds memory for the next `trace` to scan. A span need not be whole words, but any pointer in it is aligned. */
static void push_span(const void *start, size_t size) {
    reserve_mark_stack();
    uintptr_t first = round_up((uintptr_t)start, sizeof(void *));
    uintptr_t end = ((uintptr_t)start + size) / sizeof(void *) * sizeof(void *);
    if (first < end) marking.entries[marking.length++] = (mse){(ptr_t)first, (end - first) | GC_DS_LENGTH};
    marking.scanned += size;
}

/* Marks all that the pushed spans lead to. */
static void trace(void) {
    while (marking.length > EMPTY_MARK_STACK) {
        reserve_mark_stack();
        mse *top = marking.entries + marking.length - 1;
        top = GC_mark_from(top, marking.entries + EMPTY_MARK_STACK, marking.entries + marking.capacity);
        marking.length = (size_t)(top + 1 - marking.entries);
    }
}

/* ---- Reading marks ---- */

/* `cell` is any address in a cell of the heap. */
static int is_marked(const void *cell) {
    struct block *block = block_at(cell);
    return (int)mark_bit_from_hdr(block->header, cell_index(block, (uintptr_t)cell));
}

struct marks {
    /* The bytes of marked cells. */
    size_t bytes;
    /* Of those, the bytes in large cells with no pointers. */
    size_t without_scanning;
};

static void GC_CALLBACK count_marks(struct hblk *start, void *total) {
    const hdr *header = HDR(start);
    struct marks *marks = total;
    size_t bytes = header->hb_n_marks * header->hb_sz;
    marks->bytes += bytes;
    if (is_large(header) && header->hb_obj_kind == PTRFREE) marks->without_scanning += bytes;
}

static struct marks young_marks(void) {
    struct marks marks = {0, 0};
    for (struct hblk *start = blocks.young; start; start = HDR(start)->hb_next) count_marks(start, &marks);
    return marks;
}

static struct marks all_marks(void) {
    struct marks marks = {0, 0};
    GC_apply_to_all_blocks(count_marks, &marks);
    return marks;
}

/* ---- For the searches that Boehm's marker cannot make ---- */

/* Addresses that wait to be looked at. Empty when zeroed. */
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
