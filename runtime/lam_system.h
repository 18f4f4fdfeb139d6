/* The C functions behind the standard library that may wait. Beside other threads, generated code calls them as it
   calls the program's own C, so that no collection waits for them. So they must not allocate, or store a reference.
   Failure gives a negative number or null, and leaves its reason in `errno`. */
#ifndef LAM_SYSTEM_H
#define LAM_SYSTEM_H

#include "lam_ops.h"

/* ---- Printing (text.c) and ending (program.c) ---- */

/* Writes the text to standard output (1) or error (2), and empties it; gives 0, or the system's error number. The
   number is negated if it is that of flushing standard output, which comes before a write to standard error. */
ptroff lam_text_print(ptroff stream);
/* Flushes standard output; gives 0, or the system's error number. */
ptroff lam_flush(void);
/* Flushes output and exits: with `status`, or with a report and 70 if the output cannot be written. */
LAM_NORETURN void lam_exit(ptroff status);

/* ---- Files (library_file.c) ---- */

ptroff lam_file_open(const char *path);
/* Gives the number of bytes read, which is 0 at the end. */
ptroff lam_file_read(ptroff descriptor, struct string *into, ptroff at);
/* The size of a regular file; 0 for any other. */
ptroff lam_file_size_hint(ptroff descriptor);
void lam_file_close(ptroff descriptor);
ptroff lam_file_is_terminal(ptroff descriptor);

/* A stream is built on a `FILE`, so that what it still holds is written at exit. */
void *lam_stream_open(const char *path, ptroff appends);
ptroff lam_stream_write(void *stream, struct string *s, ptroff ends_line);
ptroff lam_stream_flush(void *stream);
ptroff lam_stream_close(void *stream);

/* 1 for a folder, 0 for anything else. */
ptroff lam_path_is_folder(const char *path);
ptroff lam_path_size(const char *path);
/* `errno` is 0 unless it failed. */
double lam_path_modified(const char *path);
ptroff lam_path_remove(const char *path);
ptroff lam_path_rename(const char *from, const char *to);
/* Succeeds too if the folder exists. */
ptroff lam_folder_make(const char *path);
ptroff lam_folder_enter(const char *path);

/* ---- The process (library_process.c) ---- */

void lam_clock_sleep(double seconds);

/* Starts a program and gives its process. `arguments` holds `count` strings, each followed by a NUL. Unless `output`
   is null, it receives a descriptor from which to read the program's standard output. */
ptroff lam_process_start(struct string *arguments, ptroff count, void *output);
/* The exit status, or 128 plus the signal that ended the process. */
ptroff lam_process_wait(ptroff process);
/* Gives 0 in the copy and its process in the original. */
ptroff lam_process_fork(void);
/* Ends the copy, leaving a verdict above 0 for the original. */
void lam_process_conclude(ptroff verdict);
/* The latest copy's verdict, or 0 if it ended in another way. */
ptroff lam_process_verdict(void);

/* ---- Threads (library_thread.c) ---- */

/* Starts a thread that calls `body`, a `void (*)(void *)`, with `argument`, which it keeps alive. */
ptroff lam_start_task(void *body, void *argument);

/* A parker is the first element of an array of integers, at first 0. One thread at a time parks on it.
   `lam_park` returns at once if `lam_unpark` has been called since it last returned, and otherwise waits for that, or
   for `seconds`. It tells whether it was unparked. If every thread waits with no limit, the program ends with a report.
   A thread that `is_idle` has no task, so its limit does not count, and the report leaves it out. */
ptroff lam_park(void *parker, double seconds, ptroff is_idle);
/* Lets other threads have the core. */
void lam_yield(void);
/* Sleeps if the first element of an array of integers is `expected`, a small number. It may return early. The thread
   counts as awake, so this is for waits that are sure to end (library_task.c). */
void lam_sleep_on_word(void *words, ptroff expected);

/* For a function here that is likely to wait for long. They flush what has been printed, and lend the thread's
   allocator to others meanwhile. Neither changes `errno`. */
void lam_begin_long_wait(void);
void lam_end_long_wait(void);

#endif
