/* The C that random programs call. foreign.rs declares it in Lam, and evaluate/foreign.rs says what it must do. */
#ifndef FOREIGN_H
#define FOREIGN_H

#include <stdlib.h>
#include <string.h>
#include "lam.h"

/* Some functions may be inlined into generated code. These keep a C frame of their own. */
#define OWN_FRAME static __attribute__((noinline, unused))

/* Travels in one integer register and one floating-point register. */
struct c_pair { ptroff whole; double real; };
/* Too large for registers. */
struct c_triple { int8_t first; ptroff second; float third; ptroff unused; };

#define c_xor(a, b) ((a) ^ (b))

OWN_FRAME int16_t c_narrow_sum(int8_t a, uint16_t b, int32_t c) { return (int16_t)(a + b + (ptroff)c); }

static inline struct c_pair c_pair_negated(struct c_pair pair) { return (struct c_pair){~pair.whole, -pair.real}; }

OWN_FRAME struct c_triple c_triple_of(struct c_pair pair) {
    return (struct c_triple){(int8_t)pair.whole, pair.whole, (float)pair.real, 0};
}

OWN_FRAME struct c_pair c_pair_of(struct c_triple triple) {
    return (struct c_pair){triple.first ^ triple.second, triple.third};
}

/* During the callbacks, this pointer into the array may be the only reference to it. */
static inline ptroff c_fold(const ptroff *items, ptroff count, ptroff (*step)(ptroff, ptroff)) {
    ptroff total = 0;
    for (ptroff at = 0; at < count; at++) total = step(total, items[at]);
    return total;
}

/* The same for the copy of a string that ends in a NUL. */
OWN_FRAME ptroff c_fold_text(const char *text, ptroff (*step)(ptroff, ptroff)) {
    ptroff total = 0;
    for (; *text; text++) total = step(total, (unsigned char)*text);
    return total;
}

static inline void *call_closure(struct lambda_exp *closure, ptroff argument) {
    return ((void *(*)(void *, void *))closure->fnc)(closure->closure, (void *)argument);
}

/* Only a local variable of C holds the copy while the callback runs. */
OWN_FRAME struct string *c_copy_across(struct string *text, ptroff (*step)(ptroff, ptroff)) {
    struct string *copy = lam_string_from_bytes(text->data, (size_t)text->len);
    step(0, copy->len);
    return copy;
}

/* The list of make(count - 1) down to make(0). Only C holds it while it grows. */
static inline struct lam_list *c_collect(ptroff count, struct lambda_exp *make) {
    struct lam_list *list = NULL;
    for (ptroff at = 0; at < count; at++) list = lam_list_prepend(call_closure(make, at), list);
    return list;
}

/* Stores young strings in an array that has grown old, with no write barrier. */
OWN_FRAME void c_fill(struct lam_array *array, struct lambda_exp *make) {
    void **items = lam_array_elements(array);
    for (ptroff at = 0; at < array->length; at++) items[at] = call_closure(make, at);
}

#endif
