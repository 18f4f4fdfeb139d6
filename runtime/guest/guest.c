/* What each library has of its own beside its generated code: a stand-in for every function of the runtime, which calls
   the process's one runtime through its table. lam_guest.h says why. */
#include "out_of_line.c"

#include <stdio.h>
#include <stdlib.h>

#include "head_shapes.c"
#include "lam_guest.h"
#include "program.h"

/* Every library defines the functions of lam.h, and it does not matter whose the host gets. */
#define FOR_HOST __attribute__((weak))
#define FOR_GENERATED_CODE

#define GIVES_VALUE(call) return call
#define GIVES_NOTHING(call) call
#define NEVER_RETURNS(call) call, lam_unreachable()

#define LAM_FUNCTION(caller, ending, result, name, parameters, arguments) \
    caller result name parameters { ending(lam_runtime.name arguments); }
#include "guest/functions.h"

static __attribute__((constructor(101))) void check_edition(void) {
    if (lam_runtime.edition == LAM_EDITION) return;
    fputs("Lam libraries that are linked together must be built by the same version of lamc\n", stderr);
    _Exit(LAM_FAILURE_STATUS);
}

/* ---- Unloading ---- */

static _Bool is_unloading;

/* Destructors run both at `exit` and at `dlclose`. The handlers given to `atexit` come before this one at `exit`, and
   after it at `dlclose`, which tells the two apart. */
static __attribute__((destructor)) void find_why_ending(void) { is_unloading = !lam_is_exiting(); }

/* This comes after those handlers and the library's other destructors, since they may still call Lam. */
static __attribute__((destructor(102))) void unload(void) {
    if (is_unloading) lam_unload(&is_unloading);
}
