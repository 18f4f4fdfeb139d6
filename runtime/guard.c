/* The slow paths of lam_guard.h. */
#include "lam_guard.h"

#include "addresses.h"

void lam_guard_grow_list(void) {
    struct lam_addresses *list = &lam_thread.looped_over;
    list->items = with_room(list->items, list->length, &list->capacity, sizeof *list->items);
}

ptroff lam_guard_find(void *container) {
    const struct lam_addresses *list = &lam_thread.looped_over;
    for (size_t place = (size_t)lam_guard_of(container) - 1; place < list->length; place++)
        if (list->items[place] == container) return (ptroff)place;
    return -1;
}

void lam_guard_remove(void *cell) {
    struct lam_addresses *list = &lam_thread.looped_over;
    size_t end = list->length;
    while (end && list->items[end - 1] != cell) end--;
    if (end) list->items[end - 1] = NULL;
    while (list->length && !list->items[list->length - 1]) list->length--;
}

ptroff lam_guard_judge(void *container) {
    ptroff guard = lam_guard_of(container);
    if (guard < 0) return guard == lam_own_mark() ? LAM_MAY_CHANGE : LAM_HAS_OTHER_WRITER;
    return lam_guard_find(container) < 0 ? LAM_MAY_CHANGE : LAM_IS_IN_LOOP;
}
