#include "lam.h"

/* Adds one to the first field of the first struct in an array. */
void bump_first(void *items);
/* The sum of the two numbers in the first `[n, Some[m]]` of a list. */
ptroff read_pair(struct lam_list *pairs);
/* The second element of an array of `bool`. */
_Bool second_flag(struct lam_array *flags);
/* The second part of the tuple that a record starts with. */
ptroff read_record(const void *record);
