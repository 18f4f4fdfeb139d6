/* lam.h without its last part, for generated code and the runtime. A program's own headers come after this. One of them
   may define another `struct string`, or may include lam.h to get Lam's. */
#ifndef LAM_LAYOUTS_H
#define LAM_LAYOUTS_H

/* The first header of the C library settles what all of them declare. The program's first header must be able to choose
   that, as with `#define _GNU_SOURCE`, so <stdint.h> is not included here. */
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __UINTPTR_TYPE__ uintptr_t;
#define LAM_INT_MIN (-__INT64_MAX__ - 1)

#define LAM_LAYOUTS_ONLY
#include "lam.h"
#undef LAM_LAYOUTS_ONLY

/* For a header that mentions it and includes nothing. */
struct string;

#endif
