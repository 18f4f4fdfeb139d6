/* Allocation and the write barrier, as generated code uses them. docs/runtime.md explains the heap. */
#ifndef LAM_HEAP_H
#define LAM_HEAP_H

#include "lam_roots.h"

/* ---- Cells. None is cleared: the caller fills every field before anything else allocates. ---- */

LAM_INLINE size_t lam_granules(size_t size) { return size ? (size + LAM_GRANULE - 1) / LAM_GRANULE : 1; }

LAM_INLINE struct lam_cursor *lam_cursor_for(size_t size, int holds_pointers) {
    return &lam_cursors[2 * lam_granules(size) + (holds_pointers != 0)];
}

/* The next cell of a cursor that has one. */
LAM_INLINE char *lam_take_cell(struct lam_cursor *cursor) {
    unsigned long long next = cursor->next;
    cursor->next = next + 1;
    char *cell = (char *)(uintptr_t)(cursor->base + cursor->offsets[next]);
    /* Or the compiler addresses each field from the base and the offset, which takes two registers. */
    __asm__("" : "+r"(cell));
    if (!cell) lam_unreachable();
    return cell;
}

/* Whether the next cell of a size needs the runtime, which may collect. */
LAM_INLINE int lam_is_full(size_t size, int holds_pointers) {
    if (size > LAM_INLINE_LIMIT) return 1;
    struct lam_cursor *cursor = lam_cursor_for(size, holds_pointers);
    return !cursor->offsets[cursor->next];
}

/* A cell of a size that is not full. */
LAM_INLINE void *lam_new_quickly(size_t size, int holds_pointers) {
    size_t rounded = lam_granules(size) * LAM_GRANULE;
    char *cell = lam_take_cell(lam_cursor_for(size, holds_pointers));
    /* A stale pointer in the padding would keep garbage alive. */
    if (holds_pointers && size + sizeof(void *) <= rounded) ((void **)(cell + rounded))[-1] = 0;
    return cell;
}

/* A cell of any size, after a collection if one is due. The slots below `roots` are in use. */
__attribute__((returns_nonnull)) void *lam_new_slowly(void **roots, size_t size, int holds_pointers);

/* `roots` is evaluated only on the slow path, so the stores that it makes cost nothing on the other. Without
   optimisation, one call is less to compile. */
#ifdef __OPTIMIZE__
#define lam_make_cell(size, holds_pointers, roots)                                              \
    (lam_unlikely(lam_is_full(size, holds_pointers)) ? lam_new_slowly(roots, size, holds_pointers) \
                                                     : lam_new_quickly(size, holds_pointers))
#else
#define lam_make_cell(size, holds_pointers, roots) lam_new_with_roots(roots, size, holds_pointers)
#endif

LAM_INLINE void *lam_new_with_roots(void **roots, size_t size, int holds_pointers) {
    if (lam_unlikely(lam_is_full(size, holds_pointers))) return lam_new_slowly(roots, size, holds_pointers);
    return lam_new_quickly(size, holds_pointers);
}

/* For generated code. The collector does not look in a plain cell, though it may point into itself. */
#define lam_make(size, roots) lam_make_cell(size, 1, roots)
#define lam_make_plain(size, roots) lam_make_cell(size, 0, roots)
/* For a new cell with gaps between its fields, whose old bytes could spell an address. */
#define lam_clear_padding(cell) __builtin_memset(cell, 0, sizeof *(cell))
#define lam_must_refill(size) lam_unlikely(lam_is_full(size, 1))
#define lam_must_refill_plain(size) lam_unlikely(lam_is_full(size, 0))

/* For the runtime. These, and the arrays and strings below, come after `lam_set_roots`. */
LAM_INLINE void *lam_new_cell(size_t size, int holds_pointers) {
    return lam_make_cell(size, holds_pointers, lam_get_roots());
}

LAM_INLINE void *lam_new(size_t size) { return lam_new_cell(size, 1); }
LAM_INLINE void *lam_new_plain(size_t size) { return lam_new_cell(size, 0); }

/* The answer never changes while the object is alive. */
__attribute__((const)) int lam_is_in_heap(const void *object);

/* ---- Arrays and strings ---- */

/* A cleared array. `length` is not negative. */
void *lam_new_array(ptroff length, size_t element_size, int holds_pointers);

/* An array whose elements the caller fills before anything else allocates. `length` is not negative.
   It may have no byte to spare, so a pointer to the end of its elements does not keep it alive. */
LAM_INLINE void *lam_new_unfilled_array(ptroff length, size_t element_size, int holds_pointers) {
    if ((size_t)length >= LAM_INLINE_LIMIT) return lam_new_array(length, element_size, holds_pointers);
    size_t size = lam_granules(sizeof(struct lam_array) + (size_t)length * element_size) * LAM_GRANULE;
    if (size > LAM_INLINE_LIMIT) return lam_new_array(length, element_size, holds_pointers);
    struct lam_array *array = lam_new_cell(size, holds_pointers);
    if (holds_pointers) __builtin_memset((char *)array + size - LAM_GRANULE, 0, LAM_GRANULE);
    /* Generated code reads the length through a struct of its own. */
    __builtin_memcpy(array, &length, sizeof length);
    return array;
}

/* Cleared room for `count` elements, with no header, that C may store in. `count` is not negative. */
void *lam_new_zeroed(ptroff count, size_t size, int holds_pointers);

/* A string whose bytes the caller fills. `length` is from 0 to INT32_MAX. With the byte to spare, a pointer to the end
   of the bytes still keeps the string alive, and c_strings.c has room for a NUL. */
LAM_INLINE struct lam_string *lam_new_string(ptroff length) {
    struct lam_string *s = lam_new_plain(sizeof(struct lam_string) + (uint32_t)length + 1);
    s->len = (int)length;
    s->data = (char *)(s + 1);
    return s;
}

/* ---- The write barrier ---- */

/* Follows each store of a reference into a cell that already existed. Any address will do, the stack's too.
   For a cell of up to LAM_INLINE_LIMIT bytes, one address in it stands for all of its fields. */
LAM_INLINE void lam_touch(const void *field) {
    lam_racy_store(lam_cards[(uint32_t)(uintptr_t)field >> LAM_CARD_SHIFT], 1);
}

/* Comes before such a store, so that no other thread can see the reference before the fields of its cell. */
#if defined(LAM_ONE_THREAD)
#define lam_order_stores() ((void)0)
#elif defined(__x86_64__)
#define lam_order_stores() __asm__ volatile("" ::: "memory")
#elif defined(__aarch64__)
#define lam_order_stores() __asm__ volatile("dmb ishst" ::: "memory")
#else
#define lam_order_stores() __atomic_thread_fence(__ATOMIC_RELEASE)
#endif

void lam_touch_range(const void *start, size_t size);

/* Notes a new cell that C may store references in, with no barrier. Gives the cell. */
__attribute__((returns_nonnull)) void *lam_watch(void *cell);

/* Comes before C is given a pointer to references, beside other threads. While C moves them about, as `qsort` does, one
   may be nowhere that the collector looks. So this roots a copy of their cell, and gives the next free slot. */
void **lam_root_copy(void **roots, const void *references);

/* ---- Boxes ---- */

LAM_INLINE double *lam_box_float(void **roots, double value) {
    double *box = lam_make_plain(sizeof value, roots);
    *box = value;
    return box;
}

LAM_INLINE float *lam_box_f32(void **roots, float value) {
    float *box = lam_make_plain(sizeof value, roots);
    *box = value;
    return box;
}

/* A box for a C struct, whose words are roots meanwhile if it holds pointers. */
LAM_INLINE void *lam_box_bytes(void **roots, const void *value, size_t size, int holds_pointers) {
    size_t rooted = holds_pointers ? size : 0;
    __builtin_memcpy(roots, value, rooted);
    return __builtin_memcpy(lam_make_cell(size, holds_pointers, roots + rooted / sizeof *roots), value, size);
}

/* Boxes that last only until the callee has copied them, for the argument at `place`. */
LAM_INLINE double *lam_pass_float(int place, double value) {
    lam_thread.float_boxes[place] = value;
    return &lam_thread.float_boxes[place];
}

LAM_INLINE float *lam_pass_f32(int place, float value) {
    lam_thread.f32_boxes[place] = value;
    return &lam_thread.f32_boxes[place];
}

/* A box for a result, which lasts only until the caller has copied it. */
#define lam_lend(type, ...)                                                       \
    (__extension__({                                                              \
        type lam_lent = __VA_ARGS__;                                              \
        _Static_assert(sizeof lam_lent <= sizeof lam_thread.result_box, "room");  \
        __builtin_memcpy(&lam_thread.result_box, &lam_lent, sizeof lam_lent);     \
    }))

/* ---- Collecting. Both come after `lam_set_roots`. ---- */

/* What `lam_collect` does for C. */
void lam_collect_now(void);

/* Has `closure`, a `struct lambda_exp *`, called with `object` once nothing else can reach that. A null or static
   object is ignored. Finalizers run only in `lam_collect_now` and in this function. */
void lam_finalize(void *object, void *closure);

#endif
