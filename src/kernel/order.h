/* What the agent may ask of the opener. The agent is not trusted: every order is checked here. */
#pragma once

#include "kernel/kernel.h"

#include <limits.h>

enum order_kind {
    ORDER_GROUP = 1, /* may come with a cgroup's descriptor */
    ORDER_FILE,
};

/* One message. It ends after the last event, or after the NUL of the path. */
struct order {
    uint32_t kind;
    int32_t cpu;
    uint32_t count; /* of events; 1 for a file */
    uint32_t limit;
    union {
        struct event_attr events[KERNEL_GROUP_MAX];
        char path[PATH_MAX];
    };
};

/* How many bytes of a well-formed order are sent. */
size_t order_size(const struct order *order);
/* Whether the `size` bytes that were received are a well-formed order. Reads no others. */
bool order_is_valid(const struct order *order, size_t size);
/* Whether this is one of the kernel's files that counting needs and only root may read. */
bool order_allows_file(const char *path);
