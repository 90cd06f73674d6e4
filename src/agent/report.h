/* What the agent has to say, in the words that both the log and --check use. */
#pragma once

#include "agent/agent.h"

#include <stdio.h>

/* This CPU, the section names that match, what became of each section, and every diagnostic. */
void report_summary(FILE *out, const struct agent *agent);
/* What counts, and what does not and why: one line for all that share a state and a reason. */
void report_states(FILE *out, const struct agent *agent);
/* The "Found PMU:" lines, each followed by its events, of the PMUs that it adds to `known`. */
void report_events(FILE *out, const struct agent *agent, struct strings *known);
/* Writes one line, with control characters made harmless. */
void report_print(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* "s", unless there is one. */
const char *report_plural(size_t count);

/* The running log: remembers what it has said, and bounds how much it says. */
struct report;

struct report *report_new(FILE *log);
void report_free(struct report *report);
/*
 * Cheap when there is no news. After a load writes the summary and, once the counters have settled,
 * what counts (and the events, the first time and for new PMUs); after that, changes of state.
 */
void report_update(struct report *report, struct agent *agent);
/* One time-stamped line, with control characters made harmless. */
void report_line(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);
