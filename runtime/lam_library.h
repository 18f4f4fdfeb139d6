/* The C functions behind the standard library. */
#ifndef LAM_LIBRARY_H
#define LAM_LIBRARY_H

#include "lam.h"

#endif
