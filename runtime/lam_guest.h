/* How a library reaches the runtime.
 *
 * Each library brings a runtime, but values pass between libraries, so those that are linked together must use only
 * one. The linker sees to that, as it does for any names that several libraries define. A library's runtime shows only
 * three: the two in lam_thread.h, and `lam_runtime`, a table of its functions. guest/guest.c calls through the table.
 */
#ifndef LAM_GUEST_H
#define LAM_GUEST_H

#include "lam_generated.h"

#define LAM_PREFIXED_NAMES
#include "lam.h"

/* For the destructors of a library: see unload.c. `address` is any in that library. */
int lam_is_exiting(void);
void lam_unload(const void *address);

/* build.rs writes functions.h. It defines LAM_EDITION, a hash of the headers, and has a row for each prototype in them:
   LAM_FUNCTION(who may call it, how it ends, result, name, (parameters), (arguments)). */
extern const struct lam_runtime {
    uint64_t edition;
#define LAM_FUNCTION(caller, ending, result, name, parameters, arguments) result(*name) parameters;
#include "guest/functions.h"
#undef LAM_FUNCTION
} lam_runtime;

#endif
