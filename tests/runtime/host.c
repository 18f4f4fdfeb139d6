/* A C host of two libraries, on a thread of its own: `lam_run` is never called. */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#define LAM_PREFIXED_NAMES
#include "lam.h"
#include "lam_ops.h"

static struct lam_string *globals[2];

static void *add_captured(void *closure, void *n) { return (void *)(*(ptroff *)closure + (ptroff)n); }

static ptroff start_nothing(void) { return 0; }

static void *host(void *succeeded) {
    void **tuple = lam_tuple_make(2, (void *[]){lam_string_from_c("early"), lam_float_box(1.5)});
    struct union_exp *value = lam_union_make(3, tuple);
    ptroff *captured = lam_allocate(sizeof *captured);
    *captured = 40;
    struct lambda_exp *closure = lam_closure_make((void (*)(void))add_captured, captured);

    static const struct lam_root roots[2][2] = {{{&globals[0], sizeof *globals}}, {{&globals[1], sizeof *globals}}};
    static const struct lam_program programs[2] = {{.roots = roots[0]}, {.roots = roots[1]}};
    for (int i = 0; i < 2; i++) {
        static lam_start_state states[2];
        lam_start_library(&programs[i], start_nothing, &states[i]);
        globals[i] = lam_string_from_c(i ? "second" : "first");
    }
    for (int i = 0; i < 2000000; i++) lam_list_prepend(lam_string_from_c("garbage"), NULL);

    struct sigaction action;
    sigaction(SIGSEGV, NULL, &action);
    tuple = value->data;
    *(int *)succeeded = action.sa_handler == SIG_DFL && lam_heap_size() < 16 << 20 && value->sel == 3
        && strcmp(lam_string_for_c(tuple[0]), "early") == 0 && *(double *)tuple[1] == 1.5
        && ((void *(*)(void *, void *))closure->fnc)(closure->closure, (void *)2) == (void *)42
        && strcmp(lam_string_for_c(globals[0]), "first") == 0 && strcmp(lam_string_for_c(globals[1]), "second") == 0
        && !lam_string_for_c(lam_string_from_bytes("a\0b", 3));
    return NULL;
}

int main(void) {
    int succeeded = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, host, &succeeded);
    pthread_join(thread, NULL);
    return !succeeded;
}
