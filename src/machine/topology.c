/* Which CPUs there are, and their sockets and nodes. */
#include "machine/parts.h"

#include <string.h>
#include <sys/param.h>

/* Online CPUs that the kernel puts in one package. */
struct package {
    struct cpuset cpus;
    int64_t id;
    int socket;
};

struct packages {
    struct package *at;
    size_t count;
};

static void read_cpus(struct machine *machine, const struct machine *earlier)
{
    take_cpus(sysfs_read(machine->sysfs, CPU_DIRECTORY "/present"), &machine->present);
    take_cpus(sysfs_read(machine->sysfs, CPU_DIRECTORY "/online"), &machine->online);
    if (!machine->online.count)
        cpuset_add_all(&machine->online, earlier ? &earlier->online : &machine->present);
    if (!machine->online.count)
        cpuset_add(&machine->online, 0);
    if (earlier) {
        cpuset_add_all(&machine->known, &earlier->known);
        cpuset_add_all(&machine->present, &earlier->present);
    }
    cpuset_add_all(&machine->known, &machine->online);
    /* A CPU that is taken out of a partition keeps its totals, as an offline one does. */
    cpuset_add_all(&machine->present, &machine->known);

    int last = machine->present.at[machine->present.count - 1];
    machine->cpus = alloc_zero((size_t)last + 1, sizeof(*machine->cpus));
    for (int cpu = 0; cpu <= last; cpu++)
        machine->cpus[cpu] = earlier && cpuset_has(&earlier->known, cpu)
                                 ? earlier->cpus[cpu]
                                 : (struct machine_cpu){.socket = -1, .node = -1};
}

static char *read_topology(const struct machine *machine, int cpu, const char *name)
{
    return sysfs_read(machine->sysfs, CPU_DIRECTORY "/cpu%d/topology/%s", cpu, name);
}

static struct package *package_with_id(struct packages *packages, int64_t id)
{
    array_each (package, packages)
        if (package->id == id)
            return package;
    return NULL;
}

/* Reads the topology of one CPU in each package. */
static void find_packages(const struct machine *machine, struct packages *packages)
{
    bool placed[CPU_LIMIT] = {0};

    cpuset_each (cpu, &machine->online) {
        if (placed[cpu])
            continue;
        struct cpuset siblings = {0};
        int64_t id = take_number(read_topology(machine, cpu, "physical_package_id"), -1);
        /* Before Linux 5.3 the list has only its older name. */
        bool listed = take_cpus(read_topology(machine, cpu, "package_cpus_list"), &siblings) ||
                      take_cpus(read_topology(machine, cpu, "core_siblings_list"), &siblings);
        struct package *package = id >= 0 || !listed ? package_with_id(packages, id) : NULL;

        if (!package) {
            array_add(packages, (struct package){.id = id, .socket = -1});
            package = &packages->at[packages->count - 1];
        }
        cpuset_add(&siblings, cpu);
        cpuset_keep(&siblings, &machine->online);
        cpuset_each (sibling, &siblings) {
            if (!placed[sibling])
                cpuset_add(&package->cpus, sibling);
            placed[sibling] = true;
            if (package->socket < 0)
                package->socket = machine->cpus[sibling].socket;
        }
        cpuset_clear(&siblings);
    }
}

/* The most sockets that there can be, counting those whose CPUs are all offline. */
static size_t most_sockets(const struct machine *machine, const struct packages *packages)
{
    size_t largest = 1;

    array_each (package, packages)
        largest = MAX(largest, package->cpus.count);
    return packages->count + (machine->present.count - machine->online.count) / largest;
}

/*
 * A socket keeps the number that it had. A new one takes the kernel's id if that counts sockets
 * from 0, and else the lowest free number: the id is -1 in many guests, a chip's address on POWER,
 * and an offset into an ACPI table on Arm.
 */
static void number_sockets(struct machine *machine, struct packages *packages)
{
    int64_t most = (int64_t)most_sockets(machine, packages);
    int unused = 0;

    array_each (package, packages) {
        if (package->socket < 0 && package->id >= 0 && package->id < most &&
            !cpuset_has(&machine->sockets, (int)package->id))
            cpuset_add(&machine->sockets, package->socket = (int)package->id);
    }
    array_each (package, packages) {
        while (cpuset_has(&machine->sockets, unused))
            unused++;
        if (package->socket < 0)
            cpuset_add(&machine->sockets, package->socket = unused);
        cpuset_each (cpu, &package->cpus)
            if (machine->cpus[cpu].socket < 0)
                machine->cpus[cpu].socket = package->socket;
    }
}

static void rank_cpus(struct machine *machine)
{
    int *seen = alloc_zero(CPU_LIMIT, sizeof(int));

    cpuset_each (cpu, &machine->known)
        machine->cpus[cpu].rank = seen[machine->cpus[cpu].socket]++;
    cpuset_each (cpu, &machine->known)
        machine->cpus[cpu].peers = seen[machine->cpus[cpu].socket];
    free(seen);
}

static void read_nodes(struct machine *machine)
{
    struct strings names = {0};

    sysfs_list(machine->sysfs, &names, "/sys/devices/system/node");
    array_each (name, &names) {
        struct cpuset cpus = {0};
        uint64_t node;

        if (!text_starts(*name, "node") || !text_to_u64(*name + strlen("node"), &node) ||
            node >= CPU_LIMIT)
            continue;
        take_cpus(sysfs_read(machine->sysfs, "/sys/devices/system/node/%s/cpulist", *name), &cpus);
        cpuset_keep(&cpus, &machine->online);
        cpuset_each (cpu, &cpus)
            machine->cpus[cpu].node = (int)node;
        cpuset_clear(&cpus);
    }
    strings_clear(&names);
    /* A kernel without NUMA lists no nodes. */
    cpuset_each (cpu, &machine->known) {
        machine->cpus[cpu].node = MAX(machine->cpus[cpu].node, 0);
        cpuset_add(&machine->nodes, machine->cpus[cpu].node);
    }
}

void topology_read(struct machine *machine, const struct machine *earlier)
{
    struct packages packages = {0};

    read_cpus(machine, earlier);
    if (earlier)
        cpuset_add_all(&machine->sockets, &earlier->sockets);
    find_packages(machine, &packages);
    number_sockets(machine, &packages);
    rank_cpus(machine);
    read_nodes(machine);
    array_each (package, &packages)
        cpuset_clear(&package->cpus);
    free(packages.at);
}

int first_in_socket(const struct machine *machine, const struct cpuset *cpus, int socket)
{
    cpuset_each (cpu, cpus)
        if (machine->cpus[cpu].socket == socket)
            return cpu;
    return -1;
}

bool machine_online_changed(const struct machine *machine, const struct sysfs *sysfs)
{
    struct cpuset online = {0};

    take_cpus(sysfs_read(sysfs, CPU_DIRECTORY "/online"), &online);
    bool changed = online.count && !cpuset_equal(&online, &machine->online);
    cpuset_clear(&online);
    return changed;
}
