/* How Lam values look in C, and how C makes and keeps them. For C and C++.
 *
 * A slot is one `void *`. An integer, `bool` or `char` is cast into it, a reference is itself, and a `float`, `f32` or
 * C struct is a pointer to a box that holds it.
 *
 * Any thread may call. The collector finds values in the local variables of each that has, and in other Lam values.
 * A value that is kept anywhere else, such as a C global or memory from `malloc`, needs `lam_retain`. So does one that
 * is handed to another thread.
 *
 * If you have another `string`, as after `using namespace std`, define LAM_PREFIXED_NAMES before you include this.
 */
#ifndef LAM_LAYOUTS_ONLY
#include <stdint.h>
#endif

#ifndef LAM_H
#define LAM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `int` and `bool`. */
typedef intptr_t ptroff;

/* `string`: `len` bytes, with no NUL after them. Call it `lam_string_t`, which is at the end of this file. */
struct lam_string {
    int len;
    char *data;
};

/* A tuple `*[t1, t2, ...]` is a `void **`, with one slot for each part. */

/* A `union` or an `exn`. `sel` counts the constructors from 0, in declared order; `data` is the payload's slot. */
struct union_exp {
    ptroff sel;
    void *data;
};

/* A function `*(t1, ...) -> t`. `fnc` takes `closure`, then one slot for each argument, and returns a slot. */
struct lambda_exp {
    void *fnc, *closure;
};

/* `<t>list`: null when it is empty. `head` is a slot and `tail` is a list. */
struct lam_list {
    void *head, *tail;
};

/* `<t>array`: the elements follow, unboxed. */
struct lam_array {
    ptroff length;
};

/* A `struct` is a pointer to a C struct with the same fields. An object is too, with its method table first. */

/* ---- Making values. Each function ends the program with `out of memory` if there is no room. ---- */

/* A tuple that holds copies of `count` slots. */
void **lam_tuple_make(size_t count, void *const *parts);
struct union_exp *lam_union_make(ptroff sel, void *data);
struct lam_list *lam_list_prepend(void *head, struct lam_list *tail);
/* The slot for a `float`. */
double *lam_float_box(double value);
/* `fnc` is cast from a function that takes `closure` and the arguments' slots, and returns a slot. */
struct lambda_exp *lam_closure_make(void (*fnc)(void), void *closure);
/* An array of zeros. `holds_pointers` tells whether its elements are references. */
struct lam_array *lam_array_make(size_t length, size_t element_size, int holds_pointers);
/* Zeroed, collected memory in which the collector looks for references: for a struct, or what a closure captures. */
void *lam_allocate(size_t size);

/* ---- Reading values ---- */

static inline void *lam_array_elements(struct lam_array *array) { return array + 1; }

/* ---- Keeping values ---- */

/* Keeps a value alive until it has been released as often as it was retained. Gives the value. */
void *lam_retain(void *value);
void lam_release(void *value);

/* Frees all that cannot be reached, and runs the finalizers that are due. */
void lam_collect(void);
/* The bytes of the heap's blocks that are in use, whether or not their cells are still alive. */
ptroff lam_heap_size(void);

/* ---- Handling a library's failures, which otherwise end the process ---- */

/* An exception that left a call, or a stack overflow. No member is null. */
struct lam_failure {
    /* The exception as `show` writes it, such as `Failure["no"]`, or else `Stack_overflow`. */
    const char *text;
    /* Where it was raised, as `file.lam:line`. Empty if that is not known. */
    const char *place;
    /* The numbers of a failed bounds check, in words. Otherwise empty. */
    const char *detail;
};

/* Until `lam_end_try`, a call that this thread makes of a library returns zero or null if it fails. Pairs may nest. */
void lam_try(void);
/* Gives the first failure since the matching `lam_try`, or null. It lasts until this thread next calls either. */
const struct lam_failure *lam_end_try(void);

/* Libraries in one process share a heap through `lam_runtime`, `lam_runtime_data` and `lam_runtime_thread`. Those names
   are for lamc's own use. If you hide symbols when you link, leave them visible. */

/* ---- For the headers that lamc writes ---- */

/* Declares a struct and a typedef for it. In C++, `::` keeps a tag such as `queue` apart from `std::queue`. */
#ifdef __cplusplus
#define LAM_STRUCT(tag, name) struct tag; typedef struct ::tag name
#else
#define LAM_STRUCT(tag, name) typedef struct tag name
#endif

#define LAM_QUOTE(text) #text
#define LAM_QUOTE_VALUE(macro) LAM_QUOTE(macro)
/* Gives a function another name for the linker. */
#define LAM_LINK_AS(name) __asm__(LAM_QUOTE_VALUE(__USER_LABEL_PREFIX__) name)

#ifdef __cplusplus
}
#endif

#endif

/* ---- Strings ---- */

#if !defined(LAM_STRINGS_H) && !defined(LAM_LAYOUTS_ONLY)
#define LAM_STRINGS_H

#ifdef __cplusplus
extern "C" {
#endif

#ifdef LAM_PREFIXED_NAMES
typedef struct lam_string lam_string_t;
#else
typedef struct string { /* If this name clashes with another, define LAM_PREFIXED_NAMES. */
    int len;
    char *data;
} lam_string_t;
#endif

/* A copy of a NUL-terminated string. */
lam_string_t *lam_string_from_c(const char *text);
/* A copy of `length` bytes, at most 2^31 - 1. */
lam_string_t *lam_string_from_bytes(const char *bytes, size_t length);
/* A NUL-terminated copy in collected memory, or null if the string holds a NUL. */
const char *lam_string_for_c(lam_string_t *s);

#ifdef __cplusplus
}
#endif

#endif
