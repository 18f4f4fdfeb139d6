/* The environment and the clocks. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "environment.h"
#include "lam_library.h"
#include "lam_system.h"
#include "platform.h"
#include "program.h"

#define WIDEST_TIME_FIELD 64
#define TIME_FLAGS "_-0^#+"

/* A reader does not queue behind a writer that is waiting. */
static pthread_rwlock_t environment_lock = PTHREAD_RWLOCK_INITIALIZER;

void lam_hold_environment(void) { pthread_rwlock_rdlock(&environment_lock); }

void lam_release_environment(void) { pthread_rwlock_unlock(&environment_lock); }

/* The C library never frees a value, so it stays good after the lock is released. */
const char *lam_environment_find(const char *name) {
    lam_hold_environment();
    const char *value = getenv(name);
    lam_release_environment();
    return value;
}

ptroff lam_environment_set(const char *name, const char *value) {
    pthread_rwlock_wrlock(&environment_lock);
    int status = setenv(name, value, 1);
    lam_release_environment();
    return status;
}

/* ---- Clocks ---- */

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double lam_clock_calendar(void) { return read_clock(CLOCK_REALTIME); }

double lam_clock_steady(void) { return read_clock(CLOCK_MONOTONIC); }

double lam_clock_processor(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

void lam_clock_sleep(double seconds) {
    if (!(seconds > 0)) return;
    if (seconds > LAM_FOR_EVER) seconds = LAM_FOR_EVER;
    struct timespec left = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (nanosleep(&left, &left) && errno == EINTR) {}
}

/* Appends `%s` as `strftime` pads it. `flags` is what stands between the two characters. */
static void write_seconds(ptroff seconds, const char *flags) {
    size_t flag_count = strspn(flags, TIME_FLAGS);
    long width = strtol(flags + flag_count, NULL, 10);
    if (width > WIDEST_TIME_FIELD) width = WIDEST_TIME_FIELD;
    char *text = lam_text_reserve(WIDEST_TIME_FIELD + 1);
    const char *format = memchr(flags, '0', flag_count) ? "%0*lld" : "%*lld";
    lam_thread.text.next += snprintf(text, WIDEST_TIME_FIELD + 1, format, (int)width, (long long)seconds);
}

/* A copy of `format` with the number in place of each `%s`, which `strftime` would work out in the local zone. */
static char *expand_seconds(const char *format, ptroff seconds) {
    while (*format) {
        size_t length = *format == '%' ? 1 + strspn(format + 1, TIME_FLAGS "123456789EO") : 0;
        if (length && format[length] == 's') write_seconds(seconds, format + 1);
        else lam_text_bytes(format, length + (format[length] != 0));
        format += length + (format[length] != 0);
    }
    char *expanded = strndup(lam_thread.text.start, (size_t)lam_text_length());
    if (!expanded) lam_out_of_memory();
    lam_text_discard();
    return expanded;
}

static int write_time(ptroff seconds, const char *format, ptroff local) {
    time_t time = seconds;
    struct tm parts;
    tzset();
    if (!(local ? localtime_r : gmtime_r)(&time, &parts)) return 0;
    char *expanded = expand_seconds(format, seconds);
    size_t room = strlen(expanded) * WIDEST_TIME_FIELD;
    char *text = lam_text_reserve(room);
    size_t length = strftime(text, room, expanded, &parts);
    free(expanded);
    if (!length) return 0;
    memmove(text, text + 1, length - 1);
    lam_thread.text.next += length - 1;
    return 1;
}

ptroff lam_text_time(ptroff seconds, const char *format, ptroff local) {
    lam_hold_environment();
    int has_written = write_time(seconds, format, local);
    lam_release_environment();
    return has_written;
}
