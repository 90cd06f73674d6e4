/* The part of perf_event_attr that says what to count. It has no padding, so memcmp() compares. */
#pragma once

#include <stdint.h>

enum {
    EXCLUDE_USER = 1 << 0,
    EXCLUDE_KERNEL = 1 << 1,
    EXCLUDE_HV = 1 << 2,
    EXCLUDE_IDLE = 1 << 3,
    EXCLUDE_HOST = 1 << 4,
    EXCLUDE_GUEST = 1 << 5,
};

struct event_attr {
    uint32_t type;
    uint32_t exclude;
    uint64_t config[4];
};
