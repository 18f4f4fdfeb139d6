/* The Boehm collector, unchanged, and how it is configured. */

/* Hidden, so that a shared library does not meet a copy of the collector that its host has. */
#define GC_API extern __attribute__((visibility("hidden")))
#define NO_GETENV
#define NO_DEBUGGING
#define NO_CLOCK
#define NO_EXECUTE_PERMISSION
#define GC_DISABLE_INCREMENTAL
#define DONT_USE_ATEXIT
#define USE_MMAP

#include "bdwgc/extra/gc.c"
