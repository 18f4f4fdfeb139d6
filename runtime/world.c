/* The world's lock and list, and how its threads stop. world.h explains them. */
#include "world.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>

#include "helper.h"
#include "lam_tasks.h"
#include "platform.h"
#include "races.h"
#include "thread.h"

/* A wait is mostly over within this many spins. After them, a thread offers its core to the one that it waits for. */
#define SPINS 200
/* A stopped thread sleeps after this many turns, which outlast a minor collection. */
#define TURNS_BEFORE_SLEEP (SPINS + 1000)

enum lam_threads lam_possible_threads = LAM_ANY_THREAD;
struct lam_thread_state *lam_first_thread;
size_t lam_thread_count, lam_forks;
_Atomic ptroff lam_threads_awake;

static _Alignas(128) struct {
    pthread_mutex_t lock;
    /* How many threads wait to be resumed or for the lock, and how many of those sleep. */
    _Atomic size_t stopped, sleeping;
    /* Changes whenever they have something to do. */
    uint32_t news;
    /* The work that they may share, how many more may join in, and how many are at it. */
    void (*_Atomic work)(void);
    _Atomic ptroff vacancies, workers;
} world = {.lock = PTHREAD_MUTEX_INITIALIZER};

static LAM_THREAD_LOCAL unsigned lock_depth;

void lam_back_off(size_t turn) {
    if (turn < SPINS) lam_spin();
    else sched_yield();
}

static int is_stop_requested(void) { return __atomic_load_n(&lam_stop_is_requested, __ATOMIC_SEQ_CST); }

/* ---- Being stopped ---- */

static void announce_news(int most_woken) {
    __atomic_fetch_add(&world.news, 1, __ATOMIC_SEQ_CST);
    if (world.sleeping) lam_platform_wake(&world.news, most_woken);
}

static void join_work(void) {
    world.workers++;
    lam_race_begin_ignoring();
    if (world.vacancies-- > 0) world.work();
    lam_race_end_ignoring();
    world.workers--;
}

/* The thread is outside. */
static void wait_while_stopped(void) {
    /* A handler that calls Lam waits for the collection, which would wait for the work that the handler interrupted. */
    sigset_t blocked = lam_platform_block_signals();
    for (size_t turn = 0;; turn++) {
        uint32_t news = __atomic_load_n(&world.news, __ATOMIC_SEQ_CST);
        if (!is_stop_requested()) break;
        if (world.vacancies > 0) {
            join_work();
            turn = 0;
        } else if (turn < TURNS_BEFORE_SLEEP && world.stopped < lam_platform_core_count()) {
            lam_back_off(turn);
        } else {
            world.sleeping++;
            lam_platform_wait(&world.news, news, LAM_FOR_EVER);
            world.sleeping--;
        }
    }
    lam_platform_restore_signals(&blocked);
}

static void begin_wait(void) {
    world.stopped++;
    __atomic_store_n(&lam_thread.is_waiting, 1, __ATOMIC_RELEASE);
    lam_go_outside(__builtin_frame_address(0));
}

static void end_wait(void) {
    world.stopped--;
    __atomic_store_n(&lam_thread.is_waiting, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&lam_thread.c_frames, 0, __ATOMIC_SEQ_CST);
}

void lam_wait_until_resumed(void) {
    /* Only a signal handler gets here in the thread that is collecting. */
    if (!lam_roots_are_known() || lock_depth) return;
    int error = errno;
    do {
        begin_wait();
        wait_while_stopped();
        end_wait();
    } while (is_stop_requested());
    errno = error;
}

void lam_stop(void) {
    int error = errno;
    lam_renew_pins();
    errno = error;
    lam_wait_until_resumed();
}

/* ---- The lock ---- */

static LAM_NOINLINE void lock_slowly(void) {
    int error = errno, is_inside = lam_this_thread && !lam_thread.c_frames;
    if (is_inside) begin_wait();
    for (size_t turn = 0; pthread_mutex_trylock(&world.lock) != 0; turn++) {
        if (is_inside && is_stop_requested()) {
            wait_while_stopped();
            turn = 0;
        } else if (turn < SPINS) {
            lam_spin();
        } else {
            pthread_mutex_lock(&world.lock);
            break;
        }
    }
    /* Only the thread that has the lock can ask for a stop. */
    if (is_inside) end_wait();
    errno = error;
}

void lam_lock_world(void) {
    lam_race_begin_ignoring();
    if (!lock_depth && pthread_mutex_trylock(&world.lock) != 0) lock_slowly();
    lock_depth++;
}

void lam_unlock_world(void) {
    if (--lock_depth == 0) pthread_mutex_unlock(&world.lock);
    lam_race_end_ignoring();
}

/* ---- The list ---- */

void lam_add_thread(struct lam_thread_state *thread) {
    thread->previous = NULL;
    thread->next = lam_first_thread;
    if (thread->next) thread->next->previous = thread;
    lam_first_thread = thread;
    lam_threads_awake++;
    if (++lam_thread_count != 2) return;
    lam_watch_for_forks();
    lam_platform_prepare_fences();
}

void lam_remove_thread(struct lam_thread_state *thread) {
    if (thread->next) thread->next->previous = thread->previous;
    *(thread->previous ? &thread->previous->next : &lam_first_thread) = thread->next;
    lam_thread_count--;
    lam_threads_awake--;
}

static void before_fork(void) {
    lam_lock_world();
    lam_helper_stop();
}

static void after_fork_in_child(void) {
    lam_first_thread = NULL;
    lam_thread_count = 0;
    lam_threads_awake = 0;
    world.stopped = world.sleeping = 0;
    world.workers = 0;
    lam_forks++;
    if (lam_this_thread) lam_add_thread(lam_this_thread);
    lam_unlock_world();
}

void lam_watch_for_forks(void) {
    static _Bool is_watching;
    if (!is_watching) is_watching = pthread_atfork(before_fork, lam_unlock_world, after_fork_in_child) == 0;
}

/* ---- Stopping the others ---- */

/* Waits until a thread is outside, and tells whether its roots are known then. */
static int await_stop(const struct lam_thread_state *thread) {
    for (size_t turn = 0;; lam_back_off(turn++)) {
        unsigned interruptions = __atomic_load_n(&thread->interruptions, __ATOMIC_ACQUIRE);
        if (lam_is_interrupted(thread)) return 0;
        if (!__atomic_load_n(&thread->c_frames, __ATOMIC_SEQ_CST)) continue;
        /* Otherwise it may be a handler that has gone outside. */
        return !lam_is_interrupted(thread)
            && interruptions == __atomic_load_n(&thread->interruptions, __ATOMIC_ACQUIRE);
    }
}

int lam_stop_others(void) {
    if (lam_thread_count == 1) return 1;
    int error = errno, has_stopped = 1;
    __atomic_store_n(&lam_stop_is_requested, 1, __ATOMIC_SEQ_CST);
    lam_platform_fence_other_threads();
    for LAM_EACH_THREAD(thread) has_stopped = has_stopped && (thread == lam_this_thread || await_stop(thread));
    if (!has_stopped) lam_resume_others();
    errno = error;
    return has_stopped;
}

void lam_resume_others(void) {
    if (lam_thread_count == 1) return;
    __atomic_store_n(&lam_stop_is_requested, 0, __ATOMIC_SEQ_CST);
    announce_news(INT_MAX);
}

size_t lam_team_size(void) {
    size_t size = 1 + world.stopped;
    return size == 1 || size < lam_platform_core_count() ? size : lam_platform_core_count();
}

void lam_share_work(void (*work)(void)) {
    int others = (int)lam_platform_core_count() - 1;
    world.work = work;
    world.vacancies = others;
    announce_news(others);
    work();
    world.vacancies = 0;
    for (size_t turn = 0; world.workers; turn++) lam_back_off(turn);
}
