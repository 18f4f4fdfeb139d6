/* The table through which libraries call this runtime: see lam_guest.h. */
#include "lam_guest.h"

const struct lam_runtime lam_runtime = {
    .edition = LAM_EDITION,
#define LAM_FUNCTION(caller, ending, result, name, parameters, arguments) .name = name,
#include "guest/functions.h"
};
