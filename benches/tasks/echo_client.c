/* Loads an echo server: `client SERVER CONNECTIONS REQUESTS` starts SERVER, which prints its port on 127.0.0.1, and
   keeps one line in flight on each connection. Prints the requests a second, and the server's resident KiB. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LINE_LENGTH 64
#define BATCH 256
#define PATIENCE_MS 30000

struct connection {
    int socket;
    char line[LINE_LENGTH];
    size_t echoed;
};

static void require(int condition, const char *what) {
    if (condition) return;
    perror(what);
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void allow_all_descriptors(void) {
    struct rlimit limit;
    require(getrlimit(RLIMIT_NOFILE, &limit) == 0, "getrlimit");
    limit.rlim_cur = limit.rlim_max;
    require(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit");
}

static pid_t start_server(const char *path, int *port) {
    int ends[2];
    require(pipe(ends) == 0, "pipe");
    pid_t server = fork();
    require(server >= 0, "fork");
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        execl(path, path, (char *)NULL);
        require(0, path);
    }
    close(ends[1]);
    require(fscanf(fdopen(ends[0], "r"), "%d", port) == 1, "reading the server's port");
    return server;
}

static long resident_kib(pid_t process) {
    char path[64];
    long pages;
    snprintf(path, sizeof path, "/proc/%d/statm", process);
    FILE *file = fopen(path, "r");
    require(file && fscanf(file, "%*d %ld", &pages) == 1, path);
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE) / 1024;
}

static void open_connection(struct connection *connection, int number, int port, int poller) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = connection};
    require(epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event) == 0, "epoll_ctl");
    connection->socket = descriptor;
    snprintf(connection->line, LINE_LENGTH, "%0*d", LINE_LENGTH - 1, number);
    connection->line[LINE_LENGTH - 1] = '\n';
}

static void send_line(struct connection *connection) {
    connection->echoed = 0;
    require(send(connection->socket, connection->line, LINE_LENGTH, 0) == LINE_LENGTH, "send");
}

/* Tells whether the whole line has come back. */
static int receive_echo(struct connection *connection) {
    char bytes[LINE_LENGTH];
    ssize_t count = recv(connection->socket, bytes, LINE_LENGTH - connection->echoed, 0);
    require(count > 0 && memcmp(bytes, connection->line + connection->echoed, (size_t)count) == 0, "a wrong echo");
    connection->echoed += (size_t)count;
    return connection->echoed == LINE_LENGTH;
}

/* There are at least as many requests as connections. */
static void exchange(struct connection *connections, int count, long requests, int poller) {
    for (int i = 0; i < count; i++) send_line(&connections[i]);
    for (long sent = count, answered = 0; answered < requests;) {
        struct epoll_event events[BATCH];
        int ready = epoll_wait(poller, events, BATCH, PATIENCE_MS);
        require(ready > 0, "no answer");
        for (int i = 0; i < ready; i++) {
            if (!receive_echo(events[i].data.ptr)) continue;
            answered++;
            if (sent++ < requests) send_line(events[i].data.ptr);
        }
    }
}

int main(int argc, char **argv) {
    int count = argc == 4 ? atoi(argv[2]) : 0, port;
    long requests = argc == 4 ? atol(argv[3]) : 0;
    if (count < 1 || requests < count) {
        fputs("usage: client SERVER CONNECTIONS REQUESTS\n", stderr);
        return 2;
    }
    allow_all_descriptors();
    pid_t server = start_server(argv[1], &port);
    int poller = epoll_create1(0);
    struct connection *connections = calloc((size_t)count, sizeof *connections);
    require(connections != NULL, "calloc");
    for (int i = 0; i < count; i++) open_connection(&connections[i], i, port, poller);
    /* The clock starts once every connection is being served. */
    exchange(connections, count, count, poller);

    double start = now();
    exchange(connections, count, requests, poller);
    double rate = (double)requests / (now() - start);
    printf("%.0f %ld\n", rate, resident_kib(server));
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
    return 0;
}
