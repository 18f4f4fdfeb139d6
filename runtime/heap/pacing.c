/* Pacing: when to collect, and whether the collection is minor or full. This file only does arithmetic.
 *
 * A cell is young until it survives a collection, and old from then on. A minor collection frees only young cells, and
 * costs about as much as the young cells that survive. A full one frees old cells too, and costs about as much as all
 * the live data. Three numbers steer them:
 *
 *   budget    The bytes that may be allocated before the next collection. It is the size of the nursery, as far as
 *             the limit allows.
 *   limit     The bytes that old and young cells may take together. Each full collection sets it to the live data
 *             plus a headroom in proportion to its own cost, so that the cost for each byte allocated stays constant.
 *   full_at   The bytes of old cells past which the next collection is full.
 *
 * Two estimates feed them: the survival rate of young cells, and the death rate of cells that have become old.
 */

/* The least that is allocated between minor collections: little enough to be reused while it is still in the cache. */
#define SMALLEST_NURSERY (MIB / 2)
/* The nursery grows until it is this many times the bytes that a minor collection has to trace. */
#define NURSERY_PER_WORK 64
/* The least that the heap may grow by between full collections. */
#define SMALLEST_HEADROOM (6 * MIB)
/* Even with no growth, a full collection comes after allocating this many times the limit, to find what has died. */
#define ALLOCATION_PER_FULL 128

/* A fraction, in parts of WHOLE. */
typedef size_t rate;
#define WHOLE ((rate)1024)
/* The death rate is never taken to be less, so that the nursery still grows when nothing has died lately. */
#define LOWEST_DEATH_RATE (WHOLE / 16)

enum collection { MINOR, FULL };

/* What a collection found, in bytes. */
struct collection_report {
    /* The cells that it marked. */
    size_t marked;
    /* Of those, the large cells with no pointers, which cost almost nothing to mark. */
    size_t marked_without_scanning;
    /* The roots and cards that it scanned. */
    size_t roots;
};

static struct {
    size_t budget, limit, full_at;
    /* The budget as it would be if memory were no object. */
    size_t nursery;

    /* Bytes allocated since the last collection. */
    size_t allocated;
    /* Bytes allocated between the last full collection and the last collection of either kind. */
    size_t allocated_since_full;
    /* Bytes in old cells: now, and just after the last full collection. */
    size_t old, old_after_full;

    /* The share of young bytes that outlived the last collection. */
    rate survival_rate;
    /* Of the bytes that became old between the last two full collections, the share that the second found dead. */
    rate death_rate;
} pace = {
    .budget = SMALLEST_NURSERY,
    .limit = SMALLEST_HEADROOM,
    .full_at = SMALLEST_HEADROOM / 2,
    .death_rate = WHOLE,
};

static rate rate_of(size_t part, size_t total) { return part * WHOLE / (total + 1); }

/* The bytes that would be old after a minor collection now, at the last survival rate. */
static size_t expected_old(void) { return pace.old + pace.allocated / WHOLE * pace.survival_rate; }

/* ---- Before an allocation ---- */

static int is_collection_due(size_t size) { return pace.allocated + size >= pace.budget; }

static enum collection choose_collection(size_t size) {
    if (expected_old() + size > pace.full_at) return FULL;

    /* The heap is at its limit, and a minor collection would free less than half of the young cells. */
    if (pace.old + pace.allocated >= pace.limit && pace.survival_rate > WHOLE / 2) return FULL;

    /* A dead old cell keeps the young cells that it points to through a minor collection: all the rest of a lazy
       stream, for one. Where that is far more than the old cells themselves, a full collection is the cheaper. */
    size_t dead_survivors = (expected_old() - pace.old) / WHOLE * pace.death_rate;
    if (dead_survivors > 2 * pace.old + SMALLEST_NURSERY) return FULL;

    int is_overdue = pace.allocated_since_full / ALLOCATION_PER_FULL > pace.limit;
    return is_overdue ? FULL : MINOR;
}

/* ---- After a minor collection ---- */

static void pace_after_minor(struct collection_report report) {
    pace.allocated_since_full += pace.allocated;
    pace.old += report.marked;
    pace.survival_rate = min_size(WHOLE, rate_of(report.marked, pace.allocated));

    /* A larger nursery means fewer scans of the roots, and gives cells longer to die before they are traced. It saves
       nothing on the cells that live on, which must be traced once anyway. */
    size_t traced = report.marked - report.marked_without_scanning;
    size_t avoidable_work = traced * pace.death_rate / WHOLE + report.roots;

    /* The work varies with the moment at which the program was stopped, so the nursery shrinks by only 1/8 a time. */
    size_t shrunk = min_size(pace.nursery, pace.limit) / 8 * 7;
    pace.nursery = max_size(NURSERY_PER_WORK * avoidable_work, shrunk);
}

/* ---- After a full collection ---- */

static void update_rates(size_t live) {
    size_t expected = expected_old();
    size_t dead = expected > live ? expected - live : 0;
    pace.death_rate = min_size(WHOLE, LOWEST_DEATH_RATE + rate_of(dead, expected - pace.old_after_full));

    /* A full collection cannot tell young survivors from old cells. It sees only the net growth, which underestimates
       survival. So keep the previous estimate if that is higher, decayed by 1/16 so that a minor is tried again. */
    size_t growth = live > pace.old ? live - pace.old : 0;
    rate measured = min_size(WHOLE, rate_of(growth, pace.allocated));
    pace.survival_rate = max_size(measured, pace.survival_rate / 16 * 15);
}

/* How much the heap may grow before the next full collection: about as much as this one had to scan. */
static size_t headroom(struct collection_report report) {
    size_t work = report.marked - report.marked_without_scanning + report.roots;
    /* Where little dies, the headroom will fill with live data, so more of it wastes no memory. */
    size_t room = pace.death_rate < WHOLE / 4 ? work / 2 * 3 : work;
    return max_size(room + report.marked_without_scanning / 4, SMALLEST_HEADROOM);
}

/* `committed` is the memory that the heap has already taken from the system. */
static void pace_after_full(struct collection_report report, size_t committed) {
    update_rates(report.marked);
    pace.old = pace.old_after_full = report.marked;
    pace.allocated_since_full = 0;

    /* Memory that was needed lately is already paid for, and using it makes collections rarer. So an earlier, higher
       limit stands as far as it was reached, up to four times what is needed now. */
    size_t needed = pace.old + headroom(report);
    size_t paid_for = min_size(pace.limit, committed);
    pace.limit = max_size(needed, min_size(paid_for, 4 * needed));

    /* The last quarter of the headroom is left to the nursery. */
    pace.full_at = pace.limit - (pace.limit - pace.old) / 4;
}

static int should_release_memory(size_t committed) { return committed > 2 * pace.limit + 16 * MIB; }

/* ---- After either ---- */

/* Starts a new budget. `cheapest` is FULL where there are no minor collections, and so no nursery. `stack_size` is the
   bytes of the stack's roots. */
static void renew_budget(enum collection cheapest, size_t stack_size) {
    size_t budget = pace.limit > pace.old ? pace.limit - pace.old : 0;
    /* Every collection scans the whole stack, so a deep one earns a nursery of its own size even past the limit. */
    if (cheapest == MINOR) budget = min_size(pace.nursery, max_size(budget, stack_size));
    pace.budget = max_size(budget, SMALLEST_NURSERY);
    pace.allocated = 0;
}
