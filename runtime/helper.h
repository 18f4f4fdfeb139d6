/* The helper: one thread that works for the heap on a spare core. It never runs Lam code, and takes no signal. */
#ifndef LAM_HELPER_H
#define LAM_HELPER_H

/* Tells whether there is a helper, after starting it if need be. There is none on one core, or if the system refuses
   a thread. `work` is always the same function. */
int lam_helper_start(void (*work)(void));
/* Has the helper call `work` again. */
void lam_helper_wake(void);
/* Sleeps for a moment, while the helper works. */
void lam_helper_nap(void);

#endif
