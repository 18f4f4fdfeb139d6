/* Twin of records.lam. */
#include <stdio.h>
#include <stdlib.h>

struct vec { double x, y; };
struct particle {
    struct vec at, speed;
    double mass;
    long bounces;
};

static const double STEP = 0.01;

static struct vec moved(struct vec from, struct vec by, double time) {
    return (struct vec){from.x + by.x * time, from.y + by.y * time};
}

static double energy(struct particle p) {
    return p.mass * (0.5 * (p.speed.x * p.speed.x + p.speed.y * p.speed.y) + 9.81 * p.at.y);
}

static struct particle start(long i) {
    return (struct particle){{i % 100, i % 37 + 1}, {i % 7 - 3, 0.0}, i % 5 + 1, 0};
}

static void advance(struct particle *all, long count) {
    for (long i = 0; i < count; i++) {
        all[i].speed.y -= 9.81 * STEP;
        all[i].at = moved(all[i].at, all[i].speed, STEP);
        if (all[i].at.y < 0.0 && all[i].speed.y < 0.0) {
            all[i].speed.y = -all[i].speed.y;
            all[i].bounces++;
        }
        if (all[i].at.x < 0.0 || all[i].at.x > 100.0) all[i].speed.x = -all[i].speed.x;
    }
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long count = atol(argv[1]), steps = atol(argv[2]);
    struct particle *all = malloc(count * sizeof *all);
    for (long i = 0; i < count; i++) all[i] = start(i);
    double total = 0.0;
    for (long step = 0; step < steps; step++) {
        advance(all, count);
        for (long i = 0; i < count; i++) total += energy(all[i]);
    }
    long bounces = 0;
    for (long i = 0; i < count; i++) bounces += all[i].bounces;
    printf("%ld %.3f\n", bounces, total / steps);
}
