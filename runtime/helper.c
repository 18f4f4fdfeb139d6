/* The helper thread, on POSIX threads. An allocation must not change `errno`, so nothing here does. */
#define _GNU_SOURCE
#include "helper.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* The helper needs little, but the program's thread-local variables are taken from this too. */
#define STACK_SIZE (256 * 1024)
#define NAP_NANOSECONDS 20000

static struct {
    enum { UNTRIED, RUNNING, UNAVAILABLE } state;
    void (*work)(void);
    sem_t wakes;
    /* The calls of `work` that have been asked for, and have not returned. */
    _Atomic int pending;
} helper;

static void *serve(void *unused) {
    for (;;) {
        if (sem_wait(&helper.wakes) != 0) continue;
        helper.work();
        helper.pending--;
    }
    return unused;
}

/* The child of a `fork` has no helper, so it must not inherit work that is half done. It may start one of its own. */
static void before_fork(void) {
    while (helper.pending) lam_helper_nap();
}

static void in_child(void) { helper.state = UNTRIED; }

static int has_spare_core(void) {
    cpu_set_t cores;
    /* The call fails where there are more cores than the set has room for. */
    return sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > 1;
}

static int start_thread(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    /* A thread inherits its blocked signals. */
    sigset_t all, blocked;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &blocked);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, serve, NULL);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    pthread_attr_destroy(&attributes);
    return !error;
}

int lam_helper_start(void (*work)(void)) {
    if (helper.state == UNTRIED) {
        int error = errno;
        int is_ready_for_fork = helper.work || pthread_atfork(before_fork, NULL, in_child) == 0;
        helper.work = work;
        helper.pending = 0;
        int has_started = is_ready_for_fork && has_spare_core() && sem_init(&helper.wakes, 0, 0) == 0 && start_thread();
        helper.state = has_started ? RUNNING : UNAVAILABLE;
        errno = error;
    }
    return helper.state == RUNNING;
}

void lam_helper_wake(void) {
    helper.pending++;
    sem_post(&helper.wakes);
}

void lam_helper_nap(void) {
    int error = errno;
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    errno = error;
}
