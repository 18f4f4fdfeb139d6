/* The report of a race, in Lam's terms. It takes the place of ThreadSanitizer's own, and ends the program. */
#include "races.h"

#ifdef LAM_RACE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backtrace.h"
#include "helper.h"
#include "program.h"

#define MOST_FRAMES 256
#define TRIES_TO_LOCK 10000

int __tsan_get_report_data(void *report, const char **kind, int *count, int *stacks, int *accesses, int *locations,
                           int *mutexes, int *threads, int *unique_threads, void **sleep_trace, size_t trace_size);
int __tsan_get_report_mop(void *report, size_t index, int *thread, void **address, int *size, int *is_write,
                          int *is_atomic, void **trace, size_t trace_size);
int __tsan_get_report_loc(void *report, size_t index, const char **kind, void **address, uintptr_t *start,
                          uintptr_t *size, int *thread, int *descriptor, int *is_suppressable, void **trace,
                          size_t trace_size);
int __tsan_get_report_thread(void *report, size_t index, int *thread, uint64_t *system_id, int *is_running,
                             const char **name, int *parent, void **trace, size_t trace_size);

struct summary {
    const char *kind;
    int accesses, locations, threads;
};

static struct summary summarise(void *report) {
    struct summary found;
    int unused;
    __tsan_get_report_data(report, &found.kind, &unused, &unused, &found.accesses, &found.locations, &unused,
                           &found.threads, &unused, NULL, 0);
    return found;
}

/* The detector takes it for a race when one task closes what another waits on, but the library allows that. */
static int is_about_descriptor(void *report, struct summary summary) {
    if (!summary.locations) return 0;
    const char *kind;
    void *address;
    uintptr_t extent;
    int unused;
    __tsan_get_report_loc(report, 0, &kind, &address, &extent, &extent, &unused, &unused, &unused, NULL, 0);
    return strcmp(kind, "fd") == 0;
}

static void write_start_of(int wanted, void *report, struct summary summary) {
    for (size_t index = 0; index < (size_t)summary.threads; index++) {
        void *trace[MOST_FRAMES + 1] = {0};
        int thread, unused;
        uint64_t system_id;
        const char *name;
        __tsan_get_report_thread(report, index, &thread, &system_id, &unused, &name, &unused, trace, MOST_FRAMES);
        if (thread == wanted) lam_backtrace_write_start(lam_first_program(), trace);
    }
}

static void write_access(size_t index, void *report, struct summary summary) {
    void *address, *trace[MOST_FRAMES + 1] = {0};
    int thread, is_write, unused;
    __tsan_get_report_mop(report, index, &thread, &address, &unused, &is_write, &unused, trace, MOST_FRAMES);
    const char *task = thread == 0 ? "the main task" : index == 0 ? "a task" : "another task";
    fprintf(stderr, "%s%s by %s", index == 0 ? "" : "earlier ", is_write ? "write" : "read", task);
    lam_backtrace_write_access(lam_first_program(), trace);
    write_start_of(thread, report, summary);
}

/* A thread that is printing may be waiting for the detector, which is locked while it reports. */
static int try_to_lock_output(void) {
    for (int tries = 0; tries < TRIES_TO_LOCK; tries++, lam_helper_nap())
        if (ftrylockfile(stdout) == 0) return 1;
    return 0;
}

/* Tells whether the detector is to leave out its own report. */
_Bool lam_race_report(void *report, _Bool is_suppressed) {
    struct summary summary = summarise(report);
    if (is_suppressed || strcmp(summary.kind, "data-race") != 0) return is_suppressed;
    if (is_about_descriptor(report, summary)) return 1;
    const char *problem = "data race: two tasks use the same memory, one of them writes, and nothing orders them\n";
    int has_output = try_to_lock_output();
    if (has_output) lam_begin_report(problem);
    else fputs(problem, stderr);
    for (size_t index = 0; index < (size_t)summary.accesses; index++) write_access(index, report, summary);
    if (has_output) lam_end_report();
    _Exit(LAM_FAILURE_STATUS);
}

/* The detector calls `__tsan::OnReport` before it writes a report. */
_Bool lam_on_report(void *report, _Bool is_suppressed) __asm__("_ZN6__tsan8OnReportEPKNS_10ReportDescEb")
    __attribute__((alias("lam_race_report")));

#endif
