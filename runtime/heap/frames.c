/* C's frames, any word of which may be a reference, and the pins that stand for them while C runs.
 *
 * A thread that runs C is not stopped, so what it holds in its registers cannot be found. Instead each reference that
 * it was given stays *pinned*. When the thread is next inside, its frames hold still and its registers are saved. It
 * then renews its pins: it replaces them by the references that those frames hold.
 */

/* Renewing costs in proportion to the stacks, so deeper ones earn more pins. */
#define FEWEST_PINS 64
#define WORDS_PER_PIN 16

/* AddressSanitizer may move a function's variables to a "fake frame" off the stack. These are null without it. */
void *__asan_get_current_fake_stack(void) __attribute__((weak));
void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **start, void **end) __attribute__((weak));

typedef const struct lam_thread_state thread_state;
typedef void span_visitor(const void *start, size_t size);

static int is_on_stack(thread_state *thread, const void *address) {
    return (uintptr_t)address - (uintptr_t)thread->stack_low < (uintptr_t)(thread->stack_high - thread->stack_low);
}

/* Only a thread itself can ask where its stacks are. Tells whether it is on one that is known. */
static int find_own_stacks(void) {
    if (__asan_get_current_fake_stack) lam_thread.fake_stack = __asan_get_current_fake_stack();
    return lam_platform_stack_base() != NULL;
}

static LAM_NORETURN void die_of_unknown_stack(void) {
    lam_die("Lam code was called on a stack that the collector cannot find");
}

static struct lam_c_frames note_at(void *const *slot) {
    struct lam_c_frames frames;
    memcpy(&frames, slot, sizeof frames);
    return frames;
}

/* Visits a stretch of a thread's stack, which starts on that stack, and the fake frames that it points at. */
static READS_ANY_MEMORY void visit_c_frames(thread_state *thread, struct lam_c_frames frames, span_visitor *visit) {
    const char *high = frames.high > frames.low && is_on_stack(thread, frames.high) ? frames.high : thread->stack_high;
    lam_platform_mark_initialised(frames.low, (size_t)(high - frames.low));
    visit(frames.low, (size_t)(high - frames.low));
    if (!thread->fake_stack) return;
    for (void *const *word = (void *const *)frames.low; (const char *)word < high; word++) {
        void *start, *end;
        if (__asan_addr_is_in_fake_stack(thread->fake_stack, *word, &start, &end))
            visit(start, (size_t)((char *)end - (char *)start));
    }
}

static void mark_c_frames(thread_state *thread, struct lam_c_frames frames) {
    if (!is_on_stack(thread, frames.low)) die_of_unknown_stack();
    visit_c_frames(thread, frames, mark_roots);
}

/* A host that is between calls may have been handed a value by another thread, through one of its variables. Its frames
   may change meanwhile, so this only adds to what its pins keep. */
static void mark_frames_of_host(thread_state *thread) {
    if (thread->roots != thread->first_root || !is_on_stack(thread, thread->host_frames)) return;
    lam_platform_allow_any_read(1);
    mark_roots(thread->host_frames, (size_t)(thread->stack_high - thread->host_frames));
    lam_platform_allow_any_read(0);
}

/* ---- Pins. These need no lock. ---- */

static READS_ANY_MEMORY void pin_span(const void *start, size_t size) {
    void *const *words = (void *const *)round_up((uintptr_t)start, sizeof(void *));
    for (; (uintptr_t)(words + 1) <= (uintptr_t)start + size; words++)
        if ((uintptr_t)*words - region.base < region.used) push_address(&lam_thread.pins, *words);
    lam_thread.most_pins += size / sizeof *words / WORDS_PER_PIN;
}

void lam_renew_pins(void) {
    struct lam_thread_state *thread = lam_this_thread;
    if (!thread->pins.length || !lam_roots_are_known()) return;
    if (!find_own_stacks()) {
        thread->most_pins = 2 * thread->pins.length;
        return;
    }
    thread->pins.length = 0;
    thread->most_pins = FEWEST_PINS + (size_t)(thread->roots - thread->first_root) / WORDS_PER_PIN;
    for (void **slot = thread->first_root; slot < thread->roots; slot++) {
        if (!lam_is_note(slot) || !is_on_stack(thread, note_at(slot).low)) continue;
        visit_c_frames(thread, note_at(slot), pin_span);
    }
    thread->most_pins += 2 * thread->pins.length;
}
