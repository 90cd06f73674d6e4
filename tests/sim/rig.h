/* An agent on the simulated kernel, driven as the real loop drives it. Faults fail the test. */
#pragma once

#include "agent/agent.h"
#include "tests/sim/sim.h"
#include "tests/unit/test.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MS(n) ((uint64_t)(n)*MILLISECOND_NS)
#define SECONDS(n) ((uint64_t)(n)*SECOND_NS)

/* Edits that make a CPU one that no family describes. */
#define UNKNOWN_X86 "/proc/cpuinfo: cpu family\t: 99\n/libpfm/tables: perf perf_raw\n"
#define UNKNOWN_ARM "/proc/cpuinfo: CPU part\t: 0xfff\n/libpfm/tables: perf perf_raw\n"
#define UNKNOWN_POWER                                                                              \
    "/proc/cpuinfo: revision\t: 1.0 (pvr 0fff 0100)\n/libpfm/tables: perf perf_raw\n"              \
    "/sys/bus/event_source/devices/cpu/caps/pmu_name: POWER99\n"
#define NO_SMT "/sys/devices/system/cpu/smt/active: 0\n"
#define NO_WATCHDOG "/proc/sys/kernel/nmi_watchdog: 0\n"

struct rig {
    const char *machine;
    struct sim *sim;
    struct agent *agent;
    struct sysfs *sysfs;
    ARRAY(struct sysfs *) retired;
    char *config_path;
    struct map titles;
    uint64_t titles_generation;
    size_t file_limit;     /* what the plan is told; set it before rig_start() */
    size_t wakeups;        /* calls of agent_work() */
    ARRAY(int) rivals;     /* closed by rig_dismiss() */
    struct counters *also; /* if set, a cgroup's counters, which are driven too */
};

/* A machine with no agent yet. `cpus` and `edits` are those of struct sim_options. */
struct rig *rig_new(const char *machine, int cpus, const char *edits);
/* Starts the agent. The shipped family files are included; NULL means the shipped default. */
void rig_start(struct rig *rig, const char *config);
/* Both of those, and then rig_settle(). */
struct rig *rig_running(const char *machine, int cpus, const char *edits, const char *config);
/* Also checks that no descriptor was misused or left open. */
void rig_free(struct rig *rig);

/* Lets time pass with no client asking. */
void rig_run(struct rig *rig, uint64_t duration_ns);
/* Runs until the counters have settled, and long enough for each group to have had a turn. */
void rig_settle(struct rig *rig);
/* The same as rig_run(), with a client fetching every value at this interval. */
void rig_poll(struct rig *rig, uint64_t duration_ns, uint64_t interval_ns);
void rig_reload(struct rig *rig, const char *config);
/* Shows the agent the machine as it is now. */
void rig_rescan(struct rig *rig);
/* If it is not `announced`, sysfs changes but the agent gets no uevent. */
void rig_set_online(struct rig *rig, int cpu, bool online, bool announced);
/* Reserves the core counters of one list of CPUs and the uncore counters of another. */
void rig_yield(struct rig *rig, const char *core, const char *uncore);

/* Other tools: one that pins general counters, and one whose groups take turns with ours. */
void rig_pin(struct rig *rig, int cpu, int counters);
void rig_compete(struct rig *rig, int cpu, int groups, int size);
void rig_dismiss(struct rig *rig);

/* Starts a request. The rest take a series' title, such as "cpu.cycles", and read within it. */
void rig_fetch(struct rig *rig);
void rig_fetch_all(struct rig *rig);
/* NULL if the plan has none. */
const struct series *rig_find(struct rig *rig, const char *title);
const struct series *rig_series(struct rig *rig, const char *title);
/* NAN if there is no value. */
double rig_value(struct rig *rig, const char *title, int cpu);
double rig_socket_sum(struct rig *rig, const char *title, int socket);
double rig_sum(struct rig *rig, const char *title);
struct detail rig_detail(struct rig *rig, const char *title, int cpu);
struct status rig_status(struct rig *rig, const char *title);

/* Starts the agent on the lines of rig_events(), and lets it settle. */
struct rig *rig_counting(const char *machine, int cpus, const char *edits, int events);
/* Lines that count `count` distinct core events, each on any general counter, as e0, e1 and on. */
char *rig_events(int count);
uint64_t rig_event_code(int index);

/* These start a request of their own. */
#define assert_state(rig, title, expected)                                                         \
    ck_assert_str_eq((rig_fetch(rig), state_name(rig_status(rig, title).state)),                   \
                     state_name(expected))
#define assert_valued(rig, title, cpu)                                                             \
    ck_assert_msg((rig_fetch(rig), !isnan(rig_value(rig, title, cpu))), "%s has no value on %d",   \
                  title, cpu)
#define assert_no_value(rig, title, cpu)                                                           \
    ck_assert_msg((rig_fetch(rig), isnan(rig_value(rig, title, cpu))), "%s has a value on %d",     \
                  title, cpu)

#define assert_reason(rig, title, words)                                                           \
    do {                                                                                           \
        char *reason_ = counters_reason((rig)->agent->counters, rig_series(rig, title));           \
        ck_assert_msg(strcasestr(reason_, words), "%s: no '%s' in '%s'", title, words, reason_);   \
        free(reason_);                                                                             \
    } while (0)

/* Within a fraction of what is expected. A NAN fails. */
#define assert_near(rig, got, expected, fraction)                                                  \
    do {                                                                                           \
        double got_ = (got), expected_ = (expected);                                               \
        ck_assert_msg(fabs(got_ - expected_) <= (fraction)*fabs(expected_),                        \
                      "%s: %s is %.9g, not %.9g", (rig)->machine, #got, got_, expected_);          \
    } while (0)

/* Check records a mark for each assertion that holds, which is too slow for inner loops. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg(__VA_ARGS__);                                                             \
    } while (0)
