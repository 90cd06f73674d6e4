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

/* The rest is for the service, which owns the object. */

/* `kernel` and `mount`, which is that of cgroup2 or NULL to look for it, are borrowed. */
struct cgroups *cgroups_new(struct kernel *kernel, const char *mount);
void cgroups_free(struct cgroups *cgroups);
/* Follows this plan, which is borrowed until the next call has returned. */
void cgroups_apply(struct cgroups *cgroups, const struct plan *plan);
/* These two are as for counters, and reach those of every cgroup. */
void cgroups_cpu_stopped(struct cgroups *cgroups, int cpu);
void cgroups_yield(struct cgroups *cgroups, const struct cpuset *core, const struct cpuset *uncore);
/* Negative if there is none. Call cgroups_drain() when it is readable. */
int cgroups_fd(const struct cgroups *cgroups);
void cgroups_drain(struct cgroups *cgroups);
/* When cgroups_work() is next needed. Costs nothing unless a cgroup has been read or changed. */
uint64_t cgroups_deadline_ns(struct cgroups *cgroups);
/* Does what is due, for a few milliseconds at most. Returns what counters_doubt_cpus() does. */
bool cgroups_work(struct cgroups *cgroups);
