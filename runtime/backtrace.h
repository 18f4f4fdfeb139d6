/* The chain of Lam functions in the report of a failure. */
#ifndef LAM_BACKTRACE_H
#define LAM_BACKTRACE_H

#include "lam_ops.h"

/* Writes the chain of `program`'s functions to standard error: for a raise, or if that is null for a stack overflow. */
void lam_backtrace_write(const struct lam_program *program, const struct lam_raising *raising);

#endif
