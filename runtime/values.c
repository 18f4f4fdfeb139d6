/* The functions of lam.h with which C makes and reads values, and those of them that the library needs too. */
#include <string.h>

#include "program.h"

/* ---- After `lam_set_roots` ---- */

static struct string *copy_bytes(const char *bytes, size_t length) {
    if (length > INT32_MAX) lam_out_of_memory();
    struct string *s = lam_new_string((ptroff)length);
    if (length) memcpy(s->data, bytes, length);
    return s;
}

struct string *lam_copy_c_text(const char *text) { return copy_bytes(text, strlen(text)); }

const char *lam_copy_as_c_text(struct string *s) {
    size_t length = (size_t)s->len;
    if (length && memchr(s->data, 0, length)) return NULL;
    char *copy = lam_new_plain(length + 1);
    if (length) memcpy(copy, s->data, length);
    copy[length] = 0;
    return copy;
}

/* ---- For C, which may fill in or change what it has made at any time. So those cells are watched. ---- */

/* As `lam_enter`, with a root for an argument that is read after allocating. The caller may hold no other copy. */
LAM_ALWAYS_INLINE struct lam_caller enter_with(const void *argument) {
    struct lam_caller caller = lam_enter();
    *lam_thread.roots++ = (void *)argument;
    return caller;
}

LAM_NOINLINE struct string *lam_string_from_bytes(const char *bytes, size_t length) {
    struct lam_caller caller = enter_with(bytes);
    struct string *s = copy_bytes(bytes, length);
    lam_leave(caller);
    return s;
}

struct string *lam_string_from_c(const char *text) { return lam_string_from_bytes(text, strlen(text)); }

LAM_NOINLINE const char *lam_string_for_c(struct string *s) {
    struct lam_caller caller = enter_with(s);
    const char *copy = lam_copy_as_c_text(s);
    lam_leave(caller);
    return copy;
}

static LAM_NOINLINE void *new_cell_slowly(size_t size, int holds_pointers) {
    struct lam_caller caller = lam_enter();
    void *cell = lam_new_cell(size, holds_pointers);
    lam_leave(caller);
    return cell;
}

/* The caller's frame counts as C's, so the collector sees the parts that are to go into the cell. */
LAM_ALWAYS_INLINE void *new_cell(size_t size, int holds_pointers) {
    if (lam_unlikely(lam_is_full(size, holds_pointers))) return new_cell_slowly(size, holds_pointers);
    return lam_new_quickly(size, holds_pointers);
}

LAM_NOINLINE void **lam_tuple_make(size_t count, void *const *parts) {
    /* The parts may be in memory that the collector does not see, such as a global. */
    struct lam_caller caller = lam_enter();
    void **tuple = lam_watch(lam_box_bytes(lam_get_roots(), parts, count * sizeof *parts, 1));
    lam_leave(caller);
    return tuple;
}

struct union_exp *lam_union_make(ptroff sel, void *data) {
    struct union_exp *cell = lam_watch(new_cell(sizeof *cell, 1));
    *cell = (struct union_exp){sel, data};
    return cell;
}

struct lam_list *lam_list_prepend(void *head, struct lam_list *tail) {
    struct lam_list *cell = lam_watch(new_cell(sizeof *cell, 1));
    *cell = (struct lam_list){head, tail};
    return cell;
}

double *lam_float_box(double value) {
    double *box = new_cell(sizeof *box, 0);
    *box = value;
    return box;
}

struct lambda_exp *lam_closure_make(void (*fnc)(void), void *closure) {
    struct lambda_exp *cell = lam_watch(new_cell(sizeof *cell, 1));
    *cell = (struct lambda_exp){(void *)fnc, closure};
    return cell;
}

LAM_NOINLINE struct lam_array *lam_array_make(size_t length, size_t element_size, int holds_pointers) {
    if (length > INTPTR_MAX) lam_out_of_memory();
    struct lam_caller caller = lam_enter();
    struct lam_array *array = lam_new_array((ptroff)length, element_size, holds_pointers);
    lam_leave(caller);
    return holds_pointers ? lam_watch(array) : array;
}

LAM_NOINLINE void *lam_allocate(size_t size) {
    struct lam_caller caller = lam_enter();
    void *cell = lam_new_zeroed(1, size, 1);
    lam_leave(caller);
    return cell;
}

LAM_NOINLINE void lam_collect(void) {
    struct lam_caller caller = lam_enter();
    lam_collect_now();
    lam_leave(caller);
}
