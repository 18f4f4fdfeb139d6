/* All that depends on the operating system: POSIX, with a few extensions where a system has them. */
#define _GNU_SOURCE
#include "platform.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#ifndef MAP_NORESERVE
#define MAP_NORESERVE 0
#endif

#define MIB ((size_t)1 << 20)
#define LARGEST_STACK (1024 * MIB)
#define SMALLEST_STACK (4 * MIB)
/* A frame smaller than the guard cannot step over it. */
#define GUARD_SIZE (16 * MIB)
#define SPARE_STACK_SIZE MIB
/* Most programs stay within this much stack, and should not pay for a huge page. */
#define SHALLOW_STACK MIB

/* ---- Memory ---- */

void *lam_platform_map(size_t size, size_t alignment) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *mapped = mmap(NULL, size + alignment, PROT_READ | PROT_WRITE, flags, -1, 0);
    return mapped == MAP_FAILED ? NULL : mapped + (-(uintptr_t)mapped & (alignment - 1));
}

void lam_platform_prefer_huge_pages(void *start, size_t size) {
#ifdef MADV_HUGEPAGE
    madvise(start, size, MADV_HUGEPAGE);
#else
    (void)start, (void)size;
#endif
}

/* ---- The stack ---- */

static struct {
    char *low, *high;
} stack;

static void (*report_overflow)(void);

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)context;
    if ((uintptr_t)info->si_addr - (uintptr_t)(stack.low - GUARD_SIZE) < GUARD_SIZE) report_overflow();
    /* Any other fault is C code's. The handler was reset on entry, so this ends the program in the usual way. */
    raise(signal);
}

/* Under a limit on address space, most of it is left for the heap. */
static size_t wanted_stack_size(void) {
    struct rlimit limit;
    size_t size = LARGEST_STACK;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        while (size > SMALLEST_STACK && size > limit.rlim_cur / 3) size /= 2;
    return size;
}

int lam_platform_run(void (*body)(void), void (*overflow)(void)) {
    size_t size = wanted_stack_size();
    char *spare;
    while (!(spare = lam_platform_map(SPARE_STACK_SIZE + GUARD_SIZE + size, MIB)))
        if ((size /= 2) < SMALLEST_STACK) return 0;
    stack.low = spare + SPARE_STACK_SIZE + GUARD_SIZE;
    stack.high = stack.low + size;
    if (mprotect(stack.low - GUARD_SIZE, GUARD_SIZE, PROT_NONE) != 0) return 0;
    lam_platform_prefer_huge_pages(stack.low, size - SHALLOW_STACK);

    report_overflow = overflow;
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = SPARE_STACK_SIZE}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);

    /* A context, not a thread: C code still runs on the main thread, and libc needs no locks. */
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack.low, .ss_size = (size_t)(stack.high - stack.low)};
    inner.uc_link = &outer;
    makecontext(&inner, body, 0);
    return swapcontext(&outer, &inner) == 0;
}

char *lam_platform_stack_base(void) {
    char *here = __builtin_frame_address(0);
    if (here < stack.low || here >= stack.high) {
        /* A library runs on its host's stack. */
        pthread_attr_t attributes;
        void *low;
        size_t size;
        if (pthread_getattr_np(pthread_self(), &attributes) != 0) return NULL;
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
        if ((uintptr_t)here - (uintptr_t)low >= size) return NULL;
        stack.low = low;
        stack.high = stack.low + size;
    }
    return stack.high;
}

/* ---- Output ---- */

void lam_platform_buffer_output(void) {
    static char buffer[1 << 16];
    if (!isatty(STDOUT_FILENO)) setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
}

int lam_platform_write(FILE *stream, const char *bytes, size_t length) {
#ifdef __GLIBC__
    /* The test that glibc's own `putc_unlocked` macro makes, and so a part of its binary interface. */
    if (stream->_IO_write_end - stream->_IO_write_ptr > (ptrdiff_t)length) {
        char *at = stream->_IO_write_ptr;
        stream->_IO_write_ptr = at + length;
        __builtin_memcpy(at, bytes, length);
        return 1;
    }
#endif
    return fwrite(bytes, 1, length, stream) == length;
}

void lam_platform_end_quietly(void) {
    signal(SIGPIPE, SIG_DFL);
    raise(SIGPIPE);
    _Exit(128 + SIGPIPE);
}
