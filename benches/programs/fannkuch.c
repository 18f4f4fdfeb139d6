/* Twin of examples/fannkuch.lam. */
#include <stdio.h>
#include <stdlib.h>

static long count_flips(long size, const long *order, long *stack) {
    for (long i = 0; i < size; i++) stack[i] = order[i];
    long flips = 0;
    for (; stack[0] != 0; flips++) {
        for (long low = 0, high = stack[0]; low < high; low++, high--) {
            long held = stack[low];
            stack[low] = stack[high];
            stack[high] = held;
        }
    }
    return flips;
}

static int next_order(long size, long *order, long *turns) {
    for (long last = 1; last < size; last++) {
        long first = order[0];
        for (long i = 0; i < last; i++) order[i] = order[i + 1];
        order[last] = first;
        if (++turns[last] <= last) return 1;
        turns[last] = 0;
    }
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long size = atol(argv[1]);
    long *order = calloc(size, sizeof *order), *stack = calloc(size, sizeof *stack);
    long *turns = calloc(size, sizeof *turns);
    for (long i = 0; i < size; i++) order[i] = i;
    long checksum = 0, most = 0, sign = 1;
    do {
        long flips = count_flips(size, order, stack);
        checksum += sign * flips;
        if (flips > most) most = flips;
        sign = -sign;
    } while (next_order(size, order, turns));
    printf("%ld\nPfannkuchen(%ld) = %ld\n", checksum, size, most);
}
