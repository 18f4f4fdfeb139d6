/* Ordering and hashing strings. */
#include <string.h>

#include "lam_ops.h"

/* The first `count` of eight bytes, as a number that is ordered as they are. */
LAM_INLINE uint64_t leading_bytes(const char *bytes, int count) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(word) : word) >> (64 - 8 * count);
}

__attribute__((no_sanitize_address)) ptroff lam_string_compare(struct string *a, struct string *b) {
    int shorter = a->len < b->len ? a->len : b->len, known = 0;
    /* Keys are short, and often differ early; a call of `memcmp` costs more than a few words do. */
    while (known < shorter && known < 32) {
        if (!lam_within_page(a->data + known, 8) || !lam_within_page(b->data + known, 8)) break;
        int count = shorter - known < 8 ? shorter - known : 8;
        uint64_t x = leading_bytes(a->data + known, count), y = leading_bytes(b->data + known, count);
        if (x != y) return x < y ? -1 : 1;
        known += count;
    }
    int order = shorter > known ? memcmp(a->data + known, b->data + known, (size_t)(shorter - known)) : 0;
    if (!order) order = a->len - b->len;
    return (order > 0) - (order < 0);
}

LAM_INLINE uint64_t load(const unsigned char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

/* One wide multiplication takes in 16 bytes. The factors are added back, or a zero in one would erase the other. */
LAM_INLINE uint64_t absorb(uint64_t state, uint64_t first, uint64_t second) {
    first ^= 0x452821e638d01377u;
    second ^= state;
    return lam_fold_product(first, second) + (first ^ (second << 32 | second >> 32));
}

ptroff lam_hash_string(ptroff seed, struct string *s) {
    const unsigned char *bytes = (const unsigned char *)s->data;
    size_t length = (size_t)s->len;
    uint64_t state = ((uint64_t)seed * 0x243f6a8885a308d3u + length + 1) * 0xbe5466cf34e90c6du;
    /* The last bytes are read by two loads that may overlap, which the length in the state makes up for. */
    if (length >= 8) {
        const unsigned char *end = bytes + length;
        for (; end - bytes > 16; bytes += 16) state = absorb(state, load(bytes, 8), load(bytes + 8, 8));
        state = absorb(state, load(length > 16 ? end - 16 : bytes, 8), load(end - 8, 8));
    } else if (length >= 4) {
        state = absorb(state, load(bytes, 4), load(bytes + length - 4, 4));
    } else if (length) {
        state = absorb(state, bytes[0] | (uint64_t)bytes[length / 2] << 8, bytes[length - 1]);
    }
    return (ptroff)lam_fold_product(state, 0x9e3779b97f4a7c15u);
}
