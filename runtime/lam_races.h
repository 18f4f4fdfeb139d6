/* What generated code needs for `--race`, which defines LAM_RACE. races.c explains the design. */
#ifndef LAM_RACES_H
#define LAM_RACES_H

#include "lam_thread.h"

#ifdef LAM_RACE

/* Sets whether the detector ignores what the thread does, and gives the earlier setting. */
int lam_race_hide(int is_hidden);
void lam_race_restore(const int *was_hidden);
/* Comes first in a function, and lasts until it returns. */
#define LAM_HIDE_FROM_DETECTOR(is_hidden) \
    __attribute__((cleanup(lam_race_restore), unused)) int lam_was_hidden = lam_race_hide(is_hidden)

/* What the thread has done so far comes before what any does after a later `lam_race_observe` of the same cell. */
void lam_race_signal(void *cell);
void lam_race_observe(void *cell);
/* Whether the call of `Parallel` that the thread is in should have threads of its own. */
ptroff lam_race_should_fork(void);

#else

LAM_INLINE void lam_race_signal(void *cell) { (void)cell; }
LAM_INLINE void lam_race_observe(void *cell) { (void)cell; }
LAM_INLINE ptroff lam_race_should_fork(void) { return 0; }

#endif

#endif
