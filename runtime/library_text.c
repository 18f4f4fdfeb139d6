/* Copying and searching the bytes of strings. */
#define _GNU_SOURCE /* For memmem, which POSIX has only since 2024. */
#include <string.h>

#include "lam_library.h"

/* Up to this many bytes, a plain loop finds a byte sooner than a call does. */
#define SHORT_SEARCH 8
/* How often a part's first byte may mislead before a search changes to one that is linear whatever the text. */
#define MOST_FALSE_STARTS 8

void lam_bytes_put(struct string *to, ptroff at, struct string *from) {
    lam_copy_bytes(to->data + at, from->data, (size_t)from->len);
}

void lam_bytes_move(struct string *from, ptroff start, struct string *to, ptroff at, ptroff count) {
    if (count) memmove(to->data + at, from->data + start, (size_t)count);
}

void lam_bytes_put_text(struct string *to, ptroff at) {
    lam_copy_bytes(to->data + at, lam_text.start, (size_t)lam_text_length());
    lam_text_discard();
}

struct string *lam_bytes_slice(struct string *s, ptroff start, ptroff end) {
    struct string *part = lam_new_string(end - start);
    lam_copy_bytes(part->data, s->data + start, (size_t)(end - start));
    return part;
}

struct string *lam_bytes_shorten(struct string *s, ptroff length) {
    s->len = (int)length;
    return s;
}

struct string *lam_bytes_line(struct string *s, ptroff start, ptroff end) {
    return lam_bytes_slice(s, start, end - (end > start && s->data[end - 1] == '\r'));
}

ptroff lam_bytes_match(struct string *s, ptroff at, struct string *part) {
    return !part->len || (s->data[at] == part->data[0] && !memcmp(s->data + at, part->data, (size_t)part->len));
}

ptroff lam_bytes_find_byte(struct string *s, unsigned char c, ptroff start, ptroff end) {
    if (end - start <= SHORT_SEARCH) {
        for (; start < end; start++)
            if ((unsigned char)s->data[start] == c) return start;
        return -1;
    }
    const char *found = memchr(s->data + start, c, (size_t)(end - start));
    return found ? found - s->data : -1;
}

ptroff lam_bytes_find(struct string *s, struct string *part, ptroff start) {
    ptroff length = part->len;
    if (!length) return start;
    for (int tries = 0; tries < MOST_FALSE_STARTS; tries++, start++) {
        start = lam_bytes_find_byte(s, (unsigned char)part->data[0], start, s->len - length + 1);
        if (start < 0 || length == 1 || !memcmp(s->data + start, part->data, (size_t)length)) return start;
    }
    const char *found = memmem(s->data + start, (size_t)(s->len - start), part->data, (size_t)length);
    return found ? found - s->data : -1;
}

ptroff lam_bytes_sequence(struct string *s, ptroff at) {
    return (ptroff)lam_utf8_sequence((const unsigned char *)s->data + at, (size_t)(s->len - at));
}
