/* The calls of C that are made inside `Jump::guard`. */
#include "landings.h"
#include "program.h"

/* The frames are gone, so the block cannot run. Going on would leave a mutex locked, or a task in the wrong group. */
static LAM_NORETURN void report_skipped_finally(void) {
    lam_begin_report("C jumped out of a callback that had a `finally` to run, as `Mutex::using`, `Task::group` "
                     "and `Vec::sort_by` do\n"
                     "  in a callback, call what may jump before or after those\n");
    lam_report_live_chain();
    lam_end_report();
}

void lam_call_guarded(lam_packed_call *call, void *packed) {
    struct lam_checkpoint checkpoint = lam_take_checkpoint();
    struct lam_landing landing;
    lam_thread.jumps.landing = &landing;
    lam_thread.jumps.escaping = NULL;
    if (!lam_call_with_landing(&landing, call, packed)) {
        lam_thread.escaped = lam_catch();
        lam_thread.c_has_run = 1;
    }
    if (lam_thread.jumps.open_finallys != checkpoint.jumps.open_finallys) report_skipped_finally();
    /* Even a call that returns may have jumped over callbacks. */
    lam_restore_checkpoint(&checkpoint);
}
