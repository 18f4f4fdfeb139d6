/* The environment, clocks and other processes. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lam_library.h"
#include "program.h"

/* About thirty years, which any `time_t` holds. */
#define LONGEST_SLEEP 1e9
#define WIDEST_TIME_FIELD 64

extern char **environ;

const char *lam_environment_find(const char *name) { return getenv(name); }

ptroff lam_environment_set(const char *name, const char *value) { return setenv(name, value, 1); }

/* ---- Clocks ---- */

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double lam_clock_calendar(void) { return read_clock(CLOCK_REALTIME); }

double lam_clock_steady(void) { return read_clock(CLOCK_MONOTONIC); }

double lam_clock_processor(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

void lam_clock_sleep(double seconds) {
    if (!(seconds > 0)) return;
    if (seconds > LONGEST_SLEEP) seconds = LONGEST_SLEEP;
    struct timespec left = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (nanosleep(&left, &left) && errno == EINTR) {}
}

ptroff lam_text_time(ptroff seconds, const char *format, ptroff local) {
    time_t time = seconds;
    struct tm parts;
    tzset();
    if (!(local ? localtime_r : gmtime_r)(&time, &parts)) return 0;
    size_t room = strlen(format) * WIDEST_TIME_FIELD;
    char *text = lam_text_reserve(room);
    size_t length = strftime(text, room, format, &parts);
    if (!length) return 0;
    memmove(text, text + 1, length - 1);
    lam_text.next += length - 1;
    return 1;
}

/* ---- Other programs ---- */

/* Gives 0, or the system's error number. */
static int spawn(pid_t *process, char **argv, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t defaults;
    posix_spawn_file_actions_init(&actions);
    if (output >= 0) posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    /* Programs expect a closed pipe to end them, whatever this one does about it. */
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int error = posix_spawnp(process, argv[0], &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

ptroff lam_process_start(struct string *arguments, ptroff count, void *output) {
    int ends[2] = {-1, -1};
    if (output && pipe(ends)) return -1;
    for (int i = 0; output && i < 2; i++) fcntl(ends[i], F_SETFD, FD_CLOEXEC);

    char **argv = lam_resize(NULL, (size_t)count + 1, sizeof *argv), *next = arguments->data;
    for (ptroff i = 0; i < count; i++, next += strlen(next) + 1) argv[i] = next;
    argv[count] = NULL;
    pid_t process;
    int error = spawn(&process, argv, ends[1]);
    free(argv);

    if (output) {
        close(ends[1]);
        if (error) close(ends[0]);
        *(ptroff *)output = ends[0];
    }
    errno = error;
    return error ? -1 : process;
}

ptroff lam_process_wait(ptroff process) {
    int status;
    while (waitpid((pid_t)process, &status, 0) < 0)
        if (errno != EINTR) return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* ---- Copies of this program ---- */

/* In memory that the copies share. An exit status would not do, as `Sys::exit` can give any. */
static ptroff *shared_verdict;

ptroff lam_process_fork(void) {
    if (!shared_verdict) {
        void *page = mmap(NULL, sizeof *shared_verdict, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED) return -1;
        shared_verdict = page;
    }
    *shared_verdict = 0;
    fflush(NULL);
    return fork();
}

void lam_process_conclude(ptroff verdict) {
    *shared_verdict = verdict;
    lam_exit(0);
}

ptroff lam_process_verdict(void) { return *shared_verdict; }
