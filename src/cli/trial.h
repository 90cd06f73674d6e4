/* The short trial count of --check, made by the agent's own reconciler. */
#pragma once

#include "agent/agent.h"

struct trial_result {
    struct status status;
    bool has_count;
    double count; /* over all its CPUs, since it was opened */
};

struct trial {
    char *why_not; /* NULL if the trial was made */
    double seconds;
    struct trial_result *results; /* if it was: by the index of each system-wide series */
    size_t failures;              /* series that the kernel refused, or never ran */
};

/* Why this process cannot count on this machine, with the remedy, or NULL. The caller frees. */
char *trial_obstacle(struct kernel *kernel, const struct sysfs *sysfs);
/* Counts for a moment, and leaves the counters open. */
void trial_run(struct trial *trial, struct agent *agent);
void trial_clear(struct trial *trial);
