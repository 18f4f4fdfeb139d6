/* Calls the function of exported.lam, or of its twin, many times. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int64_t combine(int64_t total, int64_t item);

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int64_t count = atol(argv[1]), total = 0;
    for (int64_t i = 0; i < count; i++) total = combine(total, i);
    printf("%" PRId64 "\n", total);
}
