/* Mixed blocks, which hold cells of several sizes.
 *
 * Cells cannot move, so a few survivors may keep a block that no one wants for their size any more. Such a block is
 * lent to other sizes. To Boehm it then holds cells of one granule. Its `starts` say where the real cells start, and a
 * cell that is marked has the mark of each of its granules set.
 *
 *   granules   | a  a  a | .  .  .  .  . | b  b  b |        two survivors of three granules
 *   starts       1  0  0   1  0  1  0  1   1  0  0          the gap, cut into two cells of two granules and a scrap
 */

/* Larger cells seldom fit between the survivors. */
#define LARGEST_IN_MIXED_BLOCK (HBLKSIZE / 16)

static void make_mixed(struct block *block) {
    hdr *header = block->header, before = *header;
    size_t size = block->cell_size / LAM_GRANULE;
    setup_header(header, header->hb_block, LAM_GRANULE, header->hb_obj_kind, 0);
    block->inverse = header->hb_inv_sz;
    block->cell_size = LAM_GRANULE;

    size_t words = GRANULES_PER_BLOCK / CPP_WORDSZ;
    block->starts = memset(lam_resize(NULL, words, sizeof(word)), 0, words * sizeof(word));
    for (size_t cell = 0; cell < GRANULES_PER_BLOCK / size; cell++) {
        if (!has_bit(before.hb_marks, cell)) continue;
        set_bit(block->starts, cell * size);
        fill_bits(header->hb_marks, cell * size, (cell + 1) * size, 1);
        header->hb_n_marks += size;
    }
}

/* Cuts a mixed block's gaps into cells of a size, and lists them as `list_unmarked_cells` does. Gives their number. */
static size_t cut_gaps(struct block *block, size_t cell_size, uint16_t *out) {
    size_t count = 0, size = cell_size / LAM_GRANULE;
    const word *marks = block->header->hb_marks;
    for (size_t at = next_bit(marks, 0, 0), end; at < GRANULES_PER_BLOCK; at = next_bit(marks, end, 0)) {
        end = next_bit(marks, at, 1);
        fill_bits(block->starts, at, end, 0);
        for (; at < end; at += size) {
            set_bit(block->starts, at);
            if (at + size <= end) out[count++] = (uint16_t)(at * LAM_GRANULE + 1);
        }
    }
    return count;
}
