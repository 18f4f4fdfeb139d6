/* lam.h without its last part, for generated code and the runtime. A program's own headers come after this. One of them
   may define another `struct string`, or may include lam.h to get Lam's. */
#ifndef LAM_LAYOUTS_H
#define LAM_LAYOUTS_H

#define LAM_LAYOUTS_ONLY
#include "lam.h"
#undef LAM_LAYOUTS_ONLY

/* For a header that mentions it and includes nothing. */
struct string;

#endif
