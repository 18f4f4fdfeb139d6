/* stopwatch REPORT COMMAND...: runs a command, and writes its wall time in seconds and its peak memory in bytes to
   REPORT. This is a process of its own because the kernel counts a parent's memory into the peak of its child. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define MEMORY_UNIT 1
#else
#define MEMORY_UNIT 1024
#endif

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static int fail(const char *what) {
    perror(what);
    return 127;
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    double start = now();
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        _exit(fail(argv[2]));
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) return fail(argv[2]);
    double seconds = now() - start;

    FILE *report = fopen(argv[1], "w");
    if (!report) return fail(argv[1]);
    fprintf(report, "%.9f %ld", seconds, usage.ru_maxrss * MEMORY_UNIT);
    if (fclose(report) != 0) return fail(argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
