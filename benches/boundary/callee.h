/* C functions for calls.lam and calls.c, in a file of their own so that neither can inline them. */
#include <stdint.h>

int64_t mix(int64_t total, int64_t item);
int64_t fold_up_to(int64_t count, int64_t (*combine)(int64_t, int64_t));
int64_t byte_at(const unsigned char *bytes, int64_t length, int64_t turn);
