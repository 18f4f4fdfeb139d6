/* Lam shares the buffers of C's streams, so that its output stays in order with `printf`'s. But it empties them
   itself, because glibc drops a buffer's contents when a write fails with EAGAIN or EINTR. The fields of FILE that are
   used here are part of glibc's binary interface. */
#define _GNU_SOURCE
#include "output.h"

#include <errno.h>
#include <poll.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "platform.h"

static void flush_standard_output(void) { lam_output_flush(stdout); }

void lam_output_start(void) {
    /* Lam leaves the second half free, so that a `printf` in between rarely has to flush. */
    static char buffer[2 * LAM_OUTPUT_BATCH];
    /* `stdbuf` makes its choice before the program starts. */
    int is_chosen = __flbf(stdout) || __fbufsize(stdout);
    if (!is_chosen && !isatty(STDOUT_FILENO)) setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    /* For C code that calls `exit`. */
    atexit(flush_standard_output);
}

/* Writes the stream's buffer and then `bytes`, in one system call if possible. */
static int write_through(FILE *stream, const char *bytes, size_t length) {
    int descriptor = fileno_unlocked(stream);
    struct iovec parts[2] = {{stream->_IO_write_base, lam_output_buffered(stream)}, {(void *)bytes, length}};
    /* Emptied first, so that a flush from a signal handler cannot write the same bytes again. */
    stream->_IO_write_ptr = stream->_IO_write_base;
    while (parts[0].iov_len || parts[1].iov_len) {
        ssize_t result = writev(descriptor, parts, 2);
        if (result < 0 && !lam_platform_should_retry(descriptor, POLLOUT)) return errno;
        size_t written = result < 0 ? 0 : (size_t)result;
        for (struct iovec *part = parts; part < parts + 2 && written; part++) {
            size_t count = written < part->iov_len ? written : part->iov_len;
            *part = (struct iovec){(char *)part->iov_base + count, part->iov_len - count};
            written -= count;
        }
    }
    /* This writes nothing. It makes the stream forget its position in the file, which has changed. */
    fflush_unlocked(stream);
    return 0;
}

/* A host may have replaced standard output by a stream in memory. */
static int has_descriptor(FILE *stream) { return fileno_unlocked(stream) >= 0; }

static int put(FILE *stream, const char *bytes, size_t length) {
    return fwrite_unlocked(bytes, 1, length, stream) == length ? 0 : errno;
}

static int write_locked(FILE *stream, const char *bytes, size_t length) {
    if (!has_descriptor(stream)) return put(stream, bytes, length);
    /* A stream gets its buffer at its first use. */
    if (!__fbufsize(stream)) __overflow(stream, EOF);
    size_t capacity = __fbufsize(stream) < LAM_OUTPUT_BATCH ? __fbufsize(stream) : LAM_OUTPUT_BATCH;
    if (lam_output_buffered(stream) + length >= capacity) return write_through(stream, bytes, length);

    const char *newline = __flbf(stream) ? memrchr(bytes, '\n', length) : NULL;
    if (!newline) return put(stream, bytes, length);
    size_t lines = (size_t)(newline + 1 - bytes);
    int error = write_through(stream, bytes, lines);
    return error ? error : put(stream, bytes + lines, length - lines);
}

int lam_output_write_slowly(FILE *stream, const char *bytes, size_t length) {
    lam_output_lock(stream);
    int error = write_locked(stream, bytes, length);
    lam_output_unlock(stream);
    return error;
}

/* Of a flush of standard output that had no caller to tell. It is guarded by that stream's lock. */
static int untold_error;

/* Most waits follow no printing, and should not queue for the lock. A thread always sees what it printed itself. */
static __attribute__((no_sanitize_thread)) int may_hold_bytes(const volatile FILE *stream) {
    return stream->_IO_write_ptr != stream->_IO_write_base;
}

void lam_output_flush_before_waiting(void) {
    if (!may_hold_bytes(stdout)) return;
    lam_output_lock(stdout);
    if (lam_output_buffered(stdout)) untold_error = lam_output_flush(stdout);
    lam_output_unlock(stdout);
}

int lam_output_flush(FILE *stream) {
    lam_output_lock(stream);
    int error = has_descriptor(stream) ? write_through(stream, NULL, 0) : fflush_unlocked(stream) ? errno : 0;
    /* A write by C code may have failed, and dropped Lam's bytes with its own. */
    if (!error && ferror_unlocked(stream)) error = EIO;
    if (stream == stdout) {
        if (!error) error = untold_error;
        untold_error = 0;
    }
    clearerr_unlocked(stream);
    lam_output_unlock(stream);
    return error;
}

/* glibc's list of the open streams. */
void _IO_list_lock(void), _IO_list_unlock(void);
FILE *_IO_iter_begin(void);

/* A thread that waits for input has that stream's lock, so only those with bytes to write are locked. */
__attribute__((no_sanitize_thread)) int lam_output_flush_all(void) {
    int error = 0;
    _IO_list_lock();
    for (FILE *stream = _IO_iter_begin(); stream; stream = stream->_chain)
        if (__fwriting(stream) && __fpending(stream) && fflush(stream) != 0) error = errno;
    _IO_list_unlock();
    return error;
}
