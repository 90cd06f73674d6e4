/* What the agent has to say, in the words that both the log and --check use. */
#pragma once

#include "agent/agent.h"

#include <stdio.h>

/* This CPU, the section names that match, what became of each section, and every diagnostic. */
void report_summary(FILE *out, const struct agent *agent);
/* The "Found PMU:" lines, each followed by its events. */
void report_events(FILE *out, const struct agent *agent);

/* The running log: remembers what it has said, and bounds how much it says. */
struct report;

struct report *report_new(FILE *log);
void report_free(struct report *report);
/*
 * Cheap when there is no news. Once the counters have settled after a load, writes the summary and
 * what counts (and the events, the first time and for new PMUs); after that, changes of state.
 */
void report_update(struct report *report, struct agent *agent);
/* One time-stamped line, with control characters made harmless. */
void report_line(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);
