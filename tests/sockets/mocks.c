/* Stands in for the resolver, so that no name is ever looked up, and gives every listener the shortest queue. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int parse(const char *host, struct addrinfo **found) {
    __typeof__(getaddrinfo) *original = dlsym(RTLD_NEXT, "getaddrinfo");
    return original(host, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM}, found);
}

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    (void)service;
    if (hints->ai_flags & AI_NUMERICHOST) return parse(host, found);
    while (strcmp(host, "silent") == 0) pause();
    if (strcmp(host, "twofold") != 0) return EAI_NONAME;
    return parse("127.0.0.2", found) || parse("127.0.0.1", &(*found)->ai_next);
}

int listen(int descriptor, int length) {
    (void)length;
    return (int)syscall(SYS_listen, descriptor, 0);
}
