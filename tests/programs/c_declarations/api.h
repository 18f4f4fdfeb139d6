#include <stdbool.h>

enum colour { RED, GREEN = 5 };
struct point { int x, y; };
typedef struct { bool open; struct point corner; float scale; char label[8]; } window;
typedef struct counter counter;

extern int calls;
extern const double weights[3];

struct point flip(struct point p);
window enlarge(window w);
counter *counter_new(void);
long counter_step(counter *c);
void counter_free(counter *c);
double total(const double *values, int count);
int apply(int (*function)(int, bool), int argument);
int (*negation(void))(int);
int call_export(void);

#define GREETING "hello"
#define TWICE(n) ((n) * 2)
#define RESET(p) do { (p)->x = 0; } while (0)

/* Names that generated code is likely to use. */
#define result 1 +
#define length )
typedef char main_point;
