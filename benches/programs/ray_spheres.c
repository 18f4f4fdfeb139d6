/* Twin of ray_spheres.lam. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { double x, y, z; } vector;
typedef struct { vector centre; double radius; } sphere;

static vector add(vector a, vector b) { return (vector){a.x + b.x, a.y + b.y, a.z + b.z}; }
static vector subtract(vector a, vector b) { return (vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static vector scale(vector a, double k) { return (vector){a.x * k, a.y * k, a.z * k}; }
static double dot(vector a, vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static vector unit(vector a) { return scale(a, 1 / sqrt(dot(a, a))); }

#define FAR 1e30
#define SPHERES 16

static double distance_to(const sphere *s, vector origin, vector direction) {
    vector offset = subtract(s->centre, origin);
    double along = dot(offset, direction);
    double inside = along * along - dot(offset, offset) + s->radius * s->radius;
    if (inside < 0) return FAR;
    double distance = along - sqrt(inside);
    return distance > 1e-6 ? distance : FAR;
}

static vector trace(const sphere *scene, vector origin, vector direction, int bounces) {
    double nearest = FAR;
    int hit = -1;
    for (int i = 0; i < SPHERES; i++) {
        double distance = distance_to(&scene[i], origin, direction);
        if (distance < nearest) {
            nearest = distance;
            hit = i;
        }
    }
    if (hit < 0 || bounces == 0) return scale((vector){0.5, 0.7, 1}, 0.5 + 0.5 * direction.y);
    vector point = add(origin, scale(direction, nearest));
    vector normal = unit(subtract(point, scene[hit].centre));
    vector mirrored = subtract(direction, scale(normal, 2 * dot(direction, normal)));
    vector own = scale(add(normal, (vector){1, 1, 1}), 0.2);
    return add(own, scale(trace(scene, point, mirrored, bounces - 1), 0.6));
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    long size = atol(argv[1]);
    sphere scene[SPHERES];
    for (int i = 0; i < SPHERES; i++) scene[i] = (sphere){{i % 4 - 1.5, i / 4 - 1.5, 4 + 0.3 * (i % 3)}, 0.45};
    vector eye = {0, 0, 0}, total = {0, 0, 0};
    for (long row = 0; row < size; row++) {
        for (long column = 0; column < size; column++) {
            vector direction = unit((vector){(double)column / size - 0.5, (double)row / size - 0.5, 1});
            total = add(total, trace(scene, eye, direction, 4));
        }
    }
    vector mean = scale(total, 1.0 / (size * size));
    printf("%.6f %.6f %.6f\n", mean.x, mean.y, mean.z);
}
