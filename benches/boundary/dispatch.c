/* Twin of dispatch.lam, with method tables written out. */
#include <stdio.h>
#include <stdlib.h>

struct step {
    const struct methods *methods;
    long amount;
};

struct methods {
    long (*apply)(const struct step *, long);
};

static long add(const struct step *step, long total) { return total + step->amount; }
static long flip(const struct step *step, long total) { return total ^ step->amount; }
static long subtract(const struct step *step, long total) { return total - step->amount / 2; }

static const struct methods classes[] = {{add}, {flip}, {subtract}};

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long count = atol(argv[1]), rounds = atol(argv[2]), total = 0;
    struct step **steps = calloc(count, sizeof *steps);
    for (long i = 0; i < count; i++) {
        steps[i] = malloc(sizeof **steps);
        *steps[i] = (struct step){&classes[i % 3], i};
    }
    for (long round = 0; round < rounds; round++)
        for (long i = 0; i < count; i++) total = steps[i]->methods->apply(steps[i], total);
    printf("%ld\n", total);
}
