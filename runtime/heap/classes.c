/* Size classes: the sizes that cells of up to half a block are rounded up to. */

#define INLINE_CLASSES (LAM_INLINE_LIMIT / LAM_GRANULE)

/* Up to LAM_INLINE_LIMIT, a class is a number of granules. Above it, each doubling has four classes of equal steps:
   320, 384, 448, 512, then 640, 768, 896, 1024, and so on. */
#define CLASSES_PER_DOUBLING 4
#define FIRST_STEP (LAM_INLINE_LIMIT / CLASSES_PER_DOUBLING)

static size_t class_of(size_t size) {
    if (size <= LAM_INLINE_LIMIT) return lam_granules(size);
    unsigned doublings = (unsigned)(63 - __builtin_clzll((size - 1) / LAM_INLINE_LIMIT));
    size_t steps_above_doubling = (size - 1) / (FIRST_STEP << doublings) - CLASSES_PER_DOUBLING + 1;
    return INLINE_CLASSES + CLASSES_PER_DOUBLING * doublings + steps_above_doubling;
}

static size_t size_of_class(size_t class) {
    if (class <= INLINE_CLASSES) return class * LAM_GRANULE;
    size_t rank = class - INLINE_CLASSES - 1;
    size_t step = FIRST_STEP << rank / CLASSES_PER_DOUBLING;
    return (CLASSES_PER_DOUBLING + 1 + rank % CLASSES_PER_DOUBLING) * step;
}
