/* The world: all the threads that run Lam code, the one lock on what they share, and stopping them for a collection.
 *
 * A thread is *inside* while it runs Lam code, and *outside* while it runs C or waits. Outside, its roots are known and
 * it does not touch the heap, so it counts as stopped. To stop the rest, a collector sets `lam_stop_is_requested`.
 * A thread tests that flag when it comes inside, when it needs a new block, and in loops that do neither.
 * No signal is sent, so no system call is interrupted.
 */
#ifndef LAM_WORLD_H
#define LAM_WORLD_H

#include "lam_ops.h"

/* Which threads can run Lam code. In a process that no Lam executable is in charge of, any can. */
extern enum lam_threads lam_possible_threads;

/* The lock may be taken again by the thread that has it. While a thread waits for it, another may collect, so one that
   is inside must have set its roots. Neither function changes `errno`. */
void lam_lock_world(void);
void lam_unlock_world(void);

/* ---- With the lock ---- */

extern struct lam_thread_state *lam_first_thread;
extern size_t lam_thread_count;
#define LAM_EACH_THREAD(thread) (struct lam_thread_state *thread = lam_first_thread; thread; thread = thread->next)

/* The thread is outside. */
void lam_add_thread(struct lam_thread_state *thread);
void lam_remove_thread(struct lam_thread_state *thread);

/* Has a `fork` wait for the lock, and its child forget the other threads. */
void lam_watch_for_forks(void);
/* How many such forks have led to this process. */
extern size_t lam_forks;

/* Tells whether every other thread has stopped. None has if a signal handler has interrupted some thread's Lam code. */
int lam_stop_others(void);
void lam_resume_others(void);

/* How many threads, this one included, were running Lam code when the world stopped; at most one for each core. */
size_t lam_team_size(void);
/* Calls `work` here, and on as many of the others as come in time. Returns when all of those calls have. */
void lam_share_work(void (*work)(void));

/* ---- Without it ---- */

/* Waits a little, for the `turn`th time in a row, for another thread to do something. */
void lam_back_off(size_t turn);

/* How many threads are not waiting for another to wake them. */
extern _Atomic ptroff lam_threads_awake;

#endif
