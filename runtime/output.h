/* Writing to C's streams without losing bytes. */
#ifndef LAM_OUTPUT_H
#define LAM_OUTPUT_H

#include <stdio.h>

/* The most that Lam collects in a stream's buffer before it writes. */
#define LAM_OUTPUT_BATCH ((size_t)1 << 16)

/* Gives standard output a large buffer, unless it is a terminal or its buffering has been chosen already. */
void lam_output_start(void);

/* Like `fwrite` and `fflush`, but they wait for a non-blocking descriptor, and go on after a signal. Each gives 0 or
   the system's error number. After an error the buffer is empty, so that the error is reported once. */
int lam_output_write(FILE *stream, const char *bytes, size_t length);
int lam_output_flush(FILE *stream);

#endif
