/* The C behind mishaps.lam. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static FILE *_Atomic silent;

/* Waits for ever, with a stream's lock. */
static inline void read_silent_stream(void) {
    int ends[2];
    if (pipe(ends) != 0) return;
    silent = fdopen(ends[0], "r");
    fgetc(silent);
}

static inline void await_reader(void) {
    while (!silent) sched_yield();
    while (ftrylockfile(silent) == 0) {
        funlockfile(silent);
        usleep(1000);
    }
}

/* The first write lasts until each sleeping task has looked for a deadlock again. */
static inline ssize_t write_slowly(void *cookie, const char *bytes, size_t length) {
    static int writes;
    (void)cookie;
    if (writes++ == 0) usleep(700000);
    return write(STDERR_FILENO, bytes, length);
}

static inline void delay_report(void) {
    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly});
    fputs("slowly\n", stderr);
}

static inline void interrupt_often(void (*handler)(int)) {
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
}
