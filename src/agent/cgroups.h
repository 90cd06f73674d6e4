/* The cgroups that the plan's patterns match, each with counters of its own. */
#pragma once

#include "agent/agent.h"

struct cgroup {
    int id;     /* never used again while the agent runs, even for the same path */
    char *path; /* from the cgroup2 mount, with a leading slash; any bytes */
    char *unit; /* these three are NULL unless the path shows them */
    char *slurm_job;
    char *container;
    const struct layout *layout;
    struct counters *counters; /* call counters_begin() on it in each request that reads it */
};

struct cgroups;

size_t cgroups_count(const struct cgroups *cgroups);
/* In order of id. Valid until the loop runs again. */
const struct cgroup *cgroups_at(const struct cgroups *cgroups, size_t at);
/* How many match but are not counted, for a section's limit or for want of descriptors. */
size_t cgroups_refused(const struct cgroups *cgroups);
/* Why, with the remedy, or NULL if all is well. */
const char *cgroups_problem(const struct cgroups *cgroups);
/* Grows whenever a cgroup comes or goes. */
uint64_t cgroups_generation(const struct cgroups *cgroups);
