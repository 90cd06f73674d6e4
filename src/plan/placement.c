#include "plan/placement.h"

char *placement_check(const struct machine *machine, const struct placement *placement)
{
    cpuset_each (cpu, &placement->list) {
        if (cpuset_has(&machine->present, cpu))
            continue;
        char *present = cpuset_format(&machine->present);
        char *why = text_format("there is no CPU %d; this machine has CPUs %s", cpu, present);
        free(present);
        return why;
    }
    return NULL;
}

static void add_per_node(struct cpuset *chosen, const struct machine *machine,
                         const struct cpuset *from, size_t turn)
{
    cpuset_each (node, &machine->nodes) {
        struct cpuset members = {0};

        cpuset_each (cpu, from)
            if (machine->cpus[cpu].node == node)
                cpuset_add(&members, cpu);
        if (members.count)
            cpuset_add(chosen, members.at[turn % members.count]);
        cpuset_clear(&members);
    }
}

static void choose_per_cpu(struct cpuset *chosen, const struct machine *machine,
                           const struct placement *placement, size_t turn, const struct pmu *pmu)
{
    bool hybrid = pmu->class == PMU_CORE && !machine_core_pmu(machine);
    struct cpuset from = {0};

    cpuset_add_all(&from, placement->kind == PLACE_LIST ? &placement->list : &machine->known);
    if (hybrid)
        cpuset_keep(&from, &pmu->cpus);
    if (placement->kind == PLACE_NODE) {
        cpuset_keep(&from, &machine->online);
        add_per_node(chosen, machine, &from, 0);
    } else if (placement->kind == PLACE_NODE_RR) {
        add_per_node(chosen, machine, &from, turn);
    } else if (placement->kind != PLACE_CPU_RR) {
        cpuset_add_all(chosen, &from);
    } else if (from.count) {
        cpuset_add(chosen, from.at[turn % from.count]);
    }
    cpuset_clear(&from);
}

/* Every CPU of an instance reads the same counter, so no placement may take an instance twice. */
static void choose_shared(struct cpuset *chosen, const struct machine *machine,
                          const struct placement *placement, size_t turn, const struct pmu *pmu)
{
    struct cpuset taken = {0};

    if (placement->kind == PLACE_CPU_RR && pmu->cpus.count)
        cpuset_add(chosen, pmu->cpus.at[turn % pmu->cpus.count]);
    else if (placement->kind != PLACE_LIST)
        cpuset_add_all(chosen, &pmu->cpus);
    cpuset_each (cpu, &placement->list) {
        int instance = pmu_instance(pmu, machine, cpu);

        if (instance >= 0 && !cpuset_has(&taken, instance)) {
            cpuset_add(&taken, instance);
            cpuset_add(chosen, cpu);
        }
    }
    cpuset_clear(&taken);
}

const struct cpuset *placement_cpus(struct planner *planner, const struct placement *placement,
                                    size_t turn, const struct encoding *encoding)
{
    const struct machine *machine = planner->machine;
    const struct pmu *pmu = encoding->pmu;
    bool shared = pmu_is_shared(pmu);
    struct cpuset chosen = {0};

    (shared ? choose_shared : choose_per_cpu)(&chosen, machine, placement, turn, pmu);
    if (encoding->only_cpu >= 0) {
        struct cpuset only = {0};

        cpuset_each (cpu, &chosen)
            if (shared ? pmu_instance(pmu, machine, cpu) ==
                             pmu_instance(pmu, machine, encoding->only_cpu)
                       : cpu == encoding->only_cpu)
                cpuset_add(&only, cpu);
        cpuset_clear(&chosen);
        chosen = only;
    }
    return planner_cpus(planner, &chosen);
}
