/* Copying and searching the bytes of strings. */
#define _GNU_SOURCE /* For memmem, which POSIX has only since 2024. */
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "lam_library.h"
#include "program.h"
#include "shared_part.h"

/* A shorter part costs as little to copy as to share. */
#define SHORTEST_SHARED 64
#define SMALLEST_BUFFER 47
/* How often a part's first byte may mislead before a search changes to one that is linear whatever the text. */
#define MOST_FALSE_STARTS 8

void lam_bytes_move(struct lam_string *from, ptroff start, struct lam_string *to, ptroff at, ptroff count) {
    if (count) memmove(to->data + at, from->data + start, (size_t)count);
}

void lam_bytes_put_text(struct lam_string *to, ptroff at) {
    lam_copy_bytes(to->data + at, lam_thread.text.start, (size_t)lam_text_length());
    lam_text_discard();
}

struct lam_string *lam_bytes_grow(struct lam_string *buffer, ptroff used, ptroff needed) {
    ptroff length = buffer->len > INT32_MAX / 2 ? INT32_MAX : buffer->len ? 2 * buffer->len : SMALLEST_BUFFER;
    struct lam_string *larger = lam_new_string(length < needed ? needed : length);
    lam_bytes_move(buffer, 0, larger, 0, used);
    return larger;
}

/* A new string's cell ends on a granule, so one of fewer than `room` bytes takes that many. */
LAM_ALWAYS_INLINE struct lam_string *copy_short(const char *bytes, ptroff length, ptroff room) {
    struct lam_string *part = lam_new_string(room - 1);
    part->len = (int)length;
    memcpy(part + 1, lam_unbounded(bytes), (size_t)room);
    return part;
}

static LAM_NOINLINE struct lam_string *copy_any(struct lam_string *s, ptroff start, ptroff length) {
    int is_two_chunks = length >= LAM_CHUNK && length < 2 * LAM_CHUNK;
    if (is_two_chunks && lam_can_read_ahead(s->data + start, 2 * LAM_CHUNK))
        return copy_short(s->data + start, length, 2 * LAM_CHUNK);
    struct lam_string *part = lam_new_string(length);
    lam_copy_bytes(part->data, s->data + start, (size_t)length);
    return part;
}

struct lam_string *lam_bytes_copy(struct lam_string *s, ptroff start, ptroff end) {
    ptroff length = end - start;
    int is_short = length < LAM_CHUNK && start < s->len && lam_can_read_ahead(s->data + start, LAM_CHUNK);
    return is_short ? copy_short(s->data + start, length, LAM_CHUNK) : copy_any(s, start, length);
}

/* A part that shares keeps the whole buffer alive, and `s` may itself be only a part of that. Each copy at least halves
   the buffer, so cutting a string down a little at a time takes linear time in all. */
static int is_worth_sharing(struct lam_string *s, ptroff length) {
    return length >= s->len / 2 && (size_t)length >= lam_cell_size(s->data) / 2;
}

static LAM_NOINLINE struct lam_string *long_slice(struct lam_string *s, ptroff start, ptroff length) {
    if (!is_worth_sharing(s, length)) return copy_any(s, start, length);
    struct shared_part *part = lam_new(sizeof *part);
    *part = (struct shared_part){{(int)length, s->data + start}, &lam_shared_part_mark, NULL};
    return &part->string;
}

struct lam_string *lam_bytes_slice(struct lam_string *s, ptroff start, ptroff end) {
    return end - start < SHORTEST_SHARED ? lam_bytes_copy(s, start, end) : long_slice(s, start, end - start);
}

struct lam_string *lam_bytes_line(struct lam_string *s, ptroff start, ptroff end) {
    return lam_bytes_copy(s, start, end - (end > start && s->data[end - 1] == '\r'));
}

ptroff lam_bytes_match(struct lam_string *s, ptroff at, struct lam_string *part) {
    return !part->len || (s->data[at] == part->data[0] && !memcmp(s->data + at, part->data, (size_t)part->len));
}

ptroff lam_bytes_find_byte(struct lam_string *s, unsigned char c, ptroff start, ptroff end) {
    if (start >= end) return -1;
    const char *found = memchr(s->data + start, c, (size_t)(end - start));
    return found ? found - s->data : -1;
}

/* For a separator, which is likely to be within a chunk of the start. */
static ptroff find_near_byte(struct lam_string *s, unsigned char c, ptroff start) {
#ifdef __SSE2__
    if (start < s->len && lam_can_read_ahead(s->data + start, LAM_CHUNK)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)lam_unbounded(s->data + start));
        unsigned found = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)c)));
        /* The end of the string stops the search too, so that what lies beyond it decides nothing. */
        ptroff rest = s->len - start, passed = __builtin_ctz(found | 1u << (rest < LAM_CHUNK ? rest : LAM_CHUNK));
        if (passed == rest) return -1;
        if (passed < LAM_CHUNK) return start + passed;
        start += LAM_CHUNK;
    }
#endif
    return lam_bytes_find_byte(s, c, start, s->len);
}

static LAM_NOINLINE ptroff find_part(struct lam_string *s, struct lam_string *part, ptroff start) {
    ptroff length = part->len;
    if (!length) return start;
    for (int tries = 0; tries < MOST_FALSE_STARTS; tries++, start++) {
        start = lam_bytes_find_byte(s, (unsigned char)part->data[0], start, s->len - length + 1);
        if (start < 0 || !memcmp(s->data + start, part->data, (size_t)length)) return start;
    }
    const char *found = memmem(s->data + start, (size_t)(s->len - start), part->data, (size_t)length);
    return found ? found - s->data : -1;
}

ptroff lam_bytes_find(struct lam_string *s, struct lam_string *part, ptroff start) {
    return part->len == 1 ? find_near_byte(s, (unsigned char)part->data[0], start) : find_part(s, part, start);
}

ptroff lam_bytes_sequence(struct lam_string *s, ptroff at) {
    return (ptroff)lam_utf8_sequence((const unsigned char *)s->data + at, (size_t)(s->len - at));
}

/* ---- Sixteen bytes at a time ---- */

typedef unsigned char chunk __attribute__((vector_size(LAM_CHUNK)));

ptroff lam_bytes_skip_ascii(struct lam_string *s, ptroff at) {
    for (uint64_t words[2]; at + LAM_CHUNK <= s->len; at += LAM_CHUNK) {
        memcpy(words, s->data + at, LAM_CHUNK);
        if ((words[0] | words[1]) & 0x8080808080808080) break;
    }
    while (at < s->len && (unsigned char)s->data[at] < 0x80) at++;
    return at;
}

LAM_ALWAYS_INLINE void change_chunk(char *to, const char *from, unsigned char a) {
    chunk bytes;
    memcpy(&bytes, from, LAM_CHUNK);
    bytes ^= (chunk)(bytes - a < 26) & 32;
    memcpy(to, &bytes, LAM_CHUNK);
}

struct lam_string *lam_bytes_change_case(struct lam_string *s, unsigned char a) {
    ptroff length = s->len, at = 0;
    struct lam_string *changed = lam_new_string(length);
    char *to = changed->data, *from = s->data, rest[LAM_CHUNK] = {0};
    for (; at + LAM_CHUNK <= length; at += LAM_CHUNK) change_chunk(to + at, from + at, a);
    lam_copy_bytes(rest, from + at, (size_t)length % LAM_CHUNK);
    /* The new cell ends on a granule, past the byte to spare. */
    change_chunk(to + at, rest, a);
    return changed;
}
