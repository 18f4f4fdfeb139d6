/* The cell of a string that shares the bytes of another. */
#ifndef LAM_PRIVATE_SHARED_PART_H
#define LAM_PRIVATE_SHARED_PART_H

#include "lam_layouts.h"

struct shared_part {
    struct lam_string string;
    /* Points at `lam_shared_part_mark`, which tells this from a cell that C made. */
    const char *mark;
    /* A copy with a NUL after it, once C has needed one: see c_strings.c. */
    const char *terminated;
};

extern const char lam_shared_part_mark;

#endif
