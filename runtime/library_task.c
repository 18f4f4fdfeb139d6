/* What tasks need of the system: a sleep for locks, a descriptor for cancelling, and a view of other threads. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "descriptors.h"
#include "lam_system.h"
#include "lam_tasks.h"
#include "platform.h"

/* ---- Sleeping on a word ---- */

void lam_sleep_on_word(void *words, ptroff expected) {
    lam_platform_wait(lam_elements(words), (uint32_t)expected, LAM_FOR_EVER);
}

void lam_wake_on_word(void *words) { lam_platform_wake(lam_elements(words), 1); }

/* ---- Alarms ---- */

ptroff lam_alarm_open(void) {
    return LAM_NEW_DESCRIPTOR(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
}

void lam_alarm_set(ptroff descriptor, double time) {
    if (time >= LAM_FOR_EVER) return;
    /* A little late, so that rounding cannot make it early. A time of zero would turn the alarm off. */
    time = (time > 0 ? time : 0) + 1e-6;
    struct itimerspec setting = {.it_value = {(time_t)time, (long)((time - (double)(time_t)time) * 1e9)}};
    timerfd_settime((int)descriptor, TFD_TIMER_ABSTIME, &setting, NULL);
}

/* ---- What another thread is doing ---- */

ptroff lam_thread_clock(void) {
    clockid_t clock;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? clock : CLOCK_THREAD_CPUTIME_ID;
}

double lam_thread_clock_read(ptroff clock) {
    struct timespec time;
    return clock_gettime((clockid_t)clock, &time) == 0 ? (double)time.tv_sec + (double)time.tv_nsec * 1e-9 : 0;
}

ptroff lam_thread_id(void) { return syscall(SYS_gettid); }

ptroff lam_thread_wants_core(ptroff id) {
    char path[64], status[128] = "";
    snprintf(path, sizeof path, "/proc/self/task/%lld/stat", (long long)id);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return 0;
    ssize_t length = read(descriptor, status, sizeof status - 1);
    close(descriptor);
    /* The state follows the thread's name, which is in parentheses and may hold them too. */
    const char *name_end = length > 0 ? strrchr(status, ')') : NULL;
    return name_end && strncmp(name_end, ") R", 3) == 0;
}
