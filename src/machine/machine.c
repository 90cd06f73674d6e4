#include "machine/parts.h"

#include <string.h>

int64_t take_number(char *text, int64_t otherwise)
{
    bool negative = text && *text == '-';
    uint64_t number;
    bool valid = text && text_to_u64(text + negative, &number) && number <= UINT32_MAX;

    free(text);
    return !valid ? otherwise : negative ? -(int64_t)number : (int64_t)number;
}

bool take_cpus(char *text, struct cpuset *set)
{
    if (!text)
        return false;
    cpuset_parse(set, text);
    free(text);
    return true;
}

static void add_pmu_name(struct machine *machine)
{
    array_each (pmu, &machine->pmus) {
        if (pmu->class != PMU_CORE)
            continue;
        char *name = sysfs_read(machine->sysfs, PMU_DIRECTORY "/%s/caps/pmu_name", pmu->name);
        if (name)
            array_add(&machine->traits, (struct machine_trait){"pmu_name", name});
        return;
    }
}

struct machine *machine_new(const struct sysfs *sysfs, const struct machine *earlier)
{
    struct machine *machine = alloc_zero(1, sizeof(*machine));

    machine->sysfs = sysfs;
    machine->smt = take_number(sysfs_read(sysfs, CPU_DIRECTORY "/smt/active"), 0) == 1;
    machine->nmi_watchdog = take_number(sysfs_read(sysfs, "/proc/sys/kernel/nmi_watchdog"), 0) == 1;
    machine->paranoid =
        (int)take_number(sysfs_read(sysfs, "/proc/sys/kernel/perf_event_paranoid"), 2);
    identity_read(machine);
    topology_read(machine, earlier);
    pmus_read(machine, earlier);
    powercap_read(machine, earlier);
    add_pmu_name(machine);
    return machine;
}

void machine_free(struct machine *machine)
{
    if (!machine)
        return;
    array_each (trait, &machine->traits)
        free(trait->value);
    array_each (pmu, &machine->pmus)
        pmu_clear(pmu);
    array_each (zone, &machine->zones)
        free(zone->name);
    cpuset_clear(&machine->present);
    cpuset_clear(&machine->online);
    cpuset_clear(&machine->known);
    cpuset_clear(&machine->sockets);
    cpuset_clear(&machine->nodes);
    free(machine->traits.at);
    free(machine->pmus.at);
    free(machine->zones.at);
    free(machine->cpus);
    free(machine->description);
    free(machine);
}

const struct pmu *machine_pmu(const struct machine *machine, const char *name)
{
    const struct pmu *exact = pmus_find(machine, name);

    if (exact)
        return exact;
    array_each (pmu, &machine->pmus)
        if (strcasecmp(pmu->name, name) == 0)
            return pmu;
    return NULL;
}

size_t machine_core_pmu_count(const struct machine *machine)
{
    size_t count = 0;

    array_each (pmu, &machine->pmus)
        count += pmu->class == PMU_CORE;
    return count;
}

const struct pmu *machine_core_pmu(const struct machine *machine)
{
    if (machine_core_pmu_count(machine) == 1)
        array_each (pmu, &machine->pmus)
            if (pmu->class == PMU_CORE)
                return pmu;
    return NULL;
}

const char *machine_why_no_pmu(const struct machine *machine)
{
    if (!machine->pmus.count)
        return "the kernel lists no PMU at all; mount /sys, and use a kernel built with "
               "CONFIG_PERF_EVENTS";
    if (machine->virtual)
        return "the hypervisor gives no PMU to this virtual machine; turn on its virtual PMU "
               "(QEMU: -cpu host,pmu=on), or use an instance type that has one";
    return "the kernel has no PMU for this CPU; in a virtual machine turn on the virtual PMU, "
           "and otherwise see 'dmesg | grep -i -e pmu -e perf' and try a newer kernel";
}

const char *machine_trait(const struct machine *machine, const char *key)
{
    array_each (trait, &machine->traits)
        if (strcmp(trait->key, key) == 0)
            return trait->value;
    return NULL;
}
