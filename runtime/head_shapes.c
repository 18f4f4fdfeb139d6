/* The one table of constants that generated code reads. It is alone here, since each library has a copy. */
#include "lam_compare.h"

#define KEPT(length, index) ((index) < (length) ? 0xff : 0)
#define FIVE_KEPT(n, i) KEPT(n, i), KEPT(n, i + 1), KEPT(n, i + 2), KEPT(n, i + 3), KEPT(n, i + 4)
#define SHAPE(length) {{FIVE_KEPT(length, 0), FIVE_KEPT(length, 5), FIVE_KEPT(length, 10)}, {[LAM_CHUNK - 1] = length}}

const struct lam_head_shape lam_head_shapes[LAM_CHUNK + 1] __attribute__((aligned(32))) = {
    SHAPE(0), SHAPE(1),  SHAPE(2),  SHAPE(3),  SHAPE(4),  SHAPE(5),  SHAPE(6),  SHAPE(7),  SHAPE(8),
    SHAPE(9), SHAPE(10), SHAPE(11), SHAPE(12), SHAPE(13), SHAPE(14), SHAPE(15), SHAPE(16),
};
