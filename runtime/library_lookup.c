/* Looking names up. The C library cannot be interrupted at it, so a caller that may give up leaves it to a thread. */
#define _GNU_SOURCE
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "descriptors.h"
#include "environment.h"
#include "lam_system.h"
#include "lam_tasks.h"
#include "program.h"

struct lookup {
    /* The caller, and the thread if there is one. The last to leave frees it. */
    _Atomic int users;
    _Atomic int is_over;
    int alarm;
    /* What `getaddrinfo` gave, and left in `errno`. */
    int status, error;
    struct addrinfo *found;
    char host[];
};

static void leave(struct lookup *lookup) {
    if (--lookup->users) return;
    if (lookup->status == 0) freeaddrinfo(lookup->found);
    lam_discard_descriptor(lookup->alarm);
    free(lookup);
}

static void ask(struct lookup *lookup, int flags) {
    struct addrinfo hints = {.ai_flags = flags, .ai_socktype = SOCK_STREAM};
    lam_hold_environment();
    errno = 0;
    for (int attempt = 0; (lookup->status = getaddrinfo(lookup->host, NULL, &hints, &lookup->found)); attempt++)
        if (errno != EMFILE || !lam_should_open_again(attempt)) break;
    lookup->error = errno;
    lam_release_environment();
}

struct asker {
    struct lam_loose_thread thread;
    struct lookup *lookup;
};

static void discard_asker(struct lam_loose_thread *thread) { free(thread); }

static void ask_and_tell(struct lam_loose_thread *thread) {
    struct lookup *lookup = ((struct asker *)thread)->lookup;
    ask(lookup, 0);
    lookup->is_over = 1;
    lam_alarm_set(lookup->alarm, 0);
    leave(lookup);
}

/* Tells whether it could. The thread takes none of the program's signals. */
static int start_thread(struct lookup *lookup) {
    if ((lookup->alarm = (int)lam_alarm_open()) < 0) return 0;
    sigset_t all, earlier;
    struct asker *asker = lam_resize(NULL, 1, sizeof *asker);
    *asker = (struct asker){{.body = ask_and_tell, .discard = discard_asker}, lookup};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    lookup->users++;
    int has_started = lam_platform_start_loose(&asker->thread, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    if (has_started) return 1;
    lookup->users--;
    free(asker);
    return 0;
}

/* Tells whether there is an answer. */
static int await_answer(struct lookup *lookup, int cancel, double seconds) {
    ask(lookup, AI_NUMERICHOST);
    if (lookup->status == 0) return 1;
    if ((cancel < 0 && seconds >= LAM_FOR_EVER) || !start_thread(lookup)) {
        lam_begin_long_wait();
        ask(lookup, 0);
        lam_end_long_wait();
        return 1;
    }
    lam_await_readable(lookup->alarm, cancel, seconds);
    return lookup->is_over;
}

static ptroff write_addresses(const struct addrinfo *found, struct lam_string *into) {
    size_t length = 0;
    for (; found; found = found->ai_next) {
        char *next = into->data + length;
        socklen_t room = (socklen_t)((size_t)into->len - length);
        if (getnameinfo(found->ai_addr, found->ai_addrlen, next, room, NULL, 0, NI_NUMERICHOST) == 0)
            length += strlen(next) + 1;
    }
    return (ptroff)length;
}

static ptroff write_reason(const struct lookup *lookup, struct lam_string *into) {
    char room[128];
    int is_from_system = lookup->status == EAI_SYSTEM;
    const char *reason = is_from_system ? strerror_r(lookup->error, room, sizeof room) : gai_strerror(lookup->status);
    return snprintf(into->data, (size_t)into->len, "%s", reason);
}

ptroff lam_look_up(const char *host, struct lam_string *into, ptroff cancel, double seconds) {
    struct lookup *lookup = lam_resize(NULL, 1, sizeof *lookup + strlen(host) + 1);
    *lookup = (struct lookup){.users = 1, .alarm = -1};
    strcpy(lookup->host, host);
    ptroff length = 0;
    if (await_answer(lookup, (int)cancel, seconds))
        length = lookup->status == 0 ? write_addresses(lookup->found, into) : -write_reason(lookup, into);
    leave(lookup);
    return length;
}
