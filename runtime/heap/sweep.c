/* Condemning blocks when a collection begins, and sorting them by their marks when it ends.
 *
 * A minor collection condemns the young blocks, and a full one all. While a full one is under way, the program may
 * still fill the gaps that the last sweep found. Otherwise a heap whose blocks never empty would grow with each.
 */

/* The most that is marked in a sparse block. */
#define MOST_IN_SPARSE_BLOCK (HBLKSIZE / 2)

/* Linked through `hb_prev`, since a condemned block may be on another list too. */
static struct hblk *condemned;

static size_t marked_bytes(const hdr *header) { return header->hb_n_marks * header->hb_sz; }

static void set_condemned(const hdr *header, _Bool is_condemned) {
    for (struct block *block = block_at(header->hb_block), *end = end_of_blocks(header); block < end; block++)
        block->is_condemned = is_condemned;
}

static void condemn(hdr *header) {
    set_condemned(header, 1);
    header->hb_prev = condemned;
    condemned = header->hb_block;
}

/* Gives the bytes of the cells among them that were old already. */
static size_t condemn_young_blocks(void) {
    size_t old = 0;
    for (hdr *header; (header = pop_block(&blocks.young));) {
        struct block *block = block_at(header->hb_block);
        old += marked_bytes(header_of_last_sweep(block));
        block->is_young = 1;
        /* The marker may have come upon a new cell in a gap, and scanned it before it was filled. */
        if (block->is_condemned) lam_touch_range(header->hb_block, HBLKSIZE);
        else condemn(header);
    }
    return old;
}

static void keep_earlier_headers(const struct hblk *list) {
    for (; list; list = HDR(list)->hb_next) {
        const struct block *block = block_at(list);
        if (!block->is_condemned) region.earlier_headers[block - region.directory] = *block->header;
    }
}

/* For a full collection, which also clears the marks. No block is young. The list is made afresh, with the highest
   block first, the order in which Boehm frees blocks quickest. */
static void condemn_all_blocks(void) {
    free_empty_blocks();
    for (int holds_pointers = 0; holds_pointers <= 1; holds_pointers++) {
        blocks.sparse[MIXED_CLASS][holds_pointers] = NULL;
        for (size_t class = 0; class < LAM_SIZE_CLASSES; class++) {
            keep_earlier_headers(blocks.sparse[class][holds_pointers]);
            keep_earlier_headers(blocks.dense[class][holds_pointers]);
        }
    }
    condemned = NULL;
    for (struct block *block = region.directory, *end = block + region.used / HBLKSIZE; block < end;) {
        hdr *header = block->header;
        block = header ? end_of_blocks(header) : block + 1;
        if (!header) continue;
        GC_clear_hdr_marks(header);
        condemn(header);
    }
}

static size_t marked_in_condemned_blocks(void) {
    size_t bytes = 0;
    for (struct hblk *start = condemned; start; start = HDR(start)->hb_prev) bytes += marked_bytes(HDR(start));
    return bytes;
}

/* After a team has marked. Boehm keeps one more mark set, behind the last cell. */
static void recount_marks(void) {
    for (struct hblk *start = condemned; start; start = block_at(start)->header->hb_prev) {
        hdr *header = block_at(start)->header;
        size_t count = 0;
        for (size_t i = 0; i <= HBLKSIZE / header->hb_sz / CPP_WORDSZ; i++)
            count += header->hb_marks[i] ? (size_t)__builtin_popcountll(header->hb_marks[i]) : 0;
        header->hb_n_marks = count - 1;
    }
}

/* ---- Sweeping ---- */

static void sort_empty_block(hdr *header, enum collection_kind kind) {
    remove_from_directory(header);
    if (is_large(header) || kind == FULL) {
        GC_freehblk(header->hb_block);
        return;
    }
    push_block(&blocks.empty, header);
    blocks.empty_bytes += HBLKSIZE;
}

static void sort_partial_block(hdr *header) {
    const struct block *block = block_at(header->hb_block);
    size_t class = block->starts ? MIXED_CLASS : class_of(header->hb_sz);
    if (marked_bytes(header) <= MOST_IN_SPARSE_BLOCK) {
        push_block(&blocks.sparse[class][block->holds_pointers], header);
    } else if (class != MIXED_CLASS && !GC_block_nearly_full(header, header->hb_sz)) {
        push_block(&blocks.dense[class][block->holds_pointers], header);
    }
}

/* Puts each condemned block where its marks say, and adds them up. No cell is read or written. */
static void sweep(enum collection_kind kind, struct collection_report *report) {
    if (kind == FULL) {
        memset(blocks.sparse, 0, sizeof blocks.sparse);
        memset(blocks.dense, 0, sizeof blocks.dense);
    }
    while (condemned) {
        struct block *block = block_at(condemned);
        hdr *header = block->header;
        condemned = header->hb_prev;
        size_t marked = marked_bytes(header);
        report->marked += marked;
        if (block->is_young) report->young += marked;
        if (is_large(header) && !block->holds_pointers) report->without_scanning += marked;
        block->is_young = 0;
        set_condemned(header, 0);
        if (!marked) sort_empty_block(header, kind);
        else if (!is_large(header)) sort_partial_block(header);
    }
}
