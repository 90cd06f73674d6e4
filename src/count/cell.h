/* One counter on one CPU: the total that outlives every kernel group that it is counted in. */
#pragma once

#include "count/meter.h"

/* Figures that only grow, and are not scaled. */
struct tally {
    uint64_t count;
    struct times times;
};

struct cell {
    struct group *group; /* or NULL while it is not open */
    struct site *site;
    uint64_t total;        /* the scaled count; wraps at 2^64 */
    uint64_t base;         /* the estimate up to the start of the meter's window */
    uint64_t mark;         /* the raw count there */
    uint64_t raw;          /* the kernel's count at the last read */
    struct tally before;   /* from earlier groups */
    uint64_t covered_ns;   /* the time that its counts in earlier groups stand for */
    uint64_t closed_ns;    /* how long it has been closed since it was first opened */
    uint64_t closed_at_ns; /* 0 until then */
    int error;             /* the errno of the last attempt to open or read, or 0 */
    bool level;
    bool warm;    /* it had a value when it was moved to its group, so may keep it till its turn */
    bool starved; /* it was starved when it left its last group */
};

/* Takes in a new raw count, as the meter says. */
void cell_advance(struct cell *cell, uint64_t raw, const struct meter *meter, struct step step);
/* Starts again from a raw count, without counting the difference. */
void cell_rebase(struct cell *cell, uint64_t raw, const struct meter *meter);
void cell_join(struct cell *cell, struct group *group, uint64_t now_ns);
void cell_leave(struct cell *cell, const struct meter *meter, uint64_t last_alive_ns);
