/* All the state that belongs to one thread of Lam code. What is kept elsewhere belongs to the whole process: the heap,
   the finalizers, the program's globals, and the report of the failure that ends it. */
#ifndef LAM_THREAD_H
#define LAM_THREAD_H

#include "lam_layouts.h"
#include "lam_tally.h"

#define LAM_ALWAYS_INLINE static inline __attribute__((always_inline, unused))
/* An unoptimised unit compiles none of the inline functions, and calls the copies in out_of_line.c. So it is quicker to
   build and to run. They may use nothing that is `static`. */
#if defined(LAM_OUT_OF_LINE)
#define LAM_MAY_INLINE inline __attribute__((gnu_inline))
#define LAM_INLINE LAM_MAY_INLINE __attribute__((always_inline))
#elif defined(__OPTIMIZE__)
#define LAM_MAY_INLINE static inline __attribute__((unused))
#define LAM_INLINE LAM_ALWAYS_INLINE
#else
#define LAM_MAY_INLINE extern inline __attribute__((gnu_inline))
#define LAM_INLINE LAM_MAY_INLINE
#endif
#define LAM_NOINLINE __attribute__((noinline))
#define LAM_NORETURN __attribute__((noreturn, cold))
#ifdef __OPTIMIZE__
#define lam_unlikely(condition) __builtin_expect(!!(condition), 0)
#else
#define lam_unlikely(condition) (!!(condition))
#endif
#define lam_unreachable() __builtin_unreachable()

/* gcc defines this itself. */
#if defined(__has_feature) && !defined(__SANITIZE_THREAD__)
#if __has_feature(thread_sanitizer)
#define __SANITIZE_THREAD__ 1
#endif
#endif
/* For a word that threads race on by design, where any outcome will do. An atomic access is the same instruction, but
   holds the optimiser back, so only ThreadSanitizer is given one. */
#ifdef __SANITIZE_THREAD__
#define lam_racy_load(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define lam_racy_store(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#else
#define lam_racy_load(place) (place)
#define lam_racy_store(place, value) ((place) = (value))
#endif

/* Sizes are rounded up to a whole number of granules. Up to LAM_INLINE_LIMIT, each size has cursors of its own. */
#define LAM_GRANULE 16
#define LAM_INLINE_LIMIT 256
#define LAM_SIZE_CLASSES 48
#define LAM_BLOCK_SIZE 32768

/* The most frames that the report of an exception notes on its way up. */
#define LAM_MOST_NOTED_FRAMES 1024

/* The free cells of one block, as offsets from `base` ended by 0, and the index of the next to use. No Lam value has
   the type of `next`, so C knows that a store to a cell spares it. */
struct lam_cursor {
    unsigned long long next, base;
    /* With room to list a little too much, and so that cursors do not all fall on the same lines of the cache. */
    uint16_t offsets[LAM_BLOCK_SIZE / LAM_GRANULE + 24];
};

/* What a cursor lists. Each collection reads all of these, so they lie together. */
struct lam_listing {
    /* How many cells are listed. */
    uint16_t count;
    /* Whether the block was empty, so that the list is right for the next empty block too. */
    _Bool is_of_empty_block;
    /* Whether the list was made since the last collection. Its cells count against the budget when they are used up. */
    _Bool is_in_use;
};

/* What a thread makes cells from. The entries for a size are at `2 * granules + holds_pointers`. */
struct lam_allocator {
    struct lam_listing listings[2 * LAM_SIZE_CLASSES];
    struct lam_cursor cursors[2 * LAM_SIZE_CLASSES];
    /* The blocks that it fills: see heap/shares.c. */
    struct lam_share *share;
    /* Among all allocators, and among those that no thread has. */
    struct lam_allocator *next, *next_idle;
};

/* A growing array outside the heap. Empty when zeroed. */
struct lam_addresses {
    void **items;
    size_t length, capacity;
};

/* What a failed bounds check says of itself, and the numbers that follow this in `lam_raising.detail`. */
enum lam_detail_kind {
    LAM_NO_DETAIL,
    LAM_BAD_INDEX,         /* index, length */
    LAM_BAD_BOUNDED_INDEX, /* index - low, length, low */
    LAM_BAD_RANGE,         /* start, length, count */
};

/* What is known of the latest raise. */
struct lam_raising {
    const char *site;
    /* An address in the code that raised, or null if that is still on the stack. */
    const void *code;
    /* How many of the thread's `noted_frames` it has left. */
    unsigned long long depth;
    /* The stack pointer in the last of those, or else in the code that raised. */
    const void *last_frame;
    /* The exception that `lam_catch` last gave: only compared, so not kept alive. */
    const struct union_exp *caught;
    /* A `lam_detail_kind`, then its numbers. No Lam value has this type, so C knows that a store here spares them. */
    long long detail[4];
};

struct lam_noted_frame {
    const void *address;
    size_t times;
};

struct lam_text {
    /* From `buffer` up to `start` lie the texts that have been set aside. */
    char *buffer, *start, *next, *end;
};

/* What the library's module `Jump` keeps. */
struct lam_jumps {
    /* Whether `Jump::guard` is running. */
    _Bool is_guarded;
    /* How many `finally` blocks are still to run. Only a program that uses the module counts them. */
    size_t open_finallys;
    /* Of the innermost guarded call of C. */
    struct lam_landing *landing;
    /* What `Jump::out` was given during that call: only compared, so not kept alive. */
    const struct union_exp *escaping;
};

struct lam_thread_state {
    /* ---- Roots: see lam_roots.h ---- */

    /* The first free slot of the root stack, for a callee that has no parameter for it. */
    void **roots;
    /* While C runs or the thread waits, the address above those frames. Null while Lam runs. */
    const char *c_frames;
    /* Whether C has run since the collector last scanned the watched cells. */
    _Bool c_has_run;
    /* The function that Lam code is about to call, and the library that the call is in. */
    void *callee;
    const struct lam_program *calling_library;
    /* The root stack. */
    void **first_root, **end_of_roots;
    /* The C stack, if it is known, and AddressSanitizer's addition to it. */
    char *stack_low, *stack_high;
    void *fake_stack;
    /* How low a stack that the runtime has mapped could reach, if it had no limit. Null for any other. */
    char *lowest_stack;
    /* What the library's `Threads::set_local` was given. */
    void *local;

    /* ---- Beside other threads: see world.h ---- */

    struct lam_thread_state *next, *previous;
    /* The values that the thread's C code may hold, and how many there may be before they are looked for again. */
    struct lam_addresses pins;
    size_t most_pins;
    /* Where the frames of a host began when it last called Lam. */
    const char *host_frames;
    /* The cells given to `lam_watch` since the last collection. */
    struct lam_addresses newly_watched;
    /* The gates that have answered an announced call, each mixed with its library. */
    struct lam_tally known_gates;
    /* The containers that it is looping over: see lam_guard.h. */
    struct lam_addresses looped_over;
    /* Null until it allocates, and while it waits for long. */
    struct lam_allocator *allocator;
    /* How many signal handlers have interrupted its Lam code. */
    unsigned interruptions;
    /* Whether it waits in the runtime, and so runs none of the program's C. */
    _Bool is_waiting;
    /* The word that it sleeps on, if only another thread can end that sleep. */
    uint32_t *sleeps_on;
    /* For a task's thread: the function that it runs, and the word that it sleeps on while it has no task. */
    const void *task_body;
    uint32_t *idles_on;

    /* ---- Exceptions and text ---- */

    struct union_exp *pending;
    struct lam_raising raising;
    struct lam_text text;
    /* The objects that `show` is inside. */
    struct lam_tally being_shown;

    /* ---- Failures that cross C: see lam_landings.h ---- */

    /* What `lam_end_try` last gave. */
    struct lam_failure *last_failure;
    struct lam_jumps jumps;
    /* The exception that has just left a call of C, until the caller raises it. */
    struct union_exp *escaped;

    /* ---- Buffers ---- */

    /* The boxes of a closure's `float` arguments, by their place, where the caller's frame must hold none. */
    double float_boxes[6];
    float f32_boxes[6];
    /* The box of a closure's result, where the caller is sure to be Lam. */
    struct lam_result_box {
        _Alignas(16) char bytes[128];
    } result_box;
    /* The text is here until it outgrows it. */
    char first_text[1024];
    /* The last entry stands for all that there was no room for. */
    struct lam_noted_frame noted_frames[LAM_MOST_NOTED_FRAMES];
};

/* An executable's first thread. If there can be no other, it uses this allocator, which otherwise stays empty. */
extern struct lam_thread_state lam_main_thread;
extern struct lam_allocator lam_sole_allocator;

/* Only a few words are thread-local, so that they fit in the little room that a loaded library has for quick ones. */
#define LAM_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* How low the stack may get in the program's own functions, and in the standard library's. Zero for no limit. */
struct lam_limits {
    uintptr_t lowest[2];
};

/* Every variable that generated code uses must be in one of these two structs. A library can see no other: see
   lam_guest.h. */
extern LAM_THREAD_LOCAL struct lam_runtime_thread {
    /* Null in a thread that has not yet called Lam. */
    struct lam_thread_state *state;
    /* An empty one while the thread has none, so that the next allocation comes to the runtime. */
    struct lam_allocator *allocator;
    /* The innermost `lam_try`, and the limits that it sets: see lam_landings.h. They are not in the state, since an
       export that only computes may run without one. */
    struct lam_try *open_try;
    struct lam_limits stack_limits;
} lam_runtime_thread;
#define lam_this_thread lam_runtime_thread.state
#define lam_this_allocator lam_runtime_thread.allocator
#define lam_open_try lam_runtime_thread.open_try
#define lam_stack_limits lam_runtime_thread.stack_limits

#define LAM_CARD_SHIFT 8

extern struct lam_runtime_data {
    /* See world.h. Every running thread reads it often, so nothing else in its line of the cache changes. */
    _Alignas(128) int stop_is_requested;
    /* The arguments that `lam_run` was given; none in a library. */
    int argc;
    char **argv;
    /* The array that takes no memory. There is one, since arrays are compared by identity. */
    struct lam_array empty_array;
    /* Which parts of memory were stored to, by the low 32 bits of the address. Not `char`, which may alias anything. */
    _Alignas(128) _Bool cards[(size_t)1 << (32 - LAM_CARD_SHIFT)];
} lam_runtime_data;
#define lam_stop_is_requested lam_runtime_data.stop_is_requested
#define lam_argc lam_runtime_data.argc
#define lam_argv lam_runtime_data.argv
#define lam_empty_array lam_runtime_data.empty_array
#define lam_cards lam_runtime_data.cards

/* Generated code defines this if it starts no task, and no other thread can call it. */
#ifdef LAM_ONE_THREAD
#define lam_thread lam_main_thread
#define lam_cursors lam_sole_allocator.cursors
#else
#define lam_thread (*lam_this_thread)
#define lam_cursors lam_this_allocator->cursors
#endif

#endif
