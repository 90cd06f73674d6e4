/* Who has asked for the hardware counters, through perfalloc or the stock lock file. */
#pragma once

#include "base/cpuset.h"

#include <stdint.h>
#include <sys/types.h>

struct holder {
    int id; /* never used again while the agent runs */
    pid_t pid;
    uid_t uid;
    struct cpuset cpus; /* empty for the whole machine */
    char *description;  /* one line: user, process and CPUs */
};

struct reservations;

size_t reservations_count(const struct reservations *reservations);
/* Valid until the loop runs again. */
const struct holder *reservations_at(const struct reservations *reservations, size_t at);
/* How many have begun since the agent started. Less the count, that is how many have ended. */
uint64_t reservations_total(const struct reservations *reservations);
