/* Reading and copying a few bytes. Most strings are short, and their lengths are hard to predict, so it is quicker to
   handle a whole chunk, wanted or not, than to call the C library or to branch on the length. */
#ifndef LAM_BYTES_H
#define LAM_BYTES_H

#include "lam_thread.h"

#define LAM_CHUNK 16

#ifdef __SANITIZE_ADDRESS__
#define LAM_READS_ARE_CHECKED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define LAM_READS_ARE_CHECKED
#endif
#endif

/* Whether `count` bytes can be read if the first can, even past the end of a string: they can if they lie in one page.
   A string from C may end where its mapping does. */
LAM_INLINE int lam_can_read_ahead(const char *start, size_t count) {
#ifdef LAM_READS_ARE_CHECKED
    count = 4097;
#endif
    return (uintptr_t)start % 4096 + count <= 4096;
}

/* The same address, but the C compiler no longer knows where the object behind it ends. */
LAM_INLINE const char *lam_unbounded(const char *bytes) {
    __asm__("" : "+r"(bytes));
    return bytes;
}

LAM_INLINE uint64_t lam_load_word(const void *bytes) {
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

/* Touches nothing outside the two ranges, which do not overlap. */
LAM_MAY_INLINE void lam_copy_bytes(char *to, const char *from, size_t count) {
    if (count > 16) {
        __builtin_memcpy(to, from, count);
    } else if (count >= 8) {
        __builtin_memcpy(to, from, 8);
        __builtin_memcpy(to + count - 8, from + count - 8, 8);
    } else if (count >= 4) {
        __builtin_memcpy(to, from, 4);
        __builtin_memcpy(to + count - 4, from + count - 4, 4);
    } else if (count) {
        to[0] = from[0];
        to[count / 2] = from[count / 2];
        to[count - 1] = from[count - 1];
    }
}

/* Like `lam_copy_bytes`, where `to` has room for at least a chunk, all of which may be overwritten. */
LAM_INLINE void lam_copy_with_room(char *to, const char *from, size_t count) {
    int fits = count - 1 < LAM_CHUNK && lam_can_read_ahead(from, LAM_CHUNK);
    if (fits) __builtin_memmove(to, lam_unbounded(from), LAM_CHUNK);
    else if (count) __builtin_memcpy(to, from, count);
}

/* Copies `part` into a new string at `offset`, and gives the offset after it. Inlining is not forced, since one
   expression may join thousands of parts. */
LAM_MAY_INLINE ptroff lam_string_put(struct lam_string *whole, ptroff offset, struct lam_string *part) {
    unsigned length = (unsigned)part->len;
    lam_copy_bytes(whole->data + offset, part->data, length);
    return offset + length;
}

#endif
