/* The simulator's insides, shared by its own files only. */
#pragma once

#include "base/array.h"
#include "base/cpuset.h"
#include "base/text.h"
#include "tests/sim/sim.h"

#include <linux/perf_event.h>

/* The order matters: a vendor's cores are adjacent, oldest first. */
enum core {
    CORE_NONE,
    CORE_HASWELL,
    CORE_BROADWELL,
    CORE_SKYLAKE,
    CORE_ICELAKE,
    CORE_GOLDEN_COVE,
    CORE_GRACEMONT,
    CORE_ZEN1,
    CORE_ZEN2,
    CORE_ZEN3,
    CORE_ZEN4,
    CORE_ZEN5,
    CORE_POWER8,
    CORE_POWER9,
    CORE_POWER10,
    CORE_NEOVERSE,
};

#define IS_INTEL(core) ((core) >= CORE_HASWELL && (core) <= CORE_GRACEMONT)
#define IS_ZEN(core) ((core) >= CORE_ZEN1 && (core) <= CORE_ZEN5)
#define IS_POWER(core) ((core) >= CORE_POWER8 && (core) <= CORE_POWER10)

enum driver {
    DRIVER_SOFTWARE,
    DRIVER_TRACEPOINT,
    DRIVER_MSR,
    DRIVER_CORE,
    DRIVER_BOX,  /* uncore, with a few counters */
    DRIVER_FREE, /* uncore, with no limit on users */
    DRIVER_RAPL,
    DRIVER_POWERCAP,
    DRIVER_HV_24X7,
    DRIVER_HV_GPCI,
    DRIVER_OTHER, /* does not count */
};

struct sim_pmu {
    char *name;
    uint32_t type;
    enum driver driver;
    enum core core;
    int general; /* counters; 0 if events do not compete */
    uint64_t rotation_ns;
    bool loaded;
    bool shared;
    bool lists_cpus;
    struct cpuset cpus;     /* served by a core PMU; the first cpumask of a shared one */
    int *readers;           /* shared: the CPU that now serves each of `cpus`, or -1 */
    struct context *places; /* one for each of `cpus` */
};

struct sim_line {
    char *path;
    char *value;
};

struct sim_cpu {
    bool online;
    int socket;
    int node;
    int first_thread;
    int cgroup_fd;
    size_t reads;
    int watchdog_fd;
    struct group *groups;
};

/* The counters that an event may use, one bit each. AMD's paired event needs a second. */
struct need {
    uint64_t first;
    uint64_t second;
};

/* How fast an event counts: per second of the clock, or per second of work at load 1. */
struct rate {
    double per_second;
    bool clock;
};

struct event {
    int fd;
    struct sim_pmu *pmu;
    struct event_attr attr;
    uint64_t code; /* a generic event's, once mapped */
    struct need need;
    struct rate rate;
    struct group *group;
    /* For events that the driver accumulates at each read: top-down, energy, AMD's boxes. */
    uint64_t count;
    double seen;
    uint64_t timer_ns;
    bool wiped;         /* its register lost power */
    bool started_blind; /* the hypervisor call that starts it failed */
};

struct group {
    ARRAY(struct event *) events;
    struct sim_pmu *pmu; /* of its hardware events, if it has any */
    struct context *context;
    int cpu;
    int cgroup_fd;
    bool rival;
    bool pinned;
    bool on;
    bool failed; /* the kernel's error state */
    bool dead;   /* its CPU went offline */
    bool queued; /* enabled, alive, and in its cgroup */
    uint64_t order;
    uint64_t enabled_ns;
    uint64_t running_ns;
    double work_s;
    uint64_t settled_ns;
    double settled_work_s;
    uint64_t read_ns;
    /* How many groups run when this one is first, if `version` is still the context's. */
    size_t reach;
    uint64_t version;
    struct group *next, *previous;      /* its context's ring */
    struct group *cpu_next, **cpu_from; /* its CPU's list */
};

/* One set of counters, and the groups that want it. */
struct context {
    ARRAY(struct group *) pinned;
    struct group *head; /* of the ring of flexible groups */
    size_t waiting;     /* in the ring */
    size_t running;     /* this many from the head have counters */
    uint64_t tick_ns;   /* the next rotation, or 0 */
    uint64_t settled_ns;
    double settled_work_s;
    uint64_t version;
    bool active; /* an event has been opened since the CPU came online */
};

struct sim {
    struct kernel kernel;
    uint64_t now_ns;
    ARRAY(struct sim_line) lines;
    ARRAY(struct sim_pmu) pmus;
    ARRAY(struct sim_cpu) cpus;
    int sockets;
    enum core core;
    bool hybrid;
    bool two_subchannels;
    bool smt;
    bool watchdog;

    struct sim_load load;
    uint64_t load_ns;
    double load_work_s;

    ARRAY(struct event *) files;
    ARRAY(int) free_files;
    ARRAY(bool) cgroups; /* whether each still exists */
    ARRAY(struct sim_fault) faults;
    size_t descriptor_limit;
    uint64_t orders;
    unsigned resumes;
    struct sim_totals totals;
    int read_cpu; /* of the last read */
};

/* host.c: the machine file */
void host_load(struct sim *sim, const struct sim_options *options);
void host_free(struct sim *sim);
/* NULL if there is no such file. */
const char *host_value(const struct sim *sim, const char *path_format, ...) PRINTF_LIKE(2, 3);
/* The decimal number that a text starts with; 0 for NULL. */
int host_number(const char *text);
/* The position in pmu->cpus of the counters that serve a CPU, or -1. */
int host_place(const struct sim *sim, const struct sim_pmu *pmu, int cpu);
/* NULL if the CPU has none. */
struct sim_pmu *host_core_pmu(const struct sim *sim, int cpu);

/* drivers.c: what each PMU accepts */
void driver_identify(struct sim *sim);
void driver_describe(const struct sim *sim, struct sim_pmu *pmu);
/* Fills in the event's PMU, code and need from its attr. Returns 0 or a negative errno. */
int driver_init(const struct sim *sim, struct event *event, int cpu, bool in_cgroup);
/* Whether the event may join, or lead an empty group. Returns 0 or a negative errno. */
int driver_validate(const struct group *group, const struct event *event);
bool driver_is_software(const struct sim_pmu *pmu);
bool driver_is_metric(const struct event *event);
/* The one code that stands for all that count the same thing on a POWER core. */
uint64_t driver_power_meaning(enum core core, uint64_t code);

/* schedule.c: who has the counters, and for how long */
struct assignment {
    uint64_t owners[64]; /* for each counter, what its user may use; 0 if free */
};

bool assignment_add(struct assignment *assignment, struct need need);
/* Brings the group's times and work up to now. */
void schedule_settle(struct sim *sim, struct group *group);
/* Acts on a change to what `queued` depends on. The group must have been settled before it. */
void schedule_update(struct sim *sim, struct group *group);
/* The group, which is settled, has lost a member. */
void schedule_shrunk(struct group *group);

/* workload.c: what truly happens */
double workload_at(const struct sim *sim, uint64_t time_ns);
struct rate workload_rate(const struct sim *sim, const struct event *event, int cpu);
/* The count that a read of this settled event gives. */
uint64_t workload_count(const struct sim *sim, struct event *event, bool hcall_fails);

/* sim.c */
void sim_group_move(struct sim *sim, struct group *group, int cpu);
/* Makes each member a group of its own. */
void sim_group_dissolve(struct sim *sim, struct group *group);
void sim_start_watchdog(struct sim *sim, int cpu);
