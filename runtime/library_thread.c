/* The threads that tasks run on: starting them, parking them, and noticing that none can go on. */
#include <errno.h>
#include <sched.h>

#include "helper.h"
#include "lam_system.h"
#include "lam_tasks.h"
#include "output.h"
#include "platform.h"
#include "program.h"
#include "thread.h"
#include "unload.h"
#include "world.h"

/* The report of a deadlock gives the chains of this many tasks. */
#define MOST_REPORTED 5
/* No thread is told when one of C's ends. So if those may call Lam, a sleeper looks for a deadlock this often. */
#define SECONDS_BETWEEN_LOOKS 0.5

enum parker_state {
    EMPTY,
    UNPARKED,
    /* The thread waits with a limit, and so counts as awake. */
    DOZING,
    ASLEEP,
    /* The thread is to write its chain for the report. */
    ASKED_FOR_CHAIN,
};

static uint32_t state_of(const uint32_t *parker) { return __atomic_load_n(parker, __ATOMIC_SEQ_CST); }
static uint32_t set_state(uint32_t *parker, uint32_t to) { return __atomic_exchange_n(parker, to, __ATOMIC_SEQ_CST); }

static int change_state(uint32_t *parker, uint32_t from, uint32_t to) {
    return __atomic_compare_exchange_n(parker, &from, to, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* ---- Deadlock ---- */

static void report_chain_of(struct lam_thread_state *thread) {
    fputs("a task waits\n", stderr);
    if (thread == lam_this_thread) {
        lam_report_live_chain();
        return;
    }
    /* Only a thread itself can unwind its stack. */
    uint32_t *parker = thread->sleeps_on;
    set_state(parker, ASKED_FOR_CHAIN);
    lam_platform_wake(parker, 1);
    while (state_of(parker) == ASKED_FOR_CHAIN) lam_helper_nap();
}

/* Guarded by the world's lock. */
static _Bool is_deadlock_found;

/* Lets go of the lock, since a task that is to write its chain may be waiting for that. */
static LAM_NORETURN void report_deadlock(void) {
    struct lam_thread_state *oldest[MOST_REPORTED], *thread = lam_first_thread;
    size_t count = 0;
    while (thread && thread->next) thread = thread->next;
    for (; thread; thread = thread->previous)
        if (thread->sleeps_on && count++ < MOST_REPORTED) oldest[count - 1] = thread;
    is_deadlock_found = 1;
    lam_unlock_world();

    lam_begin_report("deadlock: every task is waiting, and none is left to wake another\n");
    for (size_t i = 0; i < count && i < MOST_REPORTED; i++) report_chain_of(oldest[i]);
    if (count > MOST_REPORTED) fprintf(stderr, "and so do %zu more\n", count - MOST_REPORTED);
    lam_end_report();
}

static int may_be_called_by_other_threads(void) { return lam_possible_threads == LAM_ANY_THREAD; }

/* A library never knows: its host may start a thread at any time. */
static void end_if_deadlocked(void) {
    if (lam_threads_awake || !lam_owns_process) return;
    lam_lock_world();
    lam_helper_stop();
    int knows_every_thread = !may_be_called_by_other_threads() || lam_platform_thread_count() == lam_thread_count;
    if (knows_every_thread && !lam_threads_awake && !is_deadlock_found) report_deadlock();
    lam_unlock_world();
}

/* ---- Waiting ---- */

void lam_begin_long_wait(void) {
    int error = errno;
    lam_output_flush_before_waiting();
    lam_give_up_allocator();
    __atomic_store_n(&lam_thread.is_waiting, 1, __ATOMIC_RELEASE);
    errno = error;
}

void lam_end_long_wait(void) { __atomic_store_n(&lam_thread.is_waiting, 0, __ATOMIC_RELAXED); }

/* How many libraries are being unloaded. Meanwhile a thread that has no task does not wait for one. */
static _Atomic size_t dismissals;

static int is_dismissed(void) { return lam_thread.idles_on && dismissals; }

static void sleep_while(uint32_t *parker, uint32_t state, double seconds) {
    int looks_again = lam_owns_process && may_be_called_by_other_threads() && lam_thread.sleeps_on;
    double deadline = seconds < LAM_FOR_EVER ? lam_clock_steady() + seconds : 0;
    while (seconds > 0 && state_of(parker) == state && !is_dismissed()) {
        if (state == ASLEEP) end_if_deadlocked();
        lam_platform_wait(parker, state, looks_again ? SECONDS_BETWEEN_LOOKS : seconds);
        if (deadline) seconds = deadline - lam_clock_steady();
    }
}

ptroff lam_park(void *words, double seconds, ptroff is_idle) {
    uint32_t *parker = lam_elements(words);
    if (change_state(parker, UNPARKED, EMPTY)) return 1;
    if (!(seconds > 0)) return 0;
    lam_begin_long_wait();
    uint32_t state = is_idle || seconds >= LAM_FOR_EVER ? ASLEEP : DOZING;
    lam_thread.sleeps_on = state == ASLEEP && !is_idle ? parker : NULL;
    __atomic_store_n(&lam_thread.idles_on, is_idle && seconds < LAM_FOR_EVER ? parker : NULL, __ATOMIC_RELAXED);
    if (change_state(parker, EMPTY, state)) {
        if (state == ASLEEP) lam_threads_awake--;
        sleep_while(parker, state, seconds);
    }
    if (state_of(parker) == ASKED_FOR_CHAIN) {
        lam_report_live_chain();
        set_state(parker, EMPTY);
        for (;;) lam_platform_wait(parker, EMPTY, LAM_FOR_EVER);
    }
    state = set_state(parker, EMPTY);
    if (state == ASLEEP) lam_threads_awake++;
    if (lam_thread.sleeps_on) lam_thread.sleeps_on = NULL;
    __atomic_store_n(&lam_thread.idles_on, NULL, __ATOMIC_RELAXED);
    lam_end_long_wait();
    return state == UNPARKED;
}

void lam_unpark(void *words) {
    uint32_t *parker = lam_elements(words), state;
    for (;;) {
        state = state_of(parker);
        /* The sleeper is counted before it can run, and so before it can fall asleep again. */
        if (state == ASLEEP) lam_threads_awake++;
        if (change_state(parker, state, UNPARKED)) break;
        if (state == ASLEEP) lam_threads_awake--;
    }
    if (state == ASLEEP || state == DOZING) lam_platform_wake(parker, 1);
}

void lam_yield(void) { sched_yield(); }

/* ---- Starting ---- */

/* The first two slots of the new thread's root stack hold its function and the argument. */
static void run_task(void) {
    void **slots = lam_thread.first_root;
    /* No frame above this one holds a reference. */
    lam_go_outside(__builtin_frame_address(0));
    ((void (*)(void *))slots[0])(slots[1]);
    lam_platform_block_signals();
    lam_end_thread();
    end_if_deadlocked();
}

ptroff lam_start_task(void *body, void *argument) {
    /* A library asks, in an executable that was compiled for one thread. */
    if (lam_possible_threads == LAM_MAIN_THREAD_ONLY) {
        errno = ENOTSUP;
        return -1;
    }
    struct lam_thread_state *state = lam_platform_map_task();
    if (!state) return -1;
    state->task_body = body;
    *state->roots++ = body;
    *state->roots++ = argument;
    lam_lock_world();
    lam_add_thread(state);
    lam_unlock_world();
    int error = lam_platform_start_task(state, run_task);
    if (!error) return 0;
    lam_lock_world();
    lam_remove_thread(state);
    lam_unlock_world();
    lam_platform_unmap_task(state);
    errno = error;
    return -1;
}

/* Tells whether any of the image's threads is left. */
static int wake_idle_threads(struct lam_extent image) {
    int has_found = 0;
    lam_lock_world();
    for LAM_EACH_THREAD(thread) {
        if (!thread->task_body || !lam_extent_holds(image, thread->task_body)) continue;
        has_found = 1;
        uint32_t *parker = __atomic_load_n(&thread->idles_on, __ATOMIC_RELAXED);
        if (parker) lam_platform_wake(parker, 1);
    }
    lam_unlock_world();
    return has_found;
}

void lam_dismiss_tasks(struct lam_extent image) {
    dismissals++;
    while (wake_idle_threads(image)) lam_helper_nap();
    dismissals--;
}

ptroff lam_core_count(void) { return (ptroff)lam_platform_core_count(); }

ptroff lam_fork_count(void) { return (ptroff)lam_forks; }

ptroff lam_set_stack_limit(ptroff bytes) { return lam_platform_limit_stack((size_t)bytes); }
