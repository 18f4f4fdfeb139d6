#include "holder.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

/* Six values outlive the call, so that an optimiser has them in all the registers that callees preserve. */
#define JOIN_AROUND(call)                                                                              \
    struct string *a = lam_string_from_c("a"), *b = lam_string_from_c("b"), *c = lam_string_from_c("c"); \
    struct string *d = lam_string_from_c("d"), *e = lam_string_from_c("e"), *f = lam_string_from_c("f"); \
    call;                                                                                              \
    return lam_string_from_bytes((char[]){*a->data, *b->data, *c->data, *d->data, *e->data, *f->data}, 6)

struct string *join_around_callback(void (*callback)(void)) { JOIN_AROUND(callback()); }

struct string *join_around_closure(struct lambda_exp *closure) {
    JOIN_AROUND(((void *(*)(void *))closure->fnc)(closure->closure));
}

struct string *join_around_method(void *object) {
    void (*const *methods)(void *) = *(void (*const **)(void *))object;
    JOIN_AROUND(methods[0](object));
}

static jmp_buf landing;

void give_up(void) { longjmp(landing, 1); }

static void attempt(void (*callback)(void)) {
    if (!setjmp(landing)) callback();
}

struct string *join_around_jumps(void (*callback)(void)) {
    JOIN_AROUND(attempt(callback); attempt(callback); churn(); attempt(callback));
}

void churn(void) {
    lam_collect();
    for (int i = 0; i < 5000; i++) lam_string_from_c("#");
}

static void *shout(void *mark, void *text) {
    churn();
    char line[64];
    snprintf(line, sizeof line, "%s%s", lam_string_for_c(text), lam_string_for_c(mark));
    return lam_string_from_c(line);
}

struct lambda_exp *make_shouter(void) { return lam_closure_make((void (*)(void))shout, lam_string_from_c("!")); }

void start_timer(void (*handler)(int)) {
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
}

void stop_timer(void) { setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL); }
