/* The helper: a thread that works for the heap on a spare core, and exists only while it has work. It never runs Lam
   code, and takes no signal. Other threads call these functions only with the world's lock. */
#ifndef LAM_HELPER_H
#define LAM_HELPER_H

/* There is no helper on one core, nor once the system has refused a thread. */
int lam_helper_is_available(void);
/* Has the helper call `work` again, which is always the same function. Tells whether it will. */
int lam_helper_wake(void (*work)(void));
/* Sleeps for a moment, while another thread works. This needs no lock. */
void lam_helper_nap(void);

/* Has the helper leave its work, and waits until it has. This also happens before a `fork`, and at exit. */
void lam_helper_stop(void);
/* `work` asks this often. */
int lam_helper_should_stop(void);

#endif
