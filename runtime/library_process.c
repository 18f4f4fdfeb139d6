/* The environment, clocks and other processes. */
#define _GNU_SOURCE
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
#include "lam_system.h"
#include "platform.h"
#include "program.h"

#define WIDEST_TIME_FIELD 64
#define TIME_FLAGS "_-0^#+"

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
    if (seconds > LAM_FOR_EVER) seconds = LAM_FOR_EVER;
    struct timespec left = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (nanosleep(&left, &left) && errno == EINTR) {}
}

/* Appends `%s` as `strftime` pads it. `flags` is what stands between the two characters. */
static void write_seconds(ptroff seconds, const char *flags) {
    size_t flag_count = strspn(flags, TIME_FLAGS);
    long width = strtol(flags + flag_count, NULL, 10);
    if (width > WIDEST_TIME_FIELD) width = WIDEST_TIME_FIELD;
    char *text = lam_text_reserve(WIDEST_TIME_FIELD + 1);
    const char *format = memchr(flags, '0', flag_count) ? "%0*lld" : "%*lld";
    lam_thread.text.next += snprintf(text, WIDEST_TIME_FIELD + 1, format, (int)width, (long long)seconds);
}

/* A copy of `format` with the number in place of each `%s`, which `strftime` would work out in the local zone. */
static char *expand_seconds(const char *format, ptroff seconds) {
    while (*format) {
        size_t length = *format == '%' ? 1 + strspn(format + 1, TIME_FLAGS "123456789EO") : 0;
        if (length && format[length] == 's') write_seconds(seconds, format + 1);
        else lam_text_bytes(format, length + (format[length] != 0));
        format += length + (format[length] != 0);
    }
    char *expanded = strndup(lam_thread.text.start, (size_t)lam_text_length());
    if (!expanded) lam_out_of_memory();
    lam_text_discard();
    return expanded;
}

ptroff lam_text_time(ptroff seconds, const char *format, ptroff local) {
    time_t time = seconds;
    struct tm parts;
    tzset();
    if (!(local ? localtime_r : gmtime_r)(&time, &parts)) return 0;
    char *expanded = expand_seconds(format, seconds);
    size_t room = strlen(expanded) * WIDEST_TIME_FIELD;
    char *text = lam_text_reserve(room);
    size_t length = strftime(text, room, expanded, &parts);
    free(expanded);
    if (!length) return 0;
    memmove(text, text + 1, length - 1);
    lam_thread.text.next += length - 1;
    return 1;
}

/* ---- Other programs ---- */

/* While SIGCHLD is ignored, the system discards each child's exit status. So that setting, which belongs to the whole
   process, is suspended from the start of a child until it has been waited for. */
static struct sigaction suspended_setting;

static int discards_statuses(const struct sigaction *setting) {
    return setting->sa_handler == SIG_IGN || setting->sa_flags & SA_NOCLDWAIT;
}

static void keep_statuses(void) {
    struct sigaction setting;
    sigaction(SIGCHLD, NULL, &setting);
    if (!discards_statuses(&setting)) return;
    suspended_setting = setting;
    signal(SIGCHLD, SIG_DFL);
}

static void restore_child_signal(void) {
    if (discards_statuses(&suspended_setting)) sigaction(SIGCHLD, &suspended_setting, NULL);
    suspended_setting = (struct sigaction){0};
}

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
    keep_statuses();
    int error = posix_spawnp(process, argv[0], &actions, &attributes, argv, environ);
    if (error) restore_child_signal();
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Tells whether it could. */
static int open_pipe(int ends[2]) {
    if (pipe2(ends, O_CLOEXEC) != 0) return 0;
    for (int i = 0; i < 2; i++) ends[i] = lam_platform_avoid_standard(ends[i]);
    if (ends[0] >= 0 && ends[1] >= 0) return 1;
    for (int i = 0; i < 2; i++)
        if (ends[i] >= 0) close(ends[i]);
    return 0;
}

ptroff lam_process_start(struct string *arguments, ptroff count, void *output) {
    int ends[2] = {-1, -1};
    if (output && !open_pipe(ends)) return -1;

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
    long ended = TEMP_FAILURE_RETRY(waitpid((pid_t)process, &status, 0));
    restore_child_signal();
    if (ended < 0) return -1;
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
    keep_statuses();
    pid_t process = fork();
    if (process <= 0) restore_child_signal();
    return process;
}

void lam_process_conclude(ptroff verdict) {
    *shared_verdict = verdict;
    lam_exit(0);
}

ptroff lam_process_verdict(void) { return *shared_verdict; }
