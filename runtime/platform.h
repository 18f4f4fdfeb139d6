/* What the runtime needs from the operating system beyond standard C. */
#ifndef LAM_PLATFORM_H
#define LAM_PLATFORM_H

#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct lam_thread_state;

/* ---- Stacks (platform_stacks.c) ---- */

#define LAM_LARGEST_STACK ((size_t)1 << 30)

/* Calls `body` on a large stack. If that or a task's fills, calls `overflow` on a spare one. Gives 0 if there is no
   room. */
int lam_platform_run(void (*body)(void), void (*overflow)(void));
/* The address just above the oldest frame of the stack that is in use; null if that is not known. */
char *lam_platform_stack_base(void);
/* Limits later tasks' stacks, and this thread's if the runtime mapped it. Gives 0 if that is deeper already. */
int lam_platform_limit_stack(size_t size);
/* Maps a root stack of up to 512 MiB below a guard, and sets `*size`. Gives null if there is no room. */
void *lam_platform_map_root_stack(size_t *size);
void lam_platform_unmap_root_stack(void *start, void *end);

/* Maps a task's stacks and its state, which is ready to join the world. Gives null if there is no room. */
struct lam_thread_state *lam_platform_map_task(void);
/* Starts a thread with the state, which calls `body` and then frees it all. Gives 0, or an error number. */
int lam_platform_start_task(struct lam_thread_state *state, void (*body)(void));
/* For a task that did not start. */
void lam_platform_unmap_task(struct lam_thread_state *state);

/* ---- Threads (platform_threads.c) ---- */

/* About thirty years, which any `time_t` holds. */
#define LAM_FOR_EVER 1e9

/* Sleeps if the word holds what is expected: until it is woken, for `seconds`, or for less. */
void lam_platform_wait(uint32_t *word, uint32_t expected, double seconds);
void lam_platform_wake(uint32_t *word, int most);
/* Has every other thread pass a memory fence, without a signal. The first call comes once, before the second. */
void lam_platform_prepare_fences(void);
void lam_platform_fence_other_threads(void);
/* A thread that is *patient* does not take the core from a running thread when it wakes, but waits for its turn. It
   passes that on to the threads and programs that it starts. A thread with a policy of its own is left as it is. */
void lam_platform_set_patient(int is_patient);
/* Blocks all signals but SIGSEGV, here and in threads that start from here. Gives what was blocked before. */
sigset_t lam_platform_block_signals(void);
void lam_platform_restore_signals(const sigset_t *blocked);
/* How many cores the process could use when it first asked. */
size_t lam_platform_core_count(void);
/* How many threads the process has, of any kind; SIZE_MAX if that is not known. */
size_t lam_platform_thread_count(void);

/* A thread that nothing waits for. It cannot free the stack that it runs on, so each joins the one that ended before
   it, and then calls that one's `discard`. */
struct lam_loose_thread {
    void (*body)(struct lam_loose_thread *), (*discard)(struct lam_loose_thread *);
    pthread_t id;
};

/* Gives 0, or an error number. `attributes` may be null. */
int lam_platform_start_loose(struct lam_loose_thread *thread, const pthread_attr_t *attributes);
/* Waits until all have ended, and frees what this file holds. */
void lam_platform_finish_threads(void);

/* ---- Memory and descriptors (platform.c) ---- */

/* Zeroed memory that is committed as it is used, or null. */
void *lam_platform_map(size_t size);
void *lam_platform_map_for_stack(size_t size);
/* The same, `offset` bytes above a multiple of 4 GiB, and far from other mappings so that it has room to grow. */
void *lam_platform_map_growable(size_t offset, size_t size);
/* Grows such a mapping at its `end`, in huge pages where the system has them; tells whether it could. */
int lam_platform_map_more(void *end, size_t size);
void lam_platform_unmap(void *start, size_t size);
void lam_platform_prefer_huge_pages(void *start, size_t size);
void lam_platform_avoid_huge_pages(void *start, size_t size);
/* Commits mapped memory ahead of its use, if the system can. Its contents stay as they are. */
void lam_platform_commit(void *start, size_t size);
/* Makes mapped memory zero and uncommitted again; tells whether it could. */
int lam_platform_release(void *start, size_t size);
/* Tells Valgrind that reading this memory is intended, even where it is not initialised. Does nothing otherwise. */
void lam_platform_mark_initialised(const void *start, size_t size);
/* The same for whatever this thread reads until it is called with 0. */
void lam_platform_allow_any_read(int is_allowed);
/* What `ulimit -v` allows. */
size_t lam_platform_address_space(void);
/* The most memory that the machine and `ulimit` allow this process. */
size_t lam_platform_memory_size(void);
/* The memory limit of the process's container, or SIZE_MAX. It reads several files, so it is too slow for start-up. */
size_t lam_platform_container_memory(void);

/* Fills each closed standard descriptor with one that cannot be read or written, so that no file takes its place. */
void lam_platform_reserve_standard_descriptors(void);
/* Gives a new descriptor back, moved if it took the place of a standard one. Gives -1 for -1, and on failure. */
int lam_platform_avoid_standard(int descriptor);
/* After a read or write has failed, tells whether to try again. If the descriptor was not ready, it first waits for
   `event`, which is POLLIN or POLLOUT. */
int lam_platform_should_retry(int descriptor, short event);

/* Has a write to a closed pipe call `closed_pipe`, and one past `ulimit -f` fail, where each would kill the process. */
void lam_platform_catch_write_signals(void (*closed_pipe)(void));
/* From now on, a write to a closed pipe only fails. */
void lam_platform_ignore_closed_pipes(void);
/* Ends the program as writing to a closed pipe does by default, even if its parent left that signal ignored. */
__attribute__((noreturn)) void lam_platform_end_quietly(void);

/* ---- Images and backtraces (platform_images.c) ---- */

/* The addresses from `low` up to `high`. */
struct lam_extent {
    uintptr_t low, high;
};

static inline int lam_extent_holds(struct lam_extent extent, const void *address) {
    return (uintptr_t)address - extent.low < extent.high - extent.low;
}

/* Finds the shared library that holds `address`. Gives 0 if it is known to have come with the program, and so to stay
   until the end. */
int lam_platform_find_loaded_image(const void *address, struct lam_extent *extent);

/* Whether all these bytes are among the constants of the executable or library that holds the runtime. */
int lam_platform_is_constant(const void *start, size_t size);

/* Stores the return addresses on the stack, innermost first, and gives how many it stored. */
size_t lam_platform_live_frames(void **addresses, size_t most);

/* An executable or a shared library, as it is on disk. */
struct lam_image {
    char path[4096];
    /* Added to an address in the file, gives the address in memory. */
    uintptr_t bias;
    _Bool has_lines;
    const void *symbols;
    size_t symbol_count;
    const char *names;
};

/* Opens the image that holds `address`; tells whether it could, and found a symbol table. */
int lam_platform_open_image(const void *address, struct lam_image *image);
/* The symbol of the function whose code holds an address in the file, or null. */
const char *lam_platform_function_at(const struct lam_image *image, uintptr_t address, uintptr_t *start);
/* Starts a program from the search path and gives its output, or null. Its errors are dropped. */
FILE *lam_platform_read_program(char *const *arguments);

#endif
