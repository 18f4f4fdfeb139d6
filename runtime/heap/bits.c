/* Bitmaps with a bit for each cell or granule of a block: Boehm's marks, and the starts of a mixed block. */

#define GRANULES_PER_BLOCK (HBLKSIZE / LAM_GRANULE)
#define ALL_BITS (~(word)0)

/* Another member of a team may be setting a mark in the same word. */
static int has_bit(const word *bits, size_t index) {
    return lam_racy_load(bits[index / CPP_WORDSZ]) >> index % CPP_WORDSZ & 1;
}

static void set_bit(word *bits, size_t index) { bits[index / CPP_WORDSZ] |= (word)1 << index % CPP_WORDSZ; }

/* Gives each bit from `first` up to `end` the value. */
static void fill_bits(word *bits, size_t first, size_t end, _Bool value) {
    for (size_t at = first / CPP_WORDSZ; at * CPP_WORDSZ < end; at++) {
        word mask = ALL_BITS;
        if (at == first / CPP_WORDSZ) mask &= ALL_BITS << first % CPP_WORDSZ;
        if (at == end / CPP_WORDSZ) mask &= ~(ALL_BITS << end % CPP_WORDSZ);
        lam_racy_store(bits[at], value ? bits[at] | mask : bits[at] & ~mask);
    }
}

/* The first bit from `index` on that has the value, or GRANULES_PER_BLOCK if there is none. */
static size_t next_bit(const word *bits, size_t index, _Bool value) {
    for (; index < GRANULES_PER_BLOCK; index = (index / CPP_WORDSZ + 1) * CPP_WORDSZ) {
        word matches = (value ? bits[index / CPP_WORDSZ] : ~bits[index / CPP_WORDSZ]) >> index % CPP_WORDSZ;
        if (matches) return index + (size_t)__builtin_ctzll(matches);
    }
    return GRANULES_PER_BLOCK;
}

/* The last bit up to and including `index` that is set. There is one. */
static size_t previous_set_bit(const word *bits, size_t index) {
    for (;; index = index / CPP_WORDSZ * CPP_WORDSZ - 1) {
        word matches = bits[index / CPP_WORDSZ] << (CPP_WORDSZ - 1 - index % CPP_WORDSZ);
        if (matches) return index - (size_t)__builtin_clzll(matches);
    }
}
