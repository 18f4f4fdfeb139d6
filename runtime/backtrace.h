/* The chain of Lam functions in the report of a failure. */
#ifndef LAM_BACKTRACE_H
#define LAM_BACKTRACE_H

#include "lam_ops.h"

/* Writes the chain of `program`'s functions to standard error: for a raise, or if that is null for a stack overflow. */
void lam_backtrace_write(const struct lam_program *program, const struct lam_raising *raising);

/* These two are for the report of a race. A trace runs from the innermost frame, and ends with null. The first ends the
   line that names an access, and writes its chain without the library's frames. The second says where a task began. */
void lam_backtrace_write_access(const struct lam_program *program, void *const *trace);
void lam_backtrace_write_start(const struct lam_program *program, void *const *trace);

#endif
