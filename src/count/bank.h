/* The state of one set of counters, shared by the modules of this layer and by no others. */
#pragma once

#include "count/cell.h"
#include "count/counters.h"

#include <sys/queue.h>

/* Whether some members could not be opened, and whether the cause may go away by itself. */
enum failing {
    FAILING_NOT,
    FAILING_FOR_GOOD,
    FAILING_FOR_NOW,
};

/* One bundle on one CPU: the unit that the reconciler works on. */
struct site {
    const struct bundle *bundle;
    int cpu;
    size_t limit; /* the bundle's, less if larger groups did not run; 0 if a whole one did not */
    size_t next;  /* the member at which opening goes on; past the last when there is no more */
    ARRAY(struct group *) scouts; /* spare groups that try out a larger limit */
    size_t scout_limit;
    uint64_t tried_ns;   /* when it last failed, was split or was scouted */
    uint64_t backoff_ns; /* how long to wait after that; 0 if there is nothing to try again */
    uint64_t retry_ns;
    enum failing failing;
    size_t culprit; /* the member for which a whole group was refused */
    bool too_large; /* that member does open alone */
    bool has_run;
    bool modest;    /* the next scouts try just one member more */
    bool inherited; /* it is as it was in the plan before */
    size_t kept;    /* how many groups it took over from that plan */
};

TAILQ_HEAD(group_list, group);

struct counters {
    struct kernel *kernel;
    int cgroup_fd;
    const struct layout *layout;
    const struct machine *machine;
    struct cell ***cells; /* by counter index, then by position in the counter's CPUs */
    ARRAY(struct site) sites;
    size_t next_site; /* no site before this one has anything to open */

    struct group_list groups;
    struct group_list retired; /* to be closed */
    size_t unverified;         /* groups that have yet to be seen to run or not */
    struct map lanes;

    /* A round visits every group and then every site, over as many slices as it takes. */
    uint64_t round_ns;
    bool in_round;
    struct group *round_group;
    size_t round_site;

    struct cpuset yielded_cpus;
    struct cpuset yielded_uncore;
    struct cpuset yielded_sockets; /* those of the CPUs in yielded_uncore */
    bool withheld;
    unsigned levels; /* how many nested cgroups take turns, this one included; otherwise 1 */

    struct ledger **ledgers;  /* by series index; NULL until one is needed */
    bool *served;             /* likewise: it has given values without a ledger */
    struct map named_ledgers; /* those that have outlived a plan, even if their names have not */

    uint64_t epoch;               /* a group is read once in each */
    ARRAY(struct group *) wanted; /* counted as read in this epoch, and about to be */
    uint64_t changes;
    uint64_t active_changes;
    uint64_t active_ns;
    size_t active;
    bool cpus_in_doubt;
    uint64_t cpus_doubted_ns;
    unsigned resumes; /* the kernel's figure when the groups were opened */
};

static inline uint64_t bank_now_ns(const struct counters *bank)
{
    return bank->kernel->now_ns(bank->kernel);
}

/* Asks for a round no later than this. */
static inline void bank_wake(struct counters *bank, uint64_t at_ns)
{
    if (at_ns < bank->round_ns)
        bank->round_ns = at_ns;
}

/* The CPU must be one of the counter's. */
static inline struct cell *bank_cell(const struct counters *bank, const struct counter *counter,
                                     int cpu)
{
    return bank->cells[counter->index][cpuset_find(counter->cpus, cpu)];
}

static inline struct cell *site_cell(const struct counters *bank, const struct site *site,
                                     size_t member)
{
    return bank_cell(bank, site->bundle->members.at[member].counter, site->cpu);
}

static inline bool bank_yields(const struct counters *bank, enum resource resource, int cpu)
{
    if (resource == RESOURCE_NONE)
        return false;
    return bank->withheld ||
           (resource == RESOURCE_CORE
                ? cpuset_has(&bank->yielded_cpus, cpu)
                : cpuset_has(&bank->yielded_sockets, bank->machine->cpus[cpu].socket));
}

static inline void bank_find_yielded_sockets(struct counters *bank)
{
    cpuset_clear(&bank->yielded_sockets);
    cpuset_each (cpu, &bank->yielded_uncore)
        if (cpuset_has(&bank->machine->known, cpu))
            cpuset_add(&bank->yielded_sockets, bank->machine->cpus[cpu].socket);
}
