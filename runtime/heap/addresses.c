/* Growing arrays outside the heap. */

/* Gives an array of `length` items back, moved if need be, with room for one more. */
static void *with_room(void *items, size_t length, size_t *capacity, size_t item_size) {
    if (length < *capacity) return items;
    *capacity = 2 * *capacity + 16;
    return lam_resize(items, *capacity, item_size);
}

/* Empty when zeroed. */
struct addresses {
    void **items;
    size_t length, capacity;
};

static void push_address(struct addresses *list, void *address) {
    list->items = with_room(list->items, list->length, &list->capacity, sizeof address);
    list->items[list->length++] = address;
}

/* Null when there is none left. */
static void *pop_address(struct addresses *list) { return list->length ? list->items[--list->length] : NULL; }
