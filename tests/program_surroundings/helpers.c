#include "helpers.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "../../runtime/cgroup.h"

void print_in_c(ptroff n) { printf("%ld\n", (long)n); }

void write_file_in_c(void) { fputs("kept by C\n", fopen("c_file", "w")); }

void close_output(void) { close(STDOUT_FILENO); }

void close_reader_of_output(void) {
    int ends[2];
    if (pipe(ends) != 0) abort();
    dup2(ends[1], STDOUT_FILENO);
    close(ends[0]);
}

void make_non_blocking(ptroff descriptor) { fcntl((int)descriptor, F_SETFL, O_NONBLOCK); }

static void do_nothing(int signal) { (void)signal; }

void interrupt_often(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
}

void exit_without_flushing(void) { _exit(0); }

void exit_in_c(void) { exit(0); }

static pthread_t printer;

static void *print_lines(void *lines) {
    for (ptroff i = 0; i < (ptroff)lines; i++) puts("from a thread");
    return NULL;
}

void start_printing_thread(ptroff lines) { pthread_create(&printer, NULL, print_lines, (void *)lines); }

void join_printing_thread(void) { pthread_join(printer, NULL); }

ptroff limit_in_mock_folders(void) { return (ptroff)lam_cgroup_memory_limit("membership", "mounts"); }
