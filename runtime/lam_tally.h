/* A count for each of a set of addresses, kept outside the collected heap. */
#ifndef LAM_TALLY_H
#define LAM_TALLY_H

#include <stddef.h>

struct lam_tally_entry {
    const void *address;
    size_t count;
};

/* Empty when zeroed. An unused entry is all zeros. */
struct lam_tally {
    struct lam_tally_entry *entries;
    size_t capacity, length;
};

/* Adds one to the count of an address that is not null, and gives the new count. */
size_t lam_tally_add(struct lam_tally *tally, const void *address);
int lam_tally_has(const struct lam_tally *tally, const void *address);
/* Takes one from the count of an address, unless it is zero. */
void lam_tally_subtract(struct lam_tally *tally, const void *address);

#endif
