/* Copying and searching the bytes of strings. */
#define _GNU_SOURCE /* For memmem, which POSIX has only since 2024. */
#include <string.h>

#include "lam_library.h"
#include "program.h"

/* Copying this many bytes, wanted or not, is quicker than choosing a way to copy fewer. */
#define CHUNK 16
/* A shorter part costs as little to copy as to share. */
#define SHORTEST_SHARED 64
#define SMALLEST_BUFFER 47
/* How often a part's first byte may mislead before a search changes to one that is linear whatever the text. */
#define MOST_FALSE_STARTS 8

__attribute__((no_sanitize_address)) void lam_bytes_put(struct string *to, ptroff at, struct string *from) {
    int is_short = (size_t)from->len - 1 < CHUNK && lam_within_page(from->data, CHUNK);
    if (is_short && at + CHUNK <= to->len) memmove(to->data + at, from->data, CHUNK);
    else lam_bytes_move(from, 0, to, at, from->len);
}

void lam_bytes_move(struct string *from, ptroff start, struct string *to, ptroff at, ptroff count) {
    if (count) memmove(to->data + at, from->data + start, (size_t)count);
}

void lam_bytes_put_text(struct string *to, ptroff at) {
    lam_copy_bytes(to->data + at, lam_thread.text.start, (size_t)lam_text_length());
    lam_text_discard();
}

struct string *lam_bytes_grow(struct string *buffer, ptroff used, ptroff needed) {
    ptroff length = buffer->len > INT32_MAX / 2 ? INT32_MAX : buffer->len ? 2 * buffer->len : SMALLEST_BUFFER;
    struct string *larger = lam_new_string(length < needed ? needed : length);
    lam_bytes_move(buffer, 0, larger, 0, used);
    return larger;
}

/* A new string's cell ends on a granule, so one of fewer than `room` bytes takes that many. */
LAM_INLINE struct string *copy_short(const char *bytes, ptroff length, ptroff room) {
    struct string *part = lam_new_string(room - 1);
    part->len = (int)length;
    memcpy(part + 1, bytes, (size_t)room);
    return part;
}

struct string *lam_bytes_copy(struct string *s, ptroff start, ptroff end) {
    ptroff length = end - start;
    if (start + 2 * CHUNK <= s->len) {
        if (length < CHUNK) return copy_short(s->data + start, length, CHUNK);
        if (length < 2 * CHUNK) return copy_short(s->data + start, length, 2 * CHUNK);
    }
    struct string *part = lam_new_string(length);
    lam_copy_bytes(part->data, s->data + start, (size_t)length);
    return part;
}

/* A part that shares keeps the whole buffer alive, and `s` may itself be only a part of that. Each copy at least halves
   the buffer, so cutting a string down a little at a time takes linear time in all. */
static int is_worth_sharing(struct string *s, ptroff length) {
    return length >= SHORTEST_SHARED && length >= s->len / 2 && (size_t)length >= lam_cell_size(s->data) / 2;
}

struct string *lam_bytes_slice(struct string *s, ptroff start, ptroff end) {
    if (!is_worth_sharing(s, end - start)) return lam_bytes_copy(s, start, end);
    struct string *part = lam_new(sizeof *part);
    *part = (struct string){(int)(end - start), s->data + start};
    return part;
}

struct string *lam_bytes_line(struct string *s, ptroff start, ptroff end) {
    return lam_bytes_copy(s, start, end - (end > start && s->data[end - 1] == '\r'));
}

ptroff lam_bytes_match(struct string *s, ptroff at, struct string *part) {
    return !part->len || (s->data[at] == part->data[0] && !memcmp(s->data + at, part->data, (size_t)part->len));
}

ptroff lam_bytes_find_byte(struct string *s, unsigned char c, ptroff start, ptroff end) {
    if (start >= end) return -1;
    const char *found = memchr(s->data + start, c, (size_t)(end - start));
    return found ? found - s->data : -1;
}

ptroff lam_bytes_find(struct string *s, struct string *part, ptroff start) {
    ptroff length = part->len;
    if (length == 1) return lam_bytes_find_byte(s, (unsigned char)part->data[0], start, s->len);
    if (!length) return start;
    for (int tries = 0; tries < MOST_FALSE_STARTS; tries++, start++) {
        start = lam_bytes_find_byte(s, (unsigned char)part->data[0], start, s->len - length + 1);
        if (start < 0 || !memcmp(s->data + start, part->data, (size_t)length)) return start;
    }
    const char *found = memmem(s->data + start, (size_t)(s->len - start), part->data, (size_t)length);
    return found ? found - s->data : -1;
}

ptroff lam_bytes_sequence(struct string *s, ptroff at) {
    return (ptroff)lam_utf8_sequence((const unsigned char *)s->data + at, (size_t)(s->len - at));
}

/* ---- Sixteen bytes at a time ---- */

typedef unsigned char chunk __attribute__((vector_size(CHUNK)));

ptroff lam_bytes_skip_ascii(struct string *s, ptroff at) {
    for (uint64_t words[2]; at + CHUNK <= s->len; at += CHUNK) {
        memcpy(words, s->data + at, CHUNK);
        if ((words[0] | words[1]) & 0x8080808080808080) break;
    }
    while (at < s->len && (unsigned char)s->data[at] < 0x80) at++;
    return at;
}

LAM_INLINE void change_chunk(char *to, const char *from, unsigned char a) {
    chunk bytes;
    memcpy(&bytes, from, CHUNK);
    bytes ^= (chunk)(bytes - a < 26) & 32;
    memcpy(to, &bytes, CHUNK);
}

struct string *lam_bytes_change_case(struct string *s, unsigned char a) {
    ptroff length = s->len, at = 0;
    struct string *changed = lam_new_string(length);
    char *to = changed->data, *from = s->data, rest[CHUNK] = {0};
    for (; at + CHUNK <= length; at += CHUNK) change_chunk(to + at, from + at, a);
    lam_copy_bytes(rest, from + at, (size_t)length % CHUNK);
    /* The new cell ends on a granule, past the byte to spare. */
    change_chunk(to + at, rest, a);
    return changed;
}
