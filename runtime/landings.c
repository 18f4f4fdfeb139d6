/* What a host's `lam_try` and the module `Jump` share: the jump itself, and putting the thread in order after it. */
#include "landings.h"

#include <stdlib.h>

#include "platform.h"
#include "thread.h"

/* The stack that is kept free below a recursion: for the functions that it calls, for C, and for a collection. */
#define LARGEST_STACK_RESERVE ((size_t)128 << 10)

/* ---- Jumping ---- */

int lam_call_with_landing(struct lam_landing *landing, lam_packed_call *call, void *packed) {
    if (setjmp(landing->target)) return 0;
    call(packed);
    return 1;
}

void lam_jump_to_landing(const struct lam_program *library) {
    /* A signal handler cannot leave the code that it interrupted. */
    if (!lam_roots_are_known()) return;
    const struct lam_jumps *jumps = &lam_thread.jumps;
    if (jumps->landing && jumps->escaping == lam_thread.pending) longjmp(jumps->landing->target, 1);
    const struct lam_try *open = lam_open_try;
    if (open && open->landing && !open->inner_calls && open->library == library) longjmp(open->landing->target, 1);
}

/* ---- Checkpoints ---- */

struct lam_checkpoint lam_take_checkpoint(void) {
    const struct lam_text *text = &lam_thread.text;
    return (struct lam_checkpoint){
        .text_start = (size_t)(text->start - text->buffer),
        .text_next = (size_t)(text->next - text->buffer),
        .loops = lam_thread.looped_over.length,
        .objects_being_shown = lam_thread.being_shown.length,
        .inner_calls = lam_open_try ? lam_open_try->inner_calls : 0,
        .jumps = lam_thread.jumps,
    };
}

static void forget_objects_being_shown(void) {
    if (!lam_thread.being_shown.length) return;
    free(lam_thread.being_shown.entries);
    lam_thread.being_shown = (struct lam_tally){0};
}

void lam_restore_checkpoint(const struct lam_checkpoint *checkpoint) {
    struct lam_text *text = &lam_thread.text;
    text->start = text->buffer + checkpoint->text_start;
    text->next = text->buffer + checkpoint->text_next;
    if (lam_thread.looped_over.length > checkpoint->loops) lam_thread.looped_over.length = checkpoint->loops;
    if (!checkpoint->objects_being_shown) forget_objects_being_shown();
    if (lam_open_try) lam_open_try->inner_calls = checkpoint->inner_calls;
    lam_thread.jumps = checkpoint->jumps;
}

/* ---- Overflow ---- */

void lam_set_stack_limits(void) {
    lam_stack_limits = (struct lam_limits){{0, 0}};
    if (!lam_platform_stack_base()) return;
    size_t size = (size_t)(lam_thread.stack_high - lam_thread.stack_low);
    /* A frame is about as large as its roots at least, so this keeps the root stack from filling first. */
    size_t root_slots = (size_t)(lam_thread.end_of_roots - lam_thread.first_root) - LAM_SPARE_ROOTS;
    size_t room_for_roots = root_slots * sizeof(void *);
    if (size > room_for_roots) size = room_for_roots;
    size_t reserve = size / 2 < LARGEST_STACK_RESERVE ? size / 2 : LARGEST_STACK_RESERVE;
    uintptr_t low = (uintptr_t)lam_thread.stack_high - size;
    lam_stack_limits = (struct lam_limits){{low + reserve, low + reserve / 2}};
}

int lam_abandon_text(void) {
    lam_text_discard();
    forget_objects_being_shown();
    return 1;
}
