/* What the rest of the runtime tells the race detector. Without LAM_RACE, these do nothing. */
#ifndef LAM_PRIVATE_RACES_H
#define LAM_PRIVATE_RACES_H

#include <stddef.h>
#include <stdint.h>

#ifdef LAM_RACE

enum { LAM_FINDS_RACES = 1 };

/* Between these, the detector sees neither the thread's accesses nor its locks. They nest. */
void lam_race_begin_ignoring(void);
void lam_race_end_ignoring(void);
/* Says where cells may come to lie, before there are any. */
void lam_race_describe_heap(uintptr_t start, size_t size);
/* Forgets all that was done to memory which is about to hold new cells. Both numbers are multiples of 8. */
void lam_race_forget(void *start, size_t size);
/* What every thread has done so far comes before what this one does next. */
void lam_race_observe_all(void);

#else

enum { LAM_FINDS_RACES = 0 };

#define lam_race_begin_ignoring() ((void)0)
#define lam_race_end_ignoring() ((void)0)
#define lam_race_describe_heap(start, size) ((void)0)
#define lam_race_forget(start, size) ((void)(start), (void)(size))
#define lam_race_observe_all() ((void)0)

#endif

#endif
