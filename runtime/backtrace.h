/* The chain of Lam functions in the report of a failure. */
#ifndef LAM_BACKTRACE_H
#define LAM_BACKTRACE_H

#include "lam_ops.h"

/* The program whose code is failing, out of those that have started; null if none has. */
const struct lam_program *lam_backtrace_program(void);
/* Writes the chain to standard error: for an exception raised at `site`, or for a stack overflow if that is null. */
void lam_backtrace_write(const char *site);

#endif
