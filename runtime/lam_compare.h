/* Equality, order and hashing of numbers and strings. What is not in line is in strings.c. */
#ifndef LAM_COMPARE_H
#define LAM_COMPARE_H

#include "lam_bytes.h"

#define LAM_PURE __attribute__((pure))

/* ---- Numbers ---- */

/* Gives -1, 0 or 1, with NaN equal to itself and least. Its one branch is easy to predict, even in a sort, and the C
   compiler can turn a test of the result back into one comparison. */
LAM_INLINE ptroff lam_compare_floats(double a, double b) {
    if (lam_unlikely(!__builtin_islessgreater(a, b))) return (a == a) - (b == b);
    return a < b ? -1 : 1;
}

/* The two halves of a product, folded together. */
LAM_INLINE uint64_t lam_fold_product(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Each mixes a value into a running hash, so that every bit of the result depends on it. */
LAM_INLINE ptroff lam_hash_word(ptroff seed, ptroff word) {
    /* The seed is scaled first, so that [a, b] and [b, a] differ. The constants are digits of pi and phi. */
    uint64_t mixed = ((uint64_t)seed * 0x243f6a8885a308d3u + (uint64_t)word) ^ 0x13198a2e03707344u;
    return (ptroff)lam_fold_product(lam_fold_product(mixed, 0x9e3779b97f4a7c15u), 0xa4093822299f31d1u);
}

LAM_INLINE ptroff lam_hash_float(ptroff seed, double x) {
    /* Both zeros hash alike, and so does every NaN. */
    ptroff bits = x != x;
    if (x < 0 || x > 0) __builtin_memcpy(&bits, &x, sizeof bits);
    return lam_hash_word(seed, bits);
}

/* ---- Strings ---- */

/* The first 15 bytes of a string, padded with zeros, and then one byte for its length, which stops counting at 16.
   So a *short* string, of fewer than 16 bytes, is equal to another exactly when their heads are. Two heads that differ
   are in the order of their strings, when they are compared as bytes. */
struct lam_head {
    uint64_t first, second;
};

/* The bytes of a head that belong to the string, and the byte of its length, for each length up to 16. */
extern const struct lam_head_shape {
    unsigned char mask[LAM_CHUNK], length[LAM_CHUNK];
} lam_head_shapes[LAM_CHUNK + 1];

LAM_PURE struct lam_head lam_string_head_slowly(struct lam_string *s);

/* `chunk` starts with the bytes of a string of `length`. */
LAM_INLINE struct lam_head lam_head_of_chunk(const char *chunk, unsigned length) {
    const struct lam_head_shape *shape = &lam_head_shapes[length < LAM_CHUNK ? length : LAM_CHUNK];
    uint64_t first = lam_load_word(chunk) & lam_load_word(shape->mask);
    uint64_t second = lam_load_word(chunk + 8) & lam_load_word(shape->mask + 8);
    return (struct lam_head){first, second | lam_load_word(shape->length + 8)};
}

LAM_INLINE struct lam_head lam_string_head(struct lam_string *s) {
    if (lam_unlikely(!s->len || !lam_can_read_ahead(s->data, LAM_CHUNK))) return lam_string_head_slowly(s);
    return lam_head_of_chunk(lam_unbounded(s->data), (unsigned)s->len);
}

LAM_INLINE ptroff lam_same_head(struct lam_head a, struct lam_head b) {
    return !((a.first ^ b.first) | (a.second ^ b.second));
}

/* Whether a string has the bytes of a C literal. */
#define lam_string_is(s, text) lam_string_has_bytes(s, text, sizeof(text) - 1)

LAM_INLINE ptroff lam_string_has_bytes(struct lam_string *s, const char *bytes, size_t length) {
    return (size_t)s->len == length && (!length || !__builtin_memcmp(s->data, bytes, length));
}

LAM_MAY_INLINE ptroff lam_string_equal(struct lam_string *a, struct lam_string *b) {
    if (a->len != b->len) return 0;
    if (a->len >= LAM_CHUNK) return a == b || !__builtin_memcmp(a->data, b->data, (unsigned)a->len);
    return lam_same_head(lam_string_head(a), lam_string_head(b));
}

/* A word of a head, as a number that is ordered as its bytes are. */
LAM_INLINE uint64_t lam_ordered_word(uint64_t word) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(word) : word;
}

/* Orders two strings that are not short, and have the same head. */
LAM_PURE ptroff lam_string_compare_rest(struct lam_string *a, struct lam_string *b);

/* Gives -1, 0 or 1. */
LAM_MAY_INLINE ptroff lam_string_compare(struct lam_string *a, struct lam_string *b) {
    struct lam_head x = lam_string_head(a), y = lam_string_head(b);
    if (lam_same_head(x, y)) return a->len < LAM_CHUNK ? 0 : lam_string_compare_rest(a, b);
    __uint128_t left = (__uint128_t)lam_ordered_word(x.first) << 64 | lam_ordered_word(x.second);
    __uint128_t right = (__uint128_t)lam_ordered_word(y.first) << 64 | lam_ordered_word(y.second);
    return -(ptroff)(left < right) | 1;
}

/* One wide multiplication takes in 16 bytes. The factors are added back, or a zero in one would erase the other. */
LAM_INLINE uint64_t lam_hash_absorb(uint64_t state, uint64_t first, uint64_t second) {
    first ^= 0x452821e638d01377u;
    second ^= state;
    return lam_fold_product(first, second) + (first ^ (second << 32 | second >> 32));
}

/* Absorbs a string that is not short. */
LAM_PURE uint64_t lam_hash_absorb_long(uint64_t state, struct lam_string *s);

LAM_MAY_INLINE ptroff lam_hash_string(ptroff seed, struct lam_string *s) {
    uint64_t state = ((uint64_t)seed * 0x243f6a8885a308d3u + 1) * 0xbe5466cf34e90c6du;
    if (s->len < LAM_CHUNK) {
        struct lam_head head = lam_string_head(s);
        state = lam_hash_absorb(state, head.first, head.second);
    } else {
        state = lam_hash_absorb_long(state, s);
    }
    return (ptroff)lam_fold_product(state, 0x9e3779b97f4a7c15u);
}

#endif
