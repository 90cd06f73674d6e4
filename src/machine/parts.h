/* The steps of machine_new(), in the order in which they run. Private to this module. */
#pragma once

#include "machine/machine.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

void identity_read(struct machine *machine);
void topology_read(struct machine *machine, const struct machine *earlier);
void pmus_read(struct machine *machine, const struct machine *earlier);
void powercap_read(struct machine *machine, const struct machine *earlier);

void pmu_clear(struct pmu *pmu);
/* By exact name, or NULL. `machine` may be NULL. */
const struct pmu *pmus_find(const struct machine *machine, const char *name);
/* Fills in a shared PMU's homes and readers from its cpumask. `earlier` may be NULL. */
void pmu_settle_homes(struct pmu *pmu, const struct machine *machine, const struct cpuset *mask,
                      const struct pmu *earlier);
/*
 * AMD and Hygon have one energy register for the package. Linux 6.10 and 6.11 list it once for each
 * die, in the power PMU's cpumask and as powercap zones. Intel's dies do have one each.
 */
bool dies_share_energy(const struct machine *machine);
/* The lowest of the CPUs that is in the socket, or -1. */
int first_in_socket(const struct machine *machine, const struct cpuset *cpus, int socket);

/* These take what sysfs_read() returned, NULL included, and free it. */
int64_t take_number(char *text, int64_t otherwise);
/* Adds a CPU list to the set. False if there was no such file. */
bool take_cpus(char *text, struct cpuset *set);
