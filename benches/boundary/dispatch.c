/* Twin of dispatch.lam. It switches on a tag, which in C is much faster than calling through a table of functions. */
#include <stdio.h>
#include <stdlib.h>

struct step {
    enum kind { ADDING, FLIPPING, SUBTRACTING } kind;
    long amount;
};

static long apply(const struct step *step, long total) {
    switch (step->kind) {
    case ADDING: return total + step->amount;
    case FLIPPING: return total ^ step->amount;
    default: return total - step->amount / 2;
    }
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long count = atol(argv[1]), rounds = atol(argv[2]), total = 0;
    struct step **steps = calloc(count, sizeof *steps);
    for (long i = 0; i < count; i++) {
        steps[i] = malloc(sizeof **steps);
        *steps[i] = (struct step){i % 3, i};
    }
    for (long round = 0; round < rounds; round++)
        for (long i = 0; i < count; i++) total = apply(steps[i], total);
    printf("%ld\n", total);
}
