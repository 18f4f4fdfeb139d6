/* Other programs, and copies of this one. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "descriptors.h"
#include "environment.h"
#include "lam_system.h"
#include "program.h"

#define STREAMS 3
/* How often to look at a process where the system has no descriptor for one. */
#define SECONDS_BETWEEN_LOOKS 0.005

/* ---- Exit statuses ---- */

/* While SIGCHLD is ignored, the system discards each child's exit status. So that setting, which belongs to the whole
   process, is suspended from the start of a child until every child has been waited for. */
static struct {
    pthread_mutex_t lock;
    size_t count;
    struct sigaction suspended_setting;
} children = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int discards_statuses(const struct sigaction *setting) {
    return setting->sa_handler == SIG_IGN || setting->sa_flags & SA_NOCLDWAIT;
}

static void count_child(void) {
    struct sigaction setting;
    pthread_mutex_lock(&children.lock);
    children.count++;
    sigaction(SIGCHLD, NULL, &setting);
    if (discards_statuses(&setting)) {
        children.suspended_setting = setting;
        signal(SIGCHLD, SIG_DFL);
    }
    pthread_mutex_unlock(&children.lock);
}

static void forget_child(void) {
    pthread_mutex_lock(&children.lock);
    if (--children.count == 0 && discards_statuses(&children.suspended_setting)) {
        sigaction(SIGCHLD, &children.suspended_setting, NULL);
        children.suspended_setting = (struct sigaction){0};
    }
    pthread_mutex_unlock(&children.lock);
}

/* ---- Starting ---- */

/* Gives 0, or the system's error number. */
static int spawn(pid_t *process, char **argv, const int streams[STREAMS]) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t defaults;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        if (streams[i] >= 0 && posix_spawn_file_actions_adddup2(&actions, streams[i], i) != 0) lam_out_of_memory();
    /* Programs expect a closed pipe to end them, whatever this one does about it. */
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    lam_platform_set_patient(0);
    count_child();
    lam_hold_environment();
    int error = posix_spawnp(process, argv[0], &actions, &attributes, argv, environ);
    lam_release_environment();
    if (error) forget_child();
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Gives 0, or the system's error number. Only our end is non-blocking. */
static int connect_stream(int stream, int *ours, int *theirs) {
    int ends[2];
    if (!lam_open_pipe(ends, 0)) return errno;
    *ours = ends[stream == STDIN_FILENO];
    *theirs = ends[stream != STDIN_FILENO];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0 ? 0 : errno;
}

ptroff lam_process_start(struct lam_string *arguments, ptroff count, void *pipes) {
    ptroff *wanted = pipes;
    int ours[STREAMS] = {-1, -1, -1}, theirs[STREAMS] = {-1, -1, -1}, error = 0;
    for (int i = 0; i < STREAMS && !error; i++)
        if (wanted[i] >= 0) error = connect_stream(i, &ours[i], &theirs[i]);

    char **argv = lam_resize(NULL, (size_t)count + 1, sizeof *argv), *next = arguments->data;
    for (ptroff i = 0; i < count; i++, next += strlen(next) + 1) argv[i] = next;
    argv[count] = NULL;
    pid_t process = -1;
    if (!error) error = spawn(&process, argv, theirs);
    free(argv);

    for (int i = 0; i < STREAMS; i++) {
        lam_discard_descriptor(theirs[i]);
        wanted[i] = error ? lam_discard_descriptor(ours[i]) : ours[i];
    }
    errno = error;
    return error ? -1 : process;
}

/* ---- Ending ---- */

/* A failure counts as an end, and `lam_process_wait` will report it. */
static int has_ended(ptroff process, int flags) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)process, &info, WEXITED | WNOWAIT | flags) == 0 ? info.si_pid != 0 : errno != EINTR;
}

/* Gives a descriptor that is readable once the process has ended; -1 before Linux 5.3. */
static int open_process(ptroff process) {
#ifdef SYS_pidfd_open
    return LAM_NEW_DESCRIPTOR((int)syscall(SYS_pidfd_open, (pid_t)process, 0));
#else
    (void)process;
    return -1;
#endif
}

ptroff lam_process_await(ptroff process, ptroff cancel) {
    if (has_ended(process, WNOHANG)) return 1;
    if (cancel < 0) {
        lam_begin_long_wait();
        int is_over = has_ended(process, 0);
        lam_end_long_wait();
        return is_over;
    }
    int descriptor = open_process(process);
    lam_await_readable(descriptor, (int)cancel, descriptor < 0 ? SECONDS_BETWEEN_LOOKS : LAM_FOR_EVER);
    lam_discard_descriptor(descriptor);
    return has_ended(process, WNOHANG);
}

ptroff lam_process_signal(ptroff process, ptroff number) { return kill((pid_t)process, (int)number); }

ptroff lam_process_wait(ptroff process) {
    int status;
    long ended = TEMP_FAILURE_RETRY(waitpid((pid_t)process, &status, 0));
    forget_child();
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
    count_child();
    pid_t process = fork();
    if (process <= 0) forget_child();
    return process;
}

void lam_process_conclude(ptroff verdict) {
    *shared_verdict = verdict;
    lam_exit(0);
}

ptroff lam_process_verdict(void) { return *shared_verdict; }
