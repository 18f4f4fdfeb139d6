/* What threads need of Linux beyond POSIX: sleeping on a word, fencing one another, counting, and ending. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "helper.h"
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

static char *fence_page;

/* Taking away the right to write to a page makes the system interrupt each core that runs one of our threads. */
static void fence_by_protection(void) {
    if (!fence_page && !(fence_page = lam_platform_map(1))) lam_out_of_memory();
    mprotect(fence_page, 1, PROT_READ | PROT_WRITE);
    __atomic_fetch_add(fence_page, 1, __ATOMIC_SEQ_CST);
    mprotect(fence_page, 1, PROT_NONE);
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

/* ---- Threads that nothing waits for ---- */

static struct lam_loose_thread *_Atomic last_ended;
/* How many are yet to become `last_ended`. */
static _Atomic ptrdiff_t loose_count;

static void join(struct lam_loose_thread *thread) {
    if (thread && pthread_join(thread->id, NULL) == 0) thread->discard(thread);
}

static void *run_loose(void *argument) {
    struct lam_loose_thread *thread = argument;
    thread->body(thread);
    thread->id = pthread_self();
    struct lam_loose_thread *earlier = atomic_exchange(&last_ended, thread);
    loose_count--;
    join(earlier);
    return NULL;
}

static void forget_loose_threads(void) {
    last_ended = NULL;
    loose_count = 0;
}

static void forget_them_in_forks(void) { pthread_atfork(NULL, NULL, forget_loose_threads); }

int lam_platform_start_loose(struct lam_loose_thread *thread, const pthread_attr_t *attributes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, forget_them_in_forks);
    pthread_t id;
    loose_count++;
    int error = pthread_create(&id, attributes, run_loose, thread);
    if (error) loose_count--;
    return error;
}

void lam_platform_finish_threads(void) {
    while (loose_count > 0) lam_helper_nap();
    join(atomic_exchange(&last_ended, NULL));
    if (fence_page) lam_platform_unmap(fence_page, 1);
}
