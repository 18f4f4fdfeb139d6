/* Writes numbers and quoted text, and checks hashing and the ordering of strings. */
#include <inttypes.h>

#include "harness.h"

static void end_line(void) {
    lam_text_char('\n');
    CHECK(lam_text_print(1) == 0);
}

/* Each line of input is a letter for the type, and the value's bits in hexadecimal. */
static void numbers(void) {
    char type;
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value;
    while (scanf(" %c %" SCNx64, &type, &value.bits) == 2) {
        if (type == 'i') lam_text_int((int64_t)value.bits);
        if (type == 'u') lam_text_unsigned(value.bits);
        if (type == 'd') lam_text_float(value.wide);
        if (type == 'f') lam_text_f32(value.narrow);
        end_line();
    }
}

GATE(take_text(void), lam_text_take())

#define STRING(literal) lam_string_from_bytes(literal, sizeof literal - 1)

static void quoting(void) {
    struct lam_string *strings[] = {STRING(""), STRING("a\"b'c\\\n\r\t\0\x01\x7f"), STRING("$ ${x} $"), STRING("é€😀"),
                                STRING("\xff\xc3(\xc0\x80\xed\xa0\x80\xf4\x90\x80\x80\xe2\x82")};
    for (size_t i = 0; i < sizeof strings / sizeof *strings; i++) lam_text_quoted_string(strings[i]), end_line();
    for (const char *c = "a'\"\\\n\xe9"; *c; c++) lam_text_quoted_char((unsigned char)*c);
    lam_text_pointer(NULL);
    lam_text_pointer((void *)0x1f0);
    end_line();
}

static void long_text(void) {
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2000000; i++) lam_text_bytes("0123456789", 10);
        struct lam_string *s = take_text();
        CHECK(s->len == 20000000 && s->data[19999999] == '9' && lam_text_length() == 0);
    }
}

static void cycles(void) {
    static char objects[100000];
    for (size_t i = 0; i < sizeof objects; i++) CHECK(lam_text_enter(&objects[i]));
    for (size_t i = 0; i < sizeof objects; i += 2) lam_text_leave(&objects[i]);
    for (size_t i = 0; i < sizeof objects; i++) CHECK(lam_text_enter(&objects[i]) == (i % 2 == 0));
}

static void ordering(void) {
    struct lam_string *sorted[] = {STRING(""), STRING("\0"), STRING("a"), STRING("a\0"), STRING("ab"), STRING("\xe9")};
    for (int a = 0; a < 6; a++) {
        for (int b = 0; b < 6; b++) {
            struct lam_string *copy = lam_string_from_bytes(sorted[b]->data, (size_t)sorted[b]->len);
            CHECK(lam_string_compare(sorted[a], copy) == (a > b) - (a < b));
            CHECK(lam_string_equal(sorted[a], copy) == (a == b));
            CHECK((lam_hash_string(0, sorted[a]) == lam_hash_string(0, copy)) == (a == b));
        }
    }
    /* A difference, or an end, at each place of a long common start. */
    for (size_t length = 1; length <= 48; length++) {
        char bytes[48];
        memset(bytes, 'm', sizeof bytes);
        struct lam_string *whole = lam_string_from_bytes(bytes, sizeof bytes);
        struct lam_string *start = lam_string_from_bytes(bytes, length - 1);
        bytes[length - 1] = '\xe9';
        struct lam_string *greater = lam_string_from_bytes(bytes, length);
        CHECK(lam_string_compare(start, whole) == -1 && lam_string_compare(greater, whole) == 1);
    }
    CHECK(lam_hash_float(0, 0.0) == lam_hash_float(0, -0.0));
    CHECK(lam_hash_float(0, __builtin_nan("")) == lam_hash_float(0, -__builtin_nan("1")));
    CHECK(lam_hash_word(lam_hash_word(0, 1), 2) != lam_hash_word(lam_hash_word(0, 2), 1));
}

/* A key of 8 bytes is hashed as a word when `length` is 0. */
static uint64_t hash_key(char *key, int length) {
    ptroff word;
    memcpy(&word, key, sizeof word);
    return (uint64_t)(length ? lam_hash_string(0, &(struct lam_string){length, key}) : lam_hash_word(0, word));
}

/* Flipping any bit of a key flips each bit of its hash about half of the time. */
static void mixing(void) {
    enum { KEYS = 256 };
    for (int length = 0; length <= 40; length += length ? 1 : 2) {
        for (int bit = 0; bit < 8 * (length ? length : 8); bit++) {
            int flips[64] = {0};
            for (int n = 0; n < KEYS; n++) {
                char key[40] = {(char)n, (char)(n * 37 / 8)};
                uint64_t changed = hash_key(key, length);
                key[bit / 8] ^= (char)(1 << bit % 8);
                changed ^= hash_key(key, length);
                for (int i = 0; i < 64; i++) flips[i] += changed >> i & 1;
            }
            for (int i = 0; i < 64; i++) CHECK(flips[i] > KEYS / 4 && flips[i] < KEYS * 3 / 4);
        }
    }
}

static void interleaving(void) {
    printf("1 ");
    lam_text_char('2');
    end_line();
    lam_text_char('3');
    CHECK(lam_text_print(2) == 0);
    printf(" 4");
    lam_exit(5);
}

static void one_line(void) { end_line(); }

static void endless(void) {
    for (;;) end_line();
}

int main(int argc, char **argv) {
    static const struct lam_program program = {0};
    static const struct test_case cases[] = {
        CASE(numbers), CASE(quoting),      CASE(long_text), CASE(cycles),  CASE(ordering),
        CASE(mixing),  CASE(interleaving), CASE(one_line),  CASE(endless), {0}};
    return run_case(&program, cases, argc, argv);
}
