/*
 * Reads the groups that a request names, CPU by CPU. A read interrupts the group's CPU, which
 * answers sooner if it is still awake from the last one.
 */
#include "count/group.h"

/* Returns whether that adds a read. */
static bool want(struct counters *bank, const struct term *term, int cpu)
{
    struct group *group = bank_cell(bank, term->counter, cpu)->group;

    if (!group || group->epoch == bank->epoch)
        return false;
    group->epoch = bank->epoch;
    array_add(&bank->wanted, group);
    return true;
}

/*
 * If its groups on the first and last CPU are there already, a fellow member has asked for them
 * all. Any that this misses is read when its value is needed.
 */
static void want_everywhere(struct counters *bank, const struct term *term)
{
    const struct cpuset *cpus = term->cpus;

    if (cpus->count &&
        (want(bank, term, cpus->at[0]) || want(bank, term, cpus->at[cpus->count - 1])))
        cpuset_each (cpu, cpus)
            want(bank, term, cpu);
}

void counters_want(struct counters *counters, const struct series *series, int cpu)
{
    array_each (term, &series->terms) {
        if (cpu < 0)
            want_everywhere(counters, term);
        else if (cpuset_has(term->cpus, cpu))
            want(counters, term, cpu);
    }
}

static int compare_cpus(const void *a, const void *b)
{
    return (*(struct group *const *)a)->cpu - (*(struct group *const *)b)->cpu;
}

void counters_read_wanted(struct counters *counters)
{
    if (counters->wanted.count)
        qsort(counters->wanted.at, counters->wanted.count, sizeof(struct group *), compare_cpus);
    array_each (group, &counters->wanted)
        group_read(counters, *group);
    counters->wanted.count = 0;
}
