/* Twin of calls.lam. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "callee.h"

#define LENGTH 1600000

static int64_t combine(int64_t total, int64_t item) { return total + (item ^ 3); }

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int64_t count = atol(argv[2]), total = 0;
    if (strcmp(argv[1], "callback") == 0) {
        total = fold_up_to(count, combine);
    } else if (strcmp(argv[1], "string") == 0) {
        unsigned char *text = malloc(LENGTH);
        if (!text) return 1;
        memset(text, 'a', LENGTH);
        for (int64_t i = 0; i < count; i++) total += byte_at(text, LENGTH, i);
    } else {
        for (int64_t i = 0; i < count; i++) total = mix(total, i);
    }
    printf("%" PRId64 "\n", total);
}
