/* Shares: the lists of blocks. One is common to all, and beside other threads each allocator has its own.
 *
 * Fetching memory from another core's cache can take a hundred times as long as making a cell. So when several threads
 * are running, each does a collection's work on the blocks that it filled, and keeps those that come out free. It can
 * then take them again without the lock.
 */

/* A thread leaves another's share to it for this many spins, since that one is likely on its way. */
#define SPINS_BEFORE_STANDING_IN 50

/* Lists of blocks are linked through their headers. */
struct lam_share {
    /* Those that have been allocated from since the last round of a collection. */
    hdr *young;
    size_t young_bytes;
    /* Linked through `hb_prev`, since a condemned block may be on another list too. */
    hdr *condemned;
    /* Those that a collection emptied. They are likely in the cache, so they are kept from Boehm for reuse. */
    hdr *empty;
    size_t empty_bytes;
    /* By size class, and by whether they hold pointers. */
    hdr *sparse[LAM_SIZE_CLASSES][2], *dense[LAM_SIZE_CLASSES][2];
    _Bool has_partial_blocks;

    /* The bytes that its thread has allocated since it last had the lock. */
    size_t uncounted;
    /* The bytes of the old cells in the blocks that this collection has condemned for being young. */
    size_t marked_before;
    struct collection_report found;
    /* See team.c. */
    mse *stack;
    size_t stack_length;

    uint16_t number;
    /* The last job for which a thread has taken it on. */
    _Atomic size_t job_number;
    struct lam_share *next;
};

/* The first of all shares. */
static struct lam_share common;
/* The others, each at its number less one. Past the greatest number, a share has none. */
static struct lam_addresses numbered_shares;

#define EACH_SHARE(share) (struct lam_share *share = &common; share; share = share->next)

static struct lam_share *new_share(void) {
    struct lam_share *share = lam_platform_map(sizeof *share);
    if (!share) lam_out_of_memory();
    if (numbered_shares.length < UINT16_MAX) {
        push_address(&numbered_shares, share);
        share->number = (uint16_t)numbered_shares.length;
    }
    share->next = common.next;
    return common.next = share;
}

static struct lam_share *own_share(void) { return lam_thread.allocator ? lam_thread.allocator->share : NULL; }

static void count_allocation(struct lam_share *share) {
    pace.allocated += share->uncounted;
    share->uncounted = 0;
}

static void push_block(hdr **list, hdr *header) {
    header->hb_next = (struct hblk *)*list;
    *list = header;
}

static hdr *next_block_in_list(const hdr *header) { return (hdr *)header->hb_next; }

static hdr *pop_block(hdr **list) {
    hdr *header = *list;
    if (header) *list = next_block_in_list(header);
    return header;
}

static void move_blocks(hdr **from, hdr **to) {
    for (hdr *header; (header = pop_block(from));) push_block(to, header);
}

#define EACH_CONDEMNED(header, share) (hdr *header = (share)->condemned; header; header = (hdr *)header->hb_prev)

/* ---- Doing a job for every share, while the world is stopped ---- */

static struct {
    void (*run)(struct lam_share *);
    /* Follows for each thread that did the job for its own share, unless it is null. */
    void (*help)(struct lam_share *);
    size_t number;
} job;

static int take_on(struct lam_share *share) {
    return share->job_number != job.number && atomic_exchange(&share->job_number, job.number) != job.number;
}

static void do_job(void) {
    struct lam_share *own = own_share();
    int has_own = own && take_on(own);
    if (has_own) job.run(own);
    size_t spins = 0;
    for EACH_SHARE(share) {
        while (share != &common && share->job_number != job.number && spins++ < SPINS_BEFORE_STANDING_IN) lam_spin();
        if (take_on(share)) job.run(share);
    }
    if (has_own && job.help) job.help(own);
}

/* Has the stopped threads do it, each for its own share if it can. */
static void do_in_team(void (*run)(struct lam_share *), void (*help)(struct lam_share *)) {
    job.run = run;
    job.help = help;
    job.number++;
    lam_share_work(do_job);
}

static void do_for_each_share(void (*run)(struct lam_share *), int is_team) {
    if (is_team) do_in_team(run, NULL);
    else for EACH_SHARE(share) run(share);
}
