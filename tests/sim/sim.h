/*
 * A simulated kernel behind kernel/kernel.h, with a scripted clock, workload and competitors.
 * Its knowledge of PMUs comes from Linux's drivers. It shares none with conf/ or src/plan, so that
 * it can catch their mistakes. A call that the script gets wrong ends the process.
 */
#pragma once

#include "base/units.h"
#include "kernel/kernel.h"

struct sim;

struct sim_options {
    const char *machine; /* a path, or NAME for tests/machines/NAME.txt */
    /* "PATH: VALUE" lines that replace the file's. They can disguise the CPU but not change it. */
    const char *edits;
    int cpus; /* if not 0, this many CPUs, shared evenly between the file's sockets */
};

struct sim *sim_new(const struct sim_options *options);
void sim_free(struct sim *sim);
struct kernel *sim_kernel(struct sim *sim);

/* The machine */

/* The machine file as sysfs would show it now, for the caller to free. */
char *sim_machine_text(const struct sim *sim);
int sim_cpus(const struct sim *sim);
int sim_socket_of(const struct sim *sim, int cpu);
bool sim_is_online(const struct sim *sim, int cpu);
void sim_set_online(struct sim *sim, int cpu, bool online);
/* Suspends to RAM and resumes, in no time on the monotonic clock and with no uevent. */
void sim_suspend(struct sim *sim);
/* Whether the PMUs that match a glob are registered. Unload only those that are not in use. */
void sim_set_loaded(struct sim *sim, const char *pattern, bool loaded);
/* An event of the named PMU, or of the CPU's core PMU if `name` is NULL. */
struct event_attr sim_event(const struct sim *sim, const char *name, int cpu, uint64_t code);
/* How many general counters the CPU's core PMU has. */
int sim_general_counters(const struct sim *sim, int cpu);

/* The clock. Each kernel call also advances it by SIM_CALL_NS. */

enum {
    SIM_CALL_NS = 1000
};

uint64_t sim_now_ns(const struct sim *sim);
void sim_pass(struct sim *sim, uint64_t duration_ns);

/* The workload */

/* All rates but those of clocks are multiplied by `level`, and by `burst` early in each period. */
struct sim_load {
    double level;
    double burst;
    uint64_t burst_ns;
    uint64_t period_ns; /* 0 for a steady load */
};

enum sim_quantity {
    SIM_CLOCK,
    SIM_CONTEXT_SWITCHES,
    SIM_CYCLES,
    SIM_REF_CYCLES,
    SIM_INSTRUCTIONS,
    SIM_BRANCH_MISSES,
    SIM_FLOPS,
    SIM_SLOTS,
    SIM_RETIRING,
    SIM_BAD_SPECULATION,
    SIM_FRONTEND_BOUND,
    SIM_BACKEND_BOUND,
    SIM_LLC_MISSES,
    /* These belong to the CPU's socket. */
    SIM_READ_BYTES,
    SIM_WRITE_BYTES,
    SIM_PACKAGE_JOULES,
    SIM_DRAM_JOULES,
};

/* It starts steady, at level 1. */
void sim_set_load(struct sim *sim, const struct sim_load *load);
/* What has truly happened since time 0, whether or not anyone counted it. */
double sim_truth(const struct sim *sim, enum sim_quantity quantity, int cpu);
/* The same as one event would have counted it. Every code counts something, at a rate of its own.
 */
double sim_true_count(const struct sim *sim, const struct event_attr *attr, int cpu);

/* Competitors. Their descriptors work with the kernel's read(), and are in none of the totals. */

/* A code that may use any general counter on every family. */
#define SIM_ANY_COUNTER UINT64_C(0xc4)

/* Opens and enables another tool's group. Returns its leader. */
int sim_rival_open(struct sim *sim, const struct event_attr *events, size_t count, int cpu,
                   bool pinned);
void sim_rival_close(struct sim *sim, int fd);

/* Cgroups */

/* Returns the cgroup_fd of a new, idle cgroup. */
int sim_cgroup_new(struct sim *sim);
/* Gives a CPU to a cgroup, or with -1 to none. */
void sim_cgroup_run(struct sim *sim, int cgroup_fd, int cpu);
void sim_cgroup_remove(struct sim *sim, int cgroup_fd);

/* Faults */

enum sim_fault_kind {
    SIM_OPEN_FAILS,
    SIM_ENABLE_FAILS,
    SIM_READ_FAILS,
    SIM_READ_SHORT,  /* the last word is missing */
    SIM_READ_ZERO,   /* the group enters its error state */
    SIM_HCALL_FAILS, /* opening, enabling and reading each make one hypervisor call */
};

struct sim_fault {
    enum sim_fault_kind kind;
    int error;       /* positive */
    const char *pmu; /* a glob, borrowed; NULL for any */
    uint64_t code;   /* of the event opened, or of the leader; 0 for any */
    bool one_cpu;
    int cpu;
    unsigned after; /* this many calls succeed first */
    unsigned times; /* 0 for ever */
};

void sim_add_fault(struct sim *sim, const struct sim_fault *fault);
void sim_clear_faults(struct sim *sim);
/* Opens fail with EMFILE while this many descriptors are open; 0 for no limit. */
void sim_limit_descriptors(struct sim *sim, size_t limit);

/* What the caller has done */

struct sim_totals {
    size_t opens; /* events tried */
    size_t enables;
    size_t reads;
    size_t visits; /* runs of reads on one CPU */
    size_t closes;
    size_t misuses; /* calls on descriptors that are not open, and buffers that are too small */
    size_t descriptors;
    size_t most_descriptors;
    uint64_t longest_topdown_silence_ns;
};

/* The caller's open groups on one CPU. */
struct sim_census {
    size_t groups;
    size_t hardware_groups; /* that compete for counters */
    size_t hardware_events;
    size_t largest; /* of the groups on any PMU but software and tracepoint */
    size_t enabled_hardware_groups;
    size_t enabled_core_groups;
};

struct sim_totals sim_totals(const struct sim *sim);
size_t sim_reads_on(const struct sim *sim, int cpu);
struct sim_census sim_census(const struct sim *sim, int cpu);
/* True if one of the caller's groups on the CPU has events with both of these codes. */
bool sim_grouped(const struct sim *sim, int cpu, uint64_t code, uint64_t other_code);
