/* The functions of lam.h with which C makes and reads values. */
#include <string.h>

#include "program.h"

struct string *lam_string_from_bytes(const char *bytes, size_t length) {
    if (length > INT32_MAX) lam_out_of_memory();
    struct string *s = lam_new_string((ptroff)length);
    if (length) memcpy(s->data, bytes, length);
    return s;
}

struct string *lam_string_from_c(const char *text) { return lam_string_from_bytes(text, strlen(text)); }

const char *lam_string_for_c(struct string *s) {
    size_t length = (size_t)s->len;
    if (length && memchr(s->data, 0, length)) return NULL;
    char *copy = lam_new_plain(length + 1);
    if (length) memcpy(copy, s->data, length);
    copy[length] = 0;
    return copy;
}

void **lam_tuple_make(size_t count, void *const *parts) { return lam_box_bytes(parts, count * sizeof *parts, 1); }

struct union_exp *lam_union_make(ptroff sel, void *data) {
    struct union_exp *cell = lam_new(sizeof *cell);
    *cell = (struct union_exp){sel, data};
    return cell;
}

struct lam_list *lam_list_prepend(void *head, struct lam_list *tail) {
    struct lam_list *cell = lam_new(sizeof *cell);
    *cell = (struct lam_list){head, tail};
    return cell;
}

double *lam_float_box(double value) { return lam_box_float(value); }

struct lambda_exp *lam_closure_make(void (*fnc)(void), void *closure) {
    struct lambda_exp *cell = lam_new(sizeof *cell);
    *cell = (struct lambda_exp){(void *)fnc, closure};
    return cell;
}

struct lam_array *lam_array_make(size_t length, size_t element_size, int holds_pointers) {
    if (length > INTPTR_MAX) lam_out_of_memory();
    return lam_new_array((ptroff)length, element_size, holds_pointers);
}

void *lam_allocate(size_t size) { return lam_new_zeroed(1, size, 1); }
