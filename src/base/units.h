/* Time is counted in nanoseconds of the monotonic clock, and metrics have one of a few units. */
#pragma once

#include <stdint.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)
/* A deadline that does not come. */
#define NEVER_NS UINT64_MAX

enum unit {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_MEBIBYTES,
    UNIT_NANOSECONDS,
    UNIT_JOULES,
    UNIT_OTHER, /* named by a sysfs .unit file, and without a counterpart in PCP */
};
