/* What generated code calls. Not a public interface: it changes with the compiler. */
#ifndef LAM_OPS_H
#define LAM_OPS_H

#include "lam.h"

#define LAM_INLINE static inline __attribute__((always_inline, unused))
#define LAM_NORETURN __attribute__((noreturn, cold))
#define lam_unlikely(condition) __builtin_expect(!!(condition), 0)
#define lam_unreachable() __builtin_unreachable()

/* ---- Starting ---- */

struct lam_root {
    void *address;
    size_t size;
};

struct lam_function_name {
    void (*address)(void);
    const char *name;
};

struct lam_program {
    /* The globals that may hold pointers, ended by a null address. */
    const struct lam_root *roots;
    /* Every generated function, ended by a null address. */
    const struct lam_function_name *functions;
    /* Appends an exception, as `show` writes it, to the text. */
    void (*write_exception)(struct union_exp *exception);
    /* Whether C code may store references in the heap, which it does without `lam_touch`. */
    int c_stores_references;
};

/* Runs `body` on the large stack, flushes output, and gives the exit status. */
int lam_run(const struct lam_program *program, ptroff (*body)(void), int argc, char **argv);
/* Called once by a library, at its first call. */
void lam_start_library(const struct lam_program *program);

/* ---- Allocation ---- */

/* A cell of constant size, not cleared. The caller fills every field before anything else allocates. */
LAM_INLINE void *lam_new(size_t size);
/* The same, for a cell in which the collector need not look. */
LAM_INLINE void *lam_new_plain(size_t size);
/* A cleared array. `length` is not negative. */
void *lam_new_array(ptroff length, size_t element_size, int holds_pointers);
/* A string whose bytes the caller fills. `length` is from 0 to INT32_MAX. */
LAM_INLINE struct string *lam_new_string(ptroff length);
/* Follows each store of a reference into a cell that already existed. Any address will do, the stack's too. */
LAM_INLINE void lam_touch(const void *field);
void lam_touch_range(const void *start, size_t size);
LAM_INLINE double *lam_box_float(double value);
LAM_INLINE void *lam_box_bytes(const void *value, size_t size, int holds_pointers);

/* ---- Exceptions: a raise sets `lam_pending` and returns, and callers that can be unwound test it ---- */

extern struct union_exp *lam_pending;
/* `site` is "file.lam:line". Starts a new chain of frames for the report. */
LAM_INLINE void lam_raise(struct union_exp *exception, const char *site);
/* Tests `lam_pending`, and if it is set adds the calling frame to the chain. */
#define lam_raised() (lam_unlikely(lam_pending) && lam_note_frame())
int lam_note_frame(void);
/* Clears `lam_pending` and gives what it held. */
LAM_INLINE struct union_exp *lam_catch(void);
/* The site of the latest raise. */
LAM_INLINE const char *lam_raise_site(void);
/* Sends a caught exception on upward, keeping its chain unless another was raised meanwhile. */
LAM_INLINE void lam_reraise(struct union_exp *exception, const char *site);
/* Reports `lam_pending` and exits. */
LAM_NORETURN void lam_uncaught(void);
/* Reports an exception that nothing can catch, and exits. */
LAM_NORETURN void lam_fail(struct union_exp *exception, const char *site);
/* The `fnc` that Lam code is about to call, so that a closure can tell when its caller is C. */
extern void *lam_callee;

/* ---- The text: one scratch buffer, in which `show`, `print` and interpolation build their result ---- */

LAM_INLINE void lam_text_char(unsigned char c);
LAM_INLINE void lam_text_bytes(const char *bytes, size_t length);
LAM_INLINE void lam_text_string(struct string *s);
void lam_text_int(int64_t n);
void lam_text_unsigned(uint64_t n);
void lam_text_float(double x);
void lam_text_f32(float x);
void lam_text_pointer(const void *pointer);
void lam_text_quoted_char(unsigned char c);
void lam_text_quoted_string(struct string *s);
/* Notes that `object` is being shown; gives 0, and notes nothing, if it already is. Takes constant time. */
ptroff lam_text_enter(const void *object);
void lam_text_leave(const void *object);
LAM_INLINE ptroff lam_text_length(void);
/* Each of these empties the text. */
struct string *lam_text_take(void);
void lam_text_discard(void);
/* Writes the text to standard output (1) or error (2); gives 0, or the system's error number. */
ptroff lam_text_print(ptroff stream);

/* ---- Strings and hashing ---- */

LAM_INLINE ptroff lam_string_equal(struct string *a, struct string *b);
/* Gives -1, 0 or 1. */
ptroff lam_string_compare(struct string *a, struct string *b);
/* Copies `part` into a new string at `offset`, and gives the offset after it. */
LAM_INLINE ptroff lam_string_put(struct string *whole, ptroff offset, struct string *part);
/* A NUL-terminated copy in collected memory, or null if the string holds a NUL. */
const char *lam_string_for_c(struct string *s);
/* Each mixes a value into a running hash, so that every bit of the result depends on it. */
LAM_INLINE ptroff lam_hash_word(ptroff seed, ptroff word);
LAM_INLINE ptroff lam_hash_float(ptroff seed, double x);
ptroff lam_hash_string(ptroff seed, struct string *s);

#endif
