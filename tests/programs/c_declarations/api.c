#include <stdint.h>
#include <stdlib.h>

#include "api.h"

int calls;
const double weights[3] = {0.5, 1.5, 2.5};

struct counter { long count; };

struct point flip(struct point p) { calls++; return (struct point){p.y, p.x}; }
window enlarge(window w) { w.open = !w.open; w.corner.x *= 2; w.scale *= 2; w.label[0]++; return w; }
counter *counter_new(void) { return calloc(1, sizeof(counter)); }
long counter_step(counter *c) { return ++c->count; }
void counter_free(counter *c) { free(c); }
double total(const double *values, int count) { return count ? *values + total(values + 1, count - 1) : 0; }
int apply(int (*function)(int, bool), int argument) { return function(argument, true) + function(argument, false); }
static int negate(int n) { return -n; }
int (*negation(void))(int) { return negate; }

intptr_t exported_area(intptr_t width, intptr_t height);
int call_export(void) { return (int)exported_area(6, 7); }
