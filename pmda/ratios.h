/*
 * Keeps the ratios that have instances from a pmlogger that logs all of perfevent.
 *
 * The ratios are derived metrics, which libpcp adds to any listing of perfevent. For each derived
 * metric that has instances, pmlogger 5 and 6 dump a whole sample to their log at every sample
 * (check_inst in callback.c), which fills a disk. libpcp drops a derived metric whose name pmcd
 * knows, so the agent claims those names to a client that has listed all of its subtrees.
 */
#pragma once

#include <stdbool.h>

/* The subtrees that one client has listed whole. Zeroed for a new client. */
struct listings {
    unsigned bits;
};

void ratios_note_listing(struct listings *listings, const char *name);
bool ratios_withheld(struct listings listings);
/* Whether the name is that of a ratio for each CPU, socket or cgroup. */
bool ratios_has_instances(const char *name);
