/* One open kernel group: reading it into its cells, and judging whether it still counts. */
#pragma once

#include "count/bank.h"

enum health {
    HEALTH_GOOD,
    HEALTH_SUSPECT, /* its last read was no good, but the next may be */
    HEALTH_STOPPED, /* its CPU went offline */
    HEALTH_BROKEN,  /* it cannot be read; `error` says why */
};

struct seat {
    struct cell *cell; /* NULL in a scout, and once the cell has moved on or gone */
    int fd;
    uint32_t type;
};

struct group {
    TAILQ_ENTRY(group) link;
    struct lane *lane; /* NULL if it uses no counters */
    struct meter meter;
    struct cell clock; /* its running time, scaled like a count: the time that its counts cover */
    uint64_t epoch;
    uint64_t read_ns;  /* when it was last read */
    uint64_t alive_ns; /* when its enabled time was last seen to move */
    uint64_t check_ns; /* when to read it unasked */
    uint64_t doubt_ns; /* when its meter's doubt began */
    uint64_t dry_ns;   /* how long a cgroup has run since this group last did */
    int cpu;           /* its site's */
    int error;
    unsigned period_s;
    unsigned bad_reads;
    enum resource resource;
    enum health health;
    enum state state;
    bool shared; /* on a shared PMU, so it survives its CPU */
    bool hypervisor;
    bool saturates; /* its counters stop at their top instead of wrapping */
    bool whole;
    bool fits;  /* the plan says that it need not take turns */
    bool extra; /* a scout, or a piece of a split group: the plan did not count on it */
    bool scout;
    bool stale;   /* it counts only until its cells have moved to other groups */
    bool starved; /* at the last read */
    bool unverified;
    size_t count;
    struct seat seats[];
};

/* Takes over the descriptors of a group that is open and not enabled yet. */
struct group *group_new(struct counters *bank, const struct site *site, const struct seat *seats,
                        size_t count, bool scout);
/* Enables it, and arranges to see whether it runs. */
void group_start(struct counters *bank, struct group *group);
void group_read(struct counters *bank, struct group *group);
/* Reads it unless that was done in this epoch. */
static inline void group_refresh(struct counters *bank, struct group *group)
{
    if (group->epoch != bank->epoch)
        group_read(bank, group);
}
uint64_t group_patience_ns(const struct group *group);
/* Call before its company changes. It is then read soon, so that no scale spans both. */
void group_expect_other_turns(struct counters *bank, struct group *group);
/* How much time the cell's total stands for, whether counted or scaled for. */
static inline uint64_t cell_covered_ns(const struct cell *cell)
{
    return cell->covered_ns + (cell->group ? cell->group->clock.total : 0);
}
/* When it next needs a visit. */
uint64_t group_due_ns(const struct group *group);
/* Whether a new group must take over before one of its counters saturates. */
bool group_is_worn(const struct group *group);
/* Its first cell, or NULL if it has none left. */
struct cell *group_cell(const struct group *group);
/* Lets a cell go, with what it had counted by the last read. */
void group_release(struct group *group, struct cell *cell);
/* Closes the members, other than the leader, that have no cell. */
void group_trim(struct counters *bank, struct group *group);
/* Reads it a last time, lets its cells go, and queues it for closing. With `now`, stops it too. */
void group_retire(struct counters *bank, struct group *group, bool now);
/* Closes and frees a retired group. */
void group_close(struct counters *bank, struct group *group);
