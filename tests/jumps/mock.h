/* A library that reports errors through a callback that must not return, and one that jumps over its callbacks. */
#include <setjmp.h>
#include <stdlib.h>

static void (*on_error)(const char *);

static inline void set_error_handler(void (*handler)(const char *)) { on_error = handler; }

static inline long halve(long n) {
    if (n % 2) on_error("odd"), abort();
    return n / 2;
}

static inline long (*halver(void))(long) { return halve; }

typedef struct { long first, second; } halves;

static inline halves halve_both(halves given) { return (halves){halve(given.first), halve(given.second)}; }

static jmp_buf *protection;

/* Gives -1 if the callback is left by `throw_if`. */
static __attribute__((unused)) long protect(long (*callback)(long), long argument) {
    jmp_buf here, *outer = protection;
    volatile long result = -1;
    protection = &here;
    if (!setjmp(here)) result = callback(argument);
    protection = outer;
    return result;
}

static inline void throw_if(long condition) {
    if (condition) longjmp(*protection, 1);
}
