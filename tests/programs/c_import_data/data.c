#include "data.h"
#include <stdlib.h>
#include <string.h>

int counter = 5;
const char version[] = "1.2";
const struct point unit = {1, 1};
shape current;
comparison *chosen = add_numbers;

int point(void) { return 7; }
int add_numbers(int a, int b) { return a + b; }
int sum(int count, ...) { return count; }

void fill_shape(shape *out) {
    *out = (shape){.kind = LABEL, .visible = 1, .layer = 31, .tilt = -3, .lit = true, .wide = 1ull << 39};
    out->pair.first = 1;
    out->pair.second = 2;
    strcpy(out->text, "hello");
}

shape brighter(shape s) {
    s.layer++;
    return s;
}

long describe(shape s) { return s.visible + 10 * s.layer + 1000 * s.tilt + 100000L * s.pair.second; }

void fill_wire(struct wire *out) { *out = (struct wire){'w', 70000, 4095, {3, 4}, "wire"}; }
long check_wire(struct wire w) { return w.size + w.bits + w.at.y + (long)strlen(w.name); }

struct text *text_of(const char *bytes) {
    struct text *text = malloc(sizeof *text + strlen(bytes) + 1);
    text->length = strlen(bytes);
    memcpy(text->bytes, bytes, text->length + 1);
    return text;
}

void fill_mixed(struct mixed *out) { *out = (struct mixed){1.5L, (uintptr_t)out % _Alignof(struct mixed) == 0, 3}; }
void big_set(big n, int value) { n->limbs = value; }
int big_get(const big n) { return n->limbs; }

handle open_handle(void) {
    handle opened = malloc(sizeof *opened);
    opened->secret = 42;
    return opened;
}

struct hidden *hide(int n) { return (struct hidden *)(intptr_t)n; }
int reveal(struct hidden *h) { return (int)(intptr_t)h; }

float apply_vector(struct vector (*f)(struct vector, union either)) {
    struct vector result = f((struct vector){{1, 2, 3}}, (union either){.d = 0.5});
    return result.v[0] + 10 * result.v[1] + 100 * result.v[2];
}

static int *volatile *remembered;

/* Keeps the pointer where no collector looks. */
void remember(int *where) {
    remembered = malloc(sizeof *remembered);
    *remembered = where;
}

void bump_remembered(void) { ++**remembered; }
void set_flag(bool *flag) { *flag = true; }
