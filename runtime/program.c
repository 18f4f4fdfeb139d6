/* How a program starts, and each way in which it ends. */
#include "program.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "backtrace.h"
#include "exceptions.h"
#include "helper.h"
#include "lam_guest.h"
#include "landings.h"
#include "output.h"
#include "platform.h"
#include "thread.h"
#include "world.h"

struct lam_started *lam_started;
int lam_owns_process;
struct lam_runtime_data lam_runtime_data;

void *lam_resize(void *memory, size_t count, size_t element_size) {
    size_t size;
    if (__builtin_mul_overflow(count, element_size, &size) || !(memory = realloc(memory, size))) lam_out_of_memory();
    return memory;
}

/* ---- Ending ---- */

static void wait_unless_first_to_fail(void) {
    static const void *_Atomic reporter;
    /* Its address stands for the thread, which may have no state. */
    const void *self = &lam_this_thread, *first = NULL;
    if (atomic_compare_exchange_strong(&reporter, &first, self) || first == self) return;
    for (uint32_t unchanging = 0;;) lam_platform_wait(&unchanging, 0, LAM_FOR_EVER);
}

void lam_begin_report(const char *problem) {
    static char buffer[LAM_OUTPUT_BATCH];
    wait_unless_first_to_fail();
    /* The failure matters more than a closed pipe does. */
    lam_platform_ignore_closed_pipes();
    /* The lock is kept, so that no other thread prints half a line before the end. */
    lam_output_lock(stdout);
    lam_output_flush(stdout);
    lam_output_flush(stderr);
    /* The report collects here, so that `lam_output_flush` writes it and not stdio. */
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    fputs(problem, stderr);
}

/* Exit handlers do not run: they may call Lam code, or meet a stack that is full. */
void lam_end_report(void) {
    lam_output_flush(stderr);
    lam_output_flush_all();
    _Exit(LAM_FAILURE_STATUS);
}

/* A backtrace is slow and reads a stack that may be damaged, so all else is written first. */
static LAM_NORETURN void end_with_backtrace(const struct lam_program *program, const struct lam_raising *raising) {
    lam_output_flush(stderr);
    lam_output_flush_all();
    lam_backtrace_write(program, raising);
    lam_end_report();
}

void lam_die(const char *problem) {
    lam_begin_report(problem);
    fputc('\n', stderr);
    lam_end_report();
}

void lam_out_of_memory(void) { lam_die("out of memory"); }

const struct lam_program *lam_first_program(void) {
    struct lam_started *started = lam_started;
    while (started && started->next) started = started->next;
    return started ? started->program : NULL;
}

static void report_overflow(void) {
    lam_begin_report("stack overflow\n");
    end_with_backtrace(lam_first_program(), NULL);
}

void lam_report_live_chain(void) { lam_backtrace_write(lam_first_program(), &(struct lam_raising){0}); }

void lam_report_pending(const struct lam_program *library) {
    lam_jump_to_landing(library);
    /* Nothing can be handled from here on, and the report needs the stack that was kept free. */
    lam_open_try = NULL;
    lam_thread.jumps.landing = NULL;
    lam_stack_limits = (struct lam_limits){{0, 0}};
    struct union_exp *exception = lam_catch();
    const struct lam_program *program = library ? library : lam_first_program();
    /* No frame will be returned to, so none has roots any more. */
    if (lam_roots_are_known()) lam_set_roots(lam_thread.first_root);
    lam_text_discard();
    if (program && program->write_exception) program->write_exception(exception);
    lam_begin_report("uncaught exception ");
    lam_output_write(stderr, lam_thread.text.start, (size_t)lam_text_length());
    fputc('\n', stderr);
    if (lam_thread.raising.site) fprintf(stderr, "  raised at %s\n", lam_thread.raising.site);
    struct lam_detail_text detail = lam_describe_detail(lam_thread.raising.detail);
    if (*detail.text) fprintf(stderr, "  %s\n", detail.text);
    end_with_backtrace(program, &lam_thread.raising);
}

void lam_report_failure(struct union_exp *exception, const char *site, ptroff first, ptroff second, ptroff third,
                        ptroff kind, const struct lam_program *library) {
    /* A callback that only computes has no gate to do this. */
    lam_start_thread();
    if (lam_thread.c_frames) lam_come_inside();
    lam_thread.pending = exception;
    lam_thread.raising = (struct lam_raising){.site = site, .detail = {kind, first, second, third}};
    lam_report_pending(library);
}

static LAM_NORETURN void report_lost_output(const char *stream, int error) {
    lam_begin_report("uncaught exception ");
    fprintf(stderr, "Io_error[\"%s: %s\"]\n", stream, strerror(error));
    lam_end_report();
}

/* Flushes every stream. Reports a failure, unless that is a closed pipe; tells whether it met one. */
static int flush_streams(void) {
    int error = lam_output_flush(stdout);
    if (error && error != EPIPE) report_lost_output("standard output", error);
    int other_error = lam_output_flush_all();
    if (!other_error) return error == EPIPE;
    if (other_error != EPIPE) report_lost_output("a file that was left open", other_error);
    return 1;
}

static LAM_NORETURN void end_at_closed_pipe(void) {
    lam_platform_ignore_closed_pipes();
    flush_streams();
    lam_platform_end_quietly();
}

int lam_check_write(int error) {
    if (error == EPIPE && lam_owns_process) end_at_closed_pipe();
    return error;
}

static void finish_output(void) {
    if (flush_streams()) report_lost_output("a pipe", lam_check_write(EPIPE));
}

void lam_exit(ptroff status) {
    finish_output();
    exit((int)status);
}

enum stage { UNWATCHED, RUNNING, EXITING };
static _Atomic enum stage stage;

static void note_exit(void) { stage = EXITING; }

void lam_watch_for_exit(void) {
    enum stage unwatched = UNWATCHED;
    if (atomic_compare_exchange_strong(&stage, &unwatched, RUNNING) && atexit(note_exit) != 0) lam_out_of_memory();
}

/* A runtime that was never used has nothing to unload either way. */
int lam_is_exiting(void) { return stage != RUNNING; }

/* ---- Starting ---- */

static void add_program(const struct lam_program *program) {
    struct lam_started *started = lam_resize(NULL, 1, sizeof *started);
    lam_lock_world();
    *started = (struct lam_started){program, lam_started};
    lam_started = started;
    lam_unlock_world();
}

static int has_program(const struct lam_program *program) {
    lam_lock_world();
    const struct lam_started *started = lam_started;
    while (started && started->program != program) started = started->next;
    lam_unlock_world();
    return started != NULL;
}

static LAM_NOINLINE void initialise_library(void *packed) {
    ptroff (**body)(void) = packed;
    struct lam_caller caller = lam_enter();
    (*body)();
    lam_leave(caller);
}

int lam_start_library(const struct lam_program *program, ptroff (*body)(void), lam_start_state *state) {
    lam_start_thread();
    for (;; lam_helper_nap()) {
        void *starter = NULL;
        if (__atomic_compare_exchange_n(state, &starter, lam_this_thread, 0, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) break;
        if (!lam_must_start(state)) return 1;
    }
    lam_watch_for_exit();
    if (!has_program(program)) add_program(program);
    int has_started = 1;
    if (lam_host_is_trying()) has_started = lam_call_for_host(program, initialise_library, &body);
    else initialise_library(&body);
    __atomic_store_n(state, has_started ? state : NULL, __ATOMIC_RELEASE);
    return has_started;
}

static ptroff (*main_body)(void);
static ptroff main_status;

static void run_main(void) {
    /* There are no C frames on this stack. */
    struct lam_caller caller = {lam_get_roots(), lam_thread.c_frames};
    lam_after_c();
    main_status = main_body();
    if (lam_thread.pending) lam_uncaught();
    lam_leave(caller);
}

int lam_run(const struct lam_program *program, ptroff (*body)(void), int argc, char **argv) {
    lam_owns_process = 1;
    lam_argc = argc;
    lam_argv = argv;
    main_body = body;
    lam_possible_threads = program->threads;
    add_program(program);
    lam_start_main_thread();
    lam_platform_reserve_standard_descriptors();
    lam_platform_catch_write_signals(end_at_closed_pipe);
    lam_output_start();
    if (!lam_platform_run(run_main, report_overflow)) lam_out_of_memory();
    /* C may still call Lam on this stack while another thread collects. */
    if (program->threads == LAM_ANY_THREAD) lam_platform_stack_base();
    finish_output();
    return (int)main_status;
}
