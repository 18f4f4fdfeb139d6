/* A queue in which a newly marked cell waits to be scanned, while its memory is fetched.
 *
 * Where cells lie at random, as in a tree that has long been updated, this makes marking more than twice as fast. Where
 * they lie in the order in which they are reached, the processor fetches them by itself, and the queue only upsets that
 * order. So the marker times both ways, and mostly takes the quicker.
 */

#define QUEUE_LENGTH 16
/* One step of tracing in this many tries the way that has been slower. */
#define STEPS_PER_TRIAL 32

static struct {
    _Bool is_on;
    mse cells[QUEUE_LENGTH];
    /* How many cells have gone in, and come out. */
    size_t in, out;
    size_t steps;
    /* The recent nanoseconds for a whole step, without the queue and with it. */
    size_t cost[2];
} queue;

/* Gives the new top of the mark stack. The stack does not stay empty, since that would end Boehm's loop. */
LAM_ALWAYS_INLINE mse *enqueue(mse cell, mse *top, int is_stack_empty) {
    __builtin_prefetch(cell.mse_start + cell.mse_descr - 1);
    int was_full = queue.in - queue.out == QUEUE_LENGTH;
    if (was_full) *++top = queue.cells[queue.out++ % QUEUE_LENGTH];
    queue.cells[queue.in++ % QUEUE_LENGTH] = cell;
    if (is_stack_empty && !was_full) *++top = queue.cells[queue.out++ % QUEUE_LENGTH];
    return top;
}

static mse *empty_queue(mse *top) {
    for (size_t i = queue.in; i > queue.out;) *++top = queue.cells[--i % QUEUE_LENGTH];
    queue.out = queue.in;
    return top;
}

static size_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (size_t)now.tv_sec * 1000000000 + (size_t)now.tv_nsec;
}

static void choose_queueing(void) {
    _Bool is_trial = ++queue.steps % STEPS_PER_TRIAL == 0;
    queue.is_on = (queue.cost[1] < queue.cost[0]) != is_trial;
}

/* The cost moves by a share at a time, so that a step in which the thread was interrupted counts for little. */
static void note_cost_of_step(size_t taken) {
    size_t *cost = &queue.cost[queue.is_on];
    *cost = *cost ? (3 * *cost + min_size(taken, 2 * *cost)) / 4 : taken;
}
