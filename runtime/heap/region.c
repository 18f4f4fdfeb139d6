/* The region: the one range of addresses that the heap lives in. It is mapped as the heap grows, and Boehm gets all its
   memory from here. A directory has an entry for each block, so that an address leads to its cell with one look-up. */

#define MIB ((size_t)1 << 20)
#define HUGE_PAGE (2 * MIB)
/* The heap starts this far below its first huge page, so that small programs stay small. */
#define SMALL_PAGES (3 * MIB / 2)

/* The heap asks for its container's limit when it outgrows this, so that small programs start quickly. */
#define FITS_ANY_CONTAINER (4 * MIB)

/* A `cell_size` for each block of a cell that is too large to share blocks. */
#define LARGE_CELL 0

static size_t min_size(size_t a, size_t b) { return a < b ? a : b; }
static size_t max_size(size_t a, size_t b) { return a > b ? a : b; }
static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/* An entry of the directory. */
struct block {
    /* Null unless the block holds cells. Every block of a large cell has that cell's header. */
    hdr *header;
    /* Null unless the block is mixed: see mixed.c. Then it has a bit for each granule at which a cell starts. */
    word *starts;
    /* 2^32 / cell_size, rounded up, so that a multiplication can stand for dividing by the size. 0 for a large cell. */
    uint32_t inverse;
    uint16_t cell_size;
    _Bool holds_pointers;
    /* Whether it may hold anything but zeros, and so take up memory. */
    _Bool written;
    /* Whether the collection that is under way marks its cells, and will free the rest. Nothing is allocated there. */
    _Bool is_condemned;
    /* Whether it has been allocated from since the last collection ended. Only a cell's first block says. */
    _Bool is_young;
};

static struct {
    /* Aligned to 4 GiB, so that an offset from it is also an index of cards. */
    uintptr_t base;
    /* Offsets from `base`: the end of what Boehm has been given, of what is mapped, and of what may be. */
    size_t size, mapped, most;
    /* The offset past which no block has ever held cells. */
    size_t used;
    struct block *directory;
    /* The bytes of blocks that are `written`. */
    size_t written;
} region;

static struct block *block_at(const void *address) {
    return &region.directory[((uintptr_t)address - region.base) / HBLKSIZE];
}

static int is_in_region(const void *address) { return (uintptr_t)address - region.base < region.used; }

/* The block of the cell that `address` is in, or null if that is not in a block of cells. */
static struct block *find_block(const void *address) {
    return is_in_region(address) && block_at(address)->header ? block_at(address) : NULL;
}

/* Which of its block's cells an address is in. */
static size_t cell_index(const struct block *block, uintptr_t address) {
    return (address % HBLKSIZE * block->inverse) >> 32;
}

struct cell {
    char *start;
    size_t size;
};

/* The cell of `block` that `address` is in. In the spare bytes at a block's end, that cell runs past the block. */
static struct cell cell_at(const struct block *block, uintptr_t address) {
    char *first_cell = (char *)block->header->hb_block;
    if (block->cell_size == LARGE_CELL) return (struct cell){first_cell, block->header->hb_sz};
    size_t first = cell_index(block, address), end = first + 1;
    if (block->starts) {
        first = previous_set_bit(block->starts, first);
        end = next_bit(block->starts, end, 1);
    }
    return (struct cell){first_cell + first * block->cell_size, (end - first) * block->cell_size};
}

size_t lam_cell_size(const void *address) {
    const struct block *block = find_block(address);
    return block ? cell_at(block, (uintptr_t)address).size : 0;
}

/* Maps the small pages. The rest is mapped as the heap grows, and so takes no address space before then. */
static void region_start(void) {
    size_t start = HUGE_PAGE - SMALL_PAGES;
    region.size = start;
    region.mapped = HUGE_PAGE;
    region.most = lam_platform_memory_size();
    size_t most_blocks = region.most / HBLKSIZE + 1;
    region.directory = lam_platform_map(most_blocks * (sizeof(struct block) + sizeof(hdr)), 1);
    char *first = lam_platform_map_growable(start, SMALL_PAGES);
    if (!region.directory || !first) lam_out_of_memory();
    region.base = (uintptr_t)first - start;
    /* Boehm would take its headers from the region, where they would keep free blocks from merging. */
    GC_scratch_free_ptr = (ptr_t)(region.directory + most_blocks);
    GC_scratch_end_addr = (word)GC_scratch_free_ptr + most_blocks * sizeof(hdr);
}

/* A container's limit does not make a mapping fail: the system kills the process that passes it. So the heap stops
   short, and leaves a share for the stack, the collector's tables and C. */
static void region_fit_container(void) {
    size_t limit = lam_platform_container_memory();
    size_t allowed = limit < 4 * FITS_ANY_CONTAINER ? limit / 2 : limit - limit / 8 - FITS_ANY_CONTAINER;
    allowed = max_size(allowed, region.size);
    if (allowed < region.most) region.most = allowed / HBLKSIZE * HBLKSIZE;
}

/* Tells whether the region is now mapped as far as this offset. */
static int map_up_to(size_t end) {
    if (end <= region.mapped) return 1;
    size_t more = round_up(end, HUGE_PAGE) - region.mapped;
    if (!lam_platform_map_more((void *)(region.base + region.mapped), more)) return 0;
    region.mapped += more;
    return 1;
}

/* Gives Boehm the next `size` bytes, or null if there is no room. */
static void *region_take(size_t size) {
    if (region.size <= FITS_ANY_CONTAINER && size > FITS_ANY_CONTAINER - region.size) region_fit_container();
    if (size > region.most - region.size) return NULL;
    size_t end = region.size + round_up(size, HBLKSIZE);
    /* With some to spare, the helper has pages to commit ahead of their use. */
    if (!map_up_to(end + end / 4) && !map_up_to(end)) return NULL;
    void *taken = (void *)(region.base + region.size);
    region.size = end;
    return taken;
}

/* Notes that a block is about to hold cells. */
static void note_written(struct block *block) {
    if (block->written) return;
    block->written = 1;
    region.written += HBLKSIZE;
    size_t end = (size_t)(block + 1 - region.directory) * HBLKSIZE;
    if (end > region.used) region.used = end;
}

/* Gives the system back each whole huge page in a free stretch of the heap. */
static void region_release(void *start, size_t size) {
    uintptr_t end = (uintptr_t)start + size;
    for (uintptr_t page = round_up((uintptr_t)start, HUGE_PAGE); page + HUGE_PAGE <= end; page += HUGE_PAGE) {
        struct block *blocks = block_at((void *)page);
        size_t written = 0;
        for (size_t i = 0; i < HUGE_PAGE / HBLKSIZE; i++) written += blocks[i].written;
        if (!written || !lam_platform_release((void *)page, HUGE_PAGE)) continue;
        for (size_t i = 0; i < HUGE_PAGE / HBLKSIZE; i++) blocks[i].written = 0;
        region.written -= written * HBLKSIZE;
    }
}
