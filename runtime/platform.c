/* What the runtime's core needs of the operating system: POSIX, with a few extensions where a system has them.
   The library makes its own system calls, in library_*.c. */
#define _GNU_SOURCE
#include "platform.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

#include "cgroup.h"
#include "lam_thread.h"

#ifndef MAP_NORESERVE
#define MAP_NORESERVE 0
#endif

#define MIB ((size_t)1 << 20)
#define LARGEST_STACK (1024 * MIB)
#define SMALLEST_STACK (4 * MIB)
/* A frame smaller than the guard cannot step over it. */
#define GUARD_SIZE (16 * MIB)
/* The root stack is filled slot by slot, so a small guard is enough for it. */
#define ROOT_GUARD_SIZE (MIB / 16)
#define SPARE_STACK_SIZE MIB
/* Most programs stay within this much stack, and should not pay for a huge page. */
#define SHALLOW_STACK MIB
/* The lower half of the address space is cut into this many places for a heap. */
#define PLACES 128
/* Memcheck's request to treat what is addressable in a range as initialised. */
#define VALGRIND_MAKE_DEFINED 0x4d43000b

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

static void prefer_huge_pages(void *start, size_t size) {
#ifdef MADV_HUGEPAGE
    madvise(start, size, MADV_HUGEPAGE);
#else
    (void)start, (void)size;
#endif
}

static char *map_aligned(size_t size, size_t alignment, int more_flags) {
    char *mapped = map_near(0, size + alignment, more_flags);
    return mapped ? mapped + (-(uintptr_t)mapped & (alignment - 1)) : NULL;
}

void *lam_platform_map(size_t size, size_t alignment) { return map_aligned(size, alignment, 0); }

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
    return NULL;
}

int lam_platform_map_more(void *end, size_t size) {
    if (!map_exactly((uintptr_t)end, size)) return 0;
    prefer_huge_pages(end, size);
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
void lam_platform_mark_initialised(const void *start, size_t size) {
    uintptr_t request[6] = {VALGRIND_MAKE_DEFINED, (uintptr_t)start, size};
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

/* The lower of `size` and a limit that `ulimit` sets. */
static size_t within_limit(size_t size, int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < size ? (size_t)limit.rlim_cur : size;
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

/* ---- The stack ---- */

/* Whether `lam_platform_run` is running the program. */
static _Bool has_own_stack;

static void (*report_overflow)(void);

static int is_within(const void *address, const void *start, size_t size) {
    return (uintptr_t)address - (uintptr_t)start < size;
}

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)context;
    if (is_within(info->si_addr, lam_thread.stack_low - GUARD_SIZE, GUARD_SIZE)) report_overflow();
    if (is_within(info->si_addr, lam_thread.end_of_roots, ROOT_GUARD_SIZE)) report_overflow();
    /* Any other fault is C code's. The handler was reset on entry, so this ends the program in the usual way. */
    raise(signal);
}

/* Maps a stack of up to `*size` bytes and `extra` more, and sets `*size`. Gives null if there is no room. Under a limit
   on address space, a stack takes at most one part in `shares`, so that most is left for the heap. */
static char *map_stack(size_t *size, size_t extra, size_t shares) {
    size_t share = within_limit(SIZE_MAX, RLIMIT_AS) / shares;
    while (*size > SMALLEST_STACK && *size > share) *size /= 2;
    char *mapped;
    /* MAP_GROWSDOWN marks the memory as a stack, which does not count against `ulimit -d`. */
    while (!(mapped = map_aligned(*size + extra, MIB, MAP_GROWSDOWN)))
        if ((*size /= 2) < SMALLEST_STACK) return NULL;
    return mapped;
}

void *lam_platform_map_root_stack(size_t *size) {
    *size = LARGEST_STACK / 2;
    char *slots = map_stack(size, ROOT_GUARD_SIZE, 8);
    if (!slots || mprotect(slots + *size, ROOT_GUARD_SIZE, PROT_NONE) != 0) return NULL;
    prefer_huge_pages(slots + SHALLOW_STACK, *size - SHALLOW_STACK);
    return slots;
}

int lam_platform_run(void (*body)(void), void (*overflow)(void)) {
    size_t size = LARGEST_STACK;
    char *spare = map_stack(&size, SPARE_STACK_SIZE + GUARD_SIZE, 3);
    if (!spare) return 0;
    lam_thread.stack_low = spare + SPARE_STACK_SIZE + GUARD_SIZE;
    lam_thread.stack_high = lam_thread.stack_low + size;
    if (mprotect(lam_thread.stack_low - GUARD_SIZE, GUARD_SIZE, PROT_NONE) != 0) return 0;
    prefer_huge_pages(lam_thread.stack_low, size - SHALLOW_STACK);

    report_overflow = overflow;
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = SPARE_STACK_SIZE}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);

    /* A context, not a thread: C code still runs on the main thread, and libc takes no locks in a small program. */
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = lam_thread.stack_low, .ss_size = size};
    inner.uc_link = &outer;
    makecontext(&inner, body, 0);
    has_own_stack = 1;
    int has_run = swapcontext(&outer, &inner) == 0;
    has_own_stack = 0;
    return has_run;
}

char *lam_platform_stack_base(void) {
    char *here = __builtin_frame_address(0);
    if (here < lam_thread.stack_low || here >= lam_thread.stack_high) {
        if (has_own_stack) return NULL;
        /* A library runs on its host's stack. */
        pthread_attr_t attributes;
        void *low;
        size_t size;
        if (pthread_getattr_np(pthread_self(), &attributes) != 0) return NULL;
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
        if ((uintptr_t)here - (uintptr_t)low >= size) return NULL;
        lam_thread.stack_low = low;
        lam_thread.stack_high = lam_thread.stack_low + size;
    }
    return lam_thread.stack_high;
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

/* ---- Backtraces ---- */

/* glibc loads the unwinder only at this call, so a program that does not fail never pays for it. */
size_t lam_platform_live_frames(void **addresses, size_t most) { return (size_t)backtrace(addresses, (int)most); }

struct image_search {
    uintptr_t address;
    struct lam_image *image;
};

static int match_image(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct image_search *search = data;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        if (part->p_type != PT_LOAD || search->address - info->dlpi_addr - part->p_vaddr >= part->p_memsz) continue;
        search->image->bias = info->dlpi_addr;
        return realpath(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", search->image->path) ? 1 : -1;
    }
    return 0;
}

static int holds_section(size_t file_size, const ElfW(Shdr) *section) {
    return section->sh_offset <= file_size && section->sh_size <= file_size - section->sh_offset;
}

int lam_platform_open_image(const void *address, struct lam_image *image) {
    if (dl_iterate_phdr(match_image, &(struct image_search){(uintptr_t)address, image}) != 1) return 0;
    int descriptor = open(image->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) return 0;
    size_t size = (size_t)status.st_size;
    const char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);

    const ElfW(Ehdr) *header = (const void *)file;
    if (file == MAP_FAILED || size < sizeof *header || memcmp(file, ELFMAG, SELFMAG) != 0) return 0;
    size_t count = header->e_shnum;
    if (header->e_shoff + count * sizeof(ElfW(Shdr)) > size || header->e_shstrndx >= count) return 0;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff), *titles = &sections[header->e_shstrndx];
    if (!holds_section(size, titles)) return 0;
    for (const ElfW(Shdr) *section = sections; section < sections + count; section++) {
        image->has_lines |= strcmp(file + titles->sh_offset + section->sh_name, ".debug_line") == 0;
        if (section->sh_type != SHT_SYMTAB || section->sh_link >= count) continue;
        if (!holds_section(size, section) || !holds_section(size, &sections[section->sh_link])) return 0;
        image->symbols = file + section->sh_offset;
        image->symbol_count = section->sh_size / sizeof(ElfW(Sym));
        image->names = file + sections[section->sh_link].sh_offset;
    }
    return image->symbols != NULL;
}

const char *lam_platform_function_at(const struct lam_image *image, uintptr_t address, uintptr_t *start) {
    const ElfW(Sym) *symbol = image->symbols, *end = symbol + image->symbol_count;
    for (; symbol < end; symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || address - symbol->st_value >= symbol->st_size) continue;
        *start = symbol->st_value;
        return image->names + symbol->st_name;
    }
    return NULL;
}

FILE *lam_platform_read_program(char *const *arguments) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!error) return fdopen(ends[0], "r");
    close(ends[0]);
    return NULL;
}
