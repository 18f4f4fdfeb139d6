#include "values.h"
#include <ctype.h>
#include <stdlib.h>

struct string *shout(struct string *text) {
    char bytes[32];
    for (int i = 0; i < text->len; i++) bytes[i] = (char)toupper((unsigned char)text->data[i]);
    return lam_string_from_bytes(bytes, (size_t)text->len);
}

void **reverse_triple(void **triple) {
    void *parts[] = {triple[2], lam_float_box(-*(double *)triple[1]), (void *)((ptroff)triple[0] + 1)};
    return lam_tuple_make(3, parts);
}

/* The payload that this makes is not behind its header, as one that Lam makes is. */
struct union_exp *grow(struct union_exp *shape) {
    switch (shape->sel) {
    case 0: return lam_union_make(1, lam_float_box(0.5));
    case 1: return lam_union_make(2, lam_tuple_make(2, (void *[]){(void *)1, shape->data}));
    default: return lam_union_make((ptroff)((void **)shape->data)[0] - 1, NULL);
    }
}

struct lam_list *with_total(struct lam_list *numbers) {
    ptroff total = 0;
    for (struct lam_list *rest = numbers; rest; rest = rest->tail) total += (ptroff)rest->head;
    return lam_list_prepend((void *)total, numbers);
}

struct lam_array *halves(struct lam_array *numbers) {
    struct lam_array *result = lam_array_make((size_t)numbers->length, sizeof(double), 0);
    const int16_t *from = lam_array_elements(numbers);
    double *to = lam_array_elements(result);
    for (ptroff i = 0; i < numbers->length; i++) to[i] = from[i] / 2.0;
    return result;
}

struct account *successor(struct account *account) {
    struct account *next = lam_allocate(sizeof *next);
    *next = (struct account){account->id + 1, account->balance, account->grade + 1, account->owner};
    account->balance = 0;
    account->owner = lam_string_from_c("nobody");
    return next;
}

ptroff legs_of(struct animal *animal) { return animal->legs; }

static void *apply_twice(void *closure, void *argument) {
    struct lambda_exp *function = closure;
    void *(*call)(void *, void *) = (void *(*)(void *, void *))function->fnc;
    return call(function->closure, call(function->closure, argument));
}

struct lambda_exp *twice(struct lambda_exp *function) {
    return lam_closure_make((void (*)(void))apply_twice, function);
}

static struct lam_list **unseen;

void keep(struct lam_list *words) {
    unseen = malloc(sizeof *unseen);
    *unseen = lam_retain(words);
}

struct lam_list *take_back(void) {
    struct lam_list *words = *unseen;
    lam_release(words);
    free(unseen);
    return words;
}
