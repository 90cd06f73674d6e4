/* What a scenario runs on: the simulator, or the real kernel of a lab guest. Both have 2 CPUs. */
#pragma once

#include "tests/sim/sim.h"

struct bed {
    struct kernel *kernel;
    struct sim *sim; /* NULL on a real kernel */
    const char *machine;
};

/* With `machine` NULL, the real kernel; this ends the process anywhere but in a lab guest. */
void bed_open(struct bed *bed, const char *machine);
void bed_close(struct bed *bed);
void bed_wait(struct bed *bed, unsigned duration_ms);
void bed_set_online(struct bed *bed, int cpu, bool online);

/* Another tool's pinned core event. Its descriptor can be read like any other. */
int bed_pin(struct bed *bed, int cpu, uint64_t code);
void bed_unpin(struct bed *bed, int fd);

/* There is one cgroup at a time, and nothing runs in it. */
int bed_cgroup_open(struct bed *bed);
void bed_cgroup_remove(struct bed *bed, int fd);
void bed_cgroup_close(struct bed *bed, int fd);
