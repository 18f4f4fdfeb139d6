/* Pacing: when to collect, whether the collection is minor or full, and how far the program may run ahead of it. This
 * file only does arithmetic.
 *
 * A cell is young until it survives a collection, and old from then on. A minor collection frees only young cells, and
 * costs about as much as the young cells that survive. A full one frees old cells too, and costs about as much as all
 * the live data. Four numbers steer them:
 *
 *   limit     The bytes that old and young cells should take together. Each full collection sets it to the live data
 *             plus a headroom in proportion to its own cost, so that the cost for each byte allocated stays constant.
 *   begin_at  The bytes of old and young cells at which a collection begins, at the latest.
 *   budget    The bytes that may be allocated before the next collection begins. It is the size of the nursery, as far
 *             as `begin_at` allows.
 *   full_at   The bytes of old cells past which the next collection is full.
 *
 * Two estimates feed them: the survival rate of young cells, and the death rate of cells that have become old.
 */

/* The least that is allocated between minor collections: little enough to be reused while it is still in the cache. */
#define SMALLEST_NURSERY (MIB / 2)
/* For each of several threads it is more, since stopping them takes time. */
#define SMALLEST_NURSERY_IN_TEAM (2 * MIB)
/* The nursery grows until it is this many times the bytes that a minor collection has to trace. */
#define NURSERY_PER_WORK 64
/* The least that the heap may grow by between full collections, for each thread that is running. */
#define SMALLEST_HEADROOM (5 * MIB)
/* Even with no growth, a full collection comes after allocating this many times the limit, to find what has died. */
#define ALLOCATION_PER_FULL 128

/* A heap of less is collected in one round. That takes a few milliseconds, and its cells stay in one core's cache. */
#define SMALL_HEAP (20 * MIB)
/* In a larger one, the first round traces this much. */
#define FIRST_ROUND (MIB / 4)
/* For each byte that the program allocates past the limit, the helper must have traced this many. */
#define TRACED_PER_EXCESS 8
/* In a fragmented heap, so many for each byte of new blocks. */
#define TRACED_PER_NEW_BLOCK 64
/* With no helper, nothing is gained by going on but a shorter pause. So a collection traces this much at once, */
#define TRACED_AT_ONCE (64 * MIB)
/* and then this many bytes for each that is allocated. */
#define TRACED_PER_ALLOCATED 16

/* A fraction, in parts of WHOLE. */
typedef size_t rate;
#define WHOLE ((rate)1024)
/* The death rate is never taken to be less, so that the nursery still grows when nothing has died lately. */
#define LOWEST_DEATH_RATE (WHOLE / 16)

enum collection_kind { MINOR, FULL };

/* What a collection found, in bytes. */
struct collection_report {
    /* The cells that it marked. */
    size_t marked;
    /* Of those, the young ones. */
    size_t young;
    /* Of all that it marked, the large cells with no pointers, which cost almost nothing to mark. */
    size_t without_scanning;
    /* Of all that it marked, those that it came to only in its second round or later. */
    size_t late;
    /* The roots and cards that it scanned. */
    size_t roots;
    /* Whether the helper traced for it. */
    _Bool is_concurrent;
    /* How many threads were running. */
    size_t threads;
};

static struct {
    size_t budget, limit, begin_at, full_at;
    /* The budget as it would be if memory were no object. */
    size_t nursery;

    /* Bytes allocated since the last collection ended, and of those, before the one that is under way began. */
    size_t allocated, allocated_before;
    /* The bytes of the blocks that held cells when it began. */
    size_t footprint_before;
    /* Bytes allocated between the last full collection and the last collection of either kind. */
    size_t allocated_since_full;
    /* Bytes in old cells: now, and just after the last full collection. */
    size_t old, old_after_full;

    /* The share of young bytes that a minor collection is expected to keep. It is the sum of the next two. */
    rate survival_rate;
    /* The share that the last full collection found alive. */
    rate true_survival_rate;
    /* The share that only dead old cells point to: all the rest of a lazy stream, for one. */
    rate nepotism_rate;
    /* Of the bytes that became old between the last two full collections, the share that the second found dead. */
    rate death_rate;
} pace = {
    .budget = SMALLEST_NURSERY,
    .limit = SMALLEST_HEADROOM,
    .begin_at = SMALLEST_HEADROOM,
    .full_at = SMALLEST_HEADROOM / 2,
    .true_survival_rate = WHOLE,
    .death_rate = WHOLE,
};

static size_t excess(size_t a, size_t b) { return a > b ? a - b : 0; }
static rate rate_of(size_t part, size_t total) { return min_size(WHOLE, part * WHOLE / (total + 1)); }
static size_t share(size_t bytes, rate fraction) { return bytes / WHOLE * fraction; }

/* ---- Before an allocation ---- */

static int is_collection_due(size_t size) { return pace.allocated + size >= pace.budget; }

/* Whether blocks of this many bytes are far more than the cells that the limit allows need. */
static int is_fragmented(size_t footprint) { return footprint >= pace.limit + pace.limit / 4; }

static int many_survive(void) { return pace.survival_rate > WHOLE / 16; }

static enum collection_kind choose_collection(size_t size) {
    if (pace.old + share(pace.allocated, pace.survival_rate) + size > pace.full_at) return FULL;

    /* The heap has no room left, and a minor collection would free less than half of the young cells. */
    if (pace.old + pace.allocated >= pace.begin_at && pace.survival_rate > WHOLE / 2) return FULL;

    /* A minor collection would trace far more dead cells than there are old ones, so a full one is the cheaper. */
    if (share(pace.allocated, pace.nepotism_rate) > 2 * pace.old + SMALLEST_NURSERY) return FULL;

    int is_overdue = pace.allocated_since_full / ALLOCATION_PER_FULL > pace.limit;
    return is_overdue ? FULL : MINOR;
}

/* ---- During a collection ---- */

static void pace_before_collection(size_t footprint) {
    pace.allocated_before = pace.allocated;
    pace.footprint_before = footprint;
}

/* The most bytes that a round traces before it lets the program go on. It doubles, so that every collection ends. */
static size_t tracing_in_round(size_t earlier_rounds) {
    if (pace.old + (earlier_rounds ? pace.allocated_before : pace.allocated) < SMALL_HEAP) return SIZE_MAX;
    return FIRST_ROUND << min_size(earlier_rounds, 32);
}

/* The bytes that the collection must have traced before the program may allocate `size` more. */
static size_t tracing_owed(size_t size, size_t footprint, int has_helper) {
    size_t allocated = pace.allocated - pace.allocated_before + size;
    if (!has_helper) return TRACED_AT_ONCE + TRACED_PER_ALLOCATED * allocated;
    size_t past_limit = min_size(allocated, excess(pace.old + pace.allocated + size, pace.limit));
    /* No block can be borrowed meanwhile, so a fragmented heap would take more new ones. */
    size_t new_blocks = is_fragmented(footprint) ? excess(footprint, pace.footprint_before + SMALLEST_NURSERY) : 0;
    return TRACED_PER_EXCESS * past_limit + TRACED_PER_NEW_BLOCK * new_blocks;
}

/* ---- After a minor collection ---- */

static void pace_after_minor(struct collection_report report) {
    pace.allocated_since_full += pace.allocated;
    pace.old += report.young;
    pace.survival_rate = rate_of(report.young, pace.allocated);
    pace.nepotism_rate = excess(pace.survival_rate, pace.true_survival_rate);

    /* A larger nursery means fewer scans of the roots, and gives cells longer to die before they are traced. It saves
       nothing on the cells that live on, which must be traced once anyway. */
    size_t avoidable_work = share(report.young - report.without_scanning, pace.death_rate) + report.roots;

    /* The work varies with the moment at which the program was stopped, so the nursery shrinks by only 1/8 a time. */
    size_t shrunk = min_size(pace.nursery, pace.limit) / 8 * 7;
    pace.nursery = max_size(NURSERY_PER_WORK * avoidable_work, shrunk);
}

/* ---- After a full collection ---- */

static void update_rates(struct collection_report report) {
    pace.true_survival_rate = rate_of(report.young, pace.allocated);
    /* Only a minor collection measures this. It decays, so that one is tried again. */
    pace.nepotism_rate = min_size(pace.nepotism_rate / 16 * 15, WHOLE - pace.true_survival_rate);
    pace.survival_rate = pace.true_survival_rate + pace.nepotism_rate;

    size_t promoted = pace.old - pace.old_after_full + share(pace.allocated, pace.survival_rate);
    size_t expected = pace.old_after_full + promoted;
    size_t dead = excess(expected, report.marked);
    pace.death_rate = min_size(WHOLE, LOWEST_DEATH_RATE + rate_of(dead, promoted));
}

/* How much the heap may grow before the next full collection: about as much as this one had to scan. */
static size_t headroom(struct collection_report report, size_t live) {
    size_t work = excess(live, report.without_scanning) + report.roots;
    return max_size(work + report.without_scanning / 4, report.threads * SMALLEST_HEADROOM);
}

/* `committed` is the memory that the heap has already taken from the system. */
static void pace_after_full(struct collection_report report, size_t committed) {
    update_rates(report);
    pace.old = pace.old_after_full = report.marked;
    pace.allocated_since_full = 0;

    /* Cells that died during the collection may be marked all the same. They must not raise the limit. */
    size_t live = report.marked - share(report.late, pace.death_rate);
    size_t needed = max_size(live + headroom(report, live), pace.old + pace.old / 8);

    /* Memory that was needed lately is already paid for, and using it makes collections rarer. So an earlier, higher
       limit stands as far as it was reached, up to twice what is needed now. */
    size_t paid_for = min_size(pace.limit, committed);
    pace.limit = max_size(needed, min_size(paid_for, 2 * needed));

    /* A collection that lets the program go on begins half way, so that it can end before the limit is reached. */
    pace.begin_at = report.is_concurrent ? (pace.old + pace.limit) / 2 : pace.limit;
    /* The last quarter of the room is left to the nursery. */
    pace.full_at = pace.begin_at - (pace.begin_at - pace.old) / 4;
}

static int should_release_memory(size_t committed) { return committed > 2 * pace.limit + 16 * MIB; }

/* ---- After either ---- */

/* Starts a new budget. `stack_size` is the bytes of the stacks' roots, and `threads` is how many were running. */
static void renew_budget(size_t stack_size, size_t threads) {
    size_t room = excess(pace.begin_at, pace.old);
    size_t least = threads == 1 ? SMALLEST_NURSERY : threads * SMALLEST_NURSERY_IN_TEAM;
    /* Every collection scans the whole stack, so a deep one earns a nursery of its own size even past the limit. */
    pace.budget = max_size(min_size(pace.nursery, max_size(room, stack_size)), least);
    pace.allocated = 0;
}
