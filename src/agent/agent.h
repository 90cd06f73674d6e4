/* The agent's state, and the one way in which it changes: plan, then reconcile. It never waits. */
#pragma once

#include "count/counters.h"

struct agent_options {
    const char *config_path;
    const struct file_opener *opener; /* may be NULL */
    const struct sysfs *sysfs;
    struct kernel *kernel; /* NULL to plan only: the counters then know no series */
    struct plan_options plan;
};

/* Others read these fields, and may add diagnostics; only this module writes the rest. */
struct agent {
    struct agent_options options; /* what it points to is borrowed */
    struct config *config;
    struct machine *machine;
    struct plan *plan;
    struct counters *counters;
    struct diags config_diags; /* of the last attempt to load, even a failed one */
    struct diags plan_diags;
    unsigned loads;
    unsigned failed_loads;
    uint64_t generation; /* grows with each new plan, which ends the life of the one before */
    /* If set, called with each new plan in place, while the one before is still alive. */
    void (*on_plan)(void *context);
    /* If set, asked after the files have been read: false means that one was being written. */
    bool (*config_settled)(void *context);
    void *on_plan_context; /* for both */
};

/* Loads and plans. If the file cannot be read, the agent starts with nothing to count. */
struct agent *agent_new(const struct agent_options *options);
void agent_free(struct agent *agent);
/* Reads the configuration and the machine again. On failure the running plan stays;
 * -EAGAIN means that the files had not settled, and is not counted as a load. */
int agent_reload(struct agent *agent);
/* Reads the machine again, after a CPU or a PMU has come or gone. */
void agent_rescan(struct agent *agent);

/* These three drive the counters, and rescan when a counter finds that its CPU has gone. */
uint64_t agent_deadline_ns(const struct agent *agent);
void agent_work(struct agent *agent);
/* Starts a request. */
void agent_begin(struct agent *agent);
