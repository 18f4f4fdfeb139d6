/* Mapping the region as the heap grows, and giving memory back. Boehm gets all its blocks from here. */

#define HUGE_PAGE (2 * MIB)
/* The heap starts this far below its first huge page, so that small programs stay small. */
#define SMALL_PAGES (3 * MIB / 2)
#define FIRST_OFFSET (HUGE_PAGE - SMALL_PAGES)

/* The heap asks for its container's limit when it outgrows this, so that small programs start quickly. */
#define FITS_ANY_CONTAINER (4 * MIB)

/* Maps the small pages. The rest is mapped as the heap grows, and so takes no address space before then. */
static void region_start(void) {
    region.size = FIRST_OFFSET;
    region.mapped = HUGE_PAGE;
    region.most = lam_platform_memory_size();
    size_t most_blocks = region.most / HBLKSIZE + 1;
    region.directory_size = most_blocks * (sizeof(struct block) + 2 * sizeof(hdr));
    region.directory = lam_platform_map(region.directory_size);
    char *first = lam_platform_map_growable(FIRST_OFFSET, SMALL_PAGES);
    if (!region.directory || !first) lam_out_of_memory();
    region.base = (uintptr_t)first - FIRST_OFFSET;
    lam_race_describe_heap(region.base, region.most);
    region.earlier_headers = (hdr *)(region.directory + most_blocks);
    /* Boehm would take its headers from the region, where they would keep free blocks from merging. */
    GC_scratch_free_ptr = (ptr_t)(region.earlier_headers + most_blocks);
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
    if (end > region.used) lam_racy_store(region.used, end);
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
