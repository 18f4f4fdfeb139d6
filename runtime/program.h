/* The running program, as the rest of the runtime sees it. */
#ifndef LAM_PROGRAM_H
#define LAM_PROGRAM_H

#include "lam_ops.h"

/* The executable's program and each library that has started, latest first. */
struct lam_started {
    const struct lam_program *program;
    struct lam_started *next;
};

extern struct lam_started *lam_started;
/* Whether `lam_run` is in charge of the process, which otherwise belongs to a library's host. */
extern int lam_owns_process;

/* The parts of a report. The first flushes output and writes `problem`; in any thread but the first to fail, it waits
   for the end instead. The second writes the calling thread's chain of functions. The third exits with status 70. */
void lam_begin_report(const char *problem);
void lam_report_live_chain(void);
LAM_NORETURN void lam_end_report(void);

/* Flushes output, reports `problem`, and exits with status 70. */
LAM_NORETURN void lam_die(const char *problem);
LAM_NORETURN void lam_out_of_memory(void);
/* Gives back the error number of a write, or 0. But if a pipe was closed, an executable ends here. */
int lam_check_write(int error);
/* `realloc` for `count` elements, which never fails. */
void *lam_resize(void *memory, size_t count, size_t element_size);
/* The size of the heap's cell that holds `address`, or 0 if that is outside the heap. */
size_t lam_cell_size(const void *address);
/* The start of that cell; null if there is none, or if it is not of the kind that `holds_pointers` says. */
void *lam_cell_start(const void *address, _Bool holds_pointers);

#define LAM_FAILURE_STATUS 70

/* Has `exit` tell `lam_is_exiting`. It comes at first use: a handler from before `main` would run too late. */
void lam_watch_for_exit(void);

/* The executable's, if that is written in Lam. */
const struct lam_program *lam_first_program(void);

#endif
