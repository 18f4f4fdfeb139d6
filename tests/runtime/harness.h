/* What the runtime's test programs share. Each has several cases, and runs the one that its argument names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LAM_PREFIXED_NAMES
#include "lam.h"
#include "lam_system.h"

#define NOINLINE __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
/* Defines a function that calls the runtime as a gate does, so that the collector sees the test's variables. */
#define GATE(heading, call)                     \
    static NOINLINE void *heading {             \
        struct lam_caller caller = lam_enter(); \
        void *result = (call);                  \
        lam_leave(caller);                      \
        return result;                          \
    }
#define CASE(name) {#name, name}

struct test_case {
    const char *name;
    void (*run)(void);
};

static const struct test_case *chosen;

static ptroff run_chosen(void) {
    lam_before_c(lam_get_roots());
    chosen->run();
    lam_after_c();
    return 0;
}

/* `cases` ends with a null name. */
static int run_case(const struct lam_program *program, const struct test_case *cases, int argc, char **argv) {
    for (chosen = cases; chosen->name; chosen++)
        if (strcmp(chosen->name, argv[1]) == 0) return lam_run(program, run_chosen, argc, argv);
    return 2;
}
