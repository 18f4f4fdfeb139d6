#include "foreign.h"

struct string *unterminated(void) {
    static char bytes[] = "abcdef";
    static struct string s = {3, bytes};
    return &s;
}

struct string *part_of_a_literal(void) {
    static struct string s = {3, (char *)"abcdef"};
    return &s;
}

ptroff after_collecting(const unsigned char *bytes, ptroff length) {
    static const char zeros[300];
    lam_collect();
    for (int i = 0; i < 20; i++) lam_string_from_bytes(zeros, sizeof zeros);
    ptroff sum = 0;
    for (ptroff i = 0; i < length; i++) sum += bytes[i];
    return sum;
}
