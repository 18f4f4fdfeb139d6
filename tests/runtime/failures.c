/* Fails in each way that a program can, from functions shaped like generated ones. */
#include "harness.h"

static struct union_exp stop = {7, 0};
static volatile ptroff sink;

static NOINLINE ptroff calc_leaf(ptroff catchable) {
#line 3 "calc.lam"
    if (!catchable) lam_fail(&stop, "calc.lam:3");
    lam_raise(&stop, "calc.lam:4");
    return 0;
}

static NOINLINE ptroff calc_walk(ptroff depth, ptroff catchable) {
    ptroff result;
    if (depth) {
#line 10
        result = calc_walk(depth - 1, catchable); if (lam_raised()) return 0;
    } else {
        result = calc_leaf(catchable); if (lam_raised()) return 0;
    }
    return sink = result;
}

/* Not a Lam function, so it is left out of the chain. */
static NOINLINE ptroff helper(ptroff catchable) { return sink = calc_walk(5, catchable); }

static NOINLINE void live_frames(void) {
    puts("before");
#line 20
    sink = helper(0);
}

static NOINLINE void unwound_frames(void) {
    calc_walk(2, 1);
    lam_catch();
#line 30
    calc_walk(5, 1); if (lam_raised()) lam_reraise(lam_catch(), lam_raise_site()), lam_uncaught();
}

static NOINLINE ptroff calc_odd(ptroff n);
static NOINLINE ptroff calc_even(ptroff n) { return sink = n ? calc_odd(n - 1) : calc_leaf(0); }
static NOINLINE ptroff calc_odd(ptroff n) { return sink = calc_even(n - 1) + 1; }
static void long_chain(void) { sink = calc_even(10000); }

static NOINLINE ptroff calc_forever(ptroff n) {
    volatile char frame[1000];
    frame[0] = 1;
    return sink = n < 0 ? 0 : calc_forever(n + 1) + frame[0];
}

static void overflow(void) {
    puts("before");
    calc_forever(0);
}

static NOINLINE ptroff calc_huge_frames(ptroff n) {
    volatile char frame[3 << 20];
    frame[0] = 1;
    return sink = n < 0 ? 0 : calc_huge_frames(n + 1) + frame[0];
}

static void overflow_by_huge_frames(void) { calc_huge_frames(0); }
static void wild_pointer(void) { *(volatile int *)(sink + 64) = 1; }

static void write_exception(struct union_exp *exception) { lam_text_int(exception->sel); }

int main(int argc, char **argv) {
    static const struct lam_program program = {
        .write_exception = write_exception,
        .function_names = "calc_leaf\0Calc::leaf\0calc_walk\0Calc::walk\0calc_odd\0Calc::odd\0calc_even\0Calc::even\0"
                          "calc_forever\0Calc::forever\0live_frames\0Calc::main\0unwound_frames\0Calc::main\0"};
    static const struct test_case cases[] = {CASE(live_frames), CASE(unwound_frames),          CASE(long_chain),
                                             CASE(overflow),    CASE(overflow_by_huge_frames), CASE(wild_pointer), {0}};
    return run_case(&program, cases, argc, argv);
}
