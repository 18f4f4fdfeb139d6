#include <stdint.h>

enum colour { RED, GREEN = 5 };
typedef struct { int32_t x, y; } spot;

static inline int32_t first_cell(const int32_t *const *rows) { return rows[0][0]; }
static inline int32_t second_y(const spot *spots) { return spots[1].y; }
