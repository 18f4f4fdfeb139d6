/* The functions of lam.h with which C makes and reads values, and those of them that the library needs too. */
#include <string.h>

#include "lam_guest.h"
#include "program.h"
#include "world.h"

/* ---- After `lam_set_roots` ---- */

struct lam_string *lam_copy_c_bytes(const char *bytes, size_t length) {
    if (length > INT32_MAX) lam_out_of_memory();
    struct lam_string *s = lam_new_string((ptroff)length);
    if (length) memcpy(s->data, bytes, length);
    return s;
}

struct lam_string *lam_copy_c_text(const char *text) { return lam_copy_c_bytes(text, strlen(text)); }

/* ---- For C, which may fill in or change what it has made at any time. So those cells are watched. ---- */

/* As `lam_enter`, with a root for an argument that is read after allocating. The caller may hold no other copy. */
LAM_ALWAYS_INLINE struct lam_caller enter_with(const void *argument) {
    struct lam_caller caller = lam_enter();
    *lam_thread.roots++ = (void *)argument;
    return caller;
}

static void *leave_with(struct lam_caller caller, const void *result) {
    lam_pin(result);
    lam_leave(caller);
    return (void *)result;
}

LAM_NOINLINE struct lam_string *lam_string_from_bytes(const char *bytes, size_t length) {
    struct lam_caller caller = enter_with(bytes);
    return leave_with(caller, lam_copy_c_bytes(bytes, length));
}

struct lam_string *lam_string_from_c(const char *text) { return lam_string_from_bytes(text, strlen(text)); }

LAM_NOINLINE const char *lam_string_for_c(struct lam_string *s) {
    struct lam_caller caller = enter_with(s);
    return leave_with(caller, lam_holds_nul(s) ? NULL : lam_copy_with_nul(s));
}

/* A copy of bytes that may be in memory which the collector does not see, such as a global. */
static LAM_NOINLINE void *new_copy_slowly(const void *bytes, size_t size, int holds_pointers) {
    struct lam_caller caller = lam_enter();
    void *cell = lam_box_bytes(lam_get_roots(), bytes, size, holds_pointers);
    return leave_with(caller, holds_pointers ? lam_watch(cell) : cell);
}

/* With no other thread, a cell that needs no collection needs no gate either. */
LAM_ALWAYS_INLINE void *new_copy(const void *bytes, size_t size, int holds_pointers) {
    int is_alone = lam_possible_threads == LAM_MAIN_THREAD_ONLY && lam_this_thread;
    if (!is_alone || lam_is_full(size, holds_pointers)) return new_copy_slowly(bytes, size, holds_pointers);
    void *cell = memcpy(lam_new_quickly(size, holds_pointers), bytes, size);
    return holds_pointers ? lam_watch(cell) : cell;
}

void **lam_tuple_make(size_t count, void *const *parts) { return new_copy_slowly(parts, count * sizeof *parts, 1); }

struct union_exp *lam_union_make(ptroff sel, void *data) {
    return new_copy(&(struct union_exp){sel, data}, sizeof(struct union_exp), 1);
}

struct lam_list *lam_list_prepend(void *head, struct lam_list *tail) {
    return new_copy(&(struct lam_list){head, tail}, sizeof(struct lam_list), 1);
}

double *lam_float_box(double value) { return new_copy(&value, sizeof value, 0); }

struct lambda_exp *lam_closure_make(void (*fnc)(void), void *closure) {
    return new_copy(&(struct lambda_exp){(void *)fnc, closure}, sizeof(struct lambda_exp), 1);
}

LAM_NOINLINE struct lam_array *lam_array_make(size_t length, size_t element_size, int holds_pointers) {
    if (length > INTPTR_MAX) lam_out_of_memory();
    struct lam_caller caller = lam_enter();
    struct lam_array *array = lam_new_array((ptroff)length, element_size, holds_pointers);
    return leave_with(caller, holds_pointers ? lam_watch(array) : array);
}

LAM_NOINLINE void *lam_allocate(size_t size) {
    struct lam_caller caller = lam_enter();
    return leave_with(caller, lam_new_zeroed(1, size, 1));
}

LAM_NOINLINE void lam_collect(void) {
    struct lam_caller caller = lam_enter();
    lam_collect_now();
    lam_leave(caller);
}
