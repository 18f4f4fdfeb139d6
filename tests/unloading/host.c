/* Loads and unloads one.so and two.so, which are copies of plugin.lam. The argument names a case. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ONE "./libone.so"
#define TWO "./libtwo.so"
#define WARM_UP_TURNS 10
#define TURNS 30

static void *load(const char *path, int scope) {
    void *library = dlopen(path, RTLD_NOW | scope);
    if (!library) fputs(dlerror(), stderr), exit(1);
    return library;
}

static void unload(void *library, const char *path) {
    assert(dlclose(library) == 0);
    assert(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

static long call(void *library, const char *name, long n) { return ((long (*)(long))dlsym(library, name))(n); }

static void work(void *library) {
    assert(call(library, "work", 30000) == 31000);
    assert(call(library, "work_in_tasks", 2000) == 4000);
}

static void collect(void *library) { ((void (*)(void))dlsym(library, "lam_collect"))(); }

static long status(const char *format) {
    FILE *file = fopen("/proc/self/status", "r");
    char line[256];
    long figure = -1;
    while (fgets(line, sizeof line, file)) sscanf(line, format, &figure);
    fclose(file);
    return figure;
}

static void fork_and_wait(void) {
    int result;
    if (fork() == 0) exit(0);
    assert(wait(&result) > 0 && result == 0);
}

/* The C library caches a few blocks of each size, and counts them as in use. */
static void assert_no_leak(void (*turn)(void)) {
    for (int i = 0; i < WARM_UP_TURNS; i++) turn();
    long mapped = status("VmSize: %ld"), allocated = (long)mallinfo2().uordblks;
    for (int i = 0; i < TURNS; i++) turn();
    assert(status("VmSize: %ld") - mapped < 1024);
    assert((long)mallinfo2().uordblks - allocated < TURNS * 1024);
    fork_and_wait();
}

static void alone(void) {
    void *library = load(ONE, RTLD_LOCAL);
    work(library);
    unload(library, ONE);
}

/* ---- A thread that outlives the library ---- */

static sem_t has_called, may_end;

static void *call_and_stay(void *library) {
    work(library);
    sem_post(&has_called);
    sem_wait(&may_end);
    return NULL;
}

static void outlived(void) {
    pthread_t thread;
    void *library = load(ONE, RTLD_LOCAL);
    pthread_create(&thread, NULL, call_and_stay, library);
    sem_wait(&has_called);
    unload(library, ONE);
    sem_post(&may_end);
    pthread_join(thread, NULL);
}

/* ---- Two libraries with one runtime ---- */

static void *staying;

static void come_and_go(void) {
    void *library = load(TWO, RTLD_LOCAL);
    work(library);
    unload(library, TWO);
    work(staying);
    collect(staying);
}

static void owner_closed_first(void) {
    void *owner = load(ONE, RTLD_GLOBAL), *user = load(TWO, RTLD_LOCAL);
    work(owner);
    work(user);
    dlclose(owner);
    work(user);
    collect(user);
    unload(user, ONE);
}

static void *work_for_ever(void *library) {
    for (;;) work(library), sem_post(&has_called);
}

int main(int count, char **arguments) {
    const char *name = arguments[count - 1];
    /* Each new arena would look like a leak. */
    mallopt(M_ARENA_MAX, 1);
    sem_init(&has_called, 0, 0);
    sem_init(&may_end, 0, 0);
    if (!strcmp(name, "alone")) assert_no_leak(alone);
    else if (!strcmp(name, "outlived")) assert_no_leak(outlived);
    else if (!strcmp(name, "owner_closed_first")) assert_no_leak(owner_closed_first);
    else if (!strcmp(name, "beside_another")) {
        pthread_t thread;
        pthread_create(&thread, NULL, work_for_ever, staying = load(ONE, RTLD_GLOBAL));
        sem_wait(&has_called);
        for (int i = 0; i < WARM_UP_TURNS; i++) come_and_go();
        /* The thread is still at work during `exit`. */
        return 0;
    } else {
        void *library = load(ONE, RTLD_LOCAL);
        work(library);
        call(library, "say_when_finalized", 0);
        if (!strcmp(name, "close")) unload(library, ONE);
        return 0;
    }
    assert(status("Threads: %ld") == 1);
}
