/* Cursors: how cells of up to half a block are handed out.
 *
 * Each size class has two cursors, for cells with and without pointers. A cursor lists the offsets of the free cells in
 * one block, and an allocation takes the next. When the list ends, this file takes another block and lists the cells
 * that are not marked. So free memory is never linked, swept or cleared.
 */

/* ---- Listing a block's free cells ---- */

typedef uint16_t eight_offsets __attribute__((vector_size(16), aligned(2)));

/* For each value of a byte of marks: the positions of its clear bits, and how many there are. */
static eight_offsets clear_positions[256];
static uint8_t clear_counts[256];

static void fill_tables_of_clear_bits(void) {
    for (size_t marks = 0; marks < 256; marks++)
        for (uint16_t bit = 0; bit < 8; bit++)
            if (!(marks >> bit & 1)) clear_positions[marks][clear_counts[marks]++] = bit;
}

/* Lists a block's unmarked cells. An offset counts from the byte before the block, so that none is 0.
 *
 * Each step looks a byte of marks up in the tables, stores eight offsets at once, and moves on by as many as were
 * wanted. With no branch on each mark, a fragmented block is as quick to list as an empty one. Up to 63 offsets too
 * many may be stored at the end. */
static LAM_NOINLINE void list_unmarked_cells(const hdr *header, uint16_t *out) {
    uint16_t size = (uint16_t)header->hb_sz, stride = (uint16_t)(8 * size);
    /* Every lane of `first` holds the offset of the first of the next eight cells. */
    eight_offsets first = (eight_offsets){0} + 1;
    eight_offsets all_eight = clear_positions[0] * size;
    for (size_t index = 0, count = HBLKSIZE / size; index < count; index += CPP_WORDSZ) {
        word marks = header->hb_marks[index / CPP_WORDSZ];
        if (!marks) {
#pragma GCC unroll 8
            for (size_t i = 0; i < sizeof marks; i++, first += stride, out += 8)
                *(eight_offsets *)out = all_eight + first;
            continue;
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < sizeof marks; i++, first += stride, marks >>= 8) {
            *(eight_offsets *)out = clear_positions[marks & 255] * size + first;
            out += clear_counts[marks & 255];
        }
    }
}

/* How many of a block's free cells to hand out. */
static size_t usable_cells(const hdr *header) {
    size_t size = header->hb_sz, count = HBLKSIZE / size - header->hb_n_marks;
    /* With a power of two to a block, cells made that many apart would all fall in one set of the processor's cache.
       The cells along a balanced tree's spine are made so. Leaving one out breaks the pattern. */
    int fills_block = count * size == HBLKSIZE && size <= LAM_INLINE_LIMIT;
    return fills_block ? count - 1 : count;
}

/* ---- Cursors ---- */

/* A thread takes the lock, to see whether a collection is due, at least once for this many bytes. */
#define MOST_UNCOUNTED (MIB / 2)

/* The next block for an exhausted cursor, after a collection if one is due. */
static hdr *next_block(const struct lam_listing *listing, size_t size, int holds_pointers) {
    struct lam_share *share = own_share();
    if (listing->is_in_use) share->uncounted += listing->count * size;
    /* A collection begins and ends only while this thread is stopped. */
    if (share != &common && share->uncounted < MOST_UNCOUNTED && !collection.is_under_way) {
        hdr *kept = take_kept_block(share, size, holds_pointers);
        if (kept) return kept;
    }
    lam_lock_world();
    ensure_heap();
    if (lam_unlikely(!clear_counts[0])) fill_tables_of_clear_bits();
    count_allocation(share);
    /* If a borrowed block has just proved to have no room, the others may have none either. */
    int may_borrow = size <= LARGEST_IN_MIXED_BLOCK && (listing->count || !listing->is_in_use);
    collect_if_due(0);
    hdr *taken;
    for (int tries = 0; !(taken = take_block(share, size, holds_pointers, may_borrow));) make_room(tries++);
    lam_unlock_world();
    return taken;
}

/* Tells the race detector that the listed cells are new, a run of neighbours at a time. */
static void forget_past_of_cells(const struct lam_cursor *cursor, size_t size) {
    for (const uint16_t *first = cursor->offsets, *end; *first; first = end) {
        for (end = first + 1; *end == end[-1] + size;) end++;
        lam_race_forget((void *)(uintptr_t)(cursor->base + *first), (size_t)(end - first) * size);
    }
}

/* Gives an exhausted cursor another block. A mixed block may have no room for it. The block is this thread's until it
   next stops, so it is listed without the lock. */
static LAM_NOINLINE void refill_cursor(struct lam_cursor *cursor, struct lam_listing *listing, size_t index) {
    size_t size = size_of_class(index / 2);
    lam_race_begin_ignoring();
    hdr *taken = next_block(listing, size, index % 2);
    struct block *block = block_at(taken->hb_block);
    const hdr *header = header_of_last_sweep(block);
    _Bool is_empty = GC_block_empty(header);
    if (block->starts) {
        listing->count = (uint16_t)cut_gaps(block, size, cursor->offsets);
    } else {
        /* Every empty block has the same list. */
        if (!(is_empty && listing->is_of_empty_block)) list_unmarked_cells(header, cursor->offsets);
        listing->count = (uint16_t)usable_cells(header);
    }
    listing->is_of_empty_block = is_empty;
    listing->is_in_use = 1;
    cursor->offsets[listing->count] = 0;
    cursor->base = (uintptr_t)header->hb_block - 1;
    cursor->next = 0;
    if (LAM_FINDS_RACES) forget_past_of_cells(cursor, size);
    lam_race_end_ignoring();
}

/* A cell of a size class. It is not cleared. */
static char *new_in_class(size_t class, int holds_pointers) {
    size_t index = 2 * class + (size_t)holds_pointers;
    if (lam_unlikely(!lam_thread.allocator)) take_allocator();
    struct lam_cursor *cursor = &lam_thread.allocator->cursors[index];
    stress();
    while (!cursor->offsets[cursor->next]) refill_cursor(cursor, &lam_thread.allocator->listings[index], index);
    forget_roots();
    return lam_take_cell(cursor);
}
