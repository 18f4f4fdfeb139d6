/* Allocation and the write barrier, as generated code uses them. docs/runtime.md explains the heap. */
#ifndef LAM_HEAP_H
#define LAM_HEAP_H

#include "lam.h"

#define LAM_ALWAYS_INLINE static inline __attribute__((always_inline, unused))
/* Unoptimised builds are quicker with one copy of each. */
#ifdef __OPTIMIZE__
#define LAM_INLINE LAM_ALWAYS_INLINE
#else
#define LAM_INLINE static inline __attribute__((unused))
#endif
#define LAM_NORETURN __attribute__((noreturn, cold))
#define lam_unlikely(condition) __builtin_expect(!!(condition), 0)
#define lam_unreachable() __builtin_unreachable()

/* Sizes are rounded up to a whole number of granules. Up to LAM_INLINE_LIMIT, each size has cursors of its own. */
#define LAM_GRANULE 16
#define LAM_INLINE_LIMIT 256
#define LAM_SIZE_CLASSES 48
#define LAM_BLOCK_SIZE 32768
#define LAM_CARD_SHIFT 8

/* The free cells of one block, as offsets from `base` ended by 0, and the index of the next to use. No Lam value has
   the type of `next`, so C knows that a store to a cell spares it. */
struct lam_cursor {
    unsigned long long next, base;
    /* With room to list a little too much, and so that cursors do not all fall on the same lines of the cache. */
    uint16_t offsets[LAM_BLOCK_SIZE / LAM_GRANULE + 24];
};

/* The cursor for cells of `granules` granules is at `2 * granules + holds_pointers`. */
extern struct lam_cursor lam_cursors[2 * LAM_SIZE_CLASSES];
/* Which parts of memory were stored to, by the low 32 bits of the address. Not `char`, which may alias anything. */
extern _Bool lam_cards[(size_t)1 << (32 - LAM_CARD_SHIFT)];

/* Gives an exhausted cursor a new block, collecting if it is time, and gives the first offset. */
unsigned long long lam_refill(struct lam_cursor *cursor);
/* A cell of more than LAM_INLINE_LIMIT bytes. Only the padding behind `size` is cleared. */
void *lam_new_big(size_t size, int holds_pointers);

LAM_INLINE char *lam_take_cell(struct lam_cursor *cursor) {
    unsigned long long next = cursor->next, offset = cursor->offsets[next];
    if (lam_unlikely(!offset)) offset = lam_refill(cursor), next = 0;
    cursor->next = next + 1;
    char *cell = (char *)(uintptr_t)(cursor->base + offset);
    /* Or the compiler may keep only the base and the offset across a call, in which the collector sees no pointer. */
    __asm__("" : "+r"(cell));
    if (!cell) lam_unreachable();
    return cell;
}

LAM_INLINE void *lam_new_cell(size_t size, int holds_pointers) {
    if (size > LAM_INLINE_LIMIT) return lam_new_big(size, holds_pointers);
    size_t granules = size ? (size + LAM_GRANULE - 1) / LAM_GRANULE : 1;
    size_t rounded = granules * LAM_GRANULE;
    char *cell = lam_take_cell(&lam_cursors[2 * granules + (holds_pointers != 0)]);
    /* A stale pointer in the padding would keep garbage alive. */
    if (holds_pointers && size + sizeof(void *) <= rounded) ((void **)(cell + rounded))[-1] = 0;
    return cell;
}

/* A cell of constant size, not cleared. The caller fills every field before anything else allocates. */
LAM_INLINE void *lam_new(size_t size) { return lam_new_cell(size, 1); }

/* The same, for a cell in which the collector need not look. It may point into itself. */
LAM_INLINE void *lam_new_plain(size_t size) { return lam_new_cell(size, 0); }

/* A cleared array. `length` is not negative. */
void *lam_new_array(ptroff length, size_t element_size, int holds_pointers);

/* An array whose elements the caller fills before anything else allocates. `length` is not negative. */
LAM_INLINE void *lam_new_unfilled_array(ptroff length, size_t element_size, int holds_pointers) {
    if ((size_t)length >= LAM_INLINE_LIMIT) return lam_new_array(length, element_size, holds_pointers);
    /* Like any array, it has a byte to spare for a pointer to its end. */
    size_t size = (sizeof(struct lam_array) + (size_t)length * element_size + LAM_GRANULE) / LAM_GRANULE * LAM_GRANULE;
    if (size > LAM_INLINE_LIMIT) return lam_new_array(length, element_size, holds_pointers);
    struct lam_array *array = lam_new_cell(size, holds_pointers);
    if (holds_pointers) __builtin_memset((char *)array + size - LAM_GRANULE, 0, LAM_GRANULE);
    /* Generated code reads the length through a struct of its own. */
    __builtin_memcpy(array, &length, sizeof length);
    return array;
}

/* Cleared room for `count` elements, with no header. `count` is not negative. */
void *lam_new_zeroed(ptroff count, size_t size, int holds_pointers);

/* A string whose bytes the caller fills. `length` is from 0 to INT32_MAX. With the byte to spare, a pointer to the end
   of the bytes still keeps the string alive. */
LAM_INLINE struct string *lam_new_string(ptroff length) {
    struct string *s = lam_new_plain(sizeof(struct string) + (uint32_t)length + 1);
    s->len = (int)length;
    s->data = (char *)(s + 1);
    return s;
}

/* Follows each store of a reference into a cell that already existed. Any address will do, the stack's too.
   For a cell of up to LAM_INLINE_LIMIT bytes, one address in it stands for all of its fields. */
LAM_INLINE void lam_touch(const void *field) { lam_cards[(uint32_t)(uintptr_t)field >> LAM_CARD_SHIFT] = 1; }

void lam_touch_range(const void *start, size_t size);

LAM_INLINE double *lam_box_float(double value) {
    double *box = lam_new_plain(sizeof value);
    *box = value;
    return box;
}

LAM_INLINE void *lam_box_bytes(const void *value, size_t size, int holds_pointers) {
    return __builtin_memcpy(lam_new_cell(size, holds_pointers), value, size);
}

/* Has `closure`, a `struct lambda_exp *`, called with `object` once nothing else can reach that. A null or static
   object is ignored. Finalizers run only in `lam_collect` and in this function. */
void lam_finalize(void *object, void *closure);

#endif
