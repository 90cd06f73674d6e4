#include "plan/planner.h"

#include <string.h>

void *planner_own(struct planner *planner, void *block)
{
    array_add(&planner->plan->owned, block);
    return block;
}

const struct cpuset *planner_cpus(struct planner *planner, struct cpuset *set)
{
    size_t size = set->count * sizeof(int);
    struct cpuset *kept = map_get(&planner->cpusets, size ? (const void *)set->at : "", size);

    if (!kept) {
        kept = planner_own(planner, alloc_zero(1, sizeof(*kept)));
        kept->at = planner_own(planner, alloc_copy(set->at, set->count, sizeof(int)));
        kept->count = set->count;
        map_put(&planner->cpusets, kept->at, size, kept);
    }
    cpuset_clear(set);
    return kept;
}

static const struct cpuset *combine(struct planner *planner, const struct cpuset *a,
                                    const struct cpuset *b,
                                    void (*operation)(struct cpuset *, const struct cpuset *))
{
    struct cpuset set = {0};

    cpuset_add_all(&set, a);
    operation(&set, b);
    return planner_cpus(planner, &set);
}

const struct cpuset *planner_union(struct planner *planner, const struct cpuset *a,
                                   const struct cpuset *b)
{
    if (a == b || !a->count)
        return b;
    return combine(planner, a, b, cpuset_add_all);
}

const struct cpuset *planner_common(struct planner *planner, const struct cpuset *a,
                                    const struct cpuset *b)
{
    return a == b ? a : combine(planner, a, b, cpuset_keep);
}

const struct cpuset *planner_without(struct planner *planner, const struct cpuset *a,
                                     const struct cpuset *b)
{
    if (a == b)
        return planner->no_cpus;
    return b->count ? combine(planner, a, b, cpuset_drop) : a;
}
