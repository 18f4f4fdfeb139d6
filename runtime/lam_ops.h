/* What generated code calls. Not a public interface: it changes with the compiler. */
#ifndef LAM_OPS_H
#define LAM_OPS_H

#include "lam_compare.h"
#include "lam_heap.h"
#include "lam_landings.h"
#include "lam_text.h"

/* ---- Starting ---- */

struct lam_root {
    void *address;
    size_t size;
};

/* Which threads can run a program's code. */
enum lam_threads { LAM_MAIN_THREAD_ONLY, LAM_ITS_OWN_THREADS, LAM_ANY_THREAD };

struct lam_program {
    enum lam_threads threads;
    /* The globals that may hold pointers, ended by a null address. */
    const struct lam_root *roots;
    /* For backtraces, each function's name in C and in Lam: "calc_eval\0Calc::eval\0", ended by an empty name. */
    const char *function_names;
    /* With `-g`, the lines that are not simply their C function's own. Each entry is "c_name file.lam:line copy\0",
       then "Name\0file.lam:line\0" for each call, innermost first, then "\0". An empty entry ends the table. */
    const char *lines;
    /* Appends an exception, as `show` writes it, to the text. */
    void (*write_exception)(struct union_exp *exception);
};

/* Runs `body` on the large stack, flushes output, and gives the exit status. */
int lam_run(const struct lam_program *program, ptroff (*body)(void), int argc, char **argv);

/* Each library has one. It is null at first, then the thread that is starting the library, and then itself. */
typedef void *lam_start_state;

/* Has `body` initialise a library's globals, or waits while another thread does. Gives 0 if that failed and the host
   is to be told; the next call then starts again. */
int lam_start_library(const struct lam_program *program, ptroff (*body)(void), lam_start_state *state);

LAM_INLINE int lam_must_start(lam_start_state *state) {
    void *now = __atomic_load_n(state, __ATOMIC_ACQUIRE);
    return lam_unlikely(now != state) && (!now || now != lam_this_thread);
}

/* ---- Exceptions: a raise sets `lam_thread.pending` and returns, and callers that can be unwound test it ---- */

/* Starts a new chain of frames for the report. */
LAM_ALWAYS_INLINE void lam_start_chain(const char *site) {
    /* The portable ways to learn these addresses need a call, or stop the function from being inlined. */
    const void *code = 0, *frame = 0;
#if defined(__x86_64__)
    __asm__ volatile("lea 0(%%rip), %0; mov %%rsp, %1" : "=r"(code), "=r"(frame));
#elif defined(__aarch64__)
    /* Here a function that calls nothing may have its caller's stack pointer, so that would not tell them apart. */
    __asm__ volatile("adr %0, .+4" : "=r"(code));
#endif
    lam_thread.raising.site = site;
    lam_thread.raising.code = code;
    lam_thread.raising.last_frame = frame;
    lam_thread.raising.depth = 0;
}

/* `site` is "file.lam:line". */
LAM_ALWAYS_INLINE void lam_raise(struct union_exp *exception, const char *site) {
    lam_start_chain(site);
    lam_thread.pending = exception;
    lam_thread.raising.detail[0] = LAM_NO_DETAIL;
}

LAM_INLINE void lam_set_detail(ptroff kind, ptroff first, ptroff second, ptroff third) {
    long long *detail = lam_thread.raising.detail;
    detail[0] = kind;
    detail[1] = first;
    detail[2] = second;
    detail[3] = third;
}

/* Makes C read memory again after this, and not keep what it read before in a register. */
#define lam_forget_loads() __asm__ volatile("" ::: "memory")

/* Each raises for a failed bounds check. */
LAM_ALWAYS_INLINE void lam_raise_index(struct union_exp *exception, const char *site, ptroff index, ptroff length) {
    lam_raise(exception, site);
    /* This is the common one, so it saves the store of a third number. */
    lam_thread.raising.detail[0] = LAM_BAD_INDEX;
    lam_thread.raising.detail[1] = index;
    lam_thread.raising.detail[2] = length;
}

LAM_ALWAYS_INLINE void lam_raise_bounded_index(struct union_exp *exception, const char *site, ptroff offset,
                                               ptroff length, ptroff low) {
    lam_raise(exception, site);
    lam_set_detail(LAM_BAD_BOUNDED_INDEX, offset, length, low);
}

LAM_ALWAYS_INLINE void lam_raise_range(struct union_exp *exception, const char *site, ptroff start, ptroff length,
                                       ptroff count) {
    lam_raise(exception, site);
    lam_set_detail(LAM_BAD_RANGE, start, length, count);
}

void lam_note_caller(void);

/* Adds the calling frame to the chain, and gives 1. */
LAM_ALWAYS_INLINE int lam_note_frame(void) {
    lam_note_caller();
    /* A sibling call would note the wrong frame. */
    __asm__ volatile("");
    return 1;
}

/* Tests `lam_thread.pending`, and if it is set adds the calling frame to the chain. */
#define lam_raised() (lam_unlikely(lam_thread.pending) && lam_note_frame())

/* Clears `lam_thread.pending` and gives what it held. */
LAM_INLINE struct union_exp *lam_catch(void) {
    struct union_exp *exception = lam_thread.pending;
    lam_thread.raising.caught = exception;
    lam_thread.pending = 0;
    return exception;
}

/* The site of the latest raise. */
LAM_INLINE const char *lam_raise_site(void) { return lam_thread.raising.site; }

/* One word of its detail. */
LAM_INLINE ptroff lam_raise_detail(ptroff place) { return lam_thread.raising.detail[place]; }

/* What `Exception::place` and `Exception::detail` give. Both come after `lam_set_roots`. */
struct lam_string *lam_site_string(const char *site);
struct lam_string *lam_detail_string(ptroff kind, ptroff first, ptroff second, ptroff third);

/* Sends a caught exception on upward, keeping its chain unless another was raised meanwhile. In that case the caller
   has restored the detail. */
LAM_ALWAYS_INLINE void lam_reraise(struct union_exp *exception, const char *site) {
    if (lam_thread.raising.caught != exception || lam_thread.raising.site != site) lam_start_chain(site);
    lam_thread.pending = exception;
}

/* All that is known of the latest raise, as bytes, so that another thread can send the exception on. The first comes
   after `lam_set_roots`, and the second before `lam_reraise`. */
struct lam_string *lam_save_raise(void);
void lam_restore_raise(struct union_exp *exception, struct lam_string *saved);

/* Reports `lam_thread.pending`, which came from `library` or else from the executable, and exits. */
LAM_NORETURN void lam_report_pending(const struct lam_program *library);

/* Each of these is in the program's own code, to know its library. */
#define LAM_ENDS_PROGRAM static __attribute__((unused, noinline)) LAM_NORETURN void

/* Reports `lam_thread.pending` and exits. */
LAM_ENDS_PROGRAM lam_uncaught(void) { lam_report_pending(lam_this_library); }

/* Reports an exception that nothing can catch, with a detail of this `kind`, and exits. */
LAM_NORETURN void lam_report_failure(struct union_exp *exception, const char *site, ptroff first, ptroff second,
                                     ptroff third, ptroff kind, const struct lam_program *library);

/* Each takes the place of a `lam_raise` function where nothing can catch the exception. */
LAM_ENDS_PROGRAM lam_fail(struct union_exp *exception, const char *site) {
    lam_report_failure(exception, site, 0, 0, 0, LAM_NO_DETAIL, lam_this_library);
}

LAM_ENDS_PROGRAM lam_fail_index(struct union_exp *exception, const char *site, ptroff index, ptroff length) {
    lam_report_failure(exception, site, index, length, 0, LAM_BAD_INDEX, lam_this_library);
}

LAM_ENDS_PROGRAM lam_fail_bounded_index(struct union_exp *exception, const char *site, ptroff offset, ptroff length,
                                        ptroff low) {
    lam_report_failure(exception, site, offset, length, low, LAM_BAD_BOUNDED_INDEX, lam_this_library);
}

LAM_ENDS_PROGRAM lam_fail_range(struct union_exp *exception, const char *site, ptroff start, ptroff length,
                                ptroff count) {
    lam_report_failure(exception, site, start, length, count, LAM_BAD_RANGE, lam_this_library);
}

/* ---- A float in a word that it shares with the payloads of other constructors ---- */

LAM_INLINE ptroff lam_float_as_word(double x) {
    ptroff bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return bits;
}

LAM_INLINE double lam_word_as_float(ptroff bits) {
    double x;
    __builtin_memcpy(&x, &bits, sizeof x);
    return x;
}

/* ---- Strings for C. Those that give a pointer come after `lam_set_roots`. ---- */

/* What `lam_string_from_c` and `lam_string_from_bytes` do for C. */
struct lam_string *lam_copy_c_text(const char *text);
struct lam_string *lam_copy_c_bytes(const char *bytes, size_t length);

LAM_INLINE int lam_holds_nul(struct lam_string *s) { return s->len && __builtin_memchr(s->data, 0, (unsigned)s->len); }

const char *lam_copy_with_nul(struct lam_string *s);
const char *lam_terminate(struct lam_string *s);

/* The bytes with a NUL after them, in place if that can be. Outside the heap, the next byte may not be there. */
LAM_INLINE const char *lam_terminated_bytes(struct lam_string *s) {
    int has_spare_byte = lam_is_in_heap(s) && s->data == (char *)(s + 1);
    return lam_unlikely(!has_spare_byte || s->data[s->len]) ? lam_terminate(s) : s->data;
}

/* The same, or null if the string holds a NUL. */
const char *lam_terminated_text(struct lam_string *s);

#endif
