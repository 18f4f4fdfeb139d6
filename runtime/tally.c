/* The tally: a hash table with linear probing, at most half full. */
#include "lam_tally.h"

#include <stdlib.h>
#include <string.h>

#include "program.h"

#define SMALLEST_CAPACITY 64

static size_t home(const struct lam_tally *tally, const void *address) {
    return (size_t)lam_hash_word(0, (ptroff)address) & (tally->capacity - 1);
}

/* The entry that holds the address, or else the unused one where it belongs. */
static struct lam_tally_entry *find(const struct lam_tally *tally, const void *address) {
    size_t at = home(tally, address);
    while (tally->entries[at].count && tally->entries[at].address != address) at = (at + 1) & (tally->capacity - 1);
    return &tally->entries[at];
}

static void resize(struct lam_tally *tally, size_t capacity) {
    struct lam_tally old = *tally;
    tally->capacity = capacity;
    tally->entries = memset(lam_resize(NULL, capacity, sizeof *old.entries), 0, capacity * sizeof *old.entries);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.entries[at].count) *find(tally, old.entries[at].address) = old.entries[at];
    free(old.entries);
}

size_t lam_tally_add(struct lam_tally *tally, const void *address) {
    if (2 * tally->length >= tally->capacity) resize(tally, tally->capacity ? 2 * tally->capacity : SMALLEST_CAPACITY);
    struct lam_tally_entry *entry = find(tally, address);
    entry->address = address;
    tally->length += !entry->count;
    return ++entry->count;
}

int lam_tally_has(const struct lam_tally *tally, const void *address) {
    return tally->length && find(tally, address)->count;
}

void lam_tally_subtract(struct lam_tally *tally, const void *address) {
    if (!tally->length) return;
    struct lam_tally_entry *entry = find(tally, address);
    if (!entry->count || --entry->count) return;

    /* Later entries that probed past this one move back, so that no search ends early at the hole. */
    size_t mask = tally->capacity - 1, hole = (size_t)(entry - tally->entries);
    for (size_t at = (hole + 1) & mask; tally->entries[at].count; at = (at + 1) & mask) {
        if (((at - home(tally, tally->entries[at].address)) & mask) < ((at - hole) & mask)) continue;
        tally->entries[hole] = tally->entries[at];
        hole = at;
    }
    tally->entries[hole] = (struct lam_tally_entry){0};
    tally->length--;
    if (8 * tally->length < tally->capacity && tally->capacity > SMALLEST_CAPACITY)
        resize(tally, tally->capacity / 2);
}
