/* How a program starts, and each way in which it ends. */
#include "program.h"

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

static void report_overflow(void) {
    begin_report("stack overflow\n");
    lam_backtrace_write(NULL);
    end_report();
}

void lam_uncaught(void) {
    struct union_exp *exception = lam_catch();
    const char *site = lam_raising.site;
    lam_text_discard();
    const struct lam_program *program = lam_backtrace_program();
    if (program && program->write_exception) program->write_exception(exception);
    begin_report("uncaught exception ");
    fwrite(lam_text.start, 1, (size_t)lam_text_length(), stderr);
    fputc('\n', stderr);
    lam_backtrace_write(site);
    end_report();
}

void lam_fail(struct union_exp *exception, const char *site) {
    lam_raise(exception, site);
    lam_uncaught();
}

static void finish_output(void) {
    int error = (int)lam_flush();
    if (!error) return;
    fprintf(stderr, "uncaught exception Io_error[\"standard output: %s\"]\n", strerror(error));
    end_report();
}

void lam_exit(ptroff status) {
    finish_output();
    exit((int)status);
}

/* ---- Starting ---- */

void lam_start_library(const struct lam_program *program) {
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
    lam_start_library(program);
    lam_platform_buffer_output();
    if (!lam_platform_run(run_main, report_overflow)) lam_out_of_memory();
    finish_output();
    return (int)main_status;
}
