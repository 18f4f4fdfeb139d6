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
ptroff lam_file_read(ptroff descriptor, struct lam_string *into, ptroff at);
/* How much of a regular file is still to be read; 0 for any other. */
ptroff lam_file_size_hint(ptroff descriptor);
/* As `lseek`. */
ptroff lam_file_seek(ptroff descriptor, ptroff offset, ptroff origin);
void lam_file_close(ptroff descriptor);
ptroff lam_file_is_terminal(ptroff descriptor);

ptroff lam_file_create(const char *path);
ptroff lam_file_open_append(const char *path);
ptroff lam_file_open_update(const char *path);
ptroff lam_file_duplicate(ptroff descriptor);
ptroff lam_file_is_appending(ptroff descriptor);

/* A draft is a new file that is to replace `original`, which is a regular file or absent. Finishing it gives it the
   original's permissions, and waits until it is on the disk. */
ptroff lam_file_create_draft(const char *path, const char *original);
ptroff lam_file_finish_draft(ptroff descriptor, const char *original);
/* Waits until a folder's names are on the disk, if the system allows that. */
void lam_folder_sync(const char *path);

/* A stream is built on a `FILE`, so that what it still holds is written at exit. It takes the descriptor over. */
void *lam_stream_open(ptroff descriptor);
ptroff lam_stream_write(void *stream, struct lam_string *s, ptroff ends_line);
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

/* ---- Sockets and pipes (library_descriptor.c) ---- */

/* Waits until one of at most three `struct pollfd` is ready, or `cancel` is readable, or for `seconds`, or for less.
   Tells whether one is ready. A descriptor of -1 is never ready. */
ptroff lam_descriptors_await(void *watched, ptroff count, ptroff cancel, double seconds);

/* Each writes what fits of `s` from `at` on, and gives the number of bytes. A closed peer causes no signal. */
ptroff lam_pipe_write(ptroff descriptor, struct lam_string *s, ptroff at);
ptroff lam_socket_write(ptroff descriptor, struct lam_string *s, ptroff at);
/* Like `lam_file_read`, but they fail with EAGAIN if nothing has arrived; if `lingers`, only after the time that
   `lam_socket_prepare` was given. */
ptroff lam_pipe_read(ptroff descriptor, struct lam_string *into, ptroff at);
ptroff lam_socket_read(ptroff descriptor, struct lam_string *into, ptroff at, ptroff lingers);
/* Ends writing; with `both`, reading too, which wakes whoever waits on the socket. */
ptroff lam_socket_shut(ptroff descriptor, ptroff both);
void lam_socket_close(ptroff descriptor);

/* ---- Addresses and connections (library_net.c, library_lookup.c) ---- */

/* An address is a numeric host and a port, or a path and the port -1. */
ptroff lam_socket_listen(const char *host, ptroff port);
/* Fails with EAGAIN if no connection is waiting. */
ptroff lam_socket_accept(ptroff listener);
/* Only begins to connect: the socket is writable once that is over. Fails with EAGAIN if it should be tried later. */
ptroff lam_socket_connect(const char *host, ptroff port);
ptroff lam_socket_finish_connecting(ptroff descriptor);
/* Makes a connection ready for use. The time is less than a second. */
ptroff lam_socket_prepare(ptroff descriptor, double linger_seconds);
/* Writes the host of one end and a NUL into `host`, which has room for 128 bytes, and gives the port. */
ptroff lam_socket_address(ptroff descriptor, ptroff of_peer, struct lam_string *host);

/* Writes the numeric addresses of a host into `into`, each followed by a NUL, and gives their length. On failure it
   writes the reason there, and gives its length negated. Gives 0 after `seconds`, or once `cancel` is readable. */
ptroff lam_look_up(const char *host, struct lam_string *into, ptroff cancel, double seconds);

/* ---- SIGINT and SIGTERM (library_signal.c) ---- */

/* Starts to catch them, and gives a descriptor from which to read a byte, the number, for each that comes. */
ptroff lam_signals_watch(void);
void lam_signals_release(void);

/* ---- The process (library_process.c) ---- */

ptroff lam_environment_set(const char *name, const char *value);
void lam_clock_sleep(double seconds);

/* ---- Other processes (library_child.c) ---- */

/* Starts a program and gives its process. `arguments` holds `count` strings, each followed by a NUL. `pipes` has an
   integer for each standard stream: -1 to share this program's, and otherwise it receives this end of a pipe. */
ptroff lam_process_start(struct lam_string *arguments, ptroff count, void *pipes);
/* Waits until a process ends, or `cancel` is readable, or for less, and tells whether it has ended. Its number stays
   taken until `lam_process_wait`. */
ptroff lam_process_await(ptroff process, ptroff cancel);
ptroff lam_process_signal(ptroff process, ptroff number);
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
