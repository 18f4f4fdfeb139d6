/* Blocks: getting them from Boehm, and sorting them by how full a collection left them.
 *
 * A block that is allocated from is young. After a minor collection it is empty and kept here for reuse, or partly full
 * and on Boehm's list of such blocks, or nearly full and on no list. A full collection lets Boehm sort them all.
 */

/* Lists of blocks are linked through `hb_next`, as Boehm's are. */
static struct {
    /* Those allocated from since the last collection. */
    struct hblk *young;
    /* Those that a minor collection emptied. They are likely in the cache, so they are kept from Boehm for reuse. */
    struct hblk *empty;
    size_t empty_bytes;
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

/* Boehm's list of the blocks that are partly full. */
static struct hblk **partial_blocks(size_t cell_size, int holds_pointers) {
    return &GC_obj_kinds[kind_of(holds_pointers)].ok_reclaim_list[cell_size / LAM_GRANULE];
}

/* The bytes of all blocks that hold cells. */
static size_t footprint(void) { return GC_heapsize - GC_large_free_bytes - blocks.empty_bytes; }

/* Enters a header's blocks in the directory. */
static void list_blocks(hdr *header) {
    struct block *block = block_at(header->hb_block);
    for (struct block *end = block + OBJ_SZ_TO_BLOCKS(header->hb_sz); block < end; block++) {
        block->header = header;
        block->inverse = is_large(header) ? 0 : header->hb_inv_sz;
        block->cell_size = is_large(header) ? LARGE_CELL : (uint16_t)header->hb_sz;
        block->holds_pointers = header->hb_obj_kind == NORMAL;
        note_written(block);
    }
}

/* Takes them out again, once they hold no cells. */
static void unlist_blocks(hdr *header) {
    struct block *block = block_at(header->hb_block);
    for (struct block *end = block + OBJ_SZ_TO_BLOCKS(header->hb_sz); block < end; block++) block->header = NULL;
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

/* Memory is committed only as it is used, so a generous step costs nothing. Near a limit the steps shrink. */
static int grow_heap(size_t needed) {
    for (size_t spare = GC_heapsize / 2 + MIB; spare >= HBLKSIZE; spare /= 2)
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
    list_blocks(header);
    return header;
}

/* A block with free cells of the size, now young; null if there is no room. */
static hdr *take_block(size_t cell_size, int holds_pointers) {
    struct hblk **partial = partial_blocks(cell_size, holds_pointers);
    hdr *header = pop_block(partial);
    /* Numbers that look like pointers may have marked the free cells of a block since it was put on the list. */
    while (header && GC_block_nearly_full(header, cell_size)) header = pop_block(partial);
    if (!header) header = empty_block(cell_size, holds_pointers);
    if (header) push_block(&blocks.young, header);
    return header;
}

static void recycle_empty_block(hdr *header) {
    unlist_blocks(header);
    if (is_large(header)) {
        GC_freehblk(header->hb_block);
        return;
    }
    /* A number that looks like a pointer may mark a cell here. A length of 0 stops the marker from scanning that. */
    header->hb_descr = 0;
    push_block(&blocks.empty, header);
    blocks.empty_bytes += HBLKSIZE;
}

/* After a minor collection, puts each young block where its marks say. No cell is read or written. */
static void sweep_young_blocks(void) {
    for (hdr *header; (header = pop_block(&blocks.young));) {
        if (GC_block_empty(header)) {
            recycle_empty_block(header);
        } else if (!is_large(header) && !GC_block_nearly_full(header, header->hb_sz)) {
            push_block(partial_blocks(header->hb_sz, header->hb_obj_kind == NORMAL), header);
        }
    }
}

/* Before a full collection, in which Boehm sweeps every block. */
static void hand_blocks_to_boehm(void) {
    free_empty_blocks();
    blocks.young = NULL;
}

static void GC_CALLBACK unlist_if_empty(struct hblk *start, void *unused) {
    (void)unused;
    hdr *header = block_at(start)->header;
    if (GC_block_empty(header)) unlist_blocks(header);
}
