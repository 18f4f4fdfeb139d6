/* How the standard containers guard themselves in a program with threads. The library's module `Guard` uses this.
 *
 * A container cannot change while a loop runs over it. Counting the loops in the container would make its readers
 * write, and fight over its line of the cache. So each thread lists the containers that it is looping over.
 *
 * The first word of a container is its guard:
 *
 *   0          no loop has started since the last change
 *   above 0    one more than the lowest place that it has had in a thread's list since then, so a search starts there
 *   below 0    a thread is changing it, and this is that thread's mark
 *
 * The guard is no lock. Two writers may both find it free, and then one will most likely miss its mark at the end.
 */
#ifndef LAM_GUARD_H
#define LAM_GUARD_H

#include "lam_thread.h"

#define lam_guard_of(container) __atomic_load_n((ptroff *)(container), __ATOMIC_RELAXED)
#define lam_set_guard(container, word) __atomic_store_n((ptroff *)(container), word, __ATOMIC_RELAXED)
#define lam_own_mark() (-(ptroff)&lam_thread)

/* ---- Loops ---- */

void lam_guard_grow_list(void);
/* The container's place in the thread's list, or -1. */
ptroff lam_guard_find(void *container);
/* Takes a cell out of the list, wherever it is. The others keep their places. */
void lam_guard_remove(void *cell);

/* Adds any cell to the list, which keeps it alive. */
LAM_INLINE void lam_guard_keep(void *cell) {
    struct lam_addresses *list = &lam_thread.looped_over;
    if (lam_unlikely(list->length == list->capacity)) lam_guard_grow_list();
    list->items[list->length++] = cell;
}

LAM_INLINE void lam_guard_start_loop(void *container) {
    size_t place = lam_thread.looped_over.length;
    lam_guard_keep(container);
    if ((size_t)lam_guard_of(container) - 1 > place) lam_set_guard(container, (ptroff)place + 1);
}

LAM_INLINE void lam_guard_finish_loop(void *container) {
    struct lam_addresses *list = &lam_thread.looped_over;
    if (list->length && list->items[list->length - 1] == container) list->length--;
    else lam_guard_remove(container);
}

/* What was kept just after the start of the thread's outermost loop over a container. Null if there is no such loop. */
LAM_INLINE void *lam_guard_kept_for(void *container) {
    ptroff place = lam_guard_find(container);
    return place < 0 ? 0 : lam_thread.looped_over.items[place + 1];
}

/* ---- Changes ---- */

enum lam_guard_verdict { LAM_MAY_CHANGE, LAM_IS_IN_LOOP, LAM_HAS_OTHER_WRITER };

ptroff lam_guard_judge(void *container);

/* Marks the container, unless it gives a verdict against that. */
LAM_INLINE ptroff lam_guard_begin_change(void *container) {
    ptroff verdict = lam_unlikely(lam_guard_of(container)) ? lam_guard_judge(container) : LAM_MAY_CHANGE;
    if (verdict == LAM_MAY_CHANGE) lam_set_guard(container, lam_own_mark());
    return verdict;
}

LAM_INLINE ptroff lam_guard_is_changing(void *container) { return lam_guard_of(container) == lam_own_mark(); }

/* Tells whether the mark was still there. */
LAM_INLINE ptroff lam_guard_end_change(void *container) {
    if (lam_unlikely(!lam_guard_is_changing(container))) return 0;
    lam_set_guard(container, 0);
    return 1;
}

#endif
