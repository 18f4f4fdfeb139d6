#include "stores.h"

#include <stdio.h>

struct label {
    ptroff width;
    struct string *text;
};

struct button {
    void *methods;
    struct string *title, *caption;
};

static struct string *numbered(ptroff n) {
    char text[32];
    snprintf(text, sizeof text, "from C %d", (int)n);
    return lam_string_from_c(text);
}

void set_text(void *target, ptroff n) { ((struct label *)target)->text = numbered(n); }
void set_caption(void *target, ptroff n) { ((struct button *)target)->caption = numbered(n); }
void set_through(struct string **target, ptroff n) { target[99] = numbered(n); }
void set_element(struct lam_array *target, ptroff n) { set_through(lam_array_elements(target), n); }

void set_in_second(struct lam_list *targets, ptroff n) {
    struct lam_list *second = targets->tail;
    set_text(second->head, n);
}

void set_in_holder(void *holder, ptroff n) { set_text(*(void **)holder, n); }
void set_second_part(void **target, ptroff n) { target[1] = numbered(n); }
void set_head(struct lam_list *target, ptroff n) { target->head = numbered(n); }
