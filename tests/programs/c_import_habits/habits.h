/* What headers do beside declaring functions and structs. */
#define _GNU_SOURCE
#include <string.h>

static inline const char *from_comma(const char *text) { return strchrnul(text, ','); }

extern int calls;
static inline int next_call(void) { return ++calls; }
#define NEXT next_call()

struct cat { int lives; };
struct dog { int tricks; };
typedef union { struct cat *cat; struct dog *dog; } pet __attribute__((transparent_union));
int first_number(pet any);
union either { struct cat *cat; struct dog *dog; };
static inline int lives_of(union either it) { return it.cat->lives; }

struct board { char name[8]; int row[3]; int grid[2][3]; };
static inline int last_of(int grid[2][3]) { return grid[1][2]; }

extern int table[4];
extern const int squares[2][3];
extern const char motto[];
extern struct cat cats[2];
