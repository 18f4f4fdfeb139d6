#include "lam.h"

struct point { double x, y; };
typedef struct { struct point at; struct string *name; ptroff on; } marker;
struct framed { int id; struct point corner; };

extern struct point origin;

struct point midpoint(const struct point a, struct point b);
marker renamed(marker m);
double total_x(const marker *all, int count);
void relabel(marker *all, int count);
struct point twice(struct point (*f)(struct point), struct point p);
struct framed frame(struct point corner);
