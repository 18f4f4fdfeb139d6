/* What the parts of the runtime do when a library is unloaded. unload.c calls them in order. */
#ifndef LAM_UNLOAD_H
#define LAM_UNLOAD_H

#include "platform.h"

/* ---- For any library, which lies in `image` ---- */

/* Runs its finalizers, whether or not their objects can be reached. The thread is inside, and has set its roots. */
void lam_finalize_image(struct lam_extent image);
/* Has the threads that it started end, and waits until none runs its code. The thread is outside. */
void lam_dismiss_tasks(struct lam_extent image);

/* ---- For the library that holds the runtime, once no thread runs Lam code ---- */

void lam_free_threads(void);
void lam_free_heap(void);
void lam_signals_close(void);

#endif
