#include "reader.h"

void bump_first(void *items) {
    ptroff **structs = (ptroff **)((struct lam_array *)items + 1);
    structs[0][0]++;
}

ptroff read_pair(struct lam_list *pairs) {
    void **pair = pairs->head;
    struct union_exp *option = pair[1];
    return (ptroff)pair[0] + (ptroff)option->data;
}

_Bool second_flag(struct lam_array *flags) { return ((ptroff *)(flags + 1))[1] == 1; }

ptroff read_record(const void *record) {
    void **tuple = *(void **const *)record;
    return (ptroff)tuple[1];
}
