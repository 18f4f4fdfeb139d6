/* The heap: Boehm's allocator, one cell at a time. */
#include "heap/boehm.h"

#include "platform.h"
#include "program.h"
#include "tally.h"

struct lam_cursor lam_cursors[2 * LAM_SIZE_CLASSES];
_Bool lam_cards[(size_t)1 << (32 - LAM_CARD_SHIFT)];
static struct lam_tally retained;

static void push_roots(void) {
    GC_push_all_eager(&lam_pending, &lam_pending + 1);
    GC_push_all_eager(retained.entries, retained.entries + retained.capacity);
    for (struct lam_started *started = lam_started; started; started = started->next)
        for (const struct lam_root *root = started->program->roots; root && root->address; root++)
            GC_push_all_eager(root->address, (char *)root->address + root->size);
}

static void start(void) {
    if (GC_is_initialized) return;
    GC_stackbottom = lam_platform_stack_base();
    GC_set_no_dls(1);
    GC_set_all_interior_pointers(1);
    GC_set_finalize_on_demand(1);
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_set_min_bytes_allocd(4 << 20);
    GC_init();
    GC_set_push_other_roots(push_roots);
}

void *lam_new_big(size_t size, int holds_pointers) {
    start();
    void *cell = holds_pointers ? GC_malloc(size) : GC_malloc_atomic(size);
    if (!cell) lam_out_of_memory();
    return cell;
}

unsigned long long lam_refill(struct lam_cursor *cursor) {
    size_t index = (size_t)(cursor - lam_cursors), size = index / 2 * LAM_GRANULE;
    uintptr_t cell = (uintptr_t)lam_new_big(size, index % 2);
    cursor->end = cell + size;
    return cell;
}

void *lam_new_zeroed(ptroff count, size_t size, int holds_pointers) {
    if (__builtin_mul_overflow(count, size, &size)) lam_out_of_memory();
    return memset(lam_new_big(size, holds_pointers), 0, size);
}

void *lam_new_array(ptroff length, size_t element_size, int holds_pointers) {
    ptroff size;
    if (__builtin_mul_overflow(length, element_size, &size)) lam_out_of_memory();
    struct lam_array *array = lam_new_zeroed(1, sizeof *array + (size_t)size, holds_pointers);
    array->length = length;
    return array;
}

void lam_touch_range(const void *start, size_t size) { (void)start, (void)size; }

void *lam_retain(void *value) {
    if (value) lam_tally_add(&retained, value);
    return value;
}

void lam_release(void *value) { lam_tally_subtract(&retained, value); }

static void finalize(void *object, void *closure) {
    struct lambda_exp *function = closure;
    ((void *(*)(void *, void *))function->fnc)(function->closure, object);
    if (lam_pending) lam_uncaught();
}

void lam_finalize(void *object, void *closure) {
    start();
    GC_invoke_finalizers();
    if (GC_base(object)) GC_register_finalizer_no_order(object, finalize, closure, NULL, NULL);
}

void lam_collect(void) {
    start();
    GC_gcollect();
    GC_invoke_finalizers();
}

ptroff lam_heap_size(void) { return (ptroff)GC_get_heap_size(); }
