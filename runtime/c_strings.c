/* Finding a NUL to follow a string's bytes, for C, with as few copies as can be. Nothing is prepared when a string is
   made, so a program that passes none to C pays nothing. */
#include <string.h>

#include "lam_ops.h"
#include "platform.h"
#include "program.h"
#include "races.h"
#include "shared_part.h"

const char lam_shared_part_mark;

static struct shared_part *as_shared_part(struct lam_string *s) {
    struct shared_part *part = lam_cell_start(s, 1);
    int has_room = part == (void *)s && lam_cell_size(s) >= sizeof *part;
    return has_room && part->mark == &lam_shared_part_mark ? part : NULL;
}

/* Whether the byte after `s` is the spare one of a cell from `lam_new_string`. */
static int ends_at_spare_byte(struct lam_string *s) {
    struct lam_string *owner = lam_cell_start(s->data, 0);
    return owner && owner->data == (char *)(owner + 1) && owner->data + owner->len == s->data + s->len;
}

/* Other threads may read this byte with its neighbours, but they ignore it, and any that writes it writes the same. */
static LAM_NOINLINE __attribute__((no_sanitize_thread)) void clear_spare_byte(char *spare) {
    if (*spare) *spare = 0;
}

static int is_literal(struct lam_string *s) {
    return lam_platform_is_constant(s->data, (size_t)s->len + 1) && !s->data[s->len];
}

const char *lam_copy_with_nul(struct lam_string *s) {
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
    /* The race detector does not see the exchange that orders this copy before another thread's reading it. */
    lam_race_begin_ignoring();
    const char *copy = lam_copy_with_nul(&part->string);
    lam_race_end_ignoring();
    if (!__atomic_compare_exchange_n(&part->terminated, &first, copy, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return first;
    lam_touch(&part->terminated);
    return copy;
}

const char *lam_terminate(struct lam_string *s) {
    if (ends_at_spare_byte(s)) {
        clear_spare_byte(s->data + s->len);
        return s->data;
    }
    if (is_literal(s)) return s->data;
    struct shared_part *part = as_shared_part(s);
    return part ? copy_once(part) : lam_copy_with_nul(s);
}

const char *lam_terminated_text(struct lam_string *s) { return lam_holds_nul(s) ? NULL : lam_terminated_bytes(s); }
