/* A layout as --check shows it: each series' kernel events, with identical boxes folded. */
#pragma once

#include "plan/plan.h"

/* One event, on one PMU or on several boxes of a kind. */
struct outline_row {
    const struct counter *counter; /* of the first box */
    const struct event_attr *attr; /* as it is opened there */
    double weight;
    ARRAY(const struct pmu *) boxes;
    struct cpuset types; /* these two hold numbers that are not CPUs */
    struct cpuset groups;
    struct cpuset cpus;
};

struct outline_entry {
    const struct series *series;
    char *metric; /* its whole name */
    ARRAY(struct outline_row) rows;
};

struct outline {
    ARRAY(struct outline_entry) entries; /* one for each wanted series */
    size_t groups;                       /* numbered from 1 */
    struct strings multiplexed;          /* kinds of PMU on which groups take turns */
    struct strings undescribed;          /* kinds of PMU whose counters no family describes */
};

void outline_init(struct outline *outline, const struct layout *layout, bool in_cgroup);
void outline_clear(struct outline *outline);
/* "yes", "no" or "unknown". */
const char *outline_multiplexing(const struct outline *outline);
