/* Formats, as in "${x:>8}". A value is first appended to the text, and then given its sign and its width there. */
#include <string.h>

#include "lam_text.h"

void lam_text_bits(uint64_t n, ptroff width, ptroff digit_bits) {
    n &= ~(uint64_t)0 >> (64 - width);
    ptroff count = (63 - __builtin_clzll(n | 1)) / digit_bits + 1;
    char *at = lam_text_reserve((size_t)count);
    lam_thread.text.next = at + count;
    for (; count > 0; n >>= digit_bits) at[--count] = "0123456789abcdef"[n & ((1u << digit_bits) - 1)];
}

/* Makes room for `size` bytes at `offset` in the text, and gives its address. */
static char *open_gap(ptroff offset, size_t size) {
    char *end = lam_text_reserve(size), *gap = lam_thread.text.start + offset;
    memmove(gap + size, gap, (size_t)(end - gap));
    lam_thread.text.next = end + size;
    return gap;
}

void lam_text_plus(ptroff start) {
    char first = lam_thread.text.start[start];
    /* `nan` has no sign. */
    if (first != '-' && first != 'n') *open_gap(start, 1) = '+';
}

/* Counts no further than `most`. A byte that is not part of valid UTF-8 counts as one. */
static ptroff count_code_points(ptroff start, ptroff most) {
    const unsigned char *at = (const unsigned char *)lam_thread.text.start + start;
    const unsigned char *end = (const unsigned char *)lam_thread.text.next;
    ptroff count = 0;
    for (; at < end && count < most; count++) {
        size_t sequence = *at < 0x80 ? 0 : lam_utf8_sequence(at, (size_t)(end - at));
        at += sequence ? sequence : 1;
    }
    return count;
}

static void insert_fill(ptroff offset, ptroff count, const char *fill) {
    if (count <= 0) return;
    size_t size = fill[0] && fill[1] ? strlen(fill) : 1;
    char *gap = open_gap(offset, (size_t)count * size);
    if (size == 1) memset(gap, fill[0], (size_t)count);
    else for (; count > 0; count--, gap += size) memcpy(gap, fill, size);
}

void lam_text_pad(ptroff start, ptroff width, const char *fill, ptroff halves_before) {
    ptroff missing = width - count_code_points(start, width), before = missing * halves_before / 2;
    insert_fill(start, before, fill);
    insert_fill(lam_text_length(), missing - before, fill);
}

void lam_text_pad_with_zeros(ptroff start, ptroff width) {
    const char *number = lam_thread.text.start + start;
    int has_sign = *number == '-' || *number == '+';
    int is_finite = number[has_sign] != 'i' && number[has_sign] != 'n';
    ptroff missing = width - (lam_text_length() - start);
    if (is_finite) insert_fill(start + has_sign, missing, "0");
    else insert_fill(start, missing, " ");
}
