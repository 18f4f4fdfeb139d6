/* The stress build, in which a missing root or `lam_touch` soon shows: it collects very often, and checks its work. */

/* Repeated, this is an address that nothing maps, a huge length, and no constructor's selector. */
#define POISON 0xdb
#define POISONED_SLOTS 8

static void for_each_cell(hdr *header, void (*visit)(char *cell, size_t size), int marked) {
    size_t size = header->hb_sz, count = is_large(header) ? 1 : HBLKSIZE / size;
    for (size_t index = 0; index < count; index++)
        if ((int)mark_bit_from_hdr(header, index) == marked) visit((char *)header->hb_block + index * size, size);
}

static void poison_cell(char *cell, size_t size) { memset(cell, POISON, size); }

static void poison_free_cells(void) {
    if (!STRESSED) return;
    for EACH_SHARE(share) {
        for EACH_CONDEMNED(header, share) {
            if (GC_block_empty(header)) poison_cell((char *)header->hb_block, max_size(header->hb_sz, HBLKSIZE));
            else for_each_cell(header, poison_cell, 0);
        }
    }
}

static void check_cell(char *cell, size_t size) {
    for (void **field = (void **)cell; field < (void **)(cell + size); field++) {
        if (!find_block(*field) || is_marked(*field)) continue;
        fprintf(stderr, "a reference was stored without lam_touch, %td bytes into a cell of %zu\n",
                (char *)field - cell, size);
        abort();
    }
}

static void GC_CALLBACK check_block(struct hblk *start, void *unused) {
    (void)unused;
    struct block *block = find_block(start);
    if (block && block->holds_pointers && !GC_block_empty(block->header)) for_each_cell(block->header, check_cell, 1);
}

/* After a collection's tracing, no marked cell may point at an unmarked one. */
static void check_marks(void) {
    if (STRESSED) GC_apply_to_all_blocks(check_block, NULL);
}

/* Called after each allocation, so that the next must be told of the roots afresh. */
static void forget_roots(void) {
    if (STRESSED) lam_thread.roots = NULL;
}

/* One collection in four is full. One in eight is spread over several calls, so that the program runs between steps. */
static void collect_at_random(size_t random) {
    enum collection_kind kind = random >> 62 ? MINOR : FULL;
    if (!lam_roots_are_known()) return;
    if (collection.is_under_way) {
        if (is_all_traced()) stop_for_round(kind, 1, SIZE_MAX);
        else trace_some(marking.traced + HBLKSIZE);
    } else {
        stop_for_round(kind, 0, random >> 56 & 7 ? SIZE_MAX : 0);
    }
}

/* Called before each allocation. At first it collects every time; then less often as the heap grows and the program
   goes on, so that long programs still finish. The intervals are irregular, but with one thread the same on
   every run. */
static void stress(void) {
    static size_t collections, countdown;
    if (!STRESSED) return;
    if (!lam_thread.roots) {
        fputs("the runtime allocated without being told of the roots, or allocated twice\n", stderr);
        abort();
    }
    /* Nothing may count on what it left in the slots that it passed on. */
    memset(lam_thread.roots, POISON, POISONED_SLOTS * sizeof(void *));
    lam_lock_world();
    if (!countdown--) {
        ensure_heap();
        size_t random = (size_t)lam_hash_word(0, (ptroff)++collections);
        collect_at_random(random);
        size_t for_age = collections / 512 + collections * collections / MIB;
        size_t for_size = (pace.old + marking.stack_size) / 256;
        countdown = random % (1 + for_age + for_size);
    }
    lam_unlock_world();
}
