/* Runs the case that its argument names. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "failing.h"

#define ENDLESS 1000000000

static _Thread_local const struct lam_failure *failure;

static void expect_failure(const char *text) {
    failure = lam_end_try();
    if (failure && strcmp(failure->text, text) != 0) fprintf(stderr, "got %s\n", failure->text);
    assert(failure && strcmp(failure->text, text) == 0);
}

/* `is_zero` makes the call, and tests its result. */
#define FAILS(is_zero, text) (lam_try(), assert(is_zero), expect_failure(text))
#define WORKS(test) (lam_try(), assert(test), assert(!lam_end_try()))

static int is_text(struct string *s, const char *text) { return strcmp(lam_string_for_c(s), text) == 0; }

static void exports(void) {
    FAILS(quotient(1, 0) == 0, "Division_by_zero");
    assert(strcmp(failure->place, "failing.lam:10") == 0 && !*failure->detail);
    FAILS(item(5) == 0, "Out_of_bounds");
    assert(strcmp(failure->detail, "index 5, but the length is 3") == 0);
    FAILS(!has_next(NULL), "Null_access");
    FAILS(checked_span(2, 1).low == 0, "Refused[\"2 > 1\"]");
    struct string *kept = greeting(lam_string_from_c("you"));
    for (int i = 0; i < 2000; i++) FAILS(!greeting(lam_string_from_c("")), "Refused[\"no name\"]");
    lam_collect();
    assert(is_text(kept, "hello, you"));
    WORKS(quotient(6, 3) == 2 && checked_span(1, 2).high == 2);
    FAILS(quotient(1, 0) + item(5) == 0, "Division_by_zero");
    assert(!lam_end_try());
}

static void cleaning_up(void) {
    FAILS(count(0) == 0, "Division_by_zero");
    assert(finallys() == 1 && count(1) == 1);
    FAILS(push_and_divide(0) == 0, "Division_by_zero");
    assert(push_and_divide(4) == 1);
    FAILS(!half_shown(), "Not_found");
    FAILS((sulk(), 1), "an exception that could not be shown");
    assert(is_text(greeting(lam_string_from_c("all")), "hello, all"));
}

static void values(void) {
    struct lambda_exp *f = divider(12);
    void *(*divide)(void *, void *) = (void *(*)(void *, void *))f->fnc;
    FAILS(!divide(f->closure, 0), "Division_by_zero");
    assert(divide(f->closure, (void *)4) == (void *)3);
    FAILS(((ptroff (*)(ptroff))pointer())(0) == 0, "Division_by_zero");
    void *shelf = new_shelf();
    ptroff (*at)(void *, ptroff) = (*(ptroff (***)(void *, ptroff))shelf)[0];
    FAILS(at(shelf, 1) == 0, "Out_of_bounds");
    assert(at(shelf, 0) == 7);
}

static void *careful(void *closure) {
    FAILS(item(9) == 0, "Out_of_bounds");
    return closure;
}

static void *careless(void *closure) { return (char *)closure + quotient(1, 0); }

static void nested(void) { WORKS(call(lam_closure_make((void (*)(void))careful, NULL)) == 1); }
static void unasked_inside(void) { WORKS(call(lam_closure_make((void (*)(void))careless, NULL))); }

static void unasked(void) {
    FAILS(item(5) == 0, "Out_of_bounds");
    quotient(1, 0);
}

static void *fail_unasked(void *nothing) { return (char *)nothing + quotient(1, 0); }

static void run_thread(void *(*body)(void *), size_t stack_size) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    assert(pthread_create(&thread, &attributes, body, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void unasked_thread(void) {
    lam_try();
    run_thread(fail_unasked, 1 << 20);
}

static void *fail_often(void *nothing) {
    struct string *kept = greeting(lam_string_from_c("thread"));
    for (int i = 0; i < 5000; i++) {
        FAILS(checked_span(2, 1).low == 0, "Refused[\"2 > 1\"]");
        FAILS(quotient(1, 0) == 0, "Division_by_zero");
        FAILS(deep_while_locked(0) / 100 + item(3) == 0, "Out_of_bounds");
    }
    assert(is_text(kept, "hello, thread"));
    return nothing;
}

static void at_once(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) assert(pthread_create(&threads[i], NULL, fail_often, NULL) == 0);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void *overflow_here(void *nothing) {
    FAILS(deep(ENDLESS) == 0, "Stack_overflow");
    assert(strncmp(failure->place, "failing.lam:", 12) == 0);
    FAILS(deep_while_locked(ENDLESS) == 0, "Stack_overflow");
    FAILS(deep_show(1000000) == 0, "Stack_overflow");
    FAILS(deep_groups(ENDLESS) == 0, "Stack_overflow");
    WORKS(deep(20) && deep_while_locked(20) && deep_show(1) == 9 && deep_groups(5) == 5 && !is_cancelled());
    return nothing;
}

static void overflow(void) {
    overflow_here(NULL);
    run_thread(overflow_here, 64 << 10);
    run_thread(overflow_here, 1 << 20);
    FAILS(deep_in_task(ENDLESS) == 0, "Stack_overflow");
    WORKS(deep_in_task(100));
}

int main(int count, char **arguments) {
#define CASE(name) if (count == 2 && strcmp(arguments[1], #name) == 0) return name(), 0
    CASE(exports);
    CASE(cleaning_up);
    CASE(values);
    CASE(nested);
    CASE(at_once);
    CASE(overflow);
    CASE(unasked);
    CASE(unasked_inside);
    CASE(unasked_thread);
    return 2;
}
