/*
 * Turns a group's enabled and running times into a scale for its counts. Pure.
 *
 * Counts are scaled over a window that spans reads until the group has run for long enough, so the
 * estimate does not depend on how often it is read. Missing time that taking turns does not explain
 * is never scaled for: the meter first doubts it, and looks again to see whose it was.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum phase {
    PHASE_NEW,     /* it has not run for long enough to say anything */
    PHASE_RUNNING, /* the only phase with a value */
    PHASE_PAUSED,  /* it has stopped, perhaps just for a turn */
    PHASE_DOUBT,   /* it ran, but much less than expected */
    PHASE_STARVED,
};

struct times {
    uint64_t enabled_ns;
    uint64_t running_ns;
};

/* Whom the group takes turns with, as far as the agent knows. */
struct company {
    unsigned groups; /* itself included: 1 if it should run all the time */
    unsigned rotation_ms;
};

struct meter {
    enum phase phase;
    unsigned groups; /* the company at the last read */
    struct times last;
    struct times window;      /* where the open window starts */
    struct times doubt;       /* where the second look starts */
    uint64_t ran_ns;          /* the enabled time at the last read that found it had run */
    uint64_t shared_until_ns; /* it has lately waited for a turn, so it may do so again */
    double factor;            /* scales the counts of the open window */
    double share;             /* running/enabled in the last window that was trusted */
    double foreign_share;     /* what another tool's rotation leaves it, or 1 */
};

/* What a read means for each member's count. */
struct step {
    double close_factor; /* if not 0, the window first ends at the previous read, scaled by this */
    bool commit;         /* the window ends at this read, scaled by meter->factor */
};

struct meter meter_start(void);
/* How long a group can wait before it has missed its turn. */
uint64_t meter_patience_ns(struct company company);
struct step meter_advance(struct meter *meter, struct times now, struct company company);

/* A cgroup can stop running before the meter has made up its mind. These settle it. */
/* The turn that it was waiting for comes when it next runs, and is scaled for the wait. */
void meter_rest(struct meter *meter);
/* The time that it missed is not scaled for. */
struct step meter_write_off(struct meter *meter);
