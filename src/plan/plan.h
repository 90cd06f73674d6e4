/* The plan: what to count, in which groups, and under which names. Made with no perf calls. */
#pragma once

#include "base/map.h"
#include "config/config.h"
#include "event/resolver.h"

/* What a counter competes for, and so whose reservation takes it away. */
enum resource {
    RESOURCE_NONE,
    RESOURCE_CORE,
    RESOURCE_UNCORE,
};

/* What makes two events one kernel counter, in one plan and from one plan to the next. */
struct counter_key {
    struct event_attr attr; /* with generic and equivalent codes made alike */
    uint64_t copy;          /* 0, unless groups that cannot be joined each need their own */
};

/* One kernel event, opened once on each of its CPUs. */
struct counter {
    struct counter_key key;
    struct encoding encoding;
    const struct cpuset *cpus;
    const char *spelling; /* of its first use */
    enum resource resource;
    bool level;
    unsigned period_s; /* it must be read this often even if nobody asks; or 0 */
    size_t index;      /* in layout->counters */
};

struct member {
    const struct counter *counter;
    const struct event_attr *attr; /* the counter's own, or an equivalent that fits the group */
};

/* Counters that are opened as one group on each CPU, if the kernel lets them run that way. */
struct bundle {
    const struct pmu *pmu;
    enum resource resource;
    const struct cpuset *cpus;
    ARRAY(struct member) members; /* the leader first */
    size_t limit;                 /* the most members in one kernel group */
    bool whole;                   /* the user's group, or a top-down group: never split */
    bool modelled;                /* the family describes this PMU's counters */
    bool multiplexed;             /* by that description, it must take turns with others */
};

struct term {
    const struct counter *counter;
    const struct cpuset *cpus; /* where it is part of the sum */
    double weight;
};

enum series_kind {
    SERIES_EVENT,    /* hwcounters.N and raw.N; in a cgroup, cgroup.events.N */
    SERIES_DERIVED,  /* derived.N */
    SERIES_PORTABLE, /* cpu.N, socket.N and host.N; in a cgroup, cgroup.N */
};

/* A named quantity: on each of its CPUs, a weighted sum of counters. */
struct series {
    enum series_kind kind;
    char *name;  /* N above */
    char *title; /* unique in the layout: N, derived.N, or cpu.N or socket.N by scope */
    struct place where;
    const char *spelling;               /* an event's, as typed */
    const struct config_metric *metric; /* a portable metric's declaration */
    char *description;                  /* an event's, or NULL */
    /*
     * It was asked for, so it has a row in status. Otherwise it is only a name without values: a
     * portable metric that is unused or unavailable, or an event that [dynamic] merely names.
     */
    bool wanted;
    bool from_set;     /* an event that a set names, and no line of the user's */
    double perf_scale; /* what perf_scale multiplies an event's value by, or 0 if it has none */
    char *refusal; /* why a wanted series is left out, without the place; it then has no metrics */
    enum unit unit;
    char *unit_name;       /* as sysfs gives it, or NULL */
    bool real;             /* values have fractions */
    bool level;            /* a reading, not a counter */
    const struct pmu *pmu; /* of its first counter, or of the event that it merely names; or NULL */
    /* Counted on shared PMUs: its instances are those of pmu->kind, and it has no cpu.N values. */
    bool shared;
    const struct cpuset *cpus; /* never NULL; empty if it has no terms */
    ARRAY(struct term) terms;
    size_t index; /* in layout->series */
};

/* All that is counted for the whole system, or for each cgroup of one section. */
struct layout {
    ARRAY(struct series *) series; /* in file order; in every layout, every portable metric */
    ARRAY(struct counter *) counters;
    ARRAY(struct bundle) bundles;
    size_t descriptors; /* that it takes when all is open */
};

struct cgroup_plan {
    const struct config_section *section; /* its paths and limit */
    struct layout layout;
    /* How many nested cgroups can use hardware counters and leave the system-wide ones alone. */
    unsigned depth;
    unsigned exact_depth; /* how many of those need not take turns with each other */
};

enum verdict {
    VERDICT_APPLIED,
    VERDICT_CORE_SKIPPED, /* an earlier section has the core PMU; its other events apply */
    VERDICT_NO_PMU,       /* it names this CPU, but the kernel lacks the PMU */
    VERDICT_NO_MATCH,
};

struct section_verdict {
    const struct config_section *section;
    enum verdict verdict;
};

/* A set that the configuration defines for this machine, or uses. */
struct plan_set {
    char *name;
    bool used;
    struct strings metrics; /* of a used set: the portable metrics that it gives here */
};

struct plan {
    const struct machine *machine; /* borrowed, like the configuration */
    struct resolver *resolver;
    struct strings names;      /* every section name that matches here */
    struct strings idle_names; /* names of this CPU that do not match, for want of a PMU */
    ARRAY(struct section_verdict) sections; /* the machine sections */
    ARRAY(struct plan_set) sets;
    struct layout system;
    ARRAY(struct cgroup_plan) cgroups;
    size_t spare_descriptors;      /* what the system layout leaves for cgroups */
    const char *reservation_group; /* or NULL */
    ARRAY(void *) owned;           /* blocks that the layouts share: CPU sets, attributes, text */
};

struct plan_options {
    bool compatible_names; /* the stock -C */
    size_t file_limit;     /* RLIMIT_NOFILE, or 0 for none */
    /*
     * May be NULL. Asked about each series that would get metrics of its own name. Returns NULL, or
     * a reason to refuse it that the plan then owns.
     */
    char *(*vet)(void *context, const struct series *series, bool in_cgroup);
    void *context;
};

/* Never fails: what cannot be honoured is left out, with a diagnostic. */
struct plan *plan_new(const struct config *config, const struct machine *machine,
                      const struct plan_options *options, struct diags *diags);
void plan_free(struct plan *plan);

/* Which events stand behind a series here, for the caller to free. */
char *series_formula(const struct series *series);
