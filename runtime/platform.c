/* Memory and descriptors. This and the platform_*.c files use POSIX, with a few extensions where a system has them.
   The library makes its own system calls, in library_*.c. */
#define _GNU_SOURCE
#include "platform.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cgroup.h"
#include "races.h"

#ifndef MAP_NORESERVE
#define MAP_NORESERVE 0
#endif

/* The lower half of the address space is cut into this many places for a heap. */
#define PLACES 128
#define LOW_PLACES 16
#define LOW_STEP ((uintptr_t)1 << 32)
/* ThreadSanitizer leaves little of the address space, so stacks are sized as if under this limit. */
#define RACE_ADDRESS_SPACE ((size_t)16 << 30)
/* Valgrind's requests to treat what is addressable in a range as initialised, and to turn a thread's reports off. */
#define VALGRIND_MAKE_DEFINED 0x4d43000b
#define VALGRIND_CHANGE_DISABLEMENT 0x1801

/* ---- Memory ---- */

static char *map_near(uintptr_t address, size_t size, int more_flags) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | more_flags;
    char *mapped = mmap((void *)address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static int map_exactly(uintptr_t address, size_t size) {
    char *mapped = map_near(address, size, 0);
    if (mapped && (uintptr_t)mapped != address) munmap(mapped, size);
    return (uintptr_t)mapped == address;
}

void lam_platform_prefer_huge_pages(void *start, size_t size) {
#ifdef MADV_HUGEPAGE
    madvise(start, size, MADV_HUGEPAGE);
#else
    (void)start, (void)size;
#endif
}

void lam_platform_avoid_huge_pages(void *start, size_t size) {
#ifdef MADV_NOHUGEPAGE
    madvise(start, size, MADV_NOHUGEPAGE);
#else
    (void)start, (void)size;
#endif
}

void *lam_platform_map(size_t size) { return map_near(0, size, 0); }

void lam_platform_unmap(void *start, size_t size) { munmap(start, size); }

/* MAP_GROWSDOWN marks the memory as a stack, which does not count against `ulimit -d`. */
void *lam_platform_map_for_stack(size_t size) { return map_near(0, size, MAP_GROWSDOWN); }

/* Systems put stacks and libraries at one end of the address space and work inward, so the middle stays empty. Another
   Lam library in the process may have been there first. */
void *lam_platform_map_growable(size_t offset, size_t size) {
    /* AT_RANDOM points into the process's first stack. Other stacks may be anywhere: Valgrind puts them low. */
    uintptr_t middle = (uintptr_t)1 << (63 - __builtin_clzll(getauxval(AT_RANDOM)));
    uintptr_t step = middle / PLACES >> 32 ? middle / PLACES : (uintptr_t)1 << 32;
    for (uintptr_t place = middle; place > step;) {
        place -= step;
        if (map_exactly(place + offset, size)) return (void *)(place + offset);
    }
    /* ThreadSanitizer takes the middle for itself, and leaves the lowest addresses. */
    for (uintptr_t place = LOW_PLACES * LOW_STEP; place; place -= LOW_STEP)
        if (map_exactly(place + offset, size)) return (void *)(place + offset);
    return NULL;
}

int lam_platform_map_more(void *end, size_t size) {
    if (!map_exactly((uintptr_t)end, size)) return 0;
    lam_platform_prefer_huge_pages(end, size);
    return 1;
}

void lam_platform_commit(void *start, size_t size) {
#ifdef MADV_POPULATE_WRITE
    madvise(start, size, MADV_POPULATE_WRITE);
#else
    (void)start, (void)size;
#endif
}

int lam_platform_release(void *start, size_t size) {
#ifdef __linux__
    return madvise(start, size, MADV_DONTNEED) == 0;
#else
    return mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
#endif
}

/* Valgrind's headers may not be installed, so this spells out its client request: rotations that cancel out, and then
   an instruction that does nothing. */
static void ask_valgrind(uintptr_t code, uintptr_t first, uintptr_t second) {
    uintptr_t request[6] = {code, first, second};
#if defined(__x86_64__)
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                     :
                     : "a"(request)
                     : "rdx", "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("mov x4, %0; ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61;"
                     "orr x10, x10, x10"
                     :
                     : "r"(request)
                     : "x3", "x4", "memory");
#else
    (void)request;
#endif
}

void lam_platform_mark_initialised(const void *start, size_t size) {
    ask_valgrind(VALGRIND_MAKE_DEFINED, (uintptr_t)start, size);
}

void lam_platform_allow_any_read(int is_allowed) {
    ask_valgrind(VALGRIND_CHANGE_DISABLEMENT, is_allowed ? 1 : (uintptr_t)-1, 0);
}

/* The lower of `size` and a limit that `ulimit` sets. */
static size_t within_limit(size_t size, int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < size ? (size_t)limit.rlim_cur : size;
}

size_t lam_platform_address_space(void) {
    return within_limit(LAM_FINDS_RACES ? RACE_ADDRESS_SPACE : SIZE_MAX, RLIMIT_AS);
}

size_t lam_platform_memory_size(void) {
    size_t physical = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return within_limit(within_limit(physical, RLIMIT_AS), RLIMIT_DATA);
}

size_t lam_platform_container_memory(void) {
    /* An allocation must not change what the program's last call of C left there. */
    int error = errno;
    size_t limit = lam_cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    errno = error;
    return limit;
}

/* ---- Descriptors ---- */

void lam_platform_reserve_standard_descriptors(void) {
    struct pollfd standard[] = {{.fd = STDIN_FILENO}, {.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
    if (poll(standard, 3, 0) <= 0) return;
    /* `open` takes the lowest free number. Programs that this one starts find the descriptor closed, as it was. */
    for (int i = 0; i < 3; i++)
        if (standard[i].revents & POLLNVAL) open("/", O_PATH | O_CLOEXEC);
}

int lam_platform_avoid_standard(int descriptor) {
    if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

int lam_platform_should_retry(int descriptor, short event) {
    if (errno == EAGAIN && poll(&(struct pollfd){.fd = descriptor, .events = event}, 1, -1) >= 0) return 1;
    return errno == EINTR;
}

/* ---- Signals that a write causes ---- */

static void (*end_at_closed_pipe)(void);

static void on_write_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    /* The system names the writer as the sender. Another process's signal may come at any moment, when it is not safe
       to flush, so that one has its usual effect. */
    if (info->si_pid != getpid()) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (number == SIGPIPE) {
        end_at_closed_pipe();
    }
}

/* Unlike an ignored signal, a handler does not pass to the programs that this one starts. */
static void catch_write_signal(int number) {
    struct sigaction action = {.sa_sigaction = on_write_signal, .sa_flags = SA_SIGINFO | SA_NODEFER}, earlier;
    sigaction(number, &action, &earlier);
    if (earlier.sa_handler != SIG_DFL) sigaction(number, &earlier, NULL);
}

void lam_platform_catch_write_signals(void (*closed_pipe)(void)) {
    end_at_closed_pipe = closed_pipe;
    catch_write_signal(SIGPIPE);
    catch_write_signal(SIGXFSZ);
}

void lam_platform_ignore_closed_pipes(void) { signal(SIGPIPE, SIG_IGN); }

void lam_platform_end_quietly(void) {
    signal(SIGPIPE, SIG_DFL);
    raise(SIGPIPE);
    _Exit(128 + SIGPIPE);
}
