#include "shapes.h"

struct point origin = {1.0, 2.0};

struct point midpoint(const struct point a, struct point b) { return (struct point){(a.x + b.x) / 2, (a.y + b.y) / 2}; }

marker renamed(marker m) {
    m.name = lam_string_from_c(m.on && m.name->len == 2 ? "short" : "long");
    return m;
}

double total_x(const marker *all, int count) {
    double total = 0;
    for (int i = 0; i < count; i++) total += all[i].at.x;
    return total;
}

void relabel(marker *all, int count) {
    for (int i = 0; i < count; i++) all[i].name = lam_string_from_c(i % 2 ? "odd" : "even");
}

struct point twice(struct point (*f)(struct point), struct point p) { return f(f(p)); }

struct framed frame(struct point corner) { return (struct framed){7, corner}; }
