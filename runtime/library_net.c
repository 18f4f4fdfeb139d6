/* Listening, accepting and connecting, over TCP and Unix sockets. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "descriptors.h"
#include "lam_system.h"

#define UNIX_PORT (-1)
/* A silent peer is probed after so many seconds, and again as often, to learn whether its machine has gone. */
#define KEEPALIVE_SECONDS 15

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    };
    socklen_t length;
};

/* ---- Addresses ---- */

static int parse_path(struct address *address, const char *path) {
    if (!*path) return lam_fail_with(ENOENT);
    if (strlen(path) >= sizeof address->local.sun_path) return lam_fail_with(ENAMETOOLONG);
    address->local.sun_family = AF_UNIX;
    strcpy(address->local.sun_path, path);
    address->length = sizeof address->local;
    return 0;
}

static int parse_address(struct address *address, const char *host, ptroff port) {
    memset(address, 0, sizeof *address);
    if (port == UNIX_PORT) return parse_path(address, host);
    struct addrinfo *found, hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(host, NULL, &hints, &found) != 0) return lam_fail_with(EINVAL);
    memcpy(&address->room, found->ai_addr, address->length = found->ai_addrlen);
    freeaddrinfo(found);
    *(address->any.sa_family == AF_INET ? &address->ipv4.sin_port : &address->ipv6.sin6_port) = htons((uint16_t)port);
    return 0;
}

/* Writes the host and a NUL, and gives the port. */
static ptroff describe(const struct address *address, struct lam_string *host) {
    if (address->any.sa_family == AF_UNIX) {
        snprintf(host->data, (size_t)host->len, "%.*s", (int)sizeof address->local.sun_path, address->local.sun_path);
        return UNIX_PORT;
    }
    getnameinfo(&address->any, address->length, host->data, (socklen_t)host->len, NULL, 0, NI_NUMERICHOST);
    return ntohs(address->any.sa_family == AF_INET ? address->ipv4.sin_port : address->ipv6.sin6_port);
}

ptroff lam_socket_address(ptroff descriptor, ptroff of_peer, struct lam_string *host) {
    struct address address = {.room = {0}, .length = sizeof address.room};
    host->data[0] = 0;
    if (getsockname((int)descriptor, &address.any, &address.length) != 0) return 0;
    if (!of_peer) return describe(&address, host);
    if (address.any.sa_family == AF_UNIX) {
        address = (struct address){.room = {.ss_family = AF_UNIX}, .length = sizeof address.room};
        getpeername((int)descriptor, &address.any, &address.length);
    } else if (getsockopt((int)descriptor, SOL_SOCKET, SO_PEERNAME, &address.any, &address.length) != 0) {
        /* Unlike `getpeername`, that answers even if the peer has reset the connection already. */
        if (getpeername((int)descriptor, &address.any, &address.length) != 0) return 0;
    }
    return describe(&address, host);
}

/* ---- Listening ---- */

static int open_socket(const struct address *address, int type) {
    return LAM_NEW_DESCRIPTOR(socket(address->any.sa_family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

static int set_option(int descriptor, int level, int name, int value) {
    return setsockopt(descriptor, level, name, &value, sizeof value);
}

/* Removes the socket file of a server that has gone. The probe is of the wrong type, so a live one never sees it. */
static void remove_if_stale(const struct address *address) {
    struct stat status;
    if (lstat(address->local.sun_path, &status) != 0 || !S_ISSOCK(status.st_mode)) return;
    int probe = open_socket(address, SOCK_DGRAM);
    if (connect(probe, &address->any, address->length) != 0 && errno == ECONNREFUSED) unlink(address->local.sun_path);
    lam_discard_descriptor(probe);
}

static int bind_to(int descriptor, const struct address *address) {
    int family = address->any.sa_family;
    if (family == AF_UNIX) remove_if_stale(address);
    else if (set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1) != 0) return -1;
    /* Otherwise `::` would take in every IPv4 address too. */
    if (family == AF_INET6 && set_option(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 1) != 0) return -1;
    return bind(descriptor, &address->any, address->length);
}

ptroff lam_socket_listen(const char *host, ptroff port) {
    struct address address;
    int descriptor = parse_address(&address, host, port) == 0 ? open_socket(&address, SOCK_STREAM) : -1;
    /* The system lowers the length of the queue to its own limit. */
    if (descriptor >= 0 && bind_to(descriptor, &address) == 0 && listen(descriptor, INT_MAX) == 0) return descriptor;
    return lam_discard_descriptor(descriptor);
}

/* Linux passes on the failure of a connection that was waiting, which is no fault of the listener's. */
static int is_fault_of_connection(int error) {
    return error == ECONNABORTED || error == EPROTO || error == ENETDOWN || error == ENETUNREACH || error == ENONET
        || error == EHOSTDOWN || error == EHOSTUNREACH || error == ENOPROTOOPT;
}

ptroff lam_socket_accept(ptroff listener) {
    int descriptor = LAM_NEW_DESCRIPTOR(accept4((int)listener, NULL, NULL, SOCK_CLOEXEC));
    return descriptor < 0 && is_fault_of_connection(errno) ? lam_fail_with(EAGAIN) : descriptor;
}

/* ---- Connecting ---- */

ptroff lam_socket_connect(const char *host, ptroff port) {
    struct address address;
    int descriptor = parse_address(&address, host, port) == 0 ? open_socket(&address, SOCK_STREAM) : -1;
    if (descriptor < 0) return -1;
    if (connect(descriptor, &address.any, address.length) == 0 || errno == EINPROGRESS) return descriptor;
    return lam_discard_descriptor(descriptor);
}

ptroff lam_socket_finish_connecting(ptroff descriptor) {
    int error;
    if (getsockopt((int)descriptor, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) != 0) return -1;
    return error ? lam_fail_with(error) : fcntl((int)descriptor, F_SETFL, 0);
}

ptroff lam_socket_prepare(ptroff descriptor, double linger_seconds) {
    int socket = (int)descriptor;
    /* This fails for a Unix socket. */
    if (set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1) == 0) {
        set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
        set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_SECONDS);
        set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    }
    struct timeval linger = {.tv_usec = (suseconds_t)(linger_seconds * 1e6)};
    return setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &linger, sizeof linger);
}
