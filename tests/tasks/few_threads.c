/* Stands in for a system that has only three threads to give. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*body)(void *), void *argument) {
    static _Atomic int given;
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    return given++ < 3 ? real(thread, how, body, argument) : EAGAIN;
}
