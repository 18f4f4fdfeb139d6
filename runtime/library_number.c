/* Reading decimal numbers, and writing floats with a given number of digits. Both are exact: the usual cases fit in
   128-bit integers, and the C library does the rest. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lam_library.h"

#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023
/* Any number of this many digits fits in 64 bits. */
#define MOST_DIGITS 19
/* The greatest power of five that fits in 63 bits, and the greatest power of ten that a double holds exactly. */
#define MOST_FIVES 27
#define MOST_TENS 22
/* Beyond any exponent that a string's worth of digits could bring back into range. */
#define HUGE_EXPONENT ((int64_t)1 << 40)
/* Room for a sign, the whole part of any double, a point and a NUL. */
#define WIDEST_WHOLE_PART 320
#define EACH_BYTE UINT64_C(0x0101010101010101)

static const uint64_t fives[MOST_FIVES + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625, 1220703125, 6103515625,
    30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125, 95367431640625, 476837158203125,
    2384185791015625, 11920928955078125, 59604644775390625, 298023223876953125, 1490116119384765625,
    7450580596923828125,
};

static double power_of_two(int exponent) {
    return lam_float_of_bits((uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS);
}

/* ---- Reading ---- */

static int is_digit(char c) { return c >= '0' && c <= '9'; }

/* The value of up to eight digits, one in each byte of `word` with the first lowest, or -1. */
static int64_t eight_digits(uint64_t word) {
    if ((word | (word + 6 * EACH_BYTE)) & 0xf0 * EACH_BYTE) return -1;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    return (uint32_t)(word * 10000 + (word >> 32));
}

static uint64_t load_digits(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word) ^ '0' * EACH_BYTE;
}

ptroff lam_digits_parse(struct lam_string *s, ptroff start, ptroff end) {
    if (end - start > 8 && end - start <= 16) {
        /* The two loads overlap, and the shift drops from the first what the second has. */
        int64_t high = eight_digits(load_digits(s->data + start) << 8 * (16 - (end - start)));
        int64_t low = eight_digits(load_digits(s->data + end - 8));
        return (high | low) < 0 ? -1 : high * 100000000 + low;
    }
    ptroff n = 0;
    for (; start < end; start++) {
        if (!is_digit(s->data[start])) return -1;
        n = n * 10 + (s->data[start] - '0');
    }
    return n;
}

/* The nearest double to `digits` times ten to the `exponent`, which is within MOST_FIVES of zero. */
static double scale(uint64_t digits, int exponent) {
    int distance = abs(exponent);
    if (digits >> (FRACTION_BITS + 1) == 0 && distance <= MOST_TENS) {
        double ten = (double)(int64_t)fives[distance] * power_of_two(distance);
        return exponent < 0 ? (double)(int64_t)digits / ten : (double)(int64_t)digits * ten;
    }
    if (!digits) return 0;
    if (exponent >= 0) return (double)((lam_u128)digits * fives[exponent]) * power_of_two(exponent);
    /* The quotient gets 62 or 63 bits. Its last one records a remainder, which is all that rounding needs. */
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives[distance]);
    lam_u128 dividend = (lam_u128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / fives[distance]);
    quotient |= (lam_u128)quotient * fives[distance] != dividend;
    return (double)(int64_t)quotient * power_of_two(exponent - shift);
}

/* The digits go without their point, which `strtod` would read by the locale. */
static double scale_slowly(const char *digits, const char *end, int64_t exponent) {
    for (; digits < end; digits++)
        if (*digits != '.') lam_text_char((unsigned char)*digits);
    lam_text_char('e');
    lam_text_int(exponent);
    lam_text_char(0);
    double x = strtod(lam_thread.text.start, NULL);
    lam_text_discard();
    return x;
}

double lam_float_parse(struct lam_string *s, ptroff start, ptroff stop) {
    const char *at = s->data + start, *end = s->data + stop;
    int negative = at < end && *at == '-';
    if (at < end && (negative || *at == '+')) at++;

    const char *first = at;
    uint64_t digits = 0;
    for (; at < end && is_digit(*at); at++) digits = digits * 10 + (uint64_t)(*at - '0');
    int64_t count = at - first, exponent = 0;
    if (at < end && *at == '.') {
        const char *fraction = ++at;
        for (; at < end && is_digit(*at); at++) digits = digits * 10 + (uint64_t)(*at - '0');
        exponent = fraction - at;
        count -= exponent;
    }
    if (!count) return __builtin_nan("");

    const char *last = at;
    if (at < end && (*at == 'e' || *at == 'E')) {
        int downward = ++at < end && *at == '-';
        if (at < end && (downward || *at == '+')) at++;
        if (at == end) return __builtin_nan("");
        int64_t written = 0;
        for (; at < end && is_digit(*at); at++)
            if (written < HUGE_EXPONENT) written = written * 10 + (*at - '0');
        exponent += downward ? -written : written;
    }
    if (at != end) return __builtin_nan("");

    for (; count > MOST_DIGITS && (*first == '0' || *first == '.'); first++) count -= *first == '0';
    int fits = count <= MOST_DIGITS && exponent >= -MOST_FIVES && exponent <= MOST_FIVES;
    double x = fits ? scale(digits, (int)exponent) : scale_slowly(first, last, exponent);
    return negative ? -x : x;
}

/* ---- Writing ---- */

static void write_with_printf(const char *format, double x, ptroff digits) {
    if (!__builtin_isfinite(x)) {
        lam_text_float(x);
        return;
    }
    size_t room = (size_t)digits + WIDEST_WHOLE_PART;
    char *text = lam_text_reserve(room);
    lam_thread.text.next += snprintf(text, room, format, (int)digits, x);
    /* C code in the program may have chosen a locale that writes a comma. */
    char *comma = strchr(text, ',');
    if (comma) *comma = '.';
}

/* Writes `n` with a point before its last `digits` digits. */
static void write_scaled(int negative, uint64_t n, ptroff digits) {
    uint64_t one = fives[digits] << digits;
    if (negative) lam_text_char('-');
    lam_text_unsigned(n / one);
    if (!digits) return;
    /* The leading 1 keeps the fraction's zeros, and then makes way for the point. */
    lam_text_unsigned(one + n % one);
    lam_thread.text.next[-digits - 1] = '.';
}

void lam_text_fixed(double x, ptroff digits) {
    uint64_t bits = lam_float_to_bits(x), leading_one = (uint64_t)1 << FRACTION_BITS;
    ptroff shift = EXPONENT_BIAS + FRACTION_BITS - (ptroff)(bits << 1 >> (FRACTION_BITS + 1)) - digits;
    if (digits < MOST_DIGITS && shift > 0) {
        /* Zero and subnormal numbers have no leading one, but are shifted away whole. */
        lam_u128 exact = (lam_u128)((bits & (leading_one - 1)) | leading_one) * fives[digits];
        if (shift > 127) shift = 127;
        lam_u128 half = (lam_u128)1 << (shift - 1), rounded = (exact + half - 1 + (exact >> shift & 1)) >> shift;
        if (rounded >> 64 == 0) {
            write_scaled((int)(bits >> 63), (uint64_t)rounded, digits);
            return;
        }
    }
    write_with_printf("%.*f", x, digits);
}

void lam_text_scientific(double x, ptroff digits) { write_with_printf("%.*e", x, digits); }
