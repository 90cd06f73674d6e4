/* CPUs that go and come: uncore events migrate, and all others stop for good. */
#include "tests/sim/model.h"

static void choose_readers(struct sim *sim, int leaving)
{
    array_each (pmu, &sim->pmus) {
        int place = pmu->shared ? host_place(sim, pmu, leaving) : -1;
        if (place < 0 || pmu->readers[place] != leaving)
            continue;
        pmu->readers[place] = -1;
        for (int cpu = sim_cpus(sim) - 1; cpu >= 0; cpu--)
            if (sim->cpus.at[cpu].online && host_place(sim, pmu, cpu) == place)
                pmu->readers[place] = cpu;
    }
}

static void evict(struct sim *sim, struct group *group)
{
    const struct sim_pmu *pmu = group->pmu;
    int reader = pmu->shared ? pmu->readers[host_place(sim, pmu, group->cpu)] : -1;

    schedule_settle(sim, group);
    if (reader >= 0 && !group->dead) {
        /* perf_pmu_migrate_context() switches disabled events on. */
        sim_group_move(sim, group, reader);
        group->on = true;
        schedule_update(sim, group);
        return;
    }
    group->on = false;
    group->dead = true;
    schedule_update(sim, group);
    if (group->context)
        group->context->active = false;
    if (!group->rival)
        sim_group_dissolve(sim, group);
}

void sim_set_online(struct sim *sim, int cpu, bool online)
{
    struct sim_cpu *state = &sim->cpus.at[cpu];

    if (state->online == online)
        return;
    state->online = online;
    if (online) {
        array_each (pmu, &sim->pmus) {
            int place = pmu->shared ? host_place(sim, pmu, cpu) : -1;
            if (place >= 0 && pmu->readers[place] < 0)
                pmu->readers[place] = cpu;
        }
        sim_start_watchdog(sim, cpu);
        return;
    }
    if (state->watchdog_fd >= 0)
        sim_rival_close(sim, state->watchdog_fd);
    choose_readers(sim, cpu);
    for (struct group *group = state->groups, *next; group; group = next) {
        next = group->cpu_next;
        if (group->pmu->driver != DRIVER_POWERCAP)
            evict(sim, group);
    }
}

/* Every CPU but the first goes offline. No driver restores the registers that are left. */
void sim_suspend(struct sim *sim)
{
    for (int cpu = 1; cpu < sim_cpus(sim); cpu++)
        sim_set_online(sim, cpu, false);
    for (struct group *group = sim->cpus.at[0].groups; group; group = group->cpu_next)
        array_each (event, &group->events)
            (*event)->wiped = (*event)->pmu->driver > DRIVER_TRACEPOINT;
    for (int cpu = 1; cpu < sim_cpus(sim); cpu++)
        sim_set_online(sim, cpu, true);
    sim->resumes++;
}
