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
        for (size_t granule = 0; granule < size; granule++) set_bit(header->hb_marks, cell * size + granule);
        header->hb_n_marks += size;
    }
}

/* Cuts a mixed block's gaps into cells of a size, and lists them as `list_unmarked_cells` does. Gives their number. */
static size_t cut_gaps(struct block *block, size_t cell_size, uint16_t *out) {
    size_t count = 0, size = cell_size / LAM_GRANULE;
    /* How many granules the cell that is being cut has so far. */
    size_t length = 0;
    for (size_t granule = 0; granule < GRANULES_PER_BLOCK; granule++) {
        if (has_bit(block->header->hb_marks, granule)) {
            length = 0;
            continue;
        }
        if (length == 0) set_bit(block->starts, granule);
        else clear_bit(block->starts, granule);
        if (++length < size) continue;
        out[count++] = (uint16_t)((granule + 1 - size) * LAM_GRANULE + 1);
        length = 0;
    }
    return count;
}
