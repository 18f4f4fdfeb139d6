/* Condemning blocks when a collection begins, and sorting them by their marks when it ends.
 *
 * A minor collection condemns the young blocks, and a full one all. While a full one is under way, the program may
 * still fill the gaps that the last sweep found. Otherwise a heap whose blocks never empty would grow with each.
 */

/* The most that is marked in a sparse block. */
#define MOST_IN_SPARSE_BLOCK (HBLKSIZE / 2)

static size_t marked_bytes(const hdr *header) { return header->hb_n_marks * header->hb_sz; }

static void set_condemned(const hdr *header, _Bool is_condemned) {
    for (struct block *block = block_at(header->hb_block), *end = end_of_blocks(header); block < end; block++)
        block->is_condemned = is_condemned;
}

static void condemn(struct lam_share *share, hdr *header) {
    set_condemned(header, 1);
    header->hb_prev = (struct hblk *)share->condemned;
    share->condemned = header;
}

static void condemn_young_blocks(struct lam_share *share) {
    for (hdr *header; (header = pop_block(&share->young));) {
        struct block *block = block_at(header->hb_block);
        share->marked_before += marked_bytes(header_of_last_sweep(block));
        block->is_young = 1;
        /* The marker may have come upon a new cell in a gap, and scanned it before it was filled. */
        if (block->is_condemned) lam_touch_range(header->hb_block, HBLKSIZE);
        else condemn(share, header);
    }
    share->young_bytes = 0;
}

/* ---- What a full collection adds. No block is young, and only the common share has partial ones. ---- */

static void keep_earlier_headers(const hdr *header) {
    for (; header; header = next_block_in_list(header)) {
        const struct block *block = block_at(header->hb_block);
        if (!block->is_condemned) region.earlier_headers[block - region.directory] = *header;
    }
}

static void clear_marks(struct lam_share *share) {
    for EACH_CONDEMNED(header, share) GC_clear_hdr_marks(header);
}

/* The common list is made afresh, with the highest block first, the order in which Boehm frees blocks quickest. */
static void condemn_all_blocks(void) {
    free_empty_blocks();
    for (int holds_pointers = 0; holds_pointers <= 1; holds_pointers++) {
        common.sparse[MIXED_CLASS][holds_pointers] = NULL;
        for (size_t class = 0; class < LAM_SIZE_CLASSES; class++) {
            keep_earlier_headers(common.sparse[class][holds_pointers]);
            keep_earlier_headers(common.dense[class][holds_pointers]);
        }
    }
    for EACH_CONDEMNED(header, &common) set_condemned(header, 0);
    common.condemned = NULL;
    for (struct block *block = region.directory, *end = block + region.used / HBLKSIZE; block < end;) {
        hdr *header = block->header;
        if (header && !block->is_condemned) condemn(&common, header);
        block = header && block->cell_size == LARGE_CELL ? end_of_blocks(header) : block + 1;
    }
}

static size_t marked_in_condemned_blocks(void) {
    size_t bytes = 0;
    for EACH_SHARE(share)
        for EACH_CONDEMNED(header, share) bytes += marked_bytes(header);
    return bytes;
}

/* ---- Sweeping ---- */

static void sort_empty_block(struct lam_share *keeper, hdr *header, enum collection_kind kind) {
    remove_from_directory(header);
    if (keeper == &common && (is_large(header) || kind == FULL)) GC_freehblk(header->hb_block);
    else push_empty_block(keeper, header);
}

static void sort_partial_block(struct lam_share *keeper, hdr *header) {
    const struct block *block = block_at(header->hb_block);
    size_t class = block->starts ? MIXED_CLASS : class_of(header->hb_sz);
    if (marked_bytes(header) <= MOST_IN_SPARSE_BLOCK) {
        push_block(&keeper->sparse[class][block->holds_pointers], header);
    } else if (class != MIXED_CLASS && !GC_block_nearly_full(header, header->hb_sz)) {
        push_block(&keeper->dense[class][block->holds_pointers], header);
    }
    keeper->has_partial_blocks = 1;
}

/* Puts each of a share's condemned blocks on the list of `keeper` that its marks say, and adds them up. No cell is read
   or written. */
static void sweep_share(struct lam_share *share, struct lam_share *keeper, enum collection_kind kind) {
    struct collection_report found = {0};
    while (share->condemned) {
        hdr *header = share->condemned;
        struct block *block = block_at(header->hb_block);
        share->condemned = (hdr *)header->hb_prev;
        size_t marked = marked_bytes(header);
        found.marked += marked;
        if (block->is_young) found.young += marked;
        if (is_large(header) && !block->holds_pointers) found.without_scanning += marked;
        block->is_young = 0;
        set_condemned(header, 0);
        if (!marked) sort_empty_block(keeper, header, kind);
        else if (!is_large(header)) sort_partial_block(keeper, header);
    }
    share->found = found;
}

static void sweep_after_minor(struct lam_share *share) { sweep_share(share, share, MINOR); }
static void sweep_after_full(struct lam_share *share) { sweep_share(share, share, FULL); }

/* Gives what it found, but for the roots. */
static struct collection_report sweep(enum collection_kind kind, int is_team) {
    if (kind == FULL) {
        memset(common.sparse, 0, sizeof common.sparse);
        memset(common.dense, 0, sizeof common.dense);
    }
    if (is_team) do_in_team(kind == FULL ? sweep_after_full : sweep_after_minor, NULL);
    else for EACH_SHARE(share) sweep_share(share, &common, kind);

    struct collection_report report = {0};
    size_t marked_before = 0;
    for EACH_SHARE(share) {
        report.marked += share->found.marked;
        report.young += share->found.young;
        report.without_scanning += share->found.without_scanning;
        marked_before += share->marked_before;
        share->marked_before = 0;
    }
    report.young = excess(report.young, marked_before);
    return report;
}
