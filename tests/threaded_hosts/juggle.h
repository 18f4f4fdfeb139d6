/* Takes the references out of an array, and puts them back in the other order once `*has_collected` is set. */
#include <stdlib.h>
#include <unistd.h>

#include "lam.h"

struct entry {
    struct string *name;
};

static inline void juggle(struct entry *items, ptroff count, ptroff *has_taken, ptroff *has_collected) {
    struct entry *aside = malloc((size_t)count * sizeof *aside);
    for (ptroff i = 0; i < count; i++) {
        aside[i] = items[i];
        items[i].name = NULL;
    }
    __atomic_store_n(has_taken, 1, __ATOMIC_SEQ_CST);
    while (!__atomic_load_n(has_collected, __ATOMIC_SEQ_CST)) usleep(1000);
    for (ptroff i = 0; i < count; i++) items[i] = aside[count - 1 - i];
    free(aside);
}
