#include "lam.h"

struct string *unterminated(void);
struct string *part_of_a_literal(void);
/* The sum of the bytes, once their memory would have been used again if nothing kept it. */
ptroff after_collecting(const unsigned char *bytes, ptroff length);
