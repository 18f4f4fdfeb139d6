/* Calls shared.lam from many threads, with no set-up. Runs the case that its argument names. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "shared.h"

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define THREADS 8

static atomic_int waiting, has_churned;

static void in_threads(int count, void *(*body)(void *), void (*meanwhile)(void)) {
    pthread_t threads[THREADS];
    for (ptroff i = 0; i < count; i++) CHECK(pthread_create(&threads[i], NULL, body, (void *)i) == 0);
    if (meanwhile) meanwhile();
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

/* A collection must neither wait for this, nor interrupt it. */
static void sleep_until_churned(void) {
    waiting++;
    while (!has_churned) CHECK(nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL) == 0);
}

static void churn_once_all_wait(void) {
    while (waiting < THREADS) usleep(1000);
    churn(3);
    has_churned = 1;
}

static void *work(void *number) {
    CHECK(kept_size() == 2047);
    for (ptroff n = (ptroff)number; n < 3000; n += THREADS) {
        struct string *text = name(n);
        CHECK(fresh_size(n % 11) == (2 << n % 11) - 1 && caught(n) == n && is_name(text, n));
    }
    return NULL;
}

static void at_once(void) { in_threads(THREADS, work, NULL); }

static void *hold(void *number) {
    ptroff n = (ptroff)number;
    struct string *result = name(n), *made = lam_string_from_c("name 100"), *place, *put;
    put_name(&place, n + 1);
    put = place;
    put_name(&place, n + 2);
    struct lambda_exp *closure = namer(n);
    struct string *released = lam_retain(name(n + 3));
    /* The pins are renewed several times meanwhile. */
    for (int i = 0; i < 1000; i++) name(i);
    lam_release(released);
    struct string *called = ((void *(*)(void *, void *))closure->fnc)(closure->closure, (void *)4);
    sleep_until_churned();
    CHECK(is_name(result, n) && is_name(made, 100) && is_name(put, n + 1) && is_name(place, n + 2));
    CHECK(is_name(released, n + 3) && is_name(called, n + 4));
    return NULL;
}

static void locals(void) { in_threads(THREADS, hold, churn_once_all_wait); }

static void *sleep_with(void *number, void *text) {
    sleep_until_churned();
    CHECK(is_name(text, (ptroff)number));
    return lam_string_from_c("four");
}

static void *call_sleeper(void *number) {
    CHECK(length_of_result(lam_closure_make((void (*)(void))sleep_with, number), (ptroff)number) == 4);
    return NULL;
}

static void blocked_closure(void) { in_threads(THREADS, call_sleeper, churn_once_all_wait); }

static int32_t started[4], stop;

static void *run_spin(void *way) {
    int32_t *has_started = &started[(ptroff)way];
    CHECK((ptroff)way == 3 ? spin_on_numbers(has_started, &stop) : spin((ptroff)way, has_started, &stop));
    return NULL;
}

static void churn_then_stop(void) {
    for (int way = 0; way < 4; way++)
        while (!__atomic_load_n(&started[way], __ATOMIC_SEQ_CST)) usleep(1000);
    churn(3);
    __atomic_store_n(&stop, 1, __ATOMIC_SEQ_CST);
}

static void spinning(void) { in_threads(4, run_spin, churn_then_stop); }

static void *put_result(void *place) {
    *(struct string **)place = name(7);
    return NULL;
}

static void *only_churn(void *unused) {
    churn(2);
    return unused;
}

static void handed_over(void) {
    struct string *result = name(1);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, put_result, &result) == 0 && pthread_join(thread, NULL) == 0);
    in_threads(1, only_churn, NULL);
    CHECK(is_name(result, 7));
}

static int count_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (int c; (c = getc(maps)) != EOF;) count += c == '\n';
    fclose(maps);
    return count;
}

static void *brief(void *number) {
    CHECK(is_name(name((ptroff)number), (ptroff)number));
    return NULL;
}

static void many_brief_threads(void) {
    for (int i = 0; i < 200; i++) in_threads(THREADS, brief, NULL);
    CHECK(count_mappings() < 300 && lam_heap_size() < 16 << 20);
}

static void fork_often(void) {
    CHECK(kept_size() == 2047);
    for (int i = 0; i < 5; i++) {
        pid_t child = fork();
        if (child == 0) {
            churn(1);
            _exit(kept_size() != 2047);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

static void forks(void) { in_threads(THREADS, work, fork_often); }

static void tail_calls(void) { CHECK(count_down(NULL, 3000000) == 7); }

int main(int argc, char **argv) {
#define CASE(name) \
    if (argc == 2 && strcmp(argv[1], #name) == 0) return name(), 0
    CASE(at_once);
    CASE(locals);
    CASE(blocked_closure);
    CASE(spinning);
    CASE(handed_over);
    CASE(many_brief_threads);
    CASE(forks);
    CASE(tail_calls);
    return 2;
}
