/* A copy of each inline function, for programs that are not optimised. */
#define LAM_OUT_OF_LINE
#include "lam_generated.h"
