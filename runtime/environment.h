/* The C library does not guard the environment against a change by another thread. */
#ifndef LAM_ENVIRONMENT_H
#define LAM_ENVIRONMENT_H

/* These go around each call that reads it (library_process.c). Only a change makes them wait, and not for long. */
void lam_hold_environment(void);
void lam_release_environment(void);

#endif
