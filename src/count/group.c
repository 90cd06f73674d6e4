#include "count/group.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

/* An enabled time that stands still for this long belongs to a CPU that has been offline. */
#define STILL_NS (20 * MILLISECOND_NS)
/* How long a cgroup that was locked out, or may have been, has to run again and show otherwise. */
#define LOCKED_OUT_NS (60 * SECOND_NS)
/*
 * AMD's memory controllers stop counting at 2^48, which takes days or weeks, and only a new event
 * starts from 0 again. From Linux 6.16 the driver resets them itself.
 */
#define UMC_WORN_COUNT (UINT64_C(1) << 47)

enum {
    BAD_READS_MAX = 3,
    HV_COUNTS_PER_NS_MAX = 64,
};

/* Our groups on one PMU and CPU, which take turns with each other. */
struct lane {
    struct lane_key {
        uint32_t type;
        int cpu;
    } key;
    const struct counters *bank;
    unsigned rotation_ms;
    unsigned groups;
    unsigned extra;
};

static struct lane *lane_of(struct counters *bank, const struct site *site)
{
    struct lane_key key = {site->bundle->pmu->type, site->cpu};
    struct lane *lane = map_get(&bank->lanes, &key, sizeof(key));

    if (!lane) {
        lane = alloc_zero(1, sizeof(*lane));
        lane->key = key;
        lane->bank = bank;
        map_put(&bank->lanes, &lane->key, sizeof(key), lane);
    }
    lane->rotation_ms = site->bundle->pmu->rotation_ms;
    return lane;
}

static struct company company_of(const struct group *group)
{
    const struct lane *lane = group->lane;

    if (!lane || (group->fits && !lane->extra && lane->bank->levels == 1))
        return (struct company){.groups = 1};
    return (struct company){.groups = lane->groups * lane->bank->levels,
                            .rotation_ms = lane->rotation_ms};
}

uint64_t group_patience_ns(const struct group *group)
{
    return meter_patience_ns(company_of(group));
}

void group_expect_other_turns(struct counters *bank, struct group *group)
{
    if (!group->lane)
        return;
    group->meter.groups = MAX(group->meter.groups, company_of(group).groups);
    group->check_ns = 0;
    bank_wake(bank, 0);
}

uint64_t group_due_ns(const struct group *group)
{
    if (group->health == HEALTH_STOPPED || group->health == HEALTH_BROKEN)
        return 0;
    return MIN(group->check_ns,
               group->period_s ? group->read_ns + group->period_s * SECOND_NS : NEVER_NS);
}

bool group_is_worn(const struct group *group)
{
    for (size_t i = 0; group->saturates && !group->stale && i < group->count; i++)
        if (group->seats[i].cell && group->seats[i].cell->raw >= UMC_WORN_COUNT)
            return true;
    return false;
}

static bool ran_dry(const struct group *group)
{
    return group->dry_ns && group->dry_ns > group_patience_ns(group);
}

/* While a cgroup is idle nothing shows whether the other tool has gone. */
static bool is_locked_out(const struct group *group)
{
    return ran_dry(group) && group->read_ns < group->alive_ns + LOCKED_OUT_NS;
}

static enum state state_of(const struct group *group)
{
    if (group->health != HEALTH_GOOD)
        return group->error ? STATE_FAILED : STATE_OFFLINE;
    if (is_locked_out(group))
        return STATE_STARVED;
    if (group->meter.phase == PHASE_NEW)
        return group->unverified ? STATE_OPENING : STATE_COUNTING;
    if (group->meter.phase != PHASE_RUNNING)
        return STATE_STARVED;
    return group->meter.share < 0.99 ? STATE_MULTIPLEXED : STATE_COUNTING;
}

static void mark_verified(struct counters *bank, struct group *group)
{
    bank->unverified -= group->unverified;
    group->unverified = false;
}

/* After a read: notes the group's state, and looks again soon at one that is undecided. */
static void judge(struct counters *bank, struct group *group)
{
    enum phase phase = group->meter.phase;

    if (phase != PHASE_NEW || group->health != HEALTH_GOOD)
        mark_verified(bank, group);
    enum state state = state_of(group);
    if (phase == PHASE_NEW && state == STATE_COUNTING && group->meter.last.enabled_ns)
        state = STATE_OPENING;
    bool newly_starved = phase == PHASE_STARVED && !group->starved;
    group->starved = phase == PHASE_STARVED;
    bank->changes += state != group->state;
    group->state = state;

    if (newly_starved || group_is_worn(group))
        group->check_ns = 0;
    else if (group->health == HEALTH_SUSPECT)
        group->check_ns = MIN(group->check_ns, group->read_ns + STILL_NS);
    else if (phase == PHASE_DOUBT || phase == PHASE_PAUSED || group->unverified)
        group->check_ns = MIN(group->check_ns, group->read_ns + group_patience_ns(group));
    else if (phase != PHASE_STARVED)
        group->check_ns = NEVER_NS;
    bank_wake(bank, group_due_ns(group));
}

struct group *group_new(struct counters *bank, const struct site *site, const struct seat *seats,
                        size_t count, bool scout)
{
    const struct bundle *bundle = site->bundle;
    struct group *group = alloc_zero(1, sizeof(*group) + count * sizeof(*seats));

    group->meter = meter_start();
    group->check_ns = NEVER_NS;
    group->cpu = site->cpu;
    group->resource = bundle->resource;
    group->shared = pmu_is_shared(bundle->pmu);
    group->hypervisor = text_starts(bundle->pmu->name, "hv_");
    group->saturates = text_starts(bundle->pmu->name, "amd_umc");
    group->whole = bundle->whole;
    group->fits = bundle->modelled && !bundle->multiplexed;
    group->extra = scout || count < bundle->limit;
    group->scout = scout;
    group->count = count;
    memcpy(group->seats, seats, count * sizeof(*seats));
    if (bundle->resource != RESOURCE_NONE) {
        group->lane = lane_of(bank, site);
        group->lane->groups++;
        group->lane->extra += group->extra;
    }
    TAILQ_INSERT_TAIL(&bank->groups, group, link);
    return group;
}

static int read_words(const struct counters *bank, int fd, uint64_t *words, size_t members)
{
    return bank->kernel->read(bank->kernel, fd, words, READ_COUNTS + members);
}

static bool is_complete(const uint64_t *words, int got, size_t members)
{
    return got == (int)(READ_COUNTS + members) && words[READ_MEMBERS] == members;
}

/* A count below zero is a failed hypervisor call, and no place to start from. */
static void rebase(struct group *group, const uint64_t *words)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->seats[i].cell && (int64_t)words[READ_COUNTS + i] >= 0)
            cell_rebase(group->seats[i].cell, words[READ_COUNTS + i], &group->meter);
}

/* If the calls fail both as an event starts and at its first read, the leap comes later. */
static void drop_leaps(struct group *group, const uint64_t *words)
{
    uint64_t elapsed_ns = words[READ_ENABLED_NS] - group->meter.last.enabled_ns;

    for (size_t i = 0; i < group->count; i++) {
        struct cell *cell = group->seats[i].cell;

        if (cell && !cell->raw &&
            words[READ_COUNTS + i] / HV_COUNTS_PER_NS_MAX > elapsed_ns + SECOND_NS)
            cell_rebase(cell, words[READ_COUNTS + i], &group->meter);
    }
}

void group_start(struct counters *bank, struct group *group)
{
    uint64_t words[READ_COUNTS + KERNEL_GROUP_MAX];
    int fd = group->seats[0].fd;

    group->error = -bank->kernel->enable(bank->kernel, fd, true);
    group->health = group->error ? HEALTH_BROKEN : HEALTH_GOOD;
    /* If a hypervisor call fails as the event starts, its whole earlier count shows up as new. */
    if (group->hypervisor &&
        is_complete(words, read_words(bank, fd, words, group->count), group->count))
        rebase(group, words);
    group->read_ns = group->alive_ns = bank_now_ns(bank);
    /* A cgroup's times stand still while it is idle, so there only its readers can tell. */
    group->unverified = group->lane && !group->scout && bank->cgroup_fd < 0;
    bank->unverified += group->unverified;
    bank->changes += !group->scout;
    judge(bank, group);
}

/* A failed hypervisor call is taken for 0, so the count drops until the next call mends it. */
static bool went_back(const struct group *group, const uint64_t *words)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct cell *cell = group->seats[i].cell;

        if (cell && !cell->level && (int64_t)(words[READ_COUNTS + i] - cell->raw) < 0)
            return true;
    }
    return false;
}

static void advance_cells(struct group *group, const uint64_t *words, struct step step)
{
    cell_advance(&group->clock, words[READ_RUNNING_NS], &group->meter, step);
    for (size_t i = 0; i < group->count; i++)
        if (group->seats[i].cell)
            cell_advance(group->seats[i].cell, words[READ_COUNTS + i], &group->meter, step);
}

static void take_in(struct group *group, const uint64_t *words)
{
    struct times now = {words[READ_ENABLED_NS], words[READ_RUNNING_NS]};

    if (now.enabled_ns < group->meter.last.enabled_ns ||
        now.running_ns < group->meter.last.running_ns ||
        (group->shared && went_back(group, words))) {
        group->health = HEALTH_SUSPECT;
        group->error = EIO;
        if (++group->bad_reads >= BAD_READS_MAX)
            group->health = HEALTH_BROKEN;
        return;
    }
    group->health = HEALTH_GOOD;
    group->error = 0;
    group->bad_reads = 0;
    group->alive_ns = group->read_ns;
    if (group->hypervisor)
        drop_leaps(group, words);
    if (group->meter.phase != PHASE_DOUBT)
        group->doubt_ns = group->read_ns;
    advance_cells(group, words, meter_advance(&group->meter, now, company_of(group)));
}

/*
 * Offlining a CPU dissolves its groups, but each member still holds its last count. Intel's
 * top-down shares cannot be read without their leader, so `slots` loses what they lose.
 */
static void salvage(struct counters *bank, struct group *group, uint64_t *words)
{
    uint64_t alive_ns = group->alive_ns + (words[READ_ENABLED_NS] - group->meter.last.enabled_ns);

    for (size_t i = 1; i < group->count; i++) {
        const struct cell *cell = group->seats[i].cell;
        uint64_t own[READ_COUNTS + 1];

        words[READ_COUNTS + i] = cell ? cell->raw : 0;
        if (cell && is_complete(own, read_words(bank, group->seats[i].fd, own, 1), 1))
            words[READ_COUNTS + i] = own[READ_COUNTS];
        else if (cell && group->seats[0].cell)
            words[READ_COUNTS] = group->seats[0].cell->raw;
    }
    if (words[READ_ENABLED_NS] > group->meter.last.enabled_ns)
        take_in(group, words);
    group->alive_ns = MIN(alive_ns, group->read_ns);
    group->health = HEALTH_STOPPED;
    group->error = 0;
}

static void stand_still(const struct counters *bank, struct group *group)
{
    group->error = 0;
    if (bank->cgroup_fd >= 0)
        group->health = HEALTH_GOOD;
    else
        group->health =
            group->read_ns - group->alive_ns < STILL_NS ? HEALTH_SUSPECT : HEALTH_STOPPED;
}

/* A cgroup's turn or second look comes only when it runs, which may be never. */
static void settle_cgroup(struct group *group, const uint64_t *words)
{
    enum phase phase = group->meter.phase;

    if (phase == PHASE_DOUBT) {
        if (group->read_ns >= group->doubt_ns + LOCKED_OUT_NS)
            advance_cells(group, words, meter_write_off(&group->meter));
    } else if (phase != PHASE_RUNNING &&
               group->read_ns - group->alive_ns >= group_patience_ns(group)) {
        if (phase == PHASE_STARVED || ran_dry(group))
            advance_cells(group, words, meter_write_off(&group->meter));
        else
            meter_rest(&group->meter);
    }
}

/* Returns whether the enabled time has fallen behind the clock, as it does once a CPU stops. */
static bool read_once(struct counters *bank, struct group *group)
{
    uint64_t words[READ_COUNTS + KERNEL_GROUP_MAX];
    uint64_t enabled_ns = group->meter.last.enabled_ns;
    uint64_t alive_ns = group->alive_ns;
    uint64_t elapsed_ns = bank_now_ns(bank) - alive_ns;
    int got = read_words(bank, group->seats[0].fd, words, group->count);

    group->read_ns = bank_now_ns(bank);
    if (group->count > 1 && is_complete(words, got, 1)) {
        salvage(bank, group, words);
    } else if (!is_complete(words, got, group->count)) {
        group->error = got < 0 ? -got : ENODATA;
        group->health = got && ++group->bad_reads < BAD_READS_MAX ? HEALTH_SUSPECT : HEALTH_BROKEN;
    } else if (words[READ_ENABLED_NS] == enabled_ns) {
        stand_still(bank, group);
    } else {
        uint64_t advanced_ns = words[READ_ENABLED_NS] - enabled_ns;

        if (bank->cgroup_fd >= 0)
            group->dry_ns = words[READ_RUNNING_NS] == group->meter.last.running_ns
                                ? group->dry_ns + advanced_ns
                                : 0;
        take_in(group, words);
        if (group->health == HEALTH_GOOD && bank->cgroup_fd < 0 &&
            advanced_ns + STILL_NS / 4 + elapsed_ns / 500 < elapsed_ns) {
            group->alive_ns = alive_ns + advanced_ns;
            return true;
        }
    }
    if (bank->cgroup_fd >= 0 && group->health == HEALTH_GOOD)
        settle_cgroup(group, words);
    return false;
}

void group_read(struct counters *bank, struct group *group)
{
    group->epoch = bank->epoch;
    if (group->health == HEALTH_BROKEN)
        return;
    bool stopped = group->health == HEALTH_STOPPED;
    if (read_once(bank, group) && !stopped && read_once(bank, group))
        group->alive_ns = group->read_ns;
    if (stopped) {
        group->health = HEALTH_STOPPED;
        group->error = 0;
    }
    judge(bank, group);
}

struct cell *group_cell(const struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->seats[i].cell)
            return group->seats[i].cell;
    return NULL;
}

static void release_seat(struct group *group, struct seat *seat)
{
    struct cell clock = group->clock;

    cell_rebase(&clock, 0, &group->meter);
    seat->cell->covered_ns += clock.total;
    cell_leave(seat->cell, &group->meter, group->alive_ns);
    seat->cell = NULL;
}

void group_release(struct group *group, struct cell *cell)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->seats[i].cell == cell)
            release_seat(group, &group->seats[i]);
}

void group_trim(struct counters *bank, struct group *group)
{
    size_t kept = 1;

    for (size_t i = 1; i < group->count; i++) {
        if (group->seats[i].cell)
            group->seats[kept++] = group->seats[i];
        else
            bank->kernel->close(bank->kernel, group->seats[i].fd, group->seats[i].type);
    }
    group->count = kept;
}

void group_retire(struct counters *bank, struct group *group, bool now)
{
    if (group_cell(group))
        group_read(bank, group);
    if (now)
        bank->kernel->enable(bank->kernel, group->seats[0].fd, false);
    for (size_t i = 0; i < group->count; i++)
        if (group->seats[i].cell)
            release_seat(group, &group->seats[i]);
    if (group->lane) {
        group->lane->groups--;
        group->lane->extra -= group->extra;
    }
    mark_verified(bank, group);
    if (bank->round_group == group)
        bank->round_group = TAILQ_NEXT(group, link);
    TAILQ_REMOVE(&bank->groups, group, link);
    TAILQ_INSERT_TAIL(&bank->retired, group, link);
    bank->changes += !group->scout;
}

void group_close(struct counters *bank, struct group *group)
{
    /* Members that outlive their leader count on by themselves, so it stops first and goes last. */
    bank->kernel->enable(bank->kernel, group->seats[0].fd, false);
    for (size_t i = group->count; i-- > 0;)
        bank->kernel->close(bank->kernel, group->seats[i].fd, group->seats[i].type);
    TAILQ_REMOVE(&bank->retired, group, link);
    free(group);
}
