/* The text: one scratch buffer, in which `show`, `print` and interpolation build their result. */
#ifndef LAM_TEXT_H
#define LAM_TEXT_H

#include "lam_heap.h"

void lam_text_grow(size_t more);

/* Gives the end of the text, with room for `size` bytes there. The caller moves `next` past what it writes. */
LAM_INLINE char *lam_text_reserve(size_t size) {
    if (lam_unlikely((size_t)(lam_thread.text.end - lam_thread.text.next) < size)) lam_text_grow(size);
    return lam_thread.text.next;
}

LAM_INLINE void lam_text_char(unsigned char c) {
    char *at = lam_text_reserve(1);
    lam_thread.text.next = at + 1;
    *at = (char)c;
}

LAM_INLINE void lam_text_bytes(const char *bytes, size_t length) {
    char *at = lam_text_reserve(length);
    lam_thread.text.next = at + length;
    __builtin_memcpy(at, bytes, length);
}

void lam_text_string(struct lam_string *s);
void lam_text_int(int64_t n);
void lam_text_unsigned(uint64_t n);
void lam_text_float(double x);
void lam_text_f32(float x);
void lam_text_pointer(const void *pointer);
/* The length of the valid UTF-8 sequence of several bytes that starts at `at`, or 0. */
size_t lam_utf8_sequence(const unsigned char *at, size_t available);
void lam_text_quoted_char(unsigned char c);
void lam_text_quoted_string(struct lam_string *s);
/* Notes that `object` is being shown; gives 0, and notes nothing, if it already is. Takes constant time. */
ptroff lam_text_enter(const void *object);
void lam_text_leave(const void *object);

/* As C's `%.*f` and `%.*e`. */
void lam_text_fixed(double x, ptroff digits);
void lam_text_scientific(double x, ptroff digits);
/* The low `width` bits of `n`, in digits of `digit_bits` bits each. */
void lam_text_bits(uint64_t n, ptroff width, ptroff digit_bits);

/* Each of these changes the value that starts at `start` and ends the text. A width counts code points. Of the padding,
   0, 1 or 2 halves go before the value; zeros go after its sign. */
void lam_text_plus(ptroff start);
void lam_text_pad(ptroff start, ptroff width, const char *fill, ptroff halves_before);
void lam_text_pad_with_zeros(ptroff start, ptroff width);

LAM_INLINE ptroff lam_text_length(void) { return lam_thread.text.next - lam_thread.text.start; }

/* Starts a new text, for code that runs while one is half built. Gives the length of that one, for `resume`, which
   goes back to it and appends the new text. */
ptroff lam_text_set_aside(void);
void lam_text_resume(ptroff length);

/* Each of these empties the text. */
struct lam_string *lam_text_take(void);
void lam_text_discard(void);

#endif
