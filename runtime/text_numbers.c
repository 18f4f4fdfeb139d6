/* Writing integers, and floats as the shortest decimal that reads back the same (Giulietti's Schubfach method). */
#include <string.h>

#include "lam_text.h"

/* ---- Integers ---- */

#define EIGHT_DIGITS 100000000u
#define ASCII_ZEROS 0x3030303030303030u
/* The most that `write_unsigned` stores, which may be more than it leaves. */
#define DIGITS_ROOM 24

/* The eight digits of `n`, one a byte with the first lowest. Each step divides all of the word's lanes at once. */
LAM_ALWAYS_INLINE uint64_t spread_digits(uint32_t n) {
    uint64_t fours = n / 10000 | (uint64_t)(n % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007fu;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fu;
    return tens | (twos - tens * 10) << 8;
}

LAM_ALWAYS_INLINE void store_digits(char *at, uint64_t digits) {
    digits |= ASCII_ZEROS;
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) digits = __builtin_bswap64(digits);
    memcpy(at, &digits, 8);
}

static char *write_unsigned(char *at, uint64_t n) {
    if (n >= EIGHT_DIGITS) {
        at = write_unsigned(at, n / EIGHT_DIGITS);
        store_digits(at, spread_digits((uint32_t)(n % EIGHT_DIGITS)));
        return at + 8;
    }
    uint64_t digits = spread_digits((uint32_t)n);
    int leading_zeros = __builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    store_digits(at, digits >> 8 * leading_zeros);
    return at + 8 - leading_zeros;
}

void lam_text_unsigned(uint64_t n) { lam_thread.text.next = write_unsigned(lam_text_reserve(DIGITS_ROOM), n); }

void lam_text_int(int64_t n) {
    char *at = lam_text_reserve(1 + DIGITS_ROOM);
    *at = '-';
    lam_thread.text.next = write_unsigned(at + (n < 0), n < 0 ? -(uint64_t)n : (uint64_t)n);
}

/* ---- Powers of ten ---- */

#define LEAST_POWER (-292)
#define GREATEST_POWER 324
/* Room for 5^324 times 2^128, and for 2^128 times 5^292. */
#define LIMBS 15

/* The leading 128 bits of 10^power, rounded up. Those are the leading bits of 5^power too. */
static __attribute__((noinline, cold)) __uint128_t compute_power_of_ten(int power) {
    uint64_t limbs[LIMBS] = {0};
    limbs[power < 0 ? LIMBS - 1 : 2] = 1;
    for (int step = 0; step < power; step++) {
        __uint128_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64) limbs[i] = (uint64_t)(carry += (__uint128_t)limbs[i] * 5);
    }
    for (int step = 0; step > power; step--) {
        __uint128_t rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 5) limbs[i] = (uint64_t)((rest = rest << 64 | limbs[i]) / 5);
    }
    int top = LIMBS - 1;
    while (!limbs[top]) top--;
    int shift = __builtin_clzll(limbs[top]);
    __uint128_t leading = ((__uint128_t)limbs[top] << 64 | limbs[top - 1]) << shift;
    leading |= (__uint128_t)limbs[top - 2] << shift >> 64;
    /* 5^55 is the last that fits. */
    return leading + (power < 0 || power > 55);
}

static __uint128_t power_of_ten(int power) {
    static uint64_t known[GREATEST_POWER - LEAST_POWER + 1][2];
    uint64_t *halves = known[power - LEAST_POWER];
    uint64_t high = __atomic_load_n(&halves[1], __ATOMIC_ACQUIRE);
    if (high) return (__uint128_t)high << 64 | __atomic_load_n(&halves[0], __ATOMIC_RELAXED);
    /* The high half is never zero, and is stored last, so another thread sees all of the entry or none. */
    __uint128_t value = compute_power_of_ten(power);
    __atomic_store_n(&halves[0], (uint64_t)value, __ATOMIC_RELAXED);
    __atomic_store_n(&halves[1], (uint64_t)(value >> 64), __ATOMIC_RELEASE);
    return value;
}

/* ---- Floats ---- */

/* `digits` times ten to the power `exponent`. */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* `n * scale / 2^128`, made odd if it is not whole, so that comparing it with an even number is exact. */
LAM_ALWAYS_INLINE uint64_t scale_to_odd(uint64_t n, __uint128_t scale) {
    __uint128_t product = (scale >> 64) * n + ((__uint128_t)(uint64_t)scale * n >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The shortest decimal that rounds to `significand * 2^exponent`; of several, the nearest. At a power of two the
   float below is only half as far as the one above, which `narrow_below` says. */
static struct decimal shortest(uint64_t significand, int exponent, int narrow_below) {
    /* The greatest power of ten that is no wider than the interval which rounds to this float. The constants are
       log10(2), log10(4/3) and log2(10) in fixed point. */
    int unit = (exponent * 1262611 - (narrow_below ? 524031 : 0)) >> 22;
    int shift = exponent + (-unit * 1741647 >> 19) + 1;
    __uint128_t scale = power_of_ten(-unit);

    /* In quarters of that unit. The interval's ends round to this float only if it is even. */
    uint64_t value = scale_to_odd(4 * significand << shift, scale);
    uint64_t low = scale_to_odd((4 * significand - 2 + (uint64_t)narrow_below) << shift, scale) + significand % 2;
    uint64_t high = scale_to_odd((4 * significand + 2) << shift, scale) - significand % 2;

    /* The interval holds at most one multiple of ten units, and at least one whole unit. */
    uint64_t tens = high / 40;
    if (40 * tens >= low) return (struct decimal){tens, unit + 1};
    uint64_t below = value / 4;
    int nearer_above = value % 4 + below % 2 > 2;
    int above = 4 * below < low || (4 * below + 4 <= high && nearer_above);
    return (struct decimal){below + (uint64_t)above, unit};
}

static void write_zeros(int count) {
    while (count-- > 0) lam_text_char('0');
}

static void write_decimal(struct decimal number) {
    char digits[DIGITS_ROOM];
    int length = (int)(write_unsigned(digits, number.digits) - digits);
    int before_point = length + number.exponent;
    while (length > 1 && digits[length - 1] == '0') length--;

    if (before_point < -3 || before_point > 16) {
        lam_text_char((unsigned char)digits[0]);
        if (length > 1) lam_text_char('.');
        lam_text_bytes(digits + 1, (size_t)length - 1);
        lam_text_char('e');
        lam_text_int(before_point - 1);
    } else if (before_point <= 0) {
        lam_text_bytes("0.", 2);
        write_zeros(-before_point);
        lam_text_bytes(digits, (size_t)length);
    } else if (before_point >= length) {
        lam_text_bytes(digits, (size_t)length);
        write_zeros(before_point - length);
        lam_text_bytes(".0", 2);
    } else {
        lam_text_bytes(digits, (size_t)before_point);
        lam_text_char('.');
        lam_text_bytes(digits + before_point, (size_t)(length - before_point));
    }
}

/* Writes an IEEE 754 number whose fields have the given widths. */
LAM_ALWAYS_INLINE void write_float(uint64_t bits, int fraction_width, int exponent_width) {
    uint64_t hidden_bit = (uint64_t)1 << fraction_width, fraction = bits & (hidden_bit - 1);
    int all_ones = (1 << exponent_width) - 1, biased = (int)(bits >> fraction_width) & all_ones;
    int bias = all_ones / 2 + fraction_width;
    int is_nan = biased == all_ones && fraction;
    if (bits >> (fraction_width + exponent_width) && !is_nan) lam_text_char('-');

    if (biased == all_ones) lam_text_bytes(is_nan ? "nan" : "inf", 3);
    else if (biased) write_decimal(shortest(hidden_bit | fraction, biased - bias, !fraction && biased > 1));
    else if (fraction) write_decimal(shortest(fraction, 1 - bias, 0));
    else lam_text_bytes("0.0", 3);
}

void lam_text_float(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    write_float(bits, 52, 11);
}

void lam_text_f32(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    write_float(bits, 23, 8);
}
