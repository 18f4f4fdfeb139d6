/* The one header of generated code: Lam's arithmetic, and shorthand for lam.h's layouts. Not a public interface. */
#ifndef LAM_GENERATED_H
#define LAM_GENERATED_H

/* At -O2 gcc vectorises only loops whose count it knows, and leaves rolled those that run a few times. It also packs
   neighbouring stores into vectors, which slows the making of cells. Before version 12 this pragma would undo other
   options. */
#if defined(__OPTIMIZE__) && !defined(__clang__) && __GNUC__ >= 12
#pragma GCC optimize("vect-cost-model=dynamic", "peel-loops", "no-tree-slp-vectorize")
#endif

#include "lam_layouts.h"
#include "lam_guard.h"
#include "lam_library.h"
#include "lam_ops.h"
#include "lam_races.h"
#include "lam_system.h"
#include "lam_tasks.h"

/* Layouts and constants were taken from the headers where lamc ran. A bundle may be built beside others, and a header
   may look at the flags of the build. */
#define LAM_HEADERS_AGREE(fact) \
    _Static_assert(__builtin_constant_p(fact) ? (fact) : 1, "this system's headers differ; run lamc for this system")

/* These warn of what a Lam program may rightly do, such as compare a value with itself or recurse without end, or of
   paths that Lam's checks have ruled out where the C compiler cannot see it. */
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Waddress"
#pragma GCC diagnostic ignored "-Waddress-of-packed-member"
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wattribute-packed-for-bitfield"
#pragma GCC diagnostic ignored "-Wbitfield-constant-conversion"
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wconstant-logical-operand"
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#pragma GCC diagnostic ignored "-Wdiv-by-zero"
#pragma GCC diagnostic ignored "-Winfinite-recursion"
#pragma GCC diagnostic ignored "-Wint-in-bool-context"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wnonnull"
#pragma GCC diagnostic ignored "-Wnull-dereference"
#pragma GCC diagnostic ignored "-Woverflow"
#pragma GCC diagnostic ignored "-Wpointer-bool-conversion"
#pragma GCC diagnostic ignored "-Wrestrict"
#pragma GCC diagnostic ignored "-Wself-assign"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wstrict-aliasing"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wxor-used-as-pow"

#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#define LAM_HUGE __attribute__((optnone, noinline))
#else
#define LAM_HUGE __attribute__((optimize("O0"), noinline))
#endif
#define LAM_COLD __attribute__((noinline, cold))
/* Always ends the program. It is not marked cold, since it may call what does all the work first. */
#define LAM_FAILS __attribute__((noreturn))
/* Shared between the units of one program. */
#define LAM_SHARED extern __attribute__((visibility("hidden")))
/* An export has its name only for the linker, where it cannot clash with anything that C declares. */
#define LAM_EXPORT(name) LAM_LINK_AS(#name) __attribute__((visibility("default")))

/* ---- Layouts ---- */

typedef void (*lam_function)(void);

#define lam_slot(integer) ((void *)(ptroff)(integer))
/* The tuple payload of a union value that Lam made, which lies behind its header. */
#define lam_payload(value) ((void **)((value) + 1))
/* The box of a slot's value, where it lies in the same cell. */
#define lam_box_at(type, cell, offset) (*(type *)((char *)(cell) + (offset)))
/* The hidden word behind a payload, with a bit for each child that nothing else refers to. */
#define lam_ownership(cell, offset) lam_box_at(ptroff, cell, offset)
/* A class's number lies before its method table. */
#define lam_class_number(object) (((const ptroff *)(object)->lam_methods)[-1])

/* Stores into a cell that already existed. */
#define lam_store(place, value)                  \
    do {                                         \
        __typeof__(place) lam_value = (value);   \
        __typeof__(place) *lam_place = &(place); \
        lam_order_stores();                      \
        *lam_place = lam_value;                  \
        lam_touch(lam_place);                    \
    } while (0)

/* Stores references that another thread may read, where the write barrier is needless or follows. */
#define lam_publish(place, value)              \
    do {                                       \
        __typeof__(place) lam_value = (value); \
        lam_order_stores();                    \
        place = lam_value;                     \
    } while (0)

/* Copies elements that hold references into an array that already existed. */
LAM_INLINE void lam_move_references(void *to, const void *from, size_t size) {
    lam_order_stores();
    __builtin_memmove(to, from, size);
    lam_touch_range(to, size);
}

/* Statements as an expression, whose value is that of the last. */
#define LAM_VALUE_OF(...) (__extension__({ __VA_ARGS__; }))

/* A constant string. Its address goes through a call, because Clang would fold an initialiser that holds the bare
   address, and then leave the string itself empty. */
LAM_INLINE struct lam_string *lam_unfolded(struct lam_string *constant) { return constant; }
#define lam_literal(text) \
    LAM_VALUE_OF(static struct lam_string lam_constant = {sizeof(text) - 1, text}; lam_unfolded(&lam_constant))

#define lam_text_literal(text) lam_text_bytes(text, sizeof(text) - 1)

/* Calls a function of the runtime that may collect. `roots` is the first free slot of the root stack. */
#define lam_with_roots(roots, call) (lam_set_roots(roots), call)

/* ---- Bounds checks that nothing can catch ---- */

/* Declares `lam_whole` and `lam_index`. A failure loads the length again, so a check that passes can compare the index
   with memory, and needs no register for the length. */
#define LAM_CHECK(exception, whole, length, index, site)               \
    __auto_type lam_whole = (whole);                                   \
    ptroff lam_index = (index);                                        \
    if (lam_outside(lam_index, (ptroff)lam_whole->length)) {           \
        lam_forget_loads();                                            \
        lam_fail_index(exception, site, lam_index, lam_whole->length); \
    }

/* Each unit has these under a shorter name, which supplies its own `Out_of_bounds`. */
#define lam_check_item(exception, array, index, site) LAM_VALUE_OF(LAM_CHECK(exception, array, length, index, site))
#define lam_check_byte(exception, string, index, site) LAM_VALUE_OF(LAM_CHECK(exception, string, len, index, site))
#define lam_item_at(exception, array, index, site) \
    LAM_VALUE_OF(LAM_CHECK(exception, array, length, index, site) lam_whole->items[lam_index])
#define lam_byte_at(exception, string, index, site) \
    LAM_VALUE_OF(LAM_CHECK(exception, string, len, index, site) (unsigned char)lam_whole->data[lam_index])

/* ---- Arithmetic, which wraps ---- */

#define lam_add(a, b) ((ptroff)((uint64_t)(a) + (uint64_t)(b)))
#define lam_sub(a, b) ((ptroff)((uint64_t)(a) - (uint64_t)(b)))
#define lam_mul(a, b) ((ptroff)((uint64_t)(a) * (uint64_t)(b)))
#define lam_neg(a) ((ptroff)(0 - (uint64_t)(a)))

/* Functions, so that gcc does not see both operands in one expression and get the sign of a zero result wrong. */
LAM_INLINE double lam_float_add(double a, double b) { return a + b; }
LAM_INLINE double lam_float_sub(double a, double b) { return a - b; }
#define lam_shift_left(a, count) ((ptroff)((uint64_t)(a) << (count)))
#define lam_outside(index, length) ((uint64_t)(index) >= (uint64_t)(length))

/* The divisor is not zero. */
LAM_INLINE ptroff lam_div(ptroff a, ptroff b) { return b == -1 ? lam_neg(a) : a / b; }
LAM_INLINE ptroff lam_rem(ptroff a, ptroff b) { return b == -1 ? 0 : a % b; }

/* A sum is seldom twice its modulus, as in `(i + 1) % n`, and then needs no division. */
LAM_INLINE ptroff lam_rem_of_sum(ptroff sum, ptroff modulus) {
    if (__builtin_constant_p(modulus) || modulus < 0 || sum < 0 || sum / 2 >= modulus) return lam_rem(sum, modulus);
    return sum >= modulus ? sum - modulus : sum;
}

LAM_INLINE ptroff lam_saturate(double x, ptroff least, ptroff greatest) {
    if (x > (double)least && x < (double)greatest) return (ptroff)x;
    return x != x ? 0 : x > 0 ? greatest : least;
}

LAM_INLINE uint64_t lam_saturate_u64(double x) { return x >= 0x1p64 ? __UINT64_MAX__ : x > 0 ? (uint64_t)x : 0; }

/* Equality as keys have it. */
LAM_INLINE ptroff lam_same_float(double a, double b) { return a == b || (a != a && b != b); }

/* The program's own functions have no copy in the runtime, even if `CFLAGS` has turned optimisation off. */
#undef LAM_INLINE
#ifdef __OPTIMIZE__
#define LAM_INLINE LAM_ALWAYS_INLINE
#else
#define LAM_INLINE static inline __attribute__((unused))
#endif

#endif
