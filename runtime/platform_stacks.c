/* The stacks that Lam code runs on, and their overflow. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "landings.h"
#include "platform.h"
#include "thread.h"

#define MIB ((size_t)1 << 20)
#define SMALLEST_MAPPED (4 * MIB)
/* A frame smaller than the guard cannot step over it. */
#define GUARD_SIZE (16 * MIB)
/* The root stack is filled slot by slot, so a small guard is enough for it. */
#define ROOT_GUARD_SIZE (MIB / 16)
#define SPARE_STACK_SIZE MIB
/* Most programs stay within this much stack, and should not pay for a huge page. */
#define SHALLOW_STACK MIB
/* No system has larger pages. */
#define PAGE_MULTIPLE (MIB / 16)
/* Under a limit on address space, there is room for this many tasks beside the heap. */
#define TASK_SHARES 256

/* For the tasks that start from now on. */
static _Atomic size_t stack_limit = LAM_LARGEST_STACK;
/* Null unless `lam_platform_run` has been called. */
static void (*report_overflow)(void);

static size_t whole_pages(size_t size) { return (size + PAGE_MULTIPLE - 1) / PAGE_MULTIPLE * PAGE_MULTIPLE; }

static int is_within(const void *address, const void *start, size_t size) {
    return (uintptr_t)address - (uintptr_t)start < size;
}

/* ---- Overflow ---- */

static void on_fault(int number, siginfo_t *info, void *context) {
    (void)context;
    const struct lam_thread_state *thread = lam_this_thread;
    if (thread && thread->lowest_stack && is_within(info->si_addr, thread->stack_low - GUARD_SIZE, GUARD_SIZE))
        report_overflow();
    if (thread && is_within(info->si_addr, thread->end_of_roots, ROOT_GUARD_SIZE)) report_overflow();
    /* Any other fault is C code's, and ends the program in the usual way. */
    signal(number, SIG_DFL);
    raise(number);
}

static void use_spare_stack(char *spare) { sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = SPARE_STACK_SIZE}, NULL); }

int lam_platform_limit_stack(size_t size) {
    struct lam_thread_state *thread = lam_this_thread;
    size = whole_pages(size);
    if (thread->lowest_stack) {
        size_t mapped = (size_t)(thread->stack_high - thread->lowest_stack);
        char *low = thread->stack_high - (size < mapped ? size : mapped);
        if ((char *)__builtin_frame_address(0) < low + PAGE_MULTIPLE / 4) return 0;
        mprotect(thread->lowest_stack, mapped, PROT_READ | PROT_WRITE);
        mprotect(low - GUARD_SIZE, GUARD_SIZE, PROT_NONE);
        thread->stack_low = low;
        if (!report_overflow) lam_set_stack_limits();
    }
    stack_limit = size;
    return 1;
}

/* ---- Mapping ---- */

/* Maps a stack of up to `*size` bytes and `extra` more, and sets `*size`. Gives null if there is no room. Under a limit
   on address space, a stack takes at most one part in `shares`, so that most is left for the heap. */
static char *map_stack(size_t *size, size_t extra, size_t shares) {
    size_t share = lam_platform_address_space() / shares;
    while (*size > SMALLEST_MAPPED && *size > share) *size = whole_pages(*size / 2);
    char *mapped;
    while (!(mapped = lam_platform_map_for_stack(*size + extra)))
        if ((*size = whole_pages(*size / 2)) < SMALLEST_MAPPED) return NULL;
    return mapped;
}

void *lam_platform_map_root_stack(size_t *size) {
    *size = LAM_LARGEST_STACK / 2;
    char *slots = map_stack(size, ROOT_GUARD_SIZE, 8);
    if (!slots || mprotect(slots + *size, ROOT_GUARD_SIZE, PROT_NONE) != 0) return NULL;
    lam_platform_prefer_huge_pages(slots + SHALLOW_STACK, *size - SHALLOW_STACK);
    return slots;
}

void lam_platform_unmap_root_stack(void *start, void *end) {
    munmap(start, (size_t)((char *)end - (char *)start) + ROOT_GUARD_SIZE);
}

/* ---- The first thread ---- */

int lam_platform_run(void (*body)(void), void (*overflow)(void)) {
    size_t size = LAM_LARGEST_STACK;
    char *spare = map_stack(&size, SPARE_STACK_SIZE + GUARD_SIZE, 3);
    if (!spare) return 0;
    lam_thread.stack_low = lam_thread.lowest_stack = spare + SPARE_STACK_SIZE + GUARD_SIZE;
    lam_thread.stack_high = lam_thread.stack_low + size;
    if (mprotect(lam_thread.stack_low - GUARD_SIZE, GUARD_SIZE, PROT_NONE) != 0) return 0;
    lam_platform_prefer_huge_pages(lam_thread.stack_low, size - SHALLOW_STACK);

    report_overflow = overflow;
    use_spare_stack(spare);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);

    /* A context, not a thread: C code still runs on the main thread, and libc takes no locks in a small program. */
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = lam_thread.stack_low, .ss_size = size};
    inner.uc_link = &outer;
    makecontext(&inner, body, 0);
    int has_run = swapcontext(&outer, &inner) == 0;
    lam_thread.lowest_stack = NULL;
    return has_run;
}

char *lam_platform_stack_base(void) {
    char *here = __builtin_frame_address(0);
    if (here < lam_thread.stack_low || here >= lam_thread.stack_high) {
        if (lam_thread.lowest_stack) return NULL;
        /* A library runs on its host's stack. */
        pthread_attr_t attributes;
        void *low;
        size_t size;
        if (pthread_getattr_np(pthread_self(), &attributes) != 0) return NULL;
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
        if (!is_within(here, low, size)) return NULL;
        lam_thread.stack_low = low;
        lam_thread.stack_high = lam_thread.stack_low + size;
    }
    return lam_thread.stack_high;
}

/* ---- Tasks ---- */

/* The start of a task's one mapping. Its two stacks share a guard, since a process may have only so many mappings:
 *
 *   this struct | spare stack | root stack, growing up | guard | stack, growing down
 */
struct task_memory {
    struct lam_thread_state state;
    size_t size;
    void (*body)(void);
    struct lam_loose_thread thread;
    /* Those that were blocked in the thread that started it. */
    sigset_t blocked_signals;
};

#define TASK_HEADER_SIZE whole_pages(sizeof(struct task_memory))

struct lam_thread_state *lam_platform_map_task(void) {
    /* The C library takes the top of the stack for the thread's own variables. */
    size_t stack_size = stack_limit + MIB / 4, spare_roots = LAM_SPARE_ROOTS * sizeof(void *);
    size_t size = whole_pages(stack_size / 2 * 3);
    size_t extra = TASK_HEADER_SIZE + SPARE_STACK_SIZE + spare_roots + GUARD_SIZE;
    char *mapped = map_stack(&size, extra, TASK_SHARES);
    if (!mapped) return NULL;
    /* Thousands of tasks must not take a huge page each. */
    lam_platform_avoid_huge_pages(mapped, size + extra);
    char *roots = mapped + TASK_HEADER_SIZE + SPARE_STACK_SIZE, *guard = roots + whole_pages(size / 3) + spare_roots;
    if (mprotect(guard, GUARD_SIZE, PROT_NONE) != 0) {
        munmap(mapped, size + extra);
        return NULL;
    }
    struct task_memory *memory = (struct task_memory *)mapped;
    memory->size = size + extra;
    lam_prepare_thread(&memory->state, roots, (size_t)(guard - roots));
    memory->state.stack_low = memory->state.lowest_stack = guard + GUARD_SIZE;
    memory->state.stack_high = mapped + memory->size;
    return &memory->state;
}

void lam_platform_unmap_task(struct lam_thread_state *state) { munmap(state, ((struct task_memory *)state)->size); }

static struct task_memory *memory_of(struct lam_loose_thread *thread) {
    return (struct task_memory *)((char *)thread - offsetof(struct task_memory, thread));
}

static void run_task(struct lam_loose_thread *thread) {
    struct task_memory *memory = memory_of(thread);
    lam_this_thread = &memory->state;
    /* A library catches no signal, so its own code looks out for overflow. */
    if (report_overflow) use_spare_stack((char *)memory + TASK_HEADER_SIZE);
    else lam_set_stack_limits();
    lam_platform_restore_signals(&memory->blocked_signals);
    memory->body();
}

static void discard_task(struct lam_loose_thread *thread) { lam_platform_unmap_task(&memory_of(thread)->state); }

int lam_platform_start_task(struct lam_thread_state *state, void (*body)(void)) {
    struct task_memory *memory = (struct task_memory *)state;
    memory->body = body;
    memory->thread = (struct lam_loose_thread){.body = run_task, .discard = discard_task};
    /* A handler that called Lam before the thread had its state would make it another. */
    sigset_t blocked = memory->blocked_signals = lam_platform_block_signals();
    pthread_attr_t attributes;
    lam_platform_set_patient(0);
    pthread_attr_init(&attributes);
    int error = pthread_attr_setstack(&attributes, state->stack_low, (size_t)(state->stack_high - state->stack_low));
    if (!error) error = lam_platform_start_loose(&memory->thread, &attributes);
    pthread_attr_destroy(&attributes);
    lam_platform_restore_signals(&blocked);
    return error;
}
