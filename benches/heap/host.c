/* Passes its arguments to the function of as_library.lam. */
#include <stdio.h>

#include "as_library.h"

int main(int argc, char **argv) {
    struct lam_array *args = lam_array_make((size_t)argc - 1, sizeof(struct string *), 1);
    struct string **elements = lam_array_elements(args);
    for (int i = 1; i < argc; i++) elements[i - 1] = lam_string_from_c(argv[i]);
    printf("%ld\n", (long)churn(args));
}
