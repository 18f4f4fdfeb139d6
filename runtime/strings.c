/* The rarer cases of ordering and hashing strings. lam_compare.h has the others. */
#include <string.h>

#include "lam_compare.h"

struct lam_head lam_string_head_slowly(struct lam_string *s) {
    char chunk[LAM_CHUNK] = {0};
    size_t length = (size_t)s->len;
    lam_copy_bytes(chunk, s->data, length < LAM_CHUNK ? length : LAM_CHUNK);
    return lam_head_of_chunk(chunk, (unsigned)s->len);
}

ptroff lam_string_compare_rest(struct lam_string *a, struct lam_string *b) {
    int order = memcmp(a->data, b->data, (size_t)(a->len < b->len ? a->len : b->len));
    if (!order) order = a->len - b->len;
    return (order > 0) - (order < 0);
}

LAM_ALWAYS_INLINE uint64_t absorb_chunk(uint64_t state, const char *chunk) {
    return lam_hash_absorb(state, lam_load_word(chunk), lam_load_word(chunk + 8));
}

uint64_t lam_hash_absorb_long(uint64_t state, struct lam_string *s) {
    /* The last chunk may overlap the one before, which the length in the state makes up for. */
    const char *last = s->data + s->len - LAM_CHUNK;
    state += (uint64_t)s->len * 0xc0ac29b7c97c50ddu;
    for (const char *chunk = s->data; chunk < last; chunk += LAM_CHUNK) state = absorb_chunk(state, chunk);
    return absorb_chunk(state, last);
}
