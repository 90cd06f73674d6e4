#include "plan/classes.h"

struct partition {
    size_t class_of[CPU_LIMIT]; /* 0 for a CPU in no set */
    size_t next_class;
    struct map seen;
};

/* Moves the set's CPUs out of each class that they are in, into a new one. */
static void refine(struct partition *partition, const struct cpuset *const *set)
{
    if (map_get(&partition->seen, set, sizeof(struct cpuset *)))
        return;
    map_put(&partition->seen, set, sizeof(struct cpuset *), partition);

    size_t *moved_to = alloc_zero(partition->next_class, sizeof(*moved_to));
    cpuset_each (cpu, *set) {
        size_t *class = &moved_to[partition->class_of[cpu]];

        if (!*class)
            *class = partition->next_class++;
        partition->class_of[cpu] = *class;
    }
    free(moved_to);
}

struct classes classes_of(const struct draft *draft)
{
    struct partition *partition = alloc_zero(1, sizeof(*partition));
    struct classes classes = {0};

    partition->next_class = 1;
    array_each (counter, &draft->layout->counters)
        refine(partition, &(*counter)->cpus);
    array_each (tie, &draft->ties)
        refine(partition, &(*tie)->cpus);

    struct cpuset *members = alloc_zero(partition->next_class, sizeof(*members));
    for (int cpu = 0; cpu < CPU_LIMIT; cpu++)
        if (partition->class_of[cpu])
            cpuset_add(&members[partition->class_of[cpu]], cpu);
    for (int cpu = 0; cpu < CPU_LIMIT; cpu++)
        if (members[partition->class_of[cpu]].count)
            array_add(&classes, planner_cpus(draft->planner, &members[partition->class_of[cpu]]));
    free(members);
    map_clear(&partition->seen);
    free(partition);
    return classes;
}
