/* See callee.h. */
#include "callee.h"

int64_t mix(int64_t total, int64_t item) { return total + (item ^ 5); }

int64_t fold_up_to(int64_t count, int64_t (*combine)(int64_t, int64_t)) {
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++) total = combine(total, i);
    return total;
}

int64_t byte_at(const unsigned char *bytes, int64_t length, int64_t turn) { return bytes[length - 1 - (turn & 255)]; }
