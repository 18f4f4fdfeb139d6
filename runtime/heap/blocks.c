/* Blocks: getting them from Boehm, and choosing one to allocate from.
 *
 * A block that is allocated from is young. A collection leaves it empty, sparse, dense, or so nearly full that it is on
 * no list.
 */

/* Stands for the size class of mixed blocks. */
#define MIXED_CLASS 0

/* Beside other threads, an allocator takes this many empty blocks at once, so that their headers lie together. */
#define BLOCKS_IN_BATCH 8

static int kind_of(int holds_pointers) { return holds_pointers ? NORMAL : PTRFREE; }
static int is_large(const hdr *header) { return header->hb_sz > MAXOBJBYTES; }

/* The bytes of all blocks that hold cells, or that a thread is about to fill. */
LAM_ALWAYS_INLINE size_t footprint(void) { return GC_heapsize - GC_large_free_bytes - common.empty_bytes; }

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
    for (hdr *header; (header = pop_block(&common.empty));) GC_freehblk(header->hb_block);
    common.empty_bytes = 0;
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
        if (common.empty) free_empty_blocks();
        else if (!grow_heap(cell_size)) return NULL;
    }
    return HDR(start);
}

static void push_empty_block(struct lam_share *share, hdr *header) {
    push_block(&share->empty, header);
    share->empty_bytes += HBLKSIZE;
}

static hdr *pop_empty_block(struct lam_share *share) {
    hdr *header = pop_block(&share->empty);
    if (header) share->empty_bytes -= HBLKSIZE;
    return header;
}

/* Boehm's `setup_header`, for a thread that may lack the lock. Another may be freeing the next block, and reading this
   one's flags to see whether the two can merge. They do not change here, so they are not written. */
static void reset_header(hdr *header, size_t cell_size, int holds_pointers) {
    const size_t flags_start = offsetof(hdr, hb_flags), flags_end = flags_start + sizeof header->hb_flags;
    hdr fresh = *header;
    setup_header(&fresh, header->hb_block, cell_size, kind_of(holds_pointers), 0);
    memcpy(header, &fresh, flags_start);
    memcpy((char *)header + flags_end, (char *)&fresh + flags_end, sizeof fresh - flags_end);
}

/* One of a share's empty blocks, ready for cells of a size; null if it has none. */
static hdr *reuse_empty_block(struct lam_share *share, size_t cell_size, int holds_pointers) {
    hdr *header = pop_empty_block(share);
    if (!header) return NULL;
    reset_header(header, cell_size, holds_pointers);
    add_to_directory(header);
    return header;
}

/* Tells whether there was room for one. */
static int add_empty_block(struct lam_share *share) {
    hdr *header = pop_empty_block(&common);
    if (!header && !(header = new_blocks(MAXOBJBYTES, 0))) return 0;
    if (!block_at(header->hb_block)->written) commit_pages_after(header->hb_block);
    note_written(block_at(header->hb_block));
    push_empty_block(share, header);
    return 1;
}

static hdr *empty_block(struct lam_share *share, size_t cell_size, int holds_pointers) {
    size_t wanted = share != &common && lam_thread_count > 1 ? BLOCKS_IN_BATCH : 1;
    if (!share->empty)
        while (wanted-- && add_empty_block(share)) {}
    return reuse_empty_block(share, cell_size, holds_pointers);
}

/* A sparse block of any size class, now mixed; null if there is none. The marker must not see a block change so. */
static hdr *borrow_block(int holds_pointers) {
    for (size_t class = MIXED_CLASS; class < LAM_SIZE_CLASSES; class++) {
        hdr **list = &common.sparse[class][holds_pointers];
        if (!*list || block_at((*list)->hb_block)->is_condemned) continue;
        if (class != MIXED_CLASS) make_mixed(block_at((*list)->hb_block));
        return pop_block(list);
    }
    return NULL;
}

/* Gives the block back. */
static hdr *make_young(struct lam_share *share, hdr *header) {
    if (!header) return NULL;
    push_block(&share->young, header);
    share->young_bytes += HBLKSIZE;
    block_at(header->hb_block)->owner = share->number;
    return header;
}

/* A block from those that a share has kept, now young; null if it has none. Its own thread needs no lock for this. */
static hdr *take_kept_block(struct lam_share *share, size_t cell_size, int holds_pointers) {
    hdr *header = pop_block(&share->sparse[class_of(cell_size)][holds_pointers]);
    return make_young(share, header ? header : reuse_empty_block(share, cell_size, holds_pointers));
}

/* A block that may have free cells of the size, now young; null if there is no room.
 *
 * Among old cells, new ones lie apart from their fellows, and a store to one dirties a card that must then be scanned.
 * So the gaps in a dense block are filled only if many of the new cells will stay there, or the gaps add up to much. */
static hdr *take_block(struct lam_share *share, size_t cell_size, int holds_pointers, int may_borrow) {
    size_t class = class_of(cell_size);
    int has_empty = common.empty || share->empty;
    int is_wasteful = !has_empty && is_fragmented(footprint());
    int wants_gaps = is_wasteful || (!has_empty && many_survive());
    hdr *header = pop_block(&share->sparse[class][holds_pointers]);
    if (!header) header = pop_block(&common.sparse[class][holds_pointers]);
    if (!header && wants_gaps) header = pop_block(&share->dense[class][holds_pointers]);
    if (!header && wants_gaps) header = pop_block(&common.dense[class][holds_pointers]);
    if (!header && is_wasteful && may_borrow) header = borrow_block(holds_pointers);
    if (!header) header = empty_block(share, cell_size, holds_pointers);
    if (!header) header = pop_block(&common.dense[class][holds_pointers]);
    return make_young(share, header);
}

/* Makes common the blocks that a share has kept and not needed. It keeps the empty ones if it may yet need them. */
static void give_up_kept_blocks(struct lam_share *share, int keeps_empty) {
    if (!keeps_empty || share->empty_bytes > share->young_bytes)
        for (hdr *header; (header = pop_empty_block(share));) push_empty_block(&common, header);
    if (!share->has_partial_blocks) return;
    share->has_partial_blocks = 0;
    for (size_t class = 0; class < LAM_SIZE_CLASSES; class++) {
        for (int holds_pointers = 0; holds_pointers <= 1; holds_pointers++) {
            move_blocks(&share->sparse[class][holds_pointers], &common.sparse[class][holds_pointers]);
            move_blocks(&share->dense[class][holds_pointers], &common.dense[class][holds_pointers]);
        }
    }
}

/* A header whose marks tell the free cells of a block that has just been taken. */
static hdr *header_of_last_sweep(const struct block *block) {
    return block->is_condemned ? &region.earlier_headers[block - region.directory] : block->header;
}
