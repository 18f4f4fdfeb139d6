/* Marking in parallel. The threads that have stopped for a collection trace beside the one that began it.
 *
 * Each member of the team runs Boehm's marker on its share's small stack, and sets marks atomically. It starts from the
 * cells in its own blocks. The usual mark stack holds the work that no member has taken, and a member puts half of its
 * own there when another has run out.
 */

#define MEMBER_STACK_LENGTH (2 * MARK_STACK_MARGIN)
#define STEPS_PER_COUNT 32
#define MOST_TAKEN (MARK_STACK_MARGIN / 8)
/* Another's cells are slow to fetch, so a member asks for some only when it has waited for this many spins. */
#define SPINS_BEFORE_ASKING 400

static _Alignas(128) struct {
    /* Guards the mark stack, `busy`, and the marks of mixed blocks. */
    atomic_flag lock;
    /* How many stacks of shares hold work, and how many members ask for some. */
    _Atomic size_t busy, hungry;
    /* Whether the mark stack is not empty, to be read without the lock. */
    _Atomic _Bool has_work;
    /* The value of `marking.traced` at which the members leave the rest. */
    size_t enough;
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

/* Moves the oldest entries of a member's stack to the shared one. They tend to lead to the most. Gives the rest. */
static size_t give_work(mse *bottom, size_t length, size_t count) {
    lock_team();
    for (size_t i = 0; i < count; i++) {
        reserve_mark_stack();
        marking.entries[marking.length++] = bottom[i];
    }
    team.has_work = 1;
    unlock_team();
    memmove(bottom, bottom + count, (length - count) * sizeof *bottom);
    return length - count;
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
    size_t count = 0, turn = 0;
    while (!count && (team.has_work ? !has_traced_enough() : team.busy || team.has_work)) {
        if (turn++ == SPINS_BEFORE_ASKING) team.hungry++;
        if (team.has_work) count = take_work(bottom);
        else lam_back_off(turn < SPINS_BEFORE_ASKING ? 0 : turn - SPINS_BEFORE_ASKING);
    }
    if (turn > SPINS_BEFORE_ASKING) team.hungry--;
    return count;
}

/* Traces from the first `length` entries of a member's stack, which is then no longer busy. */
static void trace_stack(mse *bottom, size_t length) {
    for (size_t steps = 1; length; steps++) {
        /* The total lies beside what every member reads, so it is brought up to date only now and then. */
        int is_counted = steps % STEPS_PER_COUNT == 0;
        if (is_counted) marking.traced += STEPS_PER_COUNT * HBLKSIZE;
        if (is_counted && has_traced_enough()) {
            give_work(bottom, length, length);
            break;
        }
        int is_wanted = team.hungry && !team.has_work && length > 1;
        if (is_wanted || length > MARK_STACK_MARGIN / 2) length = give_work(bottom, length, length / 2);
        length = (size_t)(GC_mark_from(bottom + length - 1, bottom, bottom + MEMBER_STACK_LENGTH) + 1 - bottom);
    }
    team.busy--;
}

static mse *bottom_of_stack(struct lam_share *share) {
    if (!share->stack) share->stack = lam_resize(NULL, EMPTY_MARK_STACK + MEMBER_STACK_LENGTH, sizeof(mse));
    return share->stack + EMPTY_MARK_STACK;
}

static void trace_own_work(struct lam_share *share) {
    size_t length = share->stack_length;
    share->stack_length = 0;
    if (length) trace_stack(bottom_of_stack(share), length);
}

static void trace_others_work(struct lam_share *share) {
    mse *bottom = bottom_of_stack(share);
    for (size_t length; (length = wait_for_work(bottom));) trace_stack(bottom, length);
}

/* Moves each entry of the mark stack to the share whose block it is in, as far as there is room. */
static void deal_work(void) {
    size_t kept = EMPTY_MARK_STACK;
    for (size_t i = EMPTY_MARK_STACK; i < marking.length; i++) {
        mse entry = marking.entries[i];
        size_t owner = block_at(entry.mse_start)->owner;
        struct lam_share *share = owner ? numbered_shares.items[owner - 1] : NULL;
        if (share && share->stack_length < MARK_STACK_MARGIN / 2) {
            if (!share->stack_length) team.busy++;
            bottom_of_stack(share)[share->stack_length++] = entry;
        } else {
            marking.entries[kept++] = entry;
        }
    }
    marking.length = kept;
    team.has_work = !is_all_traced();
}

/* Boehm keeps one more mark set, behind the last cell. */
static void recount_marks(struct lam_share *share) {
    for EACH_CONDEMNED(header, share) {
        size_t count = 0;
        for (size_t i = 0; i <= HBLKSIZE / header->hb_sz / CPP_WORDSZ; i++)
            count += header->hb_marks[i] ? (size_t)__builtin_popcountll(header->hb_marks[i]) : 0;
        header->hb_n_marks = count - 1;
    }
}

/* As `trace_some`, while the world is stopped. */
static void trace_in_team(size_t most) {
    team.enough = marking.traced + min_size(most, SIZE_MAX / 2);
    deal_work();
    region.is_marked_in_team = 1;
    do_in_team(trace_own_work, trace_others_work);
    region.is_marked_in_team = 0;
    do_in_team(recount_marks, NULL);
    /* Only a thread that has a share helps with the rest, and there may have been none. */
    trace_some(excess(team.enough, marking.traced));
}
