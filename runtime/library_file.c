/* Files and folders. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "descriptors.h"
#include "lam_library.h"
#include "lam_system.h"
#include "output.h"
#include "platform.h"
#include "program.h"

ptroff lam_last_error(void) { return errno; }

struct lam_string *lam_error_text(struct lam_string *subject, ptroff error) {
    char room[128];
    const char *reason = strerror_r((int)error, room, sizeof room);
    lam_text_string(subject);
    lam_text_bytes(": ", 2);
    lam_text_bytes(reason, strlen(reason));
    return lam_text_take();
}

static int open_file(const char *path, int flags) { return LAM_NEW_DESCRIPTOR(open(path, flags | O_CLOEXEC, 0666)); }

/* ---- Reading ---- */

ptroff lam_file_open(const char *path) { return open_file(path, O_RDONLY); }

ptroff lam_file_read(ptroff descriptor, struct lam_string *into, ptroff at) {
    ssize_t count;
    do count = read((int)descriptor, into->data + at, (size_t)(into->len - at));
    while (count < 0 && lam_platform_should_retry((int)descriptor, POLLIN));
    return count;
}

ptroff lam_file_size_hint(ptroff descriptor) {
    struct stat status;
    if (fstat((int)descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return 0;
    return status.st_size - lseek((int)descriptor, 0, SEEK_CUR);
}

ptroff lam_file_seek(ptroff descriptor, ptroff offset, ptroff origin) {
    return lseek((int)descriptor, offset, (int)origin);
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

ptroff lam_file_create(const char *path) { return open_file(path, O_WRONLY | O_CREAT | O_TRUNC); }

ptroff lam_file_open_append(const char *path) {
    int descriptor = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
    if (descriptor >= 0) lseek(descriptor, 0, SEEK_END);
    return descriptor;
}

ptroff lam_file_open_update(const char *path) { return open_file(path, O_RDWR | O_CREAT); }

ptroff lam_file_duplicate(ptroff descriptor) { return LAM_NEW_DESCRIPTOR(fcntl((int)descriptor, F_DUPFD_CLOEXEC, 0)); }

ptroff lam_file_is_appending(ptroff descriptor) { return (fcntl((int)descriptor, F_GETFL) & O_APPEND) != 0; }

void *lam_stream_open(ptroff descriptor) {
    FILE *file = fdopen((int)descriptor, "w");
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

ptroff lam_stream_write(void *stream, struct lam_string *s, ptroff ends_line) {
    FILE *file = file_of(stream);
    /* No other thread may write between a line and its end. */
    int locks = ends_line && !lam_output_has_one_thread();
    if (locks) lam_output_lock(file);
    int error = s->len ? lam_output_write(file, s->data, (size_t)s->len) : 0;
    if (!error && ends_line) error = lam_output_write(file, "\n", 1);
    if (locks) lam_output_unlock(file);
    return status_of_write(error);
}

ptroff lam_stream_flush(void *stream) { return status_of_write(lam_output_flush(file_of(stream))); }

ptroff lam_stream_close(void *stream) {
    int error = lam_output_flush(file_of(stream));
    if (fclose(file_of(stream)) != 0 && !error) error = errno;
    free(stream);
    return status_of_write(error);
}

/* ---- Replacing ---- */

/* Only the superuser may give a file away. Rights that were meant for one owner or group do not pass to another. */
static int copy_permissions(int descriptor, const struct stat *original) {
    mode_t mode = original->st_mode & 07777;
    if (fchown(descriptor, original->st_uid, (gid_t)-1) != 0) mode &= ~(mode_t)S_ISUID;
    if (fchown(descriptor, (uid_t)-1, original->st_gid) != 0) mode &= ~(mode_t)(S_ISGID | (S_IRWXG & ~(mode << 3)));
    return fchmod(descriptor, mode);
}

ptroff lam_file_create_draft(const char *path, const char *original) {
    struct stat status;
    int exists = stat(original, &status) == 0;
    if (!exists && errno != ENOENT) return -1;
    if (exists && !S_ISREG(status.st_mode)) return lam_fail_with(S_ISDIR(status.st_mode) ? EISDIR : ENOTSUP);
    return LAM_NEW_DESCRIPTOR(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
}

ptroff lam_file_finish_draft(ptroff descriptor, const char *original) {
    struct stat status;
    /* Some file systems have no permissions to set. */
    if (stat(original, &status) == 0 && copy_permissions((int)descriptor, &status) != 0 && errno != ENOTSUP) return -1;
    return fsync((int)descriptor);
}

void lam_folder_sync(const char *path) {
    int descriptor = open_file(path, O_RDONLY | O_DIRECTORY);
    if (descriptor >= 0) fsync(descriptor);
    lam_discard_descriptor(descriptor);
}

/* ---- Paths ---- */

struct lam_string *lam_path_link(const char *path) {
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target - 1);
    target[length < 0 ? 0 : length] = 0;
    return lam_copy_c_text(target);
}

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

struct lam_string *lam_folder_current(void) {
    char *path = realpath(".", NULL);
    int error = errno;
    struct lam_string *copy = lam_copy_c_text(path ? path : "");
    free(path);
    errno = error;
    return copy;
}

struct lam_string *lam_folder_list(const char *path) {
    int descriptor = open_file(path, O_RDONLY | O_DIRECTORY);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) lam_discard_descriptor(descriptor);
    for (struct dirent *entry; folder && (errno = 0, entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
            lam_text_bytes(entry->d_name, strlen(entry->d_name) + 1);
    int error = errno;
    if (folder) closedir(folder);
    struct lam_string *names = lam_text_take();
    errno = error;
    return names;
}
