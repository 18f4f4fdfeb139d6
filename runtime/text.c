/* The text's buffer, quoting, and writing the text out. Numbers are in text_numbers.c. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lam_system.h"
#include "output.h"
#include "platform.h"
#include "program.h"

/* A buffer that has grown beyond this is given back when it is emptied. */
#define LARGEST_KEPT_BUFFER ((ptrdiff_t)1 << 24)

void lam_text_grow(size_t more) {
    struct lam_text old = lam_thread.text;
    size_t used = (size_t)(old.next - old.buffer), set_aside = (size_t)(old.start - old.buffer);
    size_t capacity = 2 * used + more;
    int is_first = old.buffer == lam_thread.first_text;
    char *buffer = lam_resize(is_first ? NULL : old.buffer, capacity, 1);
    /* `lam_text_take` copies bytes from past the end into the heap, where the collector may come to read them. */
    lam_platform_mark_initialised(buffer + used, capacity - used);
    if (is_first) memcpy(buffer, lam_thread.first_text, used);
    lam_thread.text = (struct lam_text){buffer, buffer + set_aside, buffer + used, buffer + capacity};
}

void lam_text_discard(void) {
    struct lam_text *text = &lam_thread.text;
    if (lam_unlikely(text->end - text->start > LARGEST_KEPT_BUFFER) && text->start == text->buffer) {
        free(text->buffer);
        text->buffer = text->start = lam_thread.first_text;
        text->end = lam_thread.first_text + sizeof lam_thread.first_text;
    }
    text->next = text->start;
}

ptroff lam_text_set_aside(void) {
    ptroff length = lam_text_length();
    /* `lam_text_take` reads a whole granule. */
    lam_thread.text.start = lam_text_reserve(LAM_GRANULE);
    return length;
}

void lam_text_resume(ptroff length) { lam_thread.text.start -= length; }

struct lam_string *lam_text_take(void) {
    size_t length = (size_t)lam_text_length();
    if (length > INT32_MAX) lam_out_of_memory();
    struct lam_string *s = lam_new_string((ptroff)length);
    /* The cell and the buffer both have a whole granule here, and one fixed copy is quicker than a call. */
    if (length < LAM_GRANULE) memcpy(s + 1, lam_thread.text.start, LAM_GRANULE);
    else memcpy(s + 1, lam_thread.text.start, length);
    lam_text_discard();
    return s;
}

void lam_text_string(struct lam_string *s) {
    char *at = lam_text_reserve((size_t)s->len + LAM_CHUNK);
    lam_thread.text.next = at + s->len;
    lam_copy_with_room(at, s->data, (size_t)s->len);
}

/* ---- Quoting ---- */

static void write_hexadecimal(uintptr_t n, int digits) {
    while (digits--) lam_text_char((unsigned char)"0123456789abcdef"[n >> 4 * digits & 15]);
}

void lam_text_pointer(const void *pointer) {
    if (!pointer) {
        lam_text_bytes("null", 4);
        return;
    }
    lam_text_bytes("0x", 2);
    write_hexadecimal((uintptr_t)pointer, (67 - __builtin_clzll((uintptr_t)pointer)) / 4);
}

/* Writes one byte as it must stand between `quote`s, in ASCII. */
static void write_escaped(unsigned char c, unsigned char quote) {
    unsigned char letter = c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : c == 0 ? '0' : 0;
    if (letter || c == quote || c == '\\') {
        lam_text_char('\\');
        lam_text_char(letter ? letter : c);
    } else if (c < ' ' || c > '~') {
        lam_text_bytes("\\x", 2);
        write_hexadecimal(c, 2);
    } else {
        lam_text_char(c);
    }
}

void lam_text_quoted_char(unsigned char c) {
    lam_text_char('\'');
    write_escaped(c, '\'');
    lam_text_char('\'');
}

size_t lam_utf8_sequence(const unsigned char *at, size_t available) {
    size_t length = *at < 0xc2 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf5 ? 4 : 0;
    if (!length || length > available) return 0;
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    if (at[1] < (*at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80)) return 0;
    if (at[1] > (*at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf)) return 0;
    for (size_t i = 2; i < length; i++)
        if ((at[i] & 0xc0) != 0x80) return 0;
    return length;
}

void lam_text_quoted_string(struct lam_string *s) {
    const unsigned char *bytes = (const unsigned char *)s->data;
    size_t length = (size_t)s->len;
    lam_text_char('"');
    for (size_t at = 0; at < length;) {
        size_t sequence = lam_utf8_sequence(bytes + at, length - at);
        if (sequence) {
            lam_text_bytes(s->data + at, sequence);
            at += sequence;
        } else {
            if (bytes[at] == '$' && at + 1 < length && bytes[at + 1] == '{') lam_text_char('\\');
            write_escaped(bytes[at++], '"');
        }
    }
    lam_text_char('"');
}

/* ---- Cycles ---- */

ptroff lam_text_enter(const void *object) {
    if (lam_tally_add(&lam_thread.being_shown, object) == 1) return 1;
    lam_tally_subtract(&lam_thread.being_shown, object);
    return 0;
}

void lam_text_leave(const void *object) { lam_tally_subtract(&lam_thread.being_shown, object); }

/* ---- Output ---- */

ptroff lam_flush(void) { return lam_check_write(lam_output_flush(stdout)); }

ptroff lam_text_print(ptroff stream) {
    ptroff flush_error = stream == 2 ? lam_flush() : 0;
    int error = lam_output_write(stream == 2 ? stderr : stdout, lam_thread.text.start, (size_t)lam_text_length());
    lam_text_discard();
    /* The sign tells the caller that it was standard output that failed. */
    return error ? lam_check_write(error) : -flush_error;
}
