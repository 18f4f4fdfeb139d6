/* The memory limit of a container. */
#ifndef LAM_CGROUP_H
#define LAM_CGROUP_H

#include <stddef.h>

/* The lowest memory limit of a process's control groups and their ancestors, or SIZE_MAX if there is none.
   `membership` is the path of its /proc/PID/cgroup, and `mounts` is the folder where the groups are mounted. */
size_t lam_cgroup_memory_limit(const char *membership, const char *mounts);

#endif
