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

/* The marker is given every root, and a mark stack that cannot overflow. */
#define STACK_NOT_SCANNED
#define INITIAL_MARK_STACK_SIZE (HBLKSIZE / 16)

/* By default Boehm fetches a cell only into the nearest cache, which may have lost it by the time it is scanned. */
#define PREFETCH(address) __builtin_prefetch(address)

/* No setting comes from the environment, and nothing is installed in the process. */
#define NO_GETENV
#define DONT_USE_ATEXIT
#define GC_DISABLE_INCREMENTAL

#define GC_NO_FINALIZATION
#define GC_TOGGLE_REFS_NOT_NEEDED
#define NO_DEBUGGING
#define NO_CLOCK
#define SHORT_DBG_HDRS

/* Boehm's marker hands each word that may be a pointer to PUSH_CONTENTS. Its own version searches tables that change
   whenever a block is allocated. The one in mark.c reads only what stays fixed, so the program can run meanwhile. */
#define GC_SINGLE_OBJ_BUILD
#define GC_INNER STATIC
#define GC_EXTERN GC_INNER
#include "private/gc_pmark.h"
LAM_ALWAYS_INLINE mse *mark_and_push(const void *address, mse *top);
#undef PUSH_CONTENTS
#define PUSH_CONTENTS(address, top, limit, source) (top = mark_and_push(address, top))
STATIC __attribute__((unused)) hdr *GC_header_cache_miss(ptr_t, hdr_cache_entry *);

#include "bdwgc/extra/gc.c"

/* What the rest of this folder assumes of Boehm's internals. Read that code again before changing the version. */
_Static_assert(GC_VERSION_MAJOR == 8 && GC_VERSION_MINOR == 3 && GC_VERSION_MICRO == 0, "another version of Boehm");
_Static_assert(GC_GRANULE_BYTES == LAM_GRANULE, "Boehm takes sizes that are whole granules");
_Static_assert(MAXOBJBYTES == LAM_BLOCK_SIZE / 2, "the size classes end at half a block");
_Static_assert(CPP_WORDSZ == 64 && sizeof(((hdr *)0)->hb_marks[0]) == 8, "marks are read 64 bits at a time");
_Static_assert(sizeof(((hdr *)0)->hb_marks) * 8 > LAM_BLOCK_SIZE / LAM_GRANULE, "a block has a mark bit for each cell");
_Static_assert(sizeof(((hdr *)0)->hb_inv_sz) == sizeof(uint32_t), "a cell's index is found with a 32-bit inverse");
_Static_assert(GC_DS_LENGTH == 0 && sizeof(mse) == 2 * sizeof(word), "a mark stack entry is an address and a length");
#if defined(THREADS) || defined(PARALLEL_MARK) || defined(USE_MUNMAP)
#error "Boehm is driven without its lock, and keeps all of its memory mapped"
#endif
