/* Marking in parallel. The threads that have stopped for a collection trace beside the one that began it.
 *
 * Each member of the team runs Boehm's marker on a small stack of its own, and sets marks atomically. The usual mark
 * stack holds the work that no member has taken. A member puts half of its own there when another has run out.
 */

#define MEMBER_STACK_LENGTH (2 * MARK_STACK_MARGIN)
#define MOST_TAKEN (MARK_STACK_MARGIN / 8)
/* More would mostly queue for the shared stack. */
#define MOST_MEMBERS 32

static struct {
    /* Guards the mark stack, `busy`, and the marks of mixed blocks. */
    atomic_flag lock;
    /* How many members hold work, and how many look for some. */
    _Atomic size_t busy, hungry;
    /* Whether the mark stack is not empty, to be read without the lock. */
    _Atomic _Bool has_work;
    /* The value of `marking.traced` at which the members leave the rest. */
    size_t enough;
    _Atomic size_t members;
    mse *stacks[MOST_MEMBERS];
} team;

static void lock_team(void) {
    for (size_t turn = 0; atomic_flag_test_and_set_explicit(&team.lock, memory_order_acquire);) lam_back_off(turn++);
}

static void unlock_team(void) { atomic_flag_clear_explicit(&team.lock, memory_order_release); }

/* ---- One cell. The counts of marks are left wrong, and put right afterwards. ---- */

static LAM_NOINLINE mse *mark_mixed_cell_in_team(const void *address, mse *top) {
    const struct block *block = block_at(address);
    lock_team();
    if (!is_marked(address)) {
        struct cell cell = mark_mixed_cell(block, address);
        if (block->holds_pointers) *++top = (mse){cell.start, cell.size | GC_DS_LENGTH};
    }
    unlock_team();
    return top;
}

static LAM_NOINLINE mse *mark_and_push_in_team(const void *address, mse *top) {
    const struct block *block = block_at(address);
    if (lam_unlikely(block->starts)) return mark_mixed_cell_in_team(address, top);
    hdr *header = block->header;
    size_t index = cell_index(block, (uintptr_t)address);
    word bit = (word)1 << index % CPP_WORDSZ;
    if (__atomic_fetch_or(&header->hb_marks[index / CPP_WORDSZ], bit, __ATOMIC_RELAXED) & bit) return top;
    char *start = (char *)header->hb_block + index * block->cell_size;
    if (block->holds_pointers) *++top = (mse){start, header->hb_sz | GC_DS_LENGTH};
    return top;
}

/* ---- Sharing the work ---- */

/* Moves the oldest entries of a member's stack to the shared one. They tend to lead to the most. Gives the new top. */
static mse *give_work(mse *bottom, mse *top, size_t count) {
    lock_team();
    for (size_t i = 0; i < count; i++) {
        reserve_mark_stack();
        marking.entries[marking.length++] = bottom[i];
    }
    team.has_work = 1;
    unlock_team();
    memmove(bottom, bottom + count, (size_t)(top + 1 - bottom - (ptrdiff_t)count) * sizeof *bottom);
    return top - count;
}

/* Moves up to half of the shared stack to a member's, and makes it busy if there was any. Gives how many it took. */
static size_t take_work(mse *bottom) {
    lock_team();
    size_t count = min_size((marking.length - EMPTY_MARK_STACK + 1) / 2, MOST_TAKEN);
    marking.length -= count;
    memcpy(bottom, marking.entries + marking.length, count * sizeof *bottom);
    if (count) team.busy++;
    team.has_work = !is_all_traced();
    unlock_team();
    return count;
}

static int has_traced_enough(void) { return marking.traced >= team.enough; }

/* Gives how many entries it took; none once the team has finished. */
static size_t wait_for_work(mse *bottom) {
    size_t count = 0;
    team.hungry++;
    for (size_t turn = 0; !count && !has_traced_enough(); lam_back_off(turn++)) {
        if (team.has_work) count = take_work(bottom);
        else if (!team.busy && !team.has_work) break;
    }
    team.hungry--;
    return count;
}

static void trace_own_stack(mse *bottom, mse *top) {
    while (top >= bottom) {
        size_t length = (size_t)(top + 1 - bottom);
        if (has_traced_enough()) {
            give_work(bottom, top, length);
            return;
        }
        int is_wanted = team.hungry && !team.has_work && length > 1;
        if (is_wanted || length > MARK_STACK_MARGIN / 2) top = give_work(bottom, top, length - length / 2);
        top = GC_mark_from(top, bottom, bottom + MEMBER_STACK_LENGTH);
        marking.traced += top >= bottom ? HBLKSIZE : 0;
    }
}

static void trace_as_member(void) {
    size_t member = team.members++;
    if (member >= MOST_MEMBERS) return;
    mse **stack = &team.stacks[member];
    if (!*stack) *stack = lam_resize(NULL, EMPTY_MARK_STACK + MEMBER_STACK_LENGTH, sizeof(mse));
    mse *bottom = *stack + EMPTY_MARK_STACK;
    for (size_t count; (count = wait_for_work(bottom)); team.busy--) trace_own_stack(bottom, bottom + count - 1);
}

/* As `trace_some`, but leaves `hb_n_marks` wrong in the condemned blocks. The world is stopped. */
static void trace_in_team(size_t most) {
    team.enough = marking.traced + min_size(most, SIZE_MAX / 2);
    team.members = 0;
    team.has_work = 1;
    marking.is_shared = 1;
    lam_share_work(trace_as_member);
    marking.is_shared = 0;
}
