/* The Boehm collector, unchanged, and how it is configured. */
#define _GNU_SOURCE 1
#include "lam_heap.h"

/* Hidden, so that a shared library does not meet a copy of the collector that its host has. */
#define GC_API extern __attribute__((visibility("hidden")))

#define HBLKSIZE LAM_BLOCK_SIZE
/* One bit a cell, so that a clear bit is a free cell. */
#define MARK_BIT_PER_OBJ

/* All memory comes from region.c. */
static void *region_take(size_t size);
#define GET_MEM(size) region_take(size)

/* A pointer to any byte of a cell keeps it alive, and a cell is exactly its size. */
#define ALL_INTERIOR_POINTERS
#define DONT_ADD_BYTE_AT_END
/* Free cells are never cleared, so stale words would put most free blocks on the black lists. */
#define NO_BLACK_LISTING

/* mark.c gives the marker every root, the stack included, and a mark stack that cannot overflow. */
#define STACK_NOT_SCANNED
#define INITIAL_MARK_STACK_SIZE (HBLKSIZE / 16)

/* No setting comes from the environment, and nothing is installed in the process. */
#define NO_GETENV
#define DONT_USE_ATEXIT
#define GC_DISABLE_INCREMENTAL

#define GC_NO_FINALIZATION
#define GC_TOGGLE_REFS_NOT_NEEDED
#define NO_DEBUGGING
#define NO_CLOCK
#define SHORT_DBG_HDRS

#include "bdwgc/extra/gc.c"
