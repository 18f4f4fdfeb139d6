/* Catching SIGINT and SIGTERM. The handler writes each to a pipe, where it stays until some task reads it. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "descriptors.h"
#include "lam_system.h"
#include "unload.h"

#define COUNT 2

static const int NUMBERS[COUNT] = {SIGINT, SIGTERM};

static struct {
    pthread_mutex_t lock;
    /* The process whose pipe this is. It stays open, since a handler may be about to write to it. */
    _Atomic pid_t owner;
    int ends[2];
    int is_watching;
    struct sigaction earlier[COUNT];
} signals = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void on_signal(int number) {
    int error = errno;
    if (getpid() == signals.owner) {
        /* A pipe that is full holds enough of them. */
        ssize_t ignored = write(signals.ends[1], &(char){(char)number}, 1);
        (void)ignored;
    } else {
        /* A forked copy has not asked for it. */
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = error;
}

static int watch(void) {
    if (signals.owner != getpid()) {
        if (!lam_open_pipe(signals.ends, O_NONBLOCK)) return -1;
        signals.owner = getpid();
    }
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (int i = 0; i < COUNT && !signals.is_watching; i++) sigaction(NUMBERS[i], &action, &signals.earlier[i]);
    signals.is_watching = 1;
    return signals.ends[0];
}

ptroff lam_signals_watch(void) {
    pthread_mutex_lock(&signals.lock);
    int descriptor = watch();
    pthread_mutex_unlock(&signals.lock);
    return descriptor;
}

void lam_signals_release(void) {
    pthread_mutex_lock(&signals.lock);
    for (int i = 0; i < COUNT && signals.is_watching; i++) sigaction(NUMBERS[i], &signals.earlier[i], NULL);
    signals.is_watching = 0;
    pthread_mutex_unlock(&signals.lock);
}

void lam_signals_close(void) {
    lam_signals_release();
    if (!signals.owner) return;
    close(signals.ends[0]);
    close(signals.ends[1]);
}
