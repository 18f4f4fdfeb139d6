/* Growing arrays outside the heap. */
#ifndef LAM_ADDRESSES_H
#define LAM_ADDRESSES_H

#include "program.h"

/* Gives an array of `length` items back, moved if need be, with room for one more. */
static inline void *with_room(void *items, size_t length, size_t *capacity, size_t item_size) {
    if (length < *capacity) return items;
    *capacity = 2 * *capacity + 16;
    return lam_resize(items, *capacity, item_size);
}

static inline void push_address(struct lam_addresses *list, void *address) {
    list->items = with_room(list->items, list->length, &list->capacity, sizeof address);
    list->items[list->length++] = address;
}

/* Null when there is none left. */
static inline void *pop_address(struct lam_addresses *list) {
    return list->length ? list->items[--list->length] : NULL;
}

#endif
