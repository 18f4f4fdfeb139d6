/* Makes strings that cannot be read past their end. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lam.h"

static struct string *at_edge_of_memory(struct string *s) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) abort();
    struct string *copy = (struct string *)pages;
    *copy = (struct string){s->len, pages + page - s->len};
    memcpy(copy->data, s->data, (size_t)s->len);
    return copy;
}
