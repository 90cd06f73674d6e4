/* Whether events can all be on one PMU's counters at once, by the family's description of it. */
#pragma once

#include "plan/family.h"

enum {
    FIT_COUNTERS = 64
};

/* What one event asks of the counters. */
struct demand {
    uint64_t own;    /* those that its own code can use; 0 if it needs none */
    uint64_t either; /* those that it or an equivalent can use */
    unsigned width;
};

/* A seating of events on counters. It is plain data: copy it to try something out. */
struct fit {
    uint64_t wishes[FIT_COUNTERS]; /* per seated event, the counters that would do */
    int8_t sitter[FIT_COUNTERS];   /* per counter, the event on it, or -1 */
    int count;
};

struct demand fit_demand(const struct family *family, const struct encoding *encoding);
/* An empty PMU, but for the NMI watchdog. */
struct fit fit_start(const struct family *family, const struct pmu *pmu);
/*
 * Seats one more event, moving others if need be; with `move`, equivalent codes will do. On false
 * the fit is unchanged. The event's number is fit->count before the call.
 */
bool fit_add(struct fit *fit, struct demand demand, bool move);
/* The bit of the counter that an event sits on. */
uint64_t fit_seat(const struct fit *fit, int event);
