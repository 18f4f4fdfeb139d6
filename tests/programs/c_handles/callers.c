#include "callers.h"

#include <pthread.h>
#include <stdlib.h>

int64_t call_with(callback *f, void *data, int64_t n) { return f(data, n); }

void destroy(void (*destructor)(void *), void *data) { destructor(data); }

struct job {
    pthread_t thread;
    callback *f;
    void *data;
    int64_t n;
};

static void *run(void *argument) {
    struct job *job = argument;
    job->n = job->f(job->data, job->n);
    return NULL;
}

int64_t sum_on_threads(callback *f, void *data) {
    struct job jobs[4];
    for (int i = 0; i < 4; i++) {
        jobs[i] = (struct job){.f = f, .data = data, .n = i};
        if (pthread_create(&jobs[i].thread, NULL, run, &jobs[i]) != 0) abort();
    }
    int64_t sum = 0;
    for (int i = 0; i < 4; i++) {
        pthread_join(jobs[i].thread, NULL);
        sum += jobs[i].n;
    }
    return sum;
}
