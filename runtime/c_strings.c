/* Finding a NUL to follow a string's bytes, for C, with as few copies as can be. Nothing is prepared when a string is
   made, so a program that passes none to C pays nothing. */
#include <string.h>

#include "lam_ops.h"
#include "platform.h"
#include "program.h"

/* The cell of a string that shares the bytes of another. */
struct shared_part {
    struct string string;
    /* Points at `shared_part_mark`, which tells this from a cell that C made. */
    const char *mark;
    /* A copy with a NUL after it, once C has needed one. */
    const char *terminated;
};

static const char shared_part_mark;

struct string *lam_share_bytes(struct string *s, ptroff start, ptroff length) {
    struct shared_part *part = lam_new(sizeof *part);
    *part = (struct shared_part){{(int)length, s->data + start}, &shared_part_mark, NULL};
    return &part->string;
}

static struct shared_part *as_shared_part(struct string *s) {
    struct lam_cell cell = lam_find_cell(s);
    struct shared_part *part = (void *)cell.start;
    return cell.start == (char *)s && cell.size >= sizeof *part && part->mark == &shared_part_mark ? part : NULL;
}

/* Whether the byte after `s` is the spare one of a cell from `lam_new_string`. */
static int ends_at_spare_byte(struct string *s) {
    struct lam_cell cell = lam_find_cell(s->data);
    struct string *owner = (void *)cell.start;
    if (!owner || cell.holds_pointers || owner->data != (char *)(owner + 1)) return 0;
    return owner->data + owner->len == s->data + s->len;
}

/* Other threads may read this byte with its neighbours, but they ignore it, and any that writes it writes the same. */
static LAM_NOINLINE __attribute__((no_sanitize_thread)) void clear_spare_byte(char *spare) {
    if (*spare) *spare = 0;
}

static int is_literal(struct string *s) {
    return lam_platform_is_constant(s->data, (size_t)s->len + 1) && !s->data[s->len];
}

const char *lam_copy_with_nul(struct string *s) {
    size_t length = (size_t)s->len;
    char *copy = lam_new_plain(length + 1);
    if (length) memcpy(copy, s->data, length);
    copy[length] = 0;
    return copy;
}

/* If several threads copy at once, all use the first copy, so that C always sees one address. */
static const char *copy_once(struct shared_part *part) {
    const char *first = __atomic_load_n(&part->terminated, __ATOMIC_ACQUIRE);
    if (first) return first;
    const char *copy = lam_copy_with_nul(&part->string);
    if (!__atomic_compare_exchange_n(&part->terminated, &first, copy, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return first;
    lam_touch(&part->terminated);
    return copy;
}

const char *lam_terminate(struct string *s) {
    if (ends_at_spare_byte(s)) {
        clear_spare_byte(s->data + s->len);
        return s->data;
    }
    if (is_literal(s)) return s->data;
    struct shared_part *part = as_shared_part(s);
    return part ? copy_once(part) : lam_copy_with_nul(s);
}

const char *lam_terminated_text(struct string *s) { return lam_holds_nul(s) ? NULL : lam_terminated_bytes(s); }
