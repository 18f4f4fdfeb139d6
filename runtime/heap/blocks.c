/* Blocks: getting them from Boehm, and choosing one to allocate from.
 *
 * A block that is allocated from is young. A collection leaves it empty, sparse, dense, or so nearly full that it is on
 * no list.
 */

/* Stands for the size class of mixed blocks. */
#define MIXED_CLASS 0

/* Lists of blocks are linked through `hb_next`, as Boehm's are. */
static struct {
    struct hblk *young;
    /* Those that a minor collection emptied. They are likely in the cache, so they are kept from Boehm for reuse. */
    struct hblk *empty;
    size_t empty_bytes;
    /* By size class, and by whether they hold pointers. */
    struct hblk *sparse[LAM_SIZE_CLASSES][2], *dense[LAM_SIZE_CLASSES][2];
} blocks;

static void push_block(struct hblk **list, hdr *header) {
    header->hb_next = *list;
    *list = header->hb_block;
}

static hdr *pop_block(struct hblk **list) {
    if (!*list) return NULL;
    hdr *header = HDR(*list);
    *list = header->hb_next;
    return header;
}

static int kind_of(int holds_pointers) { return holds_pointers ? NORMAL : PTRFREE; }
static int is_large(const hdr *header) { return header->hb_sz > MAXOBJBYTES; }

/* The bytes of all blocks that hold cells. */
LAM_ALWAYS_INLINE size_t footprint(void) { return GC_heapsize - GC_large_free_bytes - blocks.empty_bytes; }

/* The directory's entries for a header's blocks end here. */
static struct block *end_of_blocks(const hdr *header) {
    return block_at(header->hb_block) + OBJ_SZ_TO_BLOCKS(header->hb_sz);
}

/* Enters a header's blocks in the directory. */
static void add_to_directory(hdr *header) {
    for (struct block *block = block_at(header->hb_block), *end = end_of_blocks(header); block < end; block++) {
        block->header = header;
        block->inverse = is_large(header) ? 0 : header->hb_inv_sz;
        block->cell_size = is_large(header) ? LARGE_CELL : (uint16_t)header->hb_sz;
        block->holds_pointers = header->hb_obj_kind == NORMAL;
        block->needs_clearing = block->written;
        note_written(block);
    }
}

/* Takes them out again, once they hold no cells. */
static void remove_from_directory(hdr *header) {
    struct block *block = block_at(header->hb_block);
    free(block->starts);
    block->starts = NULL;
    for (struct block *end = end_of_blocks(header); block < end; block++) block->header = NULL;
}

static void free_empty_blocks(void) {
    for (hdr *header; (header = pop_block(&blocks.empty));) GC_freehblk(header->hb_block);
    blocks.empty_bytes = 0;
}

/* Gives the system back the huge pages within Boehm's larger runs of free blocks. */
static void release_free_memory(void) {
    for (size_t list = GC_hblk_fl_from_blocks(HUGE_PAGE / HBLKSIZE); list <= N_HBLK_FLS; list++)
        for (struct hblk *free = GC_hblkfreelist[list]; free; free = HDR(free)->hb_next)
            region_release(free, HDR(free)->hb_sz);
}

/* The steps are small, since Boehm would as soon hand out a new block as one that is committed already. Near a limit
   they shrink further. */
static int grow_heap(size_t needed) {
    for (size_t spare = GC_heapsize / 32 + MIB / 2; spare >= HBLKSIZE; spare /= 2)
        if (GC_expand_hp(needed + spare)) return 1;
    return 0;
}

/* A block for cells of one size, or the blocks for one large cell, not yet listed; null if there is no room. */
static hdr *new_blocks(size_t cell_size, int holds_pointers) {
    struct hblk *start;
    while (!(start = GC_allochblk(cell_size, kind_of(holds_pointers), 0, 0))) {
        if (blocks.empty) free_empty_blocks();
        else if (!grow_heap(cell_size)) return NULL;
    }
    return HDR(start);
}

static hdr *empty_block(size_t cell_size, int holds_pointers) {
    hdr *header = pop_block(&blocks.empty);
    if (header) {
        blocks.empty_bytes -= HBLKSIZE;
        setup_header(header, header->hb_block, cell_size, kind_of(holds_pointers), 0);
    } else if (!(header = new_blocks(cell_size, holds_pointers))) {
        return NULL;
    }
    if (!block_at(header->hb_block)->written) commit_pages_after(header->hb_block);
    add_to_directory(header);
    return header;
}

/* A sparse block of any size class, now mixed; null if there is none. The marker must not see a block change so. */
static hdr *borrow_block(int holds_pointers) {
    for (size_t class = MIXED_CLASS; class < LAM_SIZE_CLASSES; class++) {
        struct hblk **list = &blocks.sparse[class][holds_pointers];
        if (!*list || block_at(*list)->is_condemned) continue;
        if (class != MIXED_CLASS) make_mixed(block_at(*list));
        return pop_block(list);
    }
    return NULL;
}

/* A block that may have free cells of the size, now young; null if there is no room.
 *
 * Among old cells, new ones lie apart from their fellows, and a store to one dirties a card that must then be scanned.
 * So the gaps in a dense block are filled only if many of the new cells will stay there, or the gaps add up to much. */
static hdr *take_block(size_t cell_size, int holds_pointers, int may_borrow) {
    size_t class = class_of(cell_size);
    int is_wasteful = !blocks.empty && is_fragmented(footprint());
    int wants_gaps = is_wasteful || (!blocks.empty && many_survive());
    hdr *header = pop_block(&blocks.sparse[class][holds_pointers]);
    if (!header && wants_gaps) header = pop_block(&blocks.dense[class][holds_pointers]);
    if (!header && is_wasteful && may_borrow) header = borrow_block(holds_pointers);
    if (!header) header = empty_block(cell_size, holds_pointers);
    if (!header) header = pop_block(&blocks.dense[class][holds_pointers]);
    if (header) push_block(&blocks.young, header);
    return header;
}

/* A header whose marks tell the free cells of a block that has just been taken. */
static hdr *header_of_last_sweep(const struct block *block) {
    return block->is_condemned ? &region.earlier_headers[block - region.directory] : block->header;
}
