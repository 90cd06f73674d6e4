/* The RAPL zones of the powercap class, presented as a PMU with an instance for each socket. */
#include "machine/parts.h"

#include <string.h>

#define POWERCAP_DIRECTORY "/sys/class/powercap"
#define ZONE_PREFIX "intel-rapl:"
#define POWERCAP_PMU "powercap"

/* The id of intel-rapl:N[:M]. False for other entries, such as the duplicates under -mmio. */
static bool zone_id(const char *entry, uint64_t *id)
{
    char *end;

    if (!text_starts(entry, ZONE_PREFIX))
        return false;
    unsigned long zone = strtoul(entry + strlen(ZONE_PREFIX), &end, 16);
    unsigned long part = *end == ':' ? strtoul(end + 1, &end, 16) + 1 : 0;
    if (*end || zone > 0xffff || part > 0xff)
        return false;
    *id = zone << 8 | part;
    return true;
}

/* A zone that is no package, such as psys, goes with the first socket. */
static int socket_of(const struct machine *machine, uint64_t id)
{
    char *name = sysfs_read(machine->sysfs, POWERCAP_DIRECTORY "/" ZONE_PREFIX "%x/name",
                            (unsigned)(id >> 8));
    int socket = machine->sockets.at[0];

    if (name && text_starts(name, "package-") && machine->sockets.count > 1)
        socket = (int)strtol(name + strlen("package-"), NULL, 10);
    free(name);
    return socket;
}

static void add_pmu(struct machine *machine, struct pmu pmu)
{
    size_t at = machine->pmus.count;

    array_add(&machine->pmus, pmu);
    for (; at > 0 && strverscmp(machine->pmus.at[at - 1].name, pmu.name) > 0; at--)
        machine->pmus.at[at] = machine->pmus.at[at - 1];
    machine->pmus.at[at] = pmu;
}

static bool repeats_package(const struct machine *machine, const struct powercap_zone *zone)
{
    array_each (other, &machine->zones)
        if (other->home == zone->home && other->id >> 8 != zone->id >> 8)
            return dies_share_energy(machine);
    return false;
}

/* Adds the zones, with a socket standing in for each home. */
static void read_zones(struct machine *machine)
{
    struct strings entries = {0};

    sysfs_list(machine->sysfs, &entries, POWERCAP_DIRECTORY);
    array_each (entry, &entries) {
        struct powercap_zone zone;

        if (!zone_id(*entry, &zone.id))
            continue;
        zone.home = socket_of(machine, zone.id);
        if (cpuset_has(&machine->sockets, zone.home) && !repeats_package(machine, &zone) &&
            (zone.name = sysfs_read(machine->sysfs, POWERCAP_DIRECTORY "/%s/name", *entry)))
            array_add(&machine->zones, zone);
    }
    strings_clear(&entries);
}

void powercap_read(struct machine *machine, const struct machine *earlier)
{
    const struct pmu *before = pmus_find(earlier, POWERCAP_PMU);

    read_zones(machine);
    if (!machine->zones.count)
        return;

    struct pmu pmu = {
        .name = text_copy(POWERCAP_PMU),
        .kind = text_copy(POWERCAP_PMU),
        .type = PMU_TYPE_POWERCAP,
        .class = PMU_POWERCAP,
    };
    array_each (zone, &machine->zones) {
        int home = before ? first_in_socket(machine, &before->cpus, zone->home) : -1;

        zone->home = home >= 0 ? home : first_in_socket(machine, &machine->known, zone->home);
        cpuset_add(&pmu.cpus, zone->home);
    }
    pmu.readers = alloc_zero(pmu.cpus.count, sizeof(int));
    for (size_t at = 0; at < pmu.cpus.count; at++) {
        int home = pmu.cpus.at[at];

        pmu.readers[at] =
            cpuset_has(&machine->online, home)
                ? home
                : first_in_socket(machine, &machine->online, machine->cpus[home].socket);
    }
    add_pmu(machine, pmu);
}
