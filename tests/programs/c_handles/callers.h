#include <stdint.h>

typedef int64_t callback(void *data, int64_t n);

int64_t call_with(callback *f, void *data, int64_t n);
void destroy(void (*destructor)(void *), void *data);
/* The sum of `f` of 0 to 3, each on a thread of its own. */
int64_t sum_on_threads(callback *f, void *data);
