/* Fits ThreadSanitizer to Lam, for `--race`.
 *
 * The detector reports two accesses when nothing that it has seen orders them. It must therefore see the order that a
 * program can rely on, and no other: a lock inside the heap or the library would order everything.
 *
 * - The runtime is compiled without instrumentation. Generated code is unoptimised, so it calls the runtime to allocate
 *   and to dirty a card. Where the runtime takes locks or copies shared memory, it has the detector ignore it.
 * - A collection orders nothing. Instead, the detector forgets the past of each cell before that is used again.
 * - The modules that start and join tasks are hidden too, and state the order that they promise: see std/races.lam.
 * - Channels, mutexes and atomics are seen as they are, by their atomic operations.
 */
#include "races.h"

#ifdef LAM_RACE
#include "lam_races.h"

/* The detector's stack of calls is not checked for overflow. It has room for 65536. */
#define DEEPEST_CALL 60000
#define CALL_SITES 4093
/* A thread takes long to start. So after this many calls of `Parallel`, a place gets threads ever more seldom. */
#define FIRST_FORKS 64

void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);
void AnnotateIgnoreSyncBegin(const char *file, int line);
void AnnotateIgnoreSyncEnd(const char *file, int line);
void __tsan_acquire(void *address);
void __tsan_release(void *address);
/* The detector's interface for collected heaps is named after its first user. */
void __tsan_java_init(uintptr_t start, uintptr_t size);
void __tsan_java_alloc(uintptr_t start, uintptr_t size);
void __tsan_java_free(uintptr_t start, uintptr_t size);
void __tsan_java_finalize(void);
void __real___tsan_func_entry(void *caller);
void __real___tsan_func_exit(void);

/* A thread's last few million accesses are remembered with their chains. Newer detectors count in other units. */
#if __clang_major__ >= 14 || __GNUC__ >= 13
#define HISTORY "history_size=256"
#else
#define HISTORY "history_size=7"
#endif

/* `TSAN_OPTIONS` overrides these. */
__attribute__((used)) const char *__tsan_default_options(void) {
    return HISTORY " symbolize=0 report_thread_leaks=0 report_signal_unsafe=0 detect_deadlocks=0 "
                   "handle_segv=0 atexit_sleep_ms=0 die_after_fork=0";
}

/* ---- The runtime ---- */

/* The first call covers writes too. */
void lam_race_begin_ignoring(void) {
    AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
}

void lam_race_end_ignoring(void) {
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
    AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
}

void lam_race_describe_heap(uintptr_t start, size_t size) { __tsan_java_init(start, size); }

/* The first call drops the accesses, and the second what atomic operations have ordered. */
void lam_race_forget(void *start, size_t size) {
    __tsan_java_alloc((uintptr_t)start, size);
    __tsan_java_free((uintptr_t)start, size);
}

void lam_race_observe_all(void) { __tsan_java_finalize(); }

/* ---- Calls. The linker sends the instrumentation's here. ---- */

static LAM_THREAD_LOCAL size_t depth;
static LAM_THREAD_LOCAL void *latest_caller;

void __wrap___tsan_func_entry(void *caller) {
    latest_caller = caller;
    if (depth++ < DEEPEST_CALL) __real___tsan_func_entry(caller);
}

void __wrap___tsan_func_exit(void) {
    if (--depth < DEEPEST_CALL) __real___tsan_func_exit();
}

/* ---- The library ---- */

static LAM_THREAD_LOCAL int thread_is_hidden;
/* Where the program last called a hidden function. */
static LAM_THREAD_LOCAL void *hidden_from;

static int set_hidden(int is_hidden) {
    int was_hidden = thread_is_hidden;
    if (is_hidden && !was_hidden) lam_race_begin_ignoring();
    if (was_hidden && !is_hidden) lam_race_end_ignoring();
    thread_is_hidden = is_hidden;
    return was_hidden;
}

int lam_race_hide(int is_hidden) {
    if (is_hidden && !thread_is_hidden) hidden_from = latest_caller;
    return set_hidden(is_hidden);
}

void lam_race_restore(const int *was_hidden) { set_hidden(*was_hidden); }

static void call_in_sight(void (*function)(void *), void *cell) {
    int was_hidden = set_hidden(0);
    function(cell);
    set_hidden(was_hidden);
}

void lam_race_signal(void *cell) { call_in_sight(__tsan_release, cell); }
void lam_race_observe(void *cell) { call_in_sight(__tsan_acquire, cell); }

ptroff lam_race_should_fork(void) {
    static _Atomic size_t calls[CALL_SITES];
    size_t count = ++calls[(uintptr_t)hidden_from % CALL_SITES], root = (size_t)__builtin_sqrt((double)count);
    return count <= FIRST_FORKS || root * root == count;
}

#endif
