/* Twin of examples/nbody.lam. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct body { double x, y, z, vx, vy, vz, mass; };

#define SOLAR_MASS (4 * M_PI * M_PI)
#define DAYS 365.24
#define BODY(x, y, z, vx, vy, vz, mass) {x, y, z, vx * DAYS, vy * DAYS, vz * DAYS, mass * SOLAR_MASS}

static void advance(struct body *bodies, long count, double dt) {
    for (long i = 0; i < count; i++) {
        struct body *a = &bodies[i];
        for (long j = i + 1; j < count; j++) {
            struct body *b = &bodies[j];
            double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
            double squared = dx * dx + dy * dy + dz * dz;
            double pull = dt / (squared * sqrt(squared));
            double on_a = b->mass * pull, on_b = a->mass * pull;
            a->vx -= dx * on_a;
            a->vy -= dy * on_a;
            a->vz -= dz * on_a;
            b->vx += dx * on_b;
            b->vy += dy * on_b;
            b->vz += dz * on_b;
        }
    }
    for (struct body *b = bodies; b < bodies + count; b++) {
        b->x += dt * b->vx;
        b->y += dt * b->vy;
        b->z += dt * b->vz;
    }
}

static double energy(const struct body *bodies, long count) {
    double total = 0;
    for (const struct body *a = bodies; a < bodies + count; a++) {
        total += 0.5 * a->mass * (a->vx * a->vx + a->vy * a->vy + a->vz * a->vz);
        for (const struct body *b = a + 1; b < bodies + count; b++) {
            double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
            total -= a->mass * b->mass / sqrt(dx * dx + dy * dy + dz * dz);
        }
    }
    return total;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    struct body bodies[] = {
        BODY(0, 0, 0, 0, 0, 0, 1),
        BODY(4.84143144246472082945, -1.16032004402742839362, -1.03622044471123109494e-1,
             1.66007664274403694959e-3, 7.69901118419740425025e-3, -6.90460016972063023554e-5,
             9.54791938424326609124e-4),
        BODY(8.34336671824457987790, 4.12479856412430479374, -4.03523417114321381099e-1,
             -2.76742510726862411081e-3, 4.99852801234917238946e-3, 2.30417297573763929463e-5,
             2.85885980666130812119e-4),
        BODY(12.8943695621391310164, -15.1111514016986312525, -2.23307578892655734264e-1,
             2.96460137564761618037e-3, 2.37847173959480950187e-3, -2.96589568540237556131e-5,
             4.36624404335156298062e-5),
        BODY(15.3796971148509165498, -25.9193146099879641146, 1.79258772950371181757e-1,
             2.68067772490389322511e-3, 1.62824170038242295431e-3, -9.51592254519715870971e-5,
             5.15138902046611451304e-5),
    };
    long count = sizeof bodies / sizeof *bodies;
    for (struct body *p = bodies + 1; p < bodies + count; p++) {
        bodies->vx -= p->vx * p->mass / SOLAR_MASS;
        bodies->vy -= p->vy * p->mass / SOLAR_MASS;
        bodies->vz -= p->vz * p->mass / SOLAR_MASS;
    }
    printf("%.9f\n", energy(bodies, count));
    for (long steps = atol(argv[1]); steps > 0; steps--) advance(bodies, count, 0.01);
    printf("%.9f\n", energy(bodies, count));
}
