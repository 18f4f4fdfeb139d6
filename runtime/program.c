/* How a program starts, and each way in which it ends. */
#include "program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "backtrace.h"
#include "platform.h"

#define FAILURE_STATUS 70

struct lam_started *lam_started;
int lam_owns_process;
int lam_argc;
char **lam_argv;
struct union_exp *lam_pending;
struct lam_raising lam_raising;
void *lam_callee;

void *lam_resize(void *memory, size_t count, size_t element_size) {
    size_t size;
    if (__builtin_mul_overflow(count, element_size, &size) || !(memory = realloc(memory, size))) lam_out_of_memory();
    return memory;
}

/* ---- Ending ---- */

static void begin_report(const char *problem) {
    fflush(stdout);
    fputs(problem, stderr);
}

/* Exit handlers do not run: they may call Lam code, or meet a stack that is full. */
static LAM_NORETURN void end_report(void) {
    fflush(NULL);
    _Exit(FAILURE_STATUS);
}

void lam_die(const char *problem) {
    begin_report(problem);
    fputc('\n', stderr);
    end_report();
}

void lam_out_of_memory(void) { lam_die("out of memory"); }

/* The executable's, if that is written in Lam. */
static const struct lam_program *first_program(void) {
    struct lam_started *started = lam_started;
    while (started && started->next) started = started->next;
    return started ? started->program : NULL;
}

static void report_overflow(void) {
    begin_report("stack overflow\n");
    lam_backtrace_write(first_program(), NULL);
    end_report();
}

void lam_report_pending(const struct lam_program *library) {
    struct union_exp *exception = lam_catch();
    const struct lam_program *program = library ? library : first_program();
    lam_text_discard();
    if (program && program->write_exception) program->write_exception(exception);
    begin_report("uncaught exception ");
    fwrite(lam_text.start, 1, (size_t)lam_text_length(), stderr);
    fputc('\n', stderr);
    if (lam_raising.site) fprintf(stderr, "  raised at %s\n", lam_raising.site);
    lam_backtrace_write(program, &lam_raising);
    end_report();
}

static void finish_output(void) {
    int error = (int)lam_flush();
    if (!error && fflush(NULL) == 0) return;
    const char *stream = error ? "standard output" : "a file that was left open";
    fprintf(stderr, "uncaught exception Io_error[\"%s: %s\"]\n", stream, strerror(error ? error : errno));
    end_report();
}

void lam_exit(ptroff status) {
    finish_output();
    exit((int)status);
}

/* ---- Starting ---- */

void lam_add_program(const struct lam_program *program) {
    struct lam_started *started = lam_resize(NULL, 1, sizeof *started);
    *started = (struct lam_started){program, lam_started};
    lam_started = started;
}

static ptroff (*main_body)(void);
static ptroff main_status;

static void run_main(void) {
    main_status = main_body();
    if (lam_pending) lam_uncaught();
}

int lam_run(const struct lam_program *program, ptroff (*body)(void), int argc, char **argv) {
    lam_owns_process = 1;
    lam_argc = argc;
    lam_argv = argv;
    main_body = body;
    lam_add_program(program);
    lam_platform_buffer_output();
    if (!lam_platform_run(run_main, report_overflow)) lam_out_of_memory();
    finish_output();
    return (int)main_status;
}
