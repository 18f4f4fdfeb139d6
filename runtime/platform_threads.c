/* What threads need of Linux beyond POSIX: sleeping on a word, fencing one another, and counting. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "platform.h"
#include "program.h"
#include "races.h"

void lam_platform_wait(uint32_t *word, uint32_t expected, double seconds) {
    struct timespec limit, *timeout = NULL;
    if (seconds < LAM_FOR_EVER) {
        limit = (struct timespec){(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
        timeout = &limit;
    }
    int error = errno;
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, timeout);
    errno = error;
}

void lam_platform_wake(uint32_t *word, int most) {
    int error = errno;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, most);
    errno = error;
}

static int membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

/* Taking away the right to write to a page makes the system interrupt each core that runs one of our threads. */
static void fence_by_protection(void) {
    static char *page;
    if (!page && !(page = lam_platform_map(1))) lam_out_of_memory();
    mprotect(page, 1, PROT_READ | PROT_WRITE);
    __atomic_fetch_add(page, 1, __ATOMIC_SEQ_CST);
    mprotect(page, 1, PROT_NONE);
}

void lam_platform_prepare_fences(void) { membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED); }

/* Some sandboxes refuse `membarrier`. */
void lam_platform_fence_other_threads(void) {
    if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) fence_by_protection();
}

void lam_platform_set_patient(int is_patient) {
    static LAM_THREAD_LOCAL _Bool was_asked, was_changed;
    if (is_patient == was_asked) return;
    was_asked = is_patient;
    int error = errno;
    if (is_patient) was_changed = sched_getscheduler(0) == SCHED_OTHER;
    if (was_changed) sched_setscheduler(0, is_patient ? SCHED_BATCH : SCHED_OTHER, &(struct sched_param){0});
    errno = error;
}

sigset_t lam_platform_block_signals(void) {
    sigset_t most, blocked;
    sigfillset(&most);
    /* A stack overflow must still be reported. */
    sigdelset(&most, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &most, &blocked);
    return blocked;
}

void lam_platform_restore_signals(const sigset_t *blocked) { pthread_sigmask(SIG_SETMASK, blocked, NULL); }

static size_t count_cores(void) {
    cpu_set_t cores;
    int error = errno;
    /* The call fails where there are more cores than the set has room for. */
    long count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
    errno = error;
    return count > 1 ? (size_t)count : 1;
}

size_t lam_platform_core_count(void) {
    static _Atomic size_t count;
    if (!count) count = count_cores();
    return count;
}

/* The folder has a link for each thread, besides the usual two. The race detector has a thread of its own. */
size_t lam_platform_thread_count(void) {
    struct stat status;
    return stat("/proc/self/task", &status) == 0 ? status.st_nlink - 2 - LAM_FINDS_RACES : SIZE_MAX;
}
