/* The heap: the Boehm collector and the code that drives it, as one unit because that code uses Boehm's internals.
   docs/runtime.md explains the design. The world's lock guards all of its state, unless a comment says otherwise. */
#include "heap/boehm.h"

#include <stdatomic.h>
#include <time.h>

#include "addresses.h"
#include "helper.h"
#include "lam_tasks.h"
#include "platform.h"
#include "program.h"
#include "races.h"
#include "thread.h"
#include "unload.h"
#include "world.h"

/* See heap/stress.c. */
#ifdef LAM_STRESS
enum { STRESSED = 1 };
#else
enum { STRESSED = 0 };
#endif

#define MIB ((size_t)1 << 20)

/* For code that reads what is no variable of its own, or that another thread may be changing. */
#define READS_ANY_MEMORY __attribute__((no_sanitize_address, no_sanitize_thread))

static size_t min_size(size_t a, size_t b) { return a < b ? a : b; }
static size_t max_size(size_t a, size_t b) { return a > b ? a : b; }
static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/* Each file uses only those before it, but for the calls that boehm.h, mark.c and collect.c declare. */
#include "heap/bits.c"
#include "heap/directory.c"
#include "heap/region.c"
#include "heap/classes.c"
#include "heap/pacing.c"
#include "heap/mixed.c"
#include "heap/prefetch.c"
#include "heap/mark.c"
#include "heap/shares.c"
#include "heap/team.c"
#include "heap/background.c"
#include "heap/blocks.c"
#include "heap/cards.c"
#include "heap/sweep.c"
#include "heap/watched.c"
#include "heap/frames.c"
#include "heap/roots.c"
#include "heap/finalizers.c"
#include "heap/collect.c"
#include "heap/stress.c"
#include "heap/allocators.c"
#include "heap/cursors.c"
#include "heap/allocate.c"
#include "heap/unload.c"
