/*
 * Reads the groups that a request names, CPU by CPU. A read interrupts the group's CPU, and one
 * that is still awake from the last read answers in half the time, or far less than a deep sleeper.
 */
#include "count/group.h"

static void want_cell(struct counters *bank, const struct cell *cell)
{
    struct group *group = cell->group;

    if (group && group->epoch != bank->epoch) {
        group->epoch = bank->epoch;
        array_add(&bank->wanted, group);
    }
}

void counters_want(struct counters *counters, const struct series *series, int cpu)
{
    array_each (term, &series->terms) {
        if (cpu >= 0 && cpuset_has(term->cpus, cpu))
            want_cell(counters, bank_cell(counters, term->counter, cpu));
        if (cpu >= 0)
            continue;
        struct cell **cells = counters->cells[term->counter->index];
        bool on_all = term->cpus == term->counter->cpus;
        for (size_t at = 0; at < term->cpus->count; at++)
            want_cell(counters,
                      on_all ? cells[at] : bank_cell(counters, term->counter, term->cpus->at[at]));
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
