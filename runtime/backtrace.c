/* The place in the report of a failure. */
#include "backtrace.h"

#include <stdio.h>

#include "program.h"

int lam_note_frame(void) { return 1; }

const struct lam_program *lam_backtrace_program(void) { return lam_started ? lam_started->program : NULL; }

void lam_backtrace_write(const char *site) {
    if (site) fprintf(stderr, "  raised at %s\n", site);
}
