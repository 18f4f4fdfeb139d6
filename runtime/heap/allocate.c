/* The slow paths of allocation, by size. A small cell, of up to LAM_INLINE_LIMIT bytes, comes here only when its cursor
   has run out. A medium one, of up to half a block, always does. A large one has blocks of its own. */

/* Successive large arrays start this much further into their first page. Otherwise element `i` of each would have the
   same low address bits, and the processor would take a store to one for a store to the others. */
#define STAGGER_STEP (21 * 64)
#define STAGGER_RANGE 4096

/* ---- Large cells ---- */

/* Clears a large cell from `start` on. Blocks that were never written are zero already, and stay uncommitted. */
static void clear_large(char *cell, size_t start, size_t size) {
    for (size_t at = start, end; at < size; at = end) {
        end = min_size(size, round_up(at + 1, HBLKSIZE));
        if (block_at(cell + at)->needs_clearing) memset(cell + at, 0, end - at);
    }
}

/* A growing array leaves holes behind it that it will never fit again. So when one cell has taken the heap to a new
   peak by more than a huge page, the free memory goes back to the system. */
static void release_holes(size_t written_before) {
    static size_t peak;
    if (region.written <= max_size(peak, written_before + HUGE_PAGE)) return;
    peak = region.written;
    release_free_memory();
}

static void *take_large(size_t size, int holds_pointers) {
    lam_lock_world();
    ensure_heap();
    if (size > region.most) lam_out_of_memory();
    collect_if_due(size);
    hdr *header;
    for (int tries = 0; !(header = new_blocks(size, holds_pointers));) make_room(tries++);
    size_t written_before = region.written;
    add_to_directory(header);
    for (struct block *block = block_at(header->hb_block), *end = end_of_blocks(header); block < end; block++) {
        block->needs_clearing = block->written;
        note_written(block);
    }
    release_holes(written_before);
    make_young(&common, header);
    pace.allocated += round_up(size, HBLKSIZE);
    lam_unlock_world();
    return header->hb_block;
}

static void *new_large(size_t size, int holds_pointers, size_t filled) {
    if (size > PTRDIFF_MAX) lam_out_of_memory();
    size = round_up(size, LAM_GRANULE);
    stress();
    char *cell = take_large(size, holds_pointers);
    lam_race_forget(cell, size);
    clear_large(cell, filled, size);
    forget_roots();
    return cell;
}

/* ---- Cells of any size ---- */

/* A medium or large cell. The caller fills its first `filled` bytes, and the rest is cleared. */
static void *new_above_small(size_t size, int holds_pointers, size_t filled) {
    if (size > MAXOBJBYTES) return new_large(size, holds_pointers, filled);
    size_t class = class_of(size);
    char *cell = new_in_class(class, holds_pointers);
    /* The collector scans the padding too. */
    size_t end = holds_pointers ? size_of_class(class) : size;
    memset(cell + filled, 0, end - filled);
    return cell;
}

void *lam_new_slowly(void **roots, size_t size, int holds_pointers) {
    lam_set_roots(roots);
    if (size > LAM_INLINE_LIMIT) return new_above_small(size, holds_pointers != 0, size);
    size_t granules = lam_granules(size);
    char *cell = new_in_class(granules, holds_pointers != 0);
    memset(cell + size, 0, granules * LAM_GRANULE - size);
    return cell;
}

/* ---- Arrays ---- */

LAM_ALWAYS_INLINE void *new_small_cleared(size_t size, int holds_pointers) {
    size = round_up(size, LAM_GRANULE);
    char *cell = lam_new_cell(size, holds_pointers);
    for (size_t at = 0; at < size; at += LAM_GRANULE) {
        memset(cell + at, 0, LAM_GRANULE);
        /* Stops the compiler from making this loop a string instruction, which is slow to start. */
        __asm__("" : "+r"(at));
    }
    return cell;
}

/* A cleared cell for a header and elements. It has a byte to spare, so that a pointer to the end of the elements,
   which is all that a loop in C may hold in its last turn, still keeps it alive. */
LAM_ALWAYS_INLINE void *new_cleared(size_t header_size, ptroff count, size_t element_size, int holds_pointers) {
    ptroff elements_size;
    if (__builtin_mul_overflow(count, element_size, &elements_size) || elements_size < 0) lam_out_of_memory();
    size_t size = header_size + (size_t)elements_size + 1;
    if (size <= LAM_INLINE_LIMIT) return new_small_cleared(size, holds_pointers);
    if (size <= MAXOBJBYTES) return new_above_small(size, holds_pointers != 0, 0);

    static LAM_THREAD_LOCAL unsigned stagger;
    stagger = (stagger + STAGGER_STEP) % STAGGER_RANGE;
    size_t skipped = stagger;
    return (char *)new_large(skipped + size, holds_pointers != 0, 0) + skipped;
}

void *lam_new_zeroed(ptroff count, size_t size, int holds_pointers) {
    void *cell = new_cleared(0, count, size, holds_pointers);
    return holds_pointers ? lam_watch(cell) : cell;
}

void *lam_new_array(ptroff length, size_t element_size, int holds_pointers) {
    struct lam_array *array = new_cleared(sizeof *array, length, element_size, holds_pointers);
    array->length = length;
    return array;
}

/* ---- For calls of C ---- */

void **lam_root_copy(void **roots, const void *references) {
    struct cell cell = find_live_cell(references);
    if (!cell.size) return roots;
    roots[0] = memcpy(lam_new_slowly(roots, cell.size, 1), cell.start, cell.size);
    return roots + 1;
}
