/* Allocation: listing a block's free cells for a cursor, and cells too big for the inline path. */

#define INLINE_CLASSES (LAM_INLINE_LIMIT / LAM_GRANULE)
#define CURSORS (2 * LAM_SIZE_CLASSES)

/* In the stress build these hold the lists, and the thread's cursors always seem full. */
static struct lam_cursor stress_cursors[STRESSED ? CURSORS : 1];

static struct lam_cursor *listing_cursor(size_t index) {
    return (STRESSED ? stress_cursors : lam_thread.cursors) + index;
}

static void exhaust_cursors(void) {
    for (size_t index = 0; index < CURSORS; index++) {
        struct lam_listing *listing = &lam_thread.listings[index];
        if (!listing->is_owed) continue;
        listing->is_owed = 0;
        listing_cursor(index)->next = listing->count;
    }
}

/* Above the inline sizes, there are four classes to each doubling. */
static size_t class_of(size_t size) {
    unsigned doublings = (unsigned)(63 - __builtin_clzll((size - 1) / LAM_INLINE_LIMIT));
    return INLINE_CLASSES + 4 * doublings + (size - 1) / (LAM_INLINE_LIMIT / 4 << doublings) - 3;
}

static size_t size_of_class(size_t class) {
    if (class <= INLINE_CLASSES) return class * LAM_GRANULE;
    size_t step = class - INLINE_CLASSES - 1;
    return (5 + step % 4) * (LAM_INLINE_LIMIT / 4) << step / 4;
}

typedef uint16_t eight_offsets __attribute__((vector_size(16), aligned(2)));

/* For each byte of marks, the positions of its clear bits and how many those are. */
static eight_offsets clear_positions[256];
static uint8_t clear_counts[256];

/* Lists a block's unmarked cells as offsets from the byte before it, and up to 63 past its end. Goes eight cells at
   a time with no branch on each mark, so that a fragmented block is as quick to fill as an empty one. */
static __attribute__((noinline)) void list_unmarked_cells(const hdr *header, uint16_t *out) {
    if (lam_unlikely(!clear_counts[0]))
        for (size_t marks = 0; marks < 256; marks++)
            for (uint16_t bit = 0; bit < 8; bit++)
                if (!(marks >> bit & 1)) clear_positions[marks][clear_counts[marks]++] = bit;

    uint16_t size = (uint16_t)header->hb_sz, stride = (uint16_t)(8 * size);
    eight_offsets first = (eight_offsets){0} + 1, all_eight = clear_positions[0] * size;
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

static __attribute__((noinline)) void list_next_block(size_t index) {
    struct lam_listing *listing = &lam_thread.listings[index];
    size_t size = size_of_class(index / 2);
    ensure_heap();
    if (listing->is_owed) pace.allocated += listing->count * size;
    collect_if_due(0);
    hdr *header = take_block(size, index % 2);
    if (!header) {
        collect(FULL);
        if (!(header = take_block(size, index % 2))) lam_out_of_memory();
    }

    struct lam_cursor *cursor = listing_cursor(index);
    if (!listing->is_whole || !GC_block_empty(header)) list_unmarked_cells(header, cursor->offsets);
    size_t count = HBLKSIZE / size - header->hb_n_marks;
    /* With 2^n cells to a block, cells made 2^n apart, as a balanced tree's spine is, would share a cache set. */
    if (count * size == HBLKSIZE && size <= LAM_INLINE_LIMIT) count--;
    *listing = (struct lam_listing){(uint16_t)count, GC_block_empty(header), 1};
    cursor->offsets[listing->count] = 0;
    cursor->base = (uintptr_t)header->hb_block - 1;
    cursor->next = 0;
}

/* A cell from the cursor at `index`, which gets a new block first if it needs one. */
static char *next_cell(size_t index) {
    struct lam_cursor *cursor = listing_cursor(index);
    stress();
    if (!cursor->offsets[cursor->next]) list_next_block(index);
    forget_roots();
    return lam_take_cell(cursor);
}

/* A cell with blocks of its own, cleared from `kept` bytes on. Blocks that were never written are zero already. */
static void *new_large(size_t size, int holds_pointers, size_t kept) {
    ensure_heap();
    if (size > region.most) lam_out_of_memory();
    size = round_up(size, LAM_GRANULE);
    stress();
    collect_if_due(size);
    hdr *header = new_blocks(size, holds_pointers);
    if (!header) {
        collect(FULL);
        if (!(header = new_blocks(size, holds_pointers))) lam_out_of_memory();
    }

    char *cell = (char *)header->hb_block;
    for (size_t at = kept, end; at < size; at = end) {
        end = least(size, round_up(at + 1, HBLKSIZE));
        if (block_at(cell + at)->written) memset(cell + at, 0, end - at);
    }
    size_t written = region.written;
    list_blocks(header);
    /* A growing array leaves holes behind it that it will never fit again. */
    static size_t most_written;
    if (region.written > most(most_written, written + HUGE_PAGE)) {
        most_written = region.written;
        release_free_memory();
    }
    push_block(&blocks.young, header);
    pace.allocated += round_up(size, HBLKSIZE);
    forget_roots();
    return cell;
}

/* A cell of more than LAM_INLINE_LIMIT bytes, in which the caller fills the first `kept` and the rest is cleared. */
static void *new_big(size_t size, int holds_pointers, size_t kept) {
    if (size > MAXOBJBYTES) return new_large(size, holds_pointers, kept);
    size_t class = class_of(size), rounded = size_of_class(class);
    char *cell = next_cell(2 * class + (size_t)holds_pointers);
    memset(cell + kept, 0, (holds_pointers ? rounded : size) - kept);
    return cell;
}

void *lam_new_slowly(void **roots, size_t size, int holds_pointers) {
    lam_set_roots(roots);
    if (size > LAM_INLINE_LIMIT) return new_big(size, holds_pointers != 0, size);
    size_t granules = lam_granules(size);
    char *cell = next_cell(2 * granules + (holds_pointers != 0));
    memset(cell + size, 0, granules * LAM_GRANULE - size);
    return cell;
}

/* A cleared cell for a header and elements. It has a byte to spare, so that a pointer to the end of the elements,
   which is all that an optimised loop may hold in its last turn, still keeps it alive. */
LAM_INLINE void *new_cleared(size_t header_size, ptroff count, size_t element_size, int holds_pointers) {
    ptroff elements_size;
    if (__builtin_mul_overflow(count, element_size, &elements_size) || elements_size < 0) lam_out_of_memory();
    size_t size = header_size + (size_t)elements_size + 1;
    if (size > MAXOBJBYTES) {
        /* Large arrays would all start on a block, where a store to one seems to the processor to hit the others. */
        static size_t stagger;
        size_t skipped = (stagger += 21 * 64) % 4096;
        return (char *)new_big(skipped + size, holds_pointers != 0, 0) + skipped;
    }
    if (size > LAM_INLINE_LIMIT) return new_big(size, holds_pointers != 0, 0);
    size = round_up(size, LAM_GRANULE);
    char *cell = lam_new_cell(size, holds_pointers);
    for (size_t at = 0; at < size; at += LAM_GRANULE) {
        memset(cell + at, 0, LAM_GRANULE);
        /* Or the compiler makes this loop into a string instruction, which is slow to start. */
        __asm__("" : "+r"(at));
    }
    return cell;
}

void *lam_new_zeroed(ptroff count, size_t size, int holds_pointers) {
    return new_cleared(0, count, size, holds_pointers);
}

void *lam_new_array(ptroff length, size_t element_size, int holds_pointers) {
    struct lam_array *array = new_cleared(sizeof *array, length, element_size, holds_pointers);
    array->length = length;
    return array;
}
