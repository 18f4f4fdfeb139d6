#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIMIT (4 * 8)
#define ALL_ONES 0xffffffffffffffffull
#define LEAST (-9223372036854775807LL - 1)
#define GREETING "say \"${hi}\"\0\xff" "!"
#define HALF 0.5
#define NOWHERE ((void *)-1)
#define ORIGIN ((struct point){0, 0})
#define TWICE(x) ((x) * 2)
#define EMPTY
#define OPEN {
#define word unsigned short
#define plus add_numbers

enum kind { CIRCLE = 3, LABEL };
enum { BELOW = -2 };
typedef enum __attribute__((packed)) { TINY = 200 } small;

struct point { int x, y; };
int point(void);

typedef struct {
    enum kind kind;
    unsigned visible : 1, layer : 5;
    int : 3;
    int tilt : 4;
    bool lit : 1;
    unsigned long long wide : 40;
    union {
        double radius;
        char text[LIMIT];
        struct { short low, high; };
    };
    struct { int first, second; } pair;
} shape;
#define second_of_pair pair.second

struct __attribute__((packed)) wire { char tag; uint32_t size; uint16_t bits : 12; struct point at; char *name; };
union number { float real; uint32_t bits; };
struct matrix { float cells[2][3]; struct point corners[2]; const char *names[3]; };
struct text { size_t length; char bytes[]; };
struct mixed { long double precise; int plain; __int128 huge; };
struct keywords { int in, class, new; };
struct list { struct list *next; int ptr; };
typedef int string;
typedef struct { int limbs, *digits; } number_cell;
typedef number_cell big[1];
typedef struct { int secret; } *handle;
struct hidden;
struct vector { float v[3]; };
union either { double d; float f[2]; };
typedef int comparison(int, int);

extern int counter;
extern const char version[];
extern const struct point unit;
extern shape current;
extern comparison *chosen;

int add_numbers(int a, int b);
int raise_twice(int with);
int sum(int count, ...);
void fill_shape(shape *out);
shape brighter(shape s);
long describe(shape s);
void fill_wire(struct wire *out);
long check_wire(struct wire w);
struct text *text_of(const char *bytes);
void fill_mixed(struct mixed *out);
long double precise(void);
void big_set(big n, int value);
int big_get(const big n);
handle open_handle(void);
struct hidden *hide(int n);
int reveal(struct hidden *h);
float apply_vector(struct vector (*f)(struct vector, union either));
void remember(int *where);
void bump_remembered(void);
void set_flag(bool *flag);
static inline int in_line(int n) { return n + 1; }
