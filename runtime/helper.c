/* The helper thread, on POSIX threads. An allocation must not change `errno`, so nothing here does. */
#define _GNU_SOURCE
#include "helper.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "platform.h"
#include "races.h"
#include "world.h"

/* The helper needs little, but the program's thread-local variables are taken from this too. */
#define STACK_SIZE (256 * 1024)
#define NAP_NANOSECONDS 20000

static struct {
    enum { UNTRIED, AVAILABLE, UNAVAILABLE } state;
    void (*work)(void);
    /* The wakes that `work` has yet to answer. The thread ends when there are none. */
    _Atomic int wakes;
    /* How many threads are waiting for it to stop. */
    _Atomic int stoppers;
    pthread_t thread;
    _Atomic _Bool is_joinable;
} helper;

static void *serve(void *unused) {
    lam_race_begin_ignoring();
    for (int wakes = helper.wakes; wakes; wakes = atomic_fetch_sub(&helper.wakes, wakes) - wakes) helper.work();
    lam_race_end_ignoring();
    return unused;
}

static void join_last_thread(void) {
    if (atomic_exchange(&helper.is_joinable, 0)) pthread_join(helper.thread, NULL);
}

void lam_helper_stop(void) {
    helper.stoppers++;
    while (helper.wakes) lam_helper_nap();
    join_last_thread();
    helper.stoppers--;
}

int lam_helper_should_stop(void) { return helper.stoppers; }

static void stop_at_exit(void) {
    lam_lock_world();
    lam_helper_stop();
    lam_unlock_world();
}

int lam_helper_is_available(void) {
    if (helper.state == UNTRIED) {
        int error = errno;
        /* The child of a `fork` has no helper, so it must not inherit a step that is half done. */
        lam_watch_for_forks();
        int is_ready = lam_platform_core_count() > 1 && !atexit(stop_at_exit);
        helper.state = is_ready ? AVAILABLE : UNAVAILABLE;
        errno = error;
    }
    return helper.state == AVAILABLE;
}

static void start_thread(void) {
    join_last_thread();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    if (pthread_create(&helper.thread, &attributes, serve, NULL) == 0) {
        helper.is_joinable = 1;
    } else {
        helper.wakes = 0;
        helper.state = UNAVAILABLE;
    }
    pthread_attr_destroy(&attributes);
}

int lam_helper_wake(void (*work)(void)) {
    if (!helper.work) helper.work = work;
    int error = errno;
    /* A thread inherits its blocked signals. Nor can a handler then wait for a thread that is yet to start. */
    sigset_t blocked = lam_platform_block_signals();
    if (helper.wakes++ == 0) start_thread();
    lam_platform_restore_signals(&blocked);
    errno = error;
    return helper.state == AVAILABLE;
}

void lam_helper_nap(void) {
    int error = errno;
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    errno = error;
}
