/* The open counters of one layout: the reconciler that keeps them as planned, and their values. */
#pragma once

#include "kernel/kernel.h"
#include "plan/plan.h"

struct counters;

enum state {
    STATE_COUNTING,
    STATE_MULTIPLEXED, /* counting part of the time, and scaled */
    STATE_OPENING,
    STATE_OFFLINE,
    STATE_YIELDED,
    STATE_STARVED,
    STATE_FAILED,  /* the kernel refused it */
    STATE_REFUSED, /* the plan left it out */
};

/* A value is whole + fraction. For a series that is not `real`, it is `whole` alone. */
struct amount {
    uint64_t whole;
    double fraction;
};

/* What stands behind a value, since the event was first opened. Boxes' times are averaged. */
struct detail {
    uint64_t count; /* not scaled in any way */
    uint64_t enabled_ns;
    uint64_t running_ns;
    double dutycycle;
};

struct status {
    enum state state; /* the worst over its online CPUs */
    bool counting;    /* it has values on all of them, and there is at least one */
    size_t cpus;      /* on how many it has values */
    double share;     /* if on any: the lowest recent running/enabled */
};

/* `kernel` and `cgroup_fd` (-1 for system-wide) are borrowed. */
struct counters *counters_new(struct kernel *kernel, int cgroup_fd);
/* Closes everything. */
void counters_free(struct counters *counters);

/*
 * Makes this the layout to count. Both are borrowed until the next call has returned. Counters that
 * stay keep counting, and no total goes back. counters_work() does the opening and closing.
 */
void counters_apply(struct counters *counters, const struct layout *layout,
                    const struct machine *machine);
/* A CPU went offline, however briefly, which ends its events for good. */
void counters_cpu_stopped(struct counters *counters, int cpu);
/*
 * Gives up the core counters of some CPUs and the uncore counters of the sockets of others, and
 * takes back all the rest. The hardware is free on return. Both sets are copied.
 */
void counters_yield(struct counters *counters, const struct cpuset *core,
                    const struct cpuset *uncore);
/* Leaves every event that needs a hardware counter closed, or lets them open again. */
void counters_withhold(struct counters *counters, bool withheld);
/* Says how many nested cgroups, this one included, may have to take turns on a CPU. At first, 1. */
void counters_nest(struct counters *counters, unsigned levels);

/* When counters_work() is next needed: 0 for now, NEVER_NS if all is well. Any call may move it. */
uint64_t counters_deadline_ns(const struct counters *counters);
/* Does what is due, for a few milliseconds at most. */
void counters_work(struct counters *counters);
/* Nothing is left to open, and each new group has been seen to run or not. */
bool counters_settled(const struct counters *counters);
/* True, once, after a sign that the machine's online CPUs are not those that were applied. */
bool counters_doubt_cpus(struct counters *counters);
/* Grows whenever the state of some counter changes. */
uint64_t counters_changes(const struct counters *counters);

/* Starts a request. From here to the next, each group is read when first needed, and only once. */
void counters_begin(struct counters *counters);
/*
 * Names a series on one CPU, or with -1 on all. counters_read_wanted() must come before any other
 * call, and reads their groups in the cheapest order.
 */
void counters_want(struct counters *counters, const struct series *series, int cpu);
void counters_read_wanted(struct counters *counters);
/* These four return false if there is no value. `at` is a position in series->cpus. */
bool counters_value(struct counters *counters, const struct series *series, size_t at,
                    struct amount *value);
bool counters_detail(struct counters *counters, const struct series *series, size_t at,
                     struct detail *detail);
bool counters_socket_sum(struct counters *counters, const struct series *series, int socket,
                         double *sum);
bool counters_sum(struct counters *counters, const struct series *series, double *sum);
/* How many (event, CPU) pairs are counting. Reads only hardware groups whose state is old. */
size_t counters_active(struct counters *counters);

/* With `refresh`, first reads the series' hardware groups whose state is old. */
struct status counters_status(struct counters *counters, const struct series *series, bool refresh);
/* Why it is in that state, on which CPUs, and the remedy; "" if all is well. The caller frees. */
char *counters_reason(const struct counters *counters, const struct series *series);
/* One lower-case word. */
const char *state_name(enum state state);
