/* The C functions behind the standard library. None of them raises or checks a range: their Lam callers do both. */
#ifndef LAM_LIBRARY_H
#define LAM_LIBRARY_H

#include "lam_ops.h"

/* Like `lam_array_elements`, which is `static`, and so of no use to an inline function here. */
#define lam_elements(array) ((void *)((struct lam_array *)(array) + 1))

/* ---- Bytes (library_text.c) ---- */

/* The two ranges may overlap. */
void lam_bytes_move(struct lam_string *from, ptroff start, struct lam_string *to, ptroff at, ptroff count);

/* For filling `to` from left to right: it may also overwrite what follows. */
LAM_MAY_INLINE void lam_bytes_put(struct lam_string *to, ptroff at, struct lam_string *from) {
    if (at + LAM_CHUNK <= to->len) lam_copy_with_room(to->data + at, from->data, (unsigned)from->len);
    else lam_bytes_move(from, 0, to, at, from->len);
}

LAM_INLINE void lam_bytes_fill(struct lam_string *to, ptroff at, ptroff count, unsigned char c) {
    __builtin_memset(to->data + at, c, (size_t)count);
}

/* These copy between a string and an array of characters of the same length. */
LAM_INLINE void lam_bytes_from_array(struct lam_string *to, void *from) {
    lam_copy_bytes(to->data, lam_elements(from), (unsigned)to->len);
}

LAM_INLINE void lam_bytes_to_array(struct lam_string *from, void *to) {
    lam_copy_bytes(lam_elements(to), from->data, (unsigned)from->len);
}

/* Moves the text into `to`. */
void lam_bytes_put_text(struct lam_string *to, ptroff at);
/* A buffer of at least `needed` bytes that starts with the same `used` ones. */
struct lam_string *lam_bytes_grow(struct lam_string *buffer, ptroff used, ptroff needed);
struct lam_string *lam_bytes_copy(struct lam_string *s, ptroff start, ptroff end);
/* Like a copy, but a long part shares the bytes of `s`, which then may not change, if it is at least half of the
   buffer that they lie in. */
struct lam_string *lam_bytes_slice(struct lam_string *s, ptroff start, ptroff end);
LAM_PURE ptroff lam_bytes_match(struct lam_string *s, ptroff at, struct lam_string *part);
/* Both give an index, or -1, in linear time. */
LAM_PURE ptroff lam_bytes_find_byte(struct lam_string *s, unsigned char c, ptroff start, ptroff end);
LAM_PURE ptroff lam_bytes_find(struct lam_string *s, struct lam_string *part, ptroff start);
/* The line from `start` to the newline at `end`, without a carriage return before that. */
struct lam_string *lam_bytes_line(struct lam_string *s, ptroff start, ptroff end);
/* The length of the valid UTF-8 sequence of several bytes that starts at `at`, or 0. */
ptroff lam_bytes_sequence(struct lam_string *s, ptroff at);

/* The index of the first byte above 127 from `at` on, or the length. */
ptroff lam_bytes_skip_ascii(struct lam_string *s, ptroff at);
/* A copy in which the 26 letters from `a` have the other case. */
struct lam_string *lam_bytes_change_case(struct lam_string *s, unsigned char a);

LAM_INLINE void lam_text_slice(struct lam_string *s, ptroff start, ptroff end) {
    char *at = lam_text_reserve((size_t)(end - start) + LAM_CHUNK);
    lam_thread.text.next = at + (end - start);
    lam_copy_with_room(at, s->data + start, (size_t)(end - start));
}

/* ---- Hash tables ---- */

/* These take an array of heads. */
LAM_INLINE void lam_heads_set(void *heads, ptroff index, struct lam_string *s) {
    struct lam_head head = lam_string_head(s);
    uint64_t *words = (uint64_t *)lam_elements(heads) + 2 * index;
    words[0] = head.first;
    words[1] = head.second;
}

LAM_INLINE ptroff lam_heads_match(void *heads, ptroff index, struct lam_string *s) {
    const uint64_t *words = (uint64_t *)lam_elements(heads) + 2 * index;
    return lam_same_head((struct lam_head){words[0], words[1]}, lam_string_head(s));
}

/* Four slots, which need not be aligned. */
typedef uint32_t lam_group __attribute__((vector_size(16), aligned(4)));

LAM_INLINE lam_group *lam_group_at(void *slots, ptroff index) {
    return (lam_group *)((uint32_t *)lam_elements(slots) + index);
}

/* A bit for each slot of a group whose bits under `mask` are those of `wanted`, with the first lowest. */
LAM_INLINE ptroff lam_group_matching(void *slots, ptroff index, uint32_t mask, uint32_t wanted) {
    lam_group matches = (lam_group)((*lam_group_at(slots, index) & mask) == (wanted & mask));
#ifdef __SSE__
    typedef float signs __attribute__((vector_size(16)));
    return __builtin_ia32_movmskps((signs)matches);
#else
    matches &= (lam_group){1, 2, 4, 8};
    return matches[0] | matches[1] | matches[2] | matches[3];
#endif
}

/* Sets the first of the slots that `matches` has a bit for. The whole group is stored, since an address that had to
   wait for the group to arrive from memory would hold up the loads after it. */
LAM_INLINE void lam_group_set_first(void *slots, ptroff index, ptroff matches, uint32_t slot) {
    lam_group *group = lam_group_at(slots, index);
    lam_group chosen = (lam_group)((lam_group){1, 2, 4, 8} == (uint32_t)(matches & -matches));
    *group = (*group & ~chosen) | (slot & chosen);
}

LAM_INLINE void lam_group_prefetch(void *slots, ptroff index) { __builtin_prefetch(lam_group_at(slots, index)); }

/* `n` is not 0. */
LAM_INLINE ptroff lam_lowest_bit(ptroff n) { return __builtin_ctzll((uint64_t)n); }

/* ---- Numbers (library_number.c) ---- */

/* The value of 1 to 18 decimal digits; -1 if the range holds anything else. */
ptroff lam_digits_parse(struct lam_string *s, ptroff start, ptroff end);
/* The nearest double to a decimal number; NaN if the range holds anything else. */
double lam_float_parse(struct lam_string *s, ptroff start, ptroff end);

/* Gives `n`, but the C compiler cannot tell, and so cannot turn arithmetic on a comparison back into a branch. */
LAM_INLINE ptroff lam_conceal(ptroff n) {
    __asm__("" : "+r"(n));
    return n;
}

LAM_INLINE ptroff lam_count_ones(ptroff n) { return __builtin_popcountll((uint64_t)n); }
LAM_INLINE ptroff lam_leading_zeros(ptroff n) { return n ? __builtin_clzll((uint64_t)n) : 64; }
LAM_INLINE ptroff lam_trailing_zeros(ptroff n) { return n ? __builtin_ctzll((uint64_t)n) : 64; }
LAM_INLINE ptroff lam_product_overflows(ptroff a, ptroff b) { return __builtin_mul_overflow(a, b, &a); }

__extension__ typedef unsigned __int128 lam_u128;
LAM_INLINE uint64_t lam_product_high(uint64_t a, uint64_t b) { return (uint64_t)((lam_u128)a * b >> 64); }

LAM_INLINE uint64_t lam_float_to_bits(double x) {
    uint64_t bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return bits;
}

LAM_INLINE double lam_float_of_bits(uint64_t bits) {
    double x;
    __builtin_memcpy(&x, &bits, sizeof x);
    return x;
}

/* These are exact, so the C compiler may work them out as it likes. */
LAM_INLINE double lam_sqrt(double x) { return __builtin_sqrt(x); }
LAM_INLINE double lam_floor(double x) { return __builtin_floor(x); }
LAM_INLINE double lam_ceil(double x) { return __builtin_ceil(x); }
LAM_INLINE double lam_round(double x) { return __builtin_round(x); }
LAM_INLINE double lam_trunc(double x) { return __builtin_trunc(x); }
LAM_INLINE double lam_fmod(double x, double y) { return __builtin_fmod(x, y); }
LAM_INLINE double lam_copysign(double x, double y) { return __builtin_copysign(x, y); }

/* The rest are libm's under other names. A compiler that knew them would fold constant calls when optimising, and
   might round differently from libm. */
/* They may set `errno`, which only a program that uses C can see. clang would also take the attribute to hold for
   the user's own calls of the same symbol. */
#ifdef LAM_USES_C
#define LAM_NO_EFFECTS
#else
#define LAM_NO_EFFECTS __attribute__((const))
#endif
#define LAM_FROM_LIBM(name, ...) double lam_##name(__VA_ARGS__) LAM_LINK_AS(#name) LAM_NO_EFFECTS
LAM_FROM_LIBM(cbrt, double);
LAM_FROM_LIBM(hypot, double, double);
LAM_FROM_LIBM(pow, double, double);
LAM_FROM_LIBM(exp, double);
LAM_FROM_LIBM(log, double);
LAM_FROM_LIBM(log2, double);
LAM_FROM_LIBM(log10, double);
LAM_FROM_LIBM(sin, double);
LAM_FROM_LIBM(cos, double);
LAM_FROM_LIBM(tan, double);
LAM_FROM_LIBM(asin, double);
LAM_FROM_LIBM(acos, double);
LAM_FROM_LIBM(atan, double);
LAM_FROM_LIBM(atan2, double, double);
LAM_FROM_LIBM(sinh, double);
LAM_FROM_LIBM(cosh, double);
LAM_FROM_LIBM(tanh, double);

/* ---- Files (library_file.c). Failure gives a negative number or null, and leaves its reason in `errno`. ---- */

/* Reads `errno`. */
ptroff lam_last_error(void);
/* The subject, a colon and the system's reason. */
struct lam_string *lam_error_text(struct lam_string *subject, ptroff error);

/* What a symbolic link holds; empty for anything else. */
struct lam_string *lam_path_link(const char *path);
/* Empty on failure. */
struct lam_string *lam_folder_current(void);
/* The names in a folder, each followed by a NUL. `errno` is 0 unless it failed. */
struct lam_string *lam_folder_list(const char *path);

/* ---- The process (library_process.c), with failure as for files ---- */

LAM_INLINE ptroff lam_argument_count(void) { return lam_argc; }
LAM_INLINE const char *lam_argument(ptroff index) { return lam_argv[index]; }
const char *lam_environment_find(const char *name);
double lam_clock_calendar(void);
double lam_clock_steady(void);
double lam_clock_processor(void);
/* Appends all but the first byte of what `strftime` writes; gives 0 if that fails. */
ptroff lam_text_time(ptroff seconds, const char *format, ptroff local);

#endif
