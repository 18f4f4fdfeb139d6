/* The C functions behind the standard library's tasks, but for those that wait, which are in lam_system.h. */
#ifndef LAM_TASKS_H
#define LAM_TASKS_H

#include "lam_library.h"

/* ---- Atomic operations on an element of an array of integers ---- */

/* The race detector must see these, and it does not see the runtime's copies. */
#ifdef LAM_RACE
#define LAM_ATOMIC LAM_ALWAYS_INLINE
#else
#define LAM_ATOMIC LAM_INLINE
#endif

#define lam_word_at(words, index) ((ptroff *)lam_elements(words) + (index))

/* These are sequentially consistent. Those that change the word give what it held. */
LAM_ATOMIC ptroff lam_atomic_load(void *words, ptroff index) {
    return __atomic_load_n(lam_word_at(words, index), __ATOMIC_SEQ_CST);
}

LAM_ATOMIC ptroff lam_atomic_exchange(void *words, ptroff index, ptroff n) {
    return __atomic_exchange_n(lam_word_at(words, index), n, __ATOMIC_SEQ_CST);
}

LAM_ATOMIC ptroff lam_atomic_add(void *words, ptroff index, ptroff n) {
    return __atomic_fetch_add(lam_word_at(words, index), n, __ATOMIC_SEQ_CST);
}

/* Tells whether the word held `expected`, and so now holds `n`. */
LAM_ATOMIC ptroff lam_atomic_replace(void *words, ptroff index, ptroff expected, ptroff n) {
    return __atomic_compare_exchange_n(lam_word_at(words, index), &expected, n, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* Quicker than an exchange, but a later load may be done first. */
LAM_ATOMIC void lam_atomic_release(void *words, ptroff index, ptroff n) {
    __atomic_store_n(lam_word_at(words, index), n, __ATOMIC_RELEASE);
}

/* Tells the processor that the thread is spinning. */
LAM_INLINE void lam_spin(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* ---- Threads (library_thread.c) ---- */

/* One reference for each thread, at first null. */
LAM_INLINE void *lam_local(void) { return lam_thread.local; }
LAM_INLINE void lam_set_local(void *value) { lam_thread.local = value; }

/* Not 0, and not that of any other thread that is alive. */
LAM_INLINE ptroff lam_thread_number(void) { return (ptroff)&lam_thread; }

/* See `lam_park`. */
void lam_unpark(void *parker);
/* How many cores the process may use. */
ptroff lam_core_count(void);
/* How many times the process has forked away from its other threads. */
ptroff lam_fork_count(void);
/* Limits the stack of this thread and of later tasks; gives 0 if the thread already uses more. */
ptroff lam_set_stack_limit(ptroff bytes);

/* ---- For the modules of tasks (library_task.c) ---- */

/* Wakes one thread from `lam_sleep_on_word`. */
void lam_wake_on_word(void *words);

/* An alarm is a descriptor that is readable from a time on `lam_clock_steady`. A new one has no time. */
ptroff lam_alarm_open(void);
void lam_alarm_set(ptroff descriptor, double time);

/* The clock that counts this thread's processor time. Any thread can read it, and gets 0 once this one has ended. */
ptroff lam_thread_clock(void);
double lam_thread_clock_read(ptroff clock);
/* The system's number for this thread, and whether the thread with a number is known to be running or ready to. */
ptroff lam_thread_id(void);
ptroff lam_thread_wants_core(ptroff id);

#endif
