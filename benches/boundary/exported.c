/* Twin of exported.lam. */
#include <stdint.h>

int64_t combine(int64_t total, int64_t item) { return total + (item ^ 3); }
