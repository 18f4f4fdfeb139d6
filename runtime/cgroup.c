/* Reads memory limits from Linux's control groups, versions 1 and 2. */
#define _GNU_SOURCE
#include "cgroup.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t lower(size_t a, size_t b) { return a < b ? a : b; }

/* A file that is missing, or that says "max", sets no limit. */
static size_t read_limit(const char *folder, const char *name) {
    char path[PATH_MAX + NAME_MAX], text[32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return SIZE_MAX;
    size_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return limit ? limit : SIZE_MAX;
}

/* The lowest limit of `group` and its ancestors, in the hierarchy that is mounted at `mounts` + `controller`. */
static size_t hierarchy_limit(const char *mounts, const char *controller, const char *group, const char *name) {
    char folder[PATH_MAX];
    size_t root_length = strlen(mounts) + strlen(controller);
    /* A container may have only its own part of the hierarchy mounted, so the first names of the path may be absent. */
    for (;; group = strchrnul(group + 1, '/')) {
        snprintf(folder, sizeof folder, "%s%s%s", mounts, controller, group);
        if (!*group || access(folder, F_OK) == 0) break;
    }
    size_t limit = read_limit(folder, name);
    for (char *slash; (slash = strrchr(folder + root_length, '/'));) {
        *slash = 0;
        limit = lower(limit, read_limit(folder, name));
    }
    return limit;
}

/* A line is "0::GROUP" in version 2, and "NUMBER:CONTROLLER,CONTROLLER:GROUP" in version 1. */
static size_t limit_of_line(char *line, const char *mounts) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":"), *group = strsep(&line, "\n");
    if (!group) return SIZE_MAX;
    if (!*controllers) return hierarchy_limit(mounts, "", group, "memory.max");
    for (char *controller; (controller = strsep(&controllers, ","));)
        if (!strcmp(controller, "memory")) return hierarchy_limit(mounts, "/memory", group, "memory.limit_in_bytes");
    return SIZE_MAX;
}

size_t lam_cgroup_memory_limit(const char *membership, const char *mounts) {
    FILE *file = fopen(membership, "re");
    if (!file) return SIZE_MAX;
    size_t limit = SIZE_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) limit = lower(limit, limit_of_line(line, mounts));
    fclose(file);
    return limit;
}
