/* A layout in the making: its series, and the counters that they share. */
#pragma once

#include "plan/fit.h"
#include "plan/names.h"
#include "plan/planner.h"

/* One encoding on some CPUs, on its way to becoming a term of a series. */
struct part {
    struct encoding encoding;
    const struct cpuset *cpus;
    const char *spelling;
    double weight;
    bool level;
    uint64_t copy;
};

struct parts {
    struct part *at;
    size_t count;
};

/* Counters that the user wants in one group. */
struct tie {
    const struct pmu *pmu;
    const struct cpuset *cpus;
    ARRAY(struct need *) members;
};

/* What the planner knows of a counter beyond what the layout keeps. */
struct need {
    struct counter *counter;
    struct demand demand;
    struct tie *tie;     /* or NULL */
    struct need *leader; /* a top-down event's slots, for CPUs where it is in no tie; or NULL */
    size_t cluster;      /* equal on counters that should share a group if they can */
    bool clustered;      /* the first wish stands */
};

struct draft {
    struct planner *planner;
    struct layout *layout;
    const struct draft *system; /* in a cgroup's draft; otherwise NULL */
    size_t descriptor_limit;
    ARRAY(struct need *) needs; /* in step with layout->counters */
    ARRAY(struct tie *) ties;
    struct map needs_by_key;
    struct names names[SERIES_PORTABLE + 1];
    struct map spellings; /* to the first event series that was typed so */
};

void draft_init(struct draft *draft, struct planner *planner, struct layout *layout,
                const struct draft *system);
/* Gives each series its title, and frees the draft. */
void draft_finish(struct draft *draft);
void layout_clear(struct layout *layout);

/* A new series with no terms. It takes `name` over, but does not claim it yet. */
struct series *draft_series(struct draft *draft, enum series_kind kind, char *name,
                            struct place where);
/* Takes back the series that was added last, whose name was not claimed. */
void draft_withdraw(struct draft *draft);
/* Claims the series' name. Returns NULL, or the reason against it for the caller to free. */
char *draft_claim(struct draft *draft, struct series *series);
/* Leaves a series out with an error, and takes `why` over. */
void draft_refuse(struct draft *draft, struct series *series, char *why);

/* Appends a part for each encoding that the placement leaves some CPUs to. */
void draft_place(struct draft *draft, struct parts *parts, const struct resolution *resolution,
                 const struct config_event *line, size_t turn);
const struct cpuset *draft_cpus(struct draft *draft, const struct parts *parts);
/* The leader that the kernel wants for a part: true for Intel's top-down events. */
bool draft_leader(const struct part *part, struct part *leader);
struct counter_key draft_key(const struct draft *draft, const struct part *part);
/* NULL if the part's counter is not there yet. */
struct need *draft_find(const struct draft *draft, const struct part *part);
/* NULL if there is room for the parts, or else the reason for the caller to free. */
char *draft_admit(const struct draft *draft, const struct parts *parts);
/* Makes sure that the part's counter is open on its CPUs. */
struct need *draft_need(struct draft *draft, const struct part *part);
/* The same, and adds it to the series' sum. */
struct need *draft_add(struct draft *draft, struct series *series, const struct part *part);
/* Asks for the counters of a series to be grouped with those of `cluster`; SIZE_MAX starts one. */
void draft_cluster(struct draft *draft, const struct series *series, size_t *cluster);
/*
 * How many cgroups of this draft can count on a CPU at once beside the system, up to a few. Unless
 * `exact`, they may take turns on a PMU that the system does not use.
 */
unsigned draft_depth(const struct draft *draft, bool exact);
