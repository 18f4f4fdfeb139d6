/* Threads that each call two libraries, both of which use `Parallel` and tasks. */
#include <pthread.h>
#include <stdio.h>

#include "one.h"
#include "two.h"

#define THREADS 4

static void *call_both(void *total) {
    for (int round = 0; round < 100; round++) *(long *)total += count_digits(1000) + (long)sum_halves(1000);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    long totals[THREADS] = {0};
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, call_both, &totals[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("%ld\n", totals[i]);
    }
}
