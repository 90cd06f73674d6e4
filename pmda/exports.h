/* The running plan as PCP sees it: which series stands behind each id, and the instances. */
#pragma once

#include "agent/cgroups.h"
#include "agent/reservations.h"
#include "pmda/record.h"

/* Serial numbers of instance domains. The stock agent's are lower, so archives tell them apart. */
enum {
    INDOM_NONE = 0,
    INDOM_CPU = 4096,
    INDOM_SOCKET,
    INDOM_CGROUP,
    INDOM_SERIES,
    INDOM_PMU,
    INDOM_HOLDER,
    INDOM_MESSAGE,
    INDOM_FIRST_SHARED = 8192, /* from here on, one for each kind of shared PMU, by its hash */
};

/* What an id stands for in this plan. */
struct binding {
    const struct id *id;
    const struct series *series; /* for a cgroup's event, the first; NULL if it is retired */
    const struct series *
        *in_cgroups; /* NULL, or one for each of plan->cgroups, which may be NULL */
};

struct shared_indom {
    uint32_t serial;
    const char *kind;
    struct cpuset cpus;
};

/* The caller sets the first six fields and zeroes the rest. What they point to is borrowed. */
struct exports {
    struct agent *agent;
    const struct cgroups *cgroups;           /* NULL for none */
    const struct reservations *reservations; /* likewise */
    const struct strings *problems;          /* of the process; likewise */
    struct record *record;
    /*
     * Added to each cgroup's id, and different in each run. pmlogger asks for instance names only
     * when it meets a new id, so it would file a restarted agent's values under the old names.
     */
    unsigned cgroup_offset;

    struct binding *bindings; /* by the id's index */
    size_t binding_count;
    ARRAY(const struct binding *) listed[ID_KINDS]; /* those not retired, in strcmp() order */
    ARRAY(const struct series *) rows;              /* the series that have a row in status */
    int *row_ids;
    int *pmu_ids;         /* by position in machine->pmus */
    size_t *pmu_counters; /* likewise */
    ARRAY(struct shared_indom) shared;
};

/* For plan_options.vet, with a struct record as the context: refuses what cannot have an id. */
char *exports_vet(void *context, const struct series *series, bool in_cgroup);
/* Follows the agent's plan, giving and recording new ids. Nothing else is valid until it has. */
void exports_update(struct exports *exports);
void exports_clear(struct exports *exports);

/* NULL for no id. */
const struct binding *exports_binding(const struct exports *exports, const struct id *id);
/* The message at a position: the diagnostics, then the standing problems; or NULL. */
const char *exports_message(const struct exports *exports, size_t at);
