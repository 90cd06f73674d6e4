/* All that counting needs of the kernel. Calls return a negative errno on failure. */
#pragma once

#include "event/attr.h"

#include <stdbool.h>
#include <stddef.h>

/* The most events in one request, and so in one group: one message carries their descriptors. */
enum {
    KERNEL_GROUP_MAX = 250
};

/* A group's reading is these three words, then one count per member in the order of opening. */
enum {
    READ_MEMBERS,
    READ_ENABLED_NS,
    READ_RUNNING_NS,
    READ_COUNTS,
};

struct group_request {
    const struct event_attr *events;
    size_t count;
    size_t limit; /* stop when this many are open */
    int cpu;
    int cgroup_fd; /* -1 for system-wide */
};

/* An implementation embeds this as its first member. */
struct kernel {
    /*
     * Tries the events in order. The first that opens leads, disabled; the rest join it, enabled.
     * fds[i] becomes a descriptor, a negative errno, or -EAGAIN if the limit came first.
     */
    void (*open_group)(struct kernel *kernel, const struct group_request *request, int *fds);
    /* Starts or stops the group that this descriptor leads. */
    int (*enable)(struct kernel *kernel, int fd, bool on);
    /* Returns how many words were read; 0 means that the event is in its error state. */
    int (*read)(struct kernel *kernel, int fd, uint64_t *words, size_t capacity);
    /* `type` is the event's. A close that is slow in the kernel does not hold up the caller. */
    void (*close)(struct kernel *kernel, int fd, uint32_t type);
    uint64_t (*now_ns)(struct kernel *kernel);
    /* Grows when the machine has been suspended since the last call. */
    unsigned (*resumes)(struct kernel *kernel);
};
