/* What the runtime needs from the operating system beyond standard C. */
#ifndef LAM_PLATFORM_H
#define LAM_PLATFORM_H

#include <stddef.h>
#include <stdio.h>

/* Calls `body` on a stack of up to 1 GiB, and `overflow` on a spare stack if that fills. Gives 0 if there is no room. */
int lam_platform_run(void (*body)(void), void (*overflow)(void));
/* The address just above the oldest frame of the stack that is in use. */
char *lam_platform_stack_base(void);

/* Zeroed memory that is committed as it is used, or null. `alignment` is a power of two. */
void *lam_platform_map(size_t size, size_t alignment);
/* Asks for huge pages, where the system has them. */
void lam_platform_prefer_huge_pages(void *start, size_t size);

/* Gives standard output a large buffer, unless it is a terminal. */
void lam_platform_buffer_output(void);
/* As `fwrite`, without taking the stream's lock; tells whether all was written. */
int lam_platform_write(FILE *stream, const char *bytes, size_t length);
/* Ends the program as writing to a closed pipe does by default, even if its parent left that signal ignored. */
void lam_platform_end_quietly(void);

#endif
