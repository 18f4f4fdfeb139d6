/* The card table: how a minor collection finds the old cells that may point at young ones.
 *
 * Memory is divided into cards of 256 bytes, each with a flag in `lam_cards`. The write barrier, `lam_touch`, sets the
 * flag of the card that was stored to, which is then dirty. The flags are indexed by the low 32 bits of an address, so
 * in a heap of more than 4 GiB several cards share each.
 */

#define CARD_SIZE ((size_t)1 << LAM_CARD_SHIFT)
#define CARDS_PER_BLOCK (HBLKSIZE / CARD_SIZE)
/* Cards that are this far apart share a flag. */
#define CARD_PERIOD (sizeof lam_cards * CARD_SIZE)

void lam_touch_range(const void *start, size_t size) {
    if (!size) return;
    for (size_t offset = 0; offset < size; offset += CARD_SIZE) lam_touch((const char *)start + offset);
    lam_touch((const char *)start + size - 1);
}

/* Pushes the marked cells on a card. The others are scanned only if they prove to be alive. */
static void push_card(const struct block *block, uintptr_t card) {
    uintptr_t end_of_card = card + CARD_SIZE, end_of_block = round_up(card + 1, HBLKSIZE);
    for (uintptr_t address = card, end; address < end_of_card; address = end) {
        struct cell cell = cell_at(block, address);
        end = (uintptr_t)cell.start + cell.size;
        /* A large cell need not fill its last block. */
        if (end <= address) return;
        int is_spare = end > end_of_block && block->cell_size != LARGE_CELL;
        if (is_spare || !is_marked(cell.start)) continue;
        /* A small cell is scanned whole, so that one `lam_touch` covers all of its fields. */
        if (cell.size <= LAM_INLINE_LIMIT) push_span(cell.start, cell.size);
        else push_span((void *)address, min_size(end, end_of_card) - address);
    }
}

/* Pushes what is on the dirty cards of the block at `offset` in the region. It reads eight flags at a time. */
static void push_cards_of_block(const _Bool *flags, size_t offset) {
    const struct block *block = &region.directory[offset / HBLKSIZE];
    if (!block->header || !block->holds_pointers || GC_block_empty(block->header)) return;
    for (size_t first = 0; first < CARDS_PER_BLOCK; first += sizeof(uint64_t)) {
        uint64_t eight_flags;
        memcpy(&eight_flags, flags + first, sizeof eight_flags);
        if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) eight_flags = __builtin_bswap64(eight_flags);
        for (; eight_flags; eight_flags &= eight_flags - 1) {
            size_t card = first + (unsigned)__builtin_ctzll(eight_flags) / 8;
            push_card(block, region.base + offset + card * CARD_SIZE);
        }
    }
}

/* Whether any of one block's flags is set. Most blocks have none, so this is what a minor collection mostly does. */
static int any_dirty(const _Bool *flags) {
    typedef uint64_t sixteen_flags __attribute__((vector_size(16), aligned(1)));
    sixteen_flags any = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < CARDS_PER_BLOCK; i += sizeof any) any |= *(const sixteen_flags *)(flags + i);
    return any[0] || any[1];
}

/* Clears every flag. Before that, `visit` is called for each block that has a dirty card, unless it is null. */
LAM_ALWAYS_INLINE void take_cards(void (*visit)(const _Bool *flags, size_t offset)) {
    size_t end = min_size(region.used, CARD_PERIOD);
    for (size_t offset = 0; offset < end; offset += HBLKSIZE) {
        _Bool *flags = &lam_cards[offset / CARD_SIZE];
        if (!any_dirty(flags)) continue;
        for (size_t sharer = offset; visit && sharer < region.used; sharer += CARD_PERIOD) visit(flags, sharer);
        memset(flags, 0, CARDS_PER_BLOCK);
    }
    /* For pacing, a flag counts as a quarter of a byte: flags are read much faster than words are traced. */
    marking.scanned += end / CARD_SIZE / 4;
}

static void push_dirty_cards(void) { take_cards(push_cards_of_block); }
static void clear_cards(void) { take_cards(NULL); }
