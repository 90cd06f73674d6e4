/* What the parts of the planner share while one plan is being made. */
#pragma once

#include "plan/family.h"

struct planner {
    struct plan *plan;
    const struct config *config;
    const struct machine *machine;
    const struct plan_options *options;
    struct diags *diags;
    struct family family;
    struct map cpusets;
    const struct cpuset *no_cpus;
};

/* Gives a block to the plan, which frees it. */
void *planner_own(struct planner *planner, void *block);
/* The plan's one copy of a set, so that equal sets have one address. Clears the argument. */
const struct cpuset *planner_cpus(struct planner *planner, struct cpuset *set);
const struct cpuset *planner_union(struct planner *planner, const struct cpuset *a,
                                   const struct cpuset *b);
const struct cpuset *planner_common(struct planner *planner, const struct cpuset *a,
                                    const struct cpuset *b);
const struct cpuset *planner_without(struct planner *planner, const struct cpuset *a,
                                     const struct cpuset *b);
