/* The directory has an entry for each block of the heap, so that an address leads to its cell with one look-up. */

/* A `cell_size` for each block of a cell that is too large to share blocks. */
#define LARGE_CELL 0

/* An entry of the directory. */
struct block {
    /* Null unless the block holds cells. Every block of a large cell has that cell's header. */
    hdr *header;
    /* Null unless the block is mixed: see mixed.c. Then it has a bit for each granule at which a cell starts. */
    word *starts;
    /* 2^32 / cell_size, rounded up, so that a multiplication can stand for dividing by the size. 0 for a large cell. */
    uint32_t inverse;
    uint16_t cell_size;
    /* The number of the share that it was last taken for. */
    uint16_t owner;
    _Bool holds_pointers;
    /* Whether it may hold anything but zeros, and so take up memory. */
    _Bool written;
    /* For a block of a large cell, whether it was written before that cell took it. */
    _Bool needs_clearing;
    /* Whether the collection that is under way marks its cells, and will free the rest. */
    _Bool is_condemned;
    /* Whether it has been allocated from since the last collection ended. Only a cell's first block says. */
    _Bool is_young;
};

/* The one range of addresses that the heap lives in. region.c maps it. */
static _Alignas(128) struct {
    /* Aligned to 4 GiB, so that an offset from it is also an index of cards. */
    uintptr_t base;
    /* Offsets from `base`: the end of what Boehm has been given, of what is mapped, and of what may be. */
    size_t size, mapped, most;
    /* The offset past which no block has ever held cells. */
    size_t used;
    struct block *directory;
    /* The bytes of its mapping, which holds the headers too. */
    size_t directory_size;
    /* For each block, room for a copy of its header: see `condemn_all_blocks`. */
    hdr *earlier_headers;
    /* See team.c. It is here with the rest of what the marker reads for each cell, and never writes. */
    _Bool is_marked_in_team;
    /* The bytes of blocks that are `written`. */
    size_t written;
} region;

static struct block *block_at(const void *address) {
    return &region.directory[((uintptr_t)address - region.base) / HBLKSIZE];
}

/* The helper marks while the region grows. Either size will do for it, since no new block is condemned. */
static int is_in_region(const void *address) { return (uintptr_t)address - region.base < lam_racy_load(region.used); }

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

/* Empty for an address outside the heap. It needs no lock: the entry of a live cell's block stays as it is. */
static READS_ANY_MEMORY struct cell find_live_cell(const void *address) {
    const struct block *block = (uintptr_t)address - region.base < region.used ? block_at(address) : NULL;
    return block && block->header ? cell_at(block, (uintptr_t)address) : (struct cell){0};
}

size_t lam_cell_size(const void *address) { return find_live_cell(address).size; }

READS_ANY_MEMORY void *lam_cell_start(const void *address, _Bool holds_pointers) {
    char *start = find_live_cell(address).start;
    return start && block_at(address)->holds_pointers == holds_pointers ? start : NULL;
}

READS_ANY_MEMORY int lam_is_in_heap(const void *object) { return (uintptr_t)object - region.base < region.used; }
