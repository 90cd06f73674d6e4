/* Who a process is, from the kernel and local files alone: a name service could hold up a fetch. */
#pragma once

#include "base/array.h"
#include "base/cpuset.h"

#include <sys/types.h>

#define PEER_UNKNOWN_UID ((uid_t)-1)

struct peer {
    pid_t pid; /* 0 if it is in another PID namespace */
    uid_t uid;
    ARRAY(gid_t) groups;
};

/* The process that connected, as it was then. */
struct peer peer_of_socket(int fd);
struct peer peer_of_process(pid_t pid);
void peer_clear(struct peer *peer);
bool peer_in_group(const struct peer *peer, gid_t group);
/* One line on who it is and which CPUs it wants, for the caller to free. */
char *peer_describe(const struct peer *peer, const struct cpuset *cpus);
