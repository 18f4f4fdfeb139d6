/* Opening descriptors, waiting for them, and reading and writing sockets and pipes. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "descriptors.h"
#include "lam_system.h"
#include "world.h"

_Static_assert(EAGAIN == 11 && EEXIST == 17 && EPIPE == 32, "as stream.lam has them");
_Static_assert(POLLIN == 1 && POLLOUT == 4 && POLLHUP == 16, "as descriptor.lam has them");

#define MOST_WATCHED 3
/* Closing a socket discards at most so many pieces of unread input. */
#define MOST_DISCARDED 256
#define DISCARDED_SIZE 1024

/* ---- Crowds ---- */

/* Among hundreds of busy connections, each arrival would take the core from a task that is halfway through its own
   request. So a task whose reads keep lingering in such a crowd is patient, until it waits in some other way. */
#define THREADS_IN_CROWD_PER_CORE 16
#define READS_BEFORE_PATIENCE 4

static LAM_THREAD_LOCAL size_t lingering_reads;

static void count_lingering_read(void) {
    if (++lingering_reads % READS_BEFORE_PATIENCE != 0) return;
    int is_crowded = (size_t)lam_threads_awake > THREADS_IN_CROWD_PER_CORE * lam_platform_core_count();
    /* A host's thread is not Lam's to change. */
    lam_platform_set_patient(is_crowded && lam_thread.lowest_stack);
}

static void end_lingering(void) {
    lingering_reads = 0;
    lam_platform_set_patient(0);
}

/* ---- Opening ---- */

static int raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return 0;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

int lam_should_open_again(int attempt) {
    if (errno != EMFILE) return errno == EINTR;
    /* Another thread may have just raised the limit. */
    int should = raise_descriptor_limit() || attempt == 0;
    errno = EMFILE;
    return should;
}

int lam_discard_descriptor(int descriptor) {
    int error = errno;
    if (descriptor >= 0) close(descriptor);
    errno = error;
    return -1;
}

int lam_open_pipe(int ends[2], int flags) {
    for (int attempt = 0; pipe2(ends, O_CLOEXEC | flags) != 0; attempt++)
        if (!lam_should_open_again(attempt)) return 0;
    for (int i = 0; i < 2; i++) ends[i] = lam_platform_avoid_standard(ends[i]);
    if (ends[0] >= 0 && ends[1] >= 0) return 1;
    for (int i = 0; i < 2; i++) ends[i] = lam_discard_descriptor(ends[i]);
    return 0;
}

/* ---- Waiting ---- */

ptroff lam_descriptors_await(void *watched, ptroff count, ptroff cancel, double seconds) {
    struct pollfd all[MOST_WATCHED + 1], *given = watched;
    memcpy(all, given, (size_t)count * sizeof *all);
    all[count] = (struct pollfd){.fd = (int)cancel, .events = POLLIN};
    struct timespec limit = {0};
    if (seconds > 0 && seconds < LAM_FOR_EVER)
        limit = (struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};

    end_lingering();
    lam_begin_long_wait();
    int ready = ppoll(all, (nfds_t)count + 1, seconds < LAM_FOR_EVER ? &limit : NULL, NULL);
    lam_end_long_wait();
    if (ready < 0 && errno != EINTR) return -1;
    for (ptroff i = 0; i < count; i++) given[i].revents = ready > 0 ? all[i].revents : 0;
    return ready > (all[count].revents != 0);
}

int lam_await_readable(int descriptor, int cancel, double seconds) {
    return (int)lam_descriptors_await(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, cancel, seconds);
}

/* ---- Pipes ---- */

ptroff lam_pipe_read(ptroff descriptor, struct lam_string *into, ptroff at) {
    return read((int)descriptor, into->data + at, (size_t)(into->len - at));
}

/* A pipe has no flag against SIGPIPE. So the thread blocks that signal, and takes it back if the write sent it. */
ptroff lam_pipe_write(ptroff descriptor, struct lam_string *s, ptroff at) {
    sigset_t closed_pipe, earlier;
    sigemptyset(&closed_pipe);
    sigaddset(&closed_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &closed_pipe, &earlier);
    ssize_t count = write((int)descriptor, s->data + at, (size_t)(s->len - at));
    int error = errno;
    if (count < s->len - at) sigtimedwait(&closed_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    errno = error;
    return count;
}

/* ---- Sockets ---- */

ptroff lam_socket_read(ptroff descriptor, struct lam_string *into, ptroff at, ptroff lingers) {
    if (lingers) {
        count_lingering_read();
        lam_begin_long_wait();
    }
    ssize_t count = recv((int)descriptor, into->data + at, (size_t)(into->len - at), lingers ? 0 : MSG_DONTWAIT);
    if (lingers) lam_end_long_wait();
    if (count < 0 && errno == EINTR) errno = EAGAIN;
    return count;
}

ptroff lam_socket_write(ptroff descriptor, struct lam_string *s, ptroff at) {
    return send((int)descriptor, s->data + at, (size_t)(s->len - at), MSG_DONTWAIT | MSG_NOSIGNAL);
}

ptroff lam_socket_shut(ptroff descriptor, ptroff both) { return shutdown((int)descriptor, both ? SHUT_RDWR : SHUT_WR); }

/* With input unread, the system would reset the connection, and drop what has been written but not yet sent. */
void lam_socket_close(ptroff descriptor) {
    char unread[DISCARDED_SIZE];
    end_lingering();
    for (int i = 0; i < MOST_DISCARDED && recv((int)descriptor, unread, sizeof unread, MSG_DONTWAIT) > 0; i++) {}
    close((int)descriptor);
}
