/* Writing to C's streams without losing bytes. */
#ifndef LAM_OUTPUT_H
#define LAM_OUTPUT_H

#include <stddef.h>
#include <stdio.h>

#include "lam_thread.h"
#include "races.h"

/* The most that Lam collects in a stream's buffer before it writes. */
#define LAM_OUTPUT_BATCH ((size_t)1 << 16)

/* Gives standard output a large buffer, unless it is a terminal or its buffering has been chosen already. */
void lam_output_start(void);

/* ThreadSanitizer does not know a stream's lock. Where it checks the runtime, it is told. Under `--race` it is not, so
   that printing orders nothing, and it ignores the stream's buffer instead. */
#ifdef __SANITIZE_THREAD__
void __tsan_acquire(void *address);
void __tsan_release(void *address);
#define lam_output_lock(stream) (flockfile(stream), __tsan_acquire(stream))
#define lam_output_unlock(stream) (__tsan_release(stream), funlockfile(stream))
#else
#define lam_output_lock(stream) (flockfile(stream), lam_race_begin_ignoring())
#define lam_output_unlock(stream) (lam_race_end_ignoring(), funlockfile(stream))
#endif

/* Weak, because glibc has it only since 2.32. */
extern char __libc_single_threaded __attribute__((weak));

static inline int lam_output_has_one_thread(void) { return &__libc_single_threaded && __libc_single_threaded; }

static inline size_t lam_output_buffered(const FILE *stream) {
    return (size_t)(stream->_IO_write_ptr - stream->_IO_write_base);
}

/* Like `fwrite` and `fflush`, but they wait for a non-blocking descriptor, and go on after a signal. Each gives 0 or
   the system's error number. After an error the buffer is empty, so that the error is reported once. */
int lam_output_write_slowly(FILE *stream, const char *bytes, size_t length);
int lam_output_flush(FILE *stream);
/* Like `fflush(NULL)`, but gives 0 or an error number, and does not wait for a thread that is reading a stream. */
int lam_output_flush_all(void);
/* Flushes standard output, and leaves any error for the next flush to give. */
void lam_output_flush_before_waiting(void);

/* The same write, with no lock or call while the process has one thread and the bytes fit in the buffer. */
static inline int lam_output_write(FILE *stream, const char *bytes, size_t length) {
    if (!lam_output_has_one_thread()) return lam_output_write_slowly(stream, bytes, length);
    /* A stream that is unbuffered or line-buffered never shows any room here. */
    char *at = stream->_IO_write_ptr;
    if (stream->_IO_write_end - at <= (ptrdiff_t)length || lam_output_buffered(stream) + length >= LAM_OUTPUT_BATCH)
        return lam_output_write_slowly(stream, bytes, length);
    stream->_IO_write_ptr = at + length;
    __builtin_memcpy(at, bytes, length);
    return 0;
}

#endif
