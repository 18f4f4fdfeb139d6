#include "lam.h"

void set_text(void *target, ptroff n);
void set_caption(void *target, ptroff n);
void set_element(struct lam_array *target, ptroff n);
void set_through(struct string **target, ptroff n);
void set_in_second(struct lam_list *targets, ptroff n);
void set_in_holder(void *holder, ptroff n);
void set_second_part(void **target, ptroff n);
void set_head(struct lam_list *target, ptroff n);
