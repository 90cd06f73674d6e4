/* What the machine is: CPU identity, topology and PMUs, read once into plain data. */
#pragma once

#include "base/array.h"
#include "base/cpuset.h"
#include "base/sysfs.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

enum pmu_class {
    PMU_SOFTWARE,
    PMU_TRACEPOINT,
    PMU_CORE,     /* named cpu, or has a `cpus` file and is no sampling unit */
    PMU_PER_CPU,  /* any other without a cpumask, such as msr */
    PMU_SHARED,   /* has a cpumask: uncore, power, hv_24x7 */
    PMU_POWERCAP, /* the powercap zones, presented as a shared PMU named powercap */
    PMU_NONE,     /* breakpoints, probes, trace and sampling units; a core PMU with no CPU */
};

/*
 * The type of the powercap PMU, which no kernel PMU has. In its events config[0] is the zone,
 * intel-rapl:N[:M] as N << 8 | (M + 1), and config[1] is an enum powercap_file.
 */
#define PMU_TYPE_POWERCAP UINT32_C(0x7fffff00)

enum powercap_file {
    POWERCAP_ENERGY_UJ,
    POWERCAP_LONG_TERM_MAX_UW,  /* constraint_0_max_power_uw */
    POWERCAP_SHORT_TERM_MAX_UW, /* constraint_1_max_power_uw */
};

struct powercap_zone {
    char *name; /* package-0, core, uncore, dram, psys */
    uint64_t id;
    int home; /* the CPU, among the powercap PMU's `cpus`, that stands for its package */
};

struct pmu_format {
    char *name;
    char *bits; /* such as "config:0-7,32-35" */
};

struct pmu_event {
    char *name;
    char *terms;  /* such as "event=0x3c,umask=0x1" */
    double scale; /* 0 if there is no .scale file */
    char *unit;   /* NULL if there is no .unit file */
    bool snapshot;
};

struct pmu {
    char *name;
    char *kind; /* the name without a box number: uncore_imc for uncore_imc_3 */
    uint32_t type;
    enum pmu_class class;
    unsigned rotation_ms;
    /*
     * The CPUs to count on, offline ones included. For a shared PMU, the "home" of each instance:
     * the CPU that its cpumask first named, which stays its name when the kernel migrates it.
     */
    struct cpuset cpus;
    int *readers; /* shared PMUs: per home, the CPU that serves it now, or -1; otherwise NULL */
    struct cpuset associated; /* shared PMUs: the CPUs that it covers, if the driver says */
    ARRAY(struct pmu_format) formats;
    ARRAY(struct pmu_event) events; /* sorted by name */
};

/* One key that a family's match line can test. */
struct machine_trait {
    const char *key; /* vendor, family, model, stepping, pvr, implementer, part or pmu_name */
    char *value;     /* a number is decimal or 0x */
};

struct machine_cpu {
    int socket; /* -1 if the CPU has not been seen online */
    int node;
    int rank;  /* its position among the known CPUs of its socket */
    int peers; /* how many those are */
};

struct machine {
    const struct sysfs *sysfs; /* borrowed */
    char *description;         /* one line: the CPU's name and numbers */
    ARRAY(struct machine_trait) traits;
    bool virtual;
    bool smt;
    bool nmi_watchdog;
    int paranoid;
    struct cpuset present;
    struct cpuset online;
    struct cpuset known;      /* online now, or in an earlier reading */
    struct machine_cpu *cpus; /* by CPU number, for the present ones */
    struct cpuset sockets;    /* the socket numbers of the known CPUs */
    struct cpuset nodes;      /* likewise */
    ARRAY(struct pmu) pmus;   /* sorted by name */
    ARRAY(struct powercap_zone) zones;
};

/*
 * Never fails: what cannot be read is left out. `earlier`, which may be NULL, supplies what sysfs
 * forgets over hotplug: the topology and core type of offline CPUs, and the homes of shared PMUs.
 */
struct machine *machine_new(const struct sysfs *sysfs, const struct machine *earlier);
void machine_free(struct machine *machine);
/* Whether other CPUs are online by now. Much cheaper than a new reading. */
bool machine_online_changed(const struct machine *machine, const struct sysfs *sysfs);

/* By name in any letter case, or NULL. */
const struct pmu *machine_pmu(const struct machine *machine, const char *name);
size_t machine_core_pmu_count(const struct machine *machine);
/* The core PMU if there is exactly one, else NULL. */
const struct pmu *machine_core_pmu(const struct machine *machine);
/* Why there is no core PMU, with the remedy: the one text for every message about it. */
const char *machine_why_no_pmu(const struct machine *machine);
/* NULL if this machine has no such trait. */
const char *machine_trait(const struct machine *machine, const char *key);

/* False for breakpoints, probes, trace and sampling units. */
bool pmu_name_counts(const char *name);
bool pmu_is_shared(const struct pmu *pmu);
/* The position in pmu->cpus of the instance of a shared PMU that covers a CPU, or -1. */
int pmu_instance(const struct pmu *pmu, const struct machine *machine, int cpu);
/* The CPU on which to open an event that is placed on `cpu`, or -1 while that is offline. */
int pmu_reader(const struct pmu *pmu, const struct machine *machine, int cpu);
/* By exact name, or NULL. */
const struct pmu_event *pmu_event(const struct pmu *pmu, const char *name);
