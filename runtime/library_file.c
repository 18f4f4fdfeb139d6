/* Files and folders. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lam_library.h"
#include "lam_system.h"
#include "output.h"
#include "platform.h"
#include "program.h"

ptroff lam_last_error(void) { return errno; }

struct string *lam_error_text(struct string *subject, ptroff error) {
    const char *reason = strerror((int)error);
    lam_text_string(subject);
    lam_text_bytes(": ", 2);
    lam_text_bytes(reason, strlen(reason));
    return lam_text_take();
}

/* Opening a named pipe waits for its other end, so a signal can interrupt it. */
static int open_file(const char *path, int flags) {
    return lam_platform_avoid_standard((int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, 0666)));
}

/* ---- Reading ---- */

ptroff lam_file_open(const char *path) { return open_file(path, O_RDONLY); }

ptroff lam_file_read(ptroff descriptor, struct string *into, ptroff at) {
    ssize_t count;
    do count = read((int)descriptor, into->data + at, (size_t)(into->len - at));
    while (count < 0 && lam_platform_should_retry((int)descriptor, POLLIN));
    return count;
}

ptroff lam_file_size_hint(ptroff descriptor) {
    struct stat status;
    return fstat((int)descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

void lam_file_close(ptroff descriptor) { close((int)descriptor); }

ptroff lam_file_is_terminal(ptroff descriptor) { return isatty((int)descriptor); }

/* ---- Writing ---- */

/* The C library's own buffer is so small that system calls would take most of the time. */
struct stream {
    FILE *file;
    char buffer[LAM_OUTPUT_BATCH];
};

static FILE *file_of(struct stream *stream) { return stream->file; }

void *lam_stream_open(const char *path, ptroff appends) {
    int descriptor = open_file(path, O_WRONLY | O_CREAT | (appends ? O_APPEND : O_TRUNC));
    if (descriptor < 0) return NULL;
    FILE *file = fdopen(descriptor, "w");
    if (!file) lam_out_of_memory();
    struct stream *stream = lam_resize(NULL, 1, sizeof *stream);
    stream->file = file;
    setvbuf(file, stream->buffer, _IOFBF, sizeof stream->buffer);
    return stream;
}

static ptroff status_of_write(int error) {
    if (!error) return 0;
    errno = lam_check_write(error);
    return -1;
}

ptroff lam_stream_write(void *stream, struct string *s, ptroff ends_line) {
    int error = s->len ? lam_output_write(file_of(stream), s->data, (size_t)s->len) : 0;
    if (!error && ends_line) error = lam_output_write(file_of(stream), "\n", 1);
    return status_of_write(error);
}

ptroff lam_stream_flush(void *stream) { return status_of_write(lam_output_flush(file_of(stream))); }

ptroff lam_stream_close(void *stream) {
    int error = lam_output_flush(file_of(stream));
    if (fclose(file_of(stream)) != 0 && !error) error = errno;
    free(stream);
    return status_of_write(error);
}

/* ---- Paths ---- */

ptroff lam_path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) ? -1 : S_ISDIR(status.st_mode);
}

ptroff lam_path_size(const char *path) {
    struct stat status;
    return stat(path, &status) ? -1 : status.st_size;
}

double lam_path_modified(const char *path) {
    struct stat status;
    if (stat(path, &status)) return 0;
    errno = 0;
    return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

ptroff lam_path_remove(const char *path) { return remove(path); }

ptroff lam_path_rename(const char *from, const char *to) { return rename(from, to); }

/* ---- Folders ---- */

ptroff lam_folder_make(const char *path) { return lam_path_is_folder(path) == 1 ? 0 : mkdir(path, 0777); }

ptroff lam_folder_enter(const char *path) { return chdir(path); }

struct string *lam_folder_current(void) {
    char *path = realpath(".", NULL);
    int error = errno;
    struct string *copy = lam_copy_c_text(path ? path : "");
    free(path);
    errno = error;
    return copy;
}

struct string *lam_folder_list(const char *path) {
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (errno = 0, entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
            lam_text_bytes(entry->d_name, strlen(entry->d_name) + 1);
    int error = errno;
    if (folder) closedir(folder);
    struct string *names = lam_text_take();
    errno = error;
    return names;
}
