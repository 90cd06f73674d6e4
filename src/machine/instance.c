/* The instances of shared PMUs: which CPU names each, which serves it now, and which it covers. */
#include "machine/parts.h"

#include <string.h>

bool pmu_is_shared(const struct pmu *pmu)
{
    return pmu->class == PMU_SHARED || pmu->class == PMU_POWERCAP;
}

/*
 * Where a socket has several instances (one for each core or L3 cache), each covers the CPUs from
 * its home up to the next. x86 numbers the second threads of its cores after all the first, which
 * shows as a second half of the socket with no home in it.
 */
static int instance_in_socket(const struct pmu *pmu, const struct machine *machine, int cpu)
{
    const struct machine_cpu *place = &machine->cpus[cpu];
    int half = place->peers / 2;
    bool folded = machine->smt && half > 0;
    int found = -1;

    cpuset_each (home, &pmu->cpus)
        if (machine->cpus[home].socket == place->socket && machine->cpus[home].rank >= half)
            folded = false;
    int rank = folded ? place->rank % half : place->rank;
    for (size_t at = 0; at < pmu->cpus.count; at++) {
        const struct machine_cpu *home = &machine->cpus[pmu->cpus.at[at]];

        if (home->socket == place->socket && (found < 0 || home->rank <= rank))
            found = (int)at;
    }
    return found;
}

int pmu_instance(const struct pmu *pmu, const struct machine *machine, int cpu)
{
    if (!pmu_is_shared(pmu) || !cpuset_has(&machine->present, cpu))
        return -1;
    if (cpuset_has(&pmu->cpus, cpu))
        return cpuset_find(&pmu->cpus, cpu);
    if (pmu->associated.count && !cpuset_has(&pmu->associated, cpu))
        return -1;
    /* One instance of a PMU that has no other boxes, such as hv_24x7, serves the whole machine. */
    if (pmu->cpus.count == 1 && (pmu->associated.count || strcmp(pmu->name, pmu->kind) == 0))
        return 0;
    return machine->cpus[cpu].socket < 0 ? -1 : instance_in_socket(pmu, machine, cpu);
}

int pmu_reader(const struct pmu *pmu, const struct machine *machine, int cpu)
{
    if (!pmu_is_shared(pmu))
        return cpuset_has(&machine->online, cpu) ? cpu : -1;

    int at = pmu_instance(pmu, machine, cpu);
    return at < 0 ? -1 : pmu->readers[at];
}

/*
 * The home of the instance that has moved to a CPU, or the CPU itself if the instance is new.
 * `served` gives, by home, the CPU that has been found to serve it, or -1.
 */
static int former_home(const struct pmu *earlier, const struct machine *machine, int cpu,
                       const int *served)
{
    int covering = pmu_instance(earlier, machine, cpu);
    int elsewhere = cpu;

    if (covering >= 0 && served[earlier->cpus.at[covering]] < 0)
        return earlier->cpus.at[covering];
    for (size_t at = 0; at < earlier->cpus.count; at++) {
        int home = earlier->cpus.at[at];

        if (served[home] >= 0 || earlier->readers[at] < 0)
            continue;
        if (machine->cpus[home].socket == machine->cpus[cpu].socket)
            return home;
        /* Some Arm drivers move an instance to any CPU at all. */
        if (earlier->cpus.count == 1)
            elsewhere = home;
    }
    return elsewhere;
}

static void keep_homes(struct pmu *pmu, const struct machine *machine, const struct cpuset *mask,
                       const struct pmu *earlier, int *served)
{
    struct cpuset moved = {0};
    struct cpuset stayed = {0};

    cpuset_add_all(&pmu->cpus, &earlier->cpus);
    for (size_t at = 0; at < earlier->cpus.count; at++) {
        int home = earlier->cpus.at[at];
        int reader = cpuset_has(mask, home) ? home : earlier->readers[at];

        served[home] = reader >= 0 && cpuset_has(mask, reader) ? reader : -1;
        if (served[home] >= 0)
            cpuset_add(&stayed, reader);
    }
    cpuset_add_all(&moved, mask);
    cpuset_drop(&moved, &stayed);
    cpuset_each (cpu, &moved) {
        int home = former_home(earlier, machine, cpu, served);

        cpuset_add(&pmu->cpus, home);
        served[home] = cpu;
    }
    cpuset_clear(&moved);
    cpuset_clear(&stayed);
}

void pmu_settle_homes(struct pmu *pmu, const struct machine *machine, const struct cpuset *mask,
                      const struct pmu *earlier)
{
    int *served = alloc_resize(NULL, CPU_LIMIT, sizeof(int));

    if (earlier) {
        keep_homes(pmu, machine, mask, earlier, served);
    } else {
        cpuset_add_all(&pmu->cpus, mask);
        cpuset_each (cpu, mask)
            served[cpu] = cpu;
    }
    pmu->readers = alloc_zero(pmu->cpus.count + 1, sizeof(int));
    for (size_t at = 0; at < pmu->cpus.count; at++) {
        int reader = served[pmu->cpus.at[at]];

        pmu->readers[at] = reader >= 0 && cpuset_has(&machine->online, reader) ? reader : -1;
    }
    free(served);
}
