/* A file of a powercap zone, made to behave like a perf group of one. */
#pragma once

#include "base/file.h"
#include "kernel/kernel.h"

struct zone_counter {
    int fd;
    uint64_t range_uj; /* where the energy wraps; 0 for a file that is a plain reading */
    uint64_t last_uj;
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t last_ns;
    bool on;
};

/* Opens an event of PMU_TYPE_POWERCAP, disabled. The caller closes `fd`. `opener` may be NULL. */
int zone_counter_open(struct zone_counter *counter, const struct event_attr *event,
                      const struct file_opener *opener);
int zone_counter_enable(struct zone_counter *counter, bool on);
/* Energy must be read before it has gone once round its range. */
int zone_counter_read(struct zone_counter *counter, uint64_t *words, size_t capacity);
