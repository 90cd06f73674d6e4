#include "count/site.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#define FIRST_BACKOFF_NS (250 * MILLISECOND_NS)
#define LAST_BACKOFF_NS (64 * SECOND_NS)
/* While clients are asking: how often to look for room for a closed group, and for a split one. */
#define CLOSED_RETRY_NS SECOND_NS
#define SPLIT_RETRY_NS (3 * SECOND_NS)

/* Some members of a site, and what became of opening them as one group. */
struct attempt {
    size_t members[KERNEL_GROUP_MAX];
    int fds[KERNEL_GROUP_MAX];
    size_t count;
    struct seat seats[KERNEL_GROUP_MAX];
    size_t opened;
};

enum state site_bar(const struct counters *bank, const struct site *site)
{
    if (pmu_reader(site->bundle->pmu, bank->machine, site->cpu) < 0)
        return STATE_OFFLINE;
    return bank_yields(bank, site->bundle->resource, site->cpu) ? STATE_YIELDED : STATE_OPENING;
}

void site_touch(struct counters *bank, struct site *site)
{
    site->next = 0;
    bank->next_site = MIN(bank->next_site, (size_t)(site - bank->sites.at));
}

static void retry_at(struct counters *bank, struct site *site, uint64_t at_ns)
{
    site->retry_ns = MIN(site->retry_ns, at_ns);
    bank_wake(bank, site->retry_ns);
}

/* With `unasked`, the next try comes by itself; otherwise only when a client wants a value. */
static void back_off(struct counters *bank, struct site *site, bool unasked)
{
    uint64_t most_ns = !site->limit && site->has_run ? CLOSED_RETRY_NS : LAST_BACKOFF_NS;

    if (site->retry_ns != NEVER_NS)
        return;
    site->tried_ns = bank_now_ns(bank);
    site->backoff_ns = MIN(MAX(2 * site->backoff_ns, FIRST_BACKOFF_NS), most_ns);
    /* What still counts in smaller groups is not worth waking an idle machine for ever. */
    if (site->backoff_ns == LAST_BACKOFF_NS && site->failing != FAILING_FOR_NOW)
        return;
    if (unasked)
        retry_at(bank, site, site->tried_ns + site->backoff_ns);
}

void site_hurry(struct counters *bank, struct site *site)
{
    uint64_t wait_ns = site->backoff_ns;

    if (site->limit < site->bundle->limit)
        wait_ns = MIN(wait_ns, site->limit ? SPLIT_RETRY_NS : CLOSED_RETRY_NS);
    if (wait_ns && !site->scouts.count &&
        (site->retry_ns != NEVER_NS || bank_now_ns(bank) >= site->tried_ns + wait_ns))
        retry_at(bank, site, site->tried_ns + wait_ns);
}

static void open_members(struct counters *bank, const struct site *site, struct attempt *attempt,
                         size_t limit)
{
    struct event_attr events[KERNEL_GROUP_MAX];
    struct group_request request = {
        .events = events,
        .count = attempt->count,
        .limit = limit,
        .cpu = pmu_reader(site->bundle->pmu, bank->machine, site->cpu),
        .cgroup_fd = bank->cgroup_fd,
    };

    for (size_t i = 0; i < attempt->count; i++)
        events[i] = *site->bundle->members.at[attempt->members[i]].attr;
    bank->kernel->open_group(bank->kernel, &request, attempt->fds);
    attempt->opened = 0;
    for (size_t i = 0; i < attempt->count; i++)
        if (attempt->fds[i] >= 0)
            attempt->seats[attempt->opened++] =
                (struct seat){.fd = attempt->fds[i], .type = events[i].type};
}

static void abandon(struct counters *bank, struct attempt *attempt)
{
    while (attempt->opened) {
        const struct seat *seat = &attempt->seats[--attempt->opened];

        bank->kernel->close(bank->kernel, seat->fd, seat->type);
    }
}

/* Whether a member was turned away for the company that it was in, and may do in another group. */
static bool is_deferred(const struct attempt *attempt, size_t at)
{
    int error = -attempt->fds[at];

    if (!attempt->opened ||
        !(error == EAGAIN || error == EINVAL || error == E2BIG || error == ENOSPC))
        return false;
    for (size_t i = 0; i < at; i++)
        if (attempt->fds[i] >= 0)
            return true;
    return false;
}

static bool may_pass(int error)
{
    return error != EINVAL && error != ENOENT && error != EOPNOTSUPP && error != E2BIG &&
           error != EACCES && error != EPERM && error != ENOSYS;
}

/* An old group that it still counts in is better than none, so that one stays. */
static void fail(struct counters *bank, struct site *site, struct cell *cell, int error)
{
    bank->changes += cell->error != error;
    bank->cpus_in_doubt |= error == ENODEV;
    cell->error = error;
    site->failing = MAX(site->failing, may_pass(error) ? FAILING_FOR_NOW : FAILING_FOR_GOOD);
}

/* Moves the cells over from the groups that they were in, and starts the new one. */
static void hand_over(struct counters *bank, struct site *site, struct attempt *attempt)
{
    struct group *group = group_new(bank, site, attempt->seats, attempt->opened, false);
    struct seat *seat = group->seats;

    bank->epoch++;
    for (size_t i = 0; i < attempt->count; i++) {
        if (attempt->fds[i] < 0)
            continue;
        unsigned period_s = site->bundle->members.at[attempt->members[i]].counter->period_s;
        struct cell *cell = site_cell(bank, site, attempt->members[i]);
        struct group *old = cell->group;
        bool warm = false;

        if (old) {
            group_refresh(bank, old);
            warm = old->state <= STATE_MULTIPLEXED || (old->state == STATE_OPENING && cell->warm);
            group->dry_ns = MAX(group->dry_ns, old->dry_ns);
            group_release(old, cell);
            if (!group_cell(old))
                group_retire(bank, old, old->lane != NULL);
        }
        cell_join(cell, group, bank_now_ns(bank));
        cell->warm = warm;
        (seat++)->cell = cell;
        if (period_s && (!group->period_s || period_s < group->period_s))
            group->period_s = period_s;
    }
    group_start(bank, group);
}

static void refuse_whole(struct counters *bank, struct site *site, struct attempt *attempt)
{
    size_t at = 0;

    while (attempt->fds[at] >= 0)
        at++;
    int error = -attempt->fds[at];
    bool deferred = is_deferred(attempt, at);
    abandon(bank, attempt);
    site->culprit = attempt->members[at];
    for (size_t i = 0; i < attempt->count; i++)
        fail(bank, site, site_cell(bank, site, attempt->members[i]), error);
    if (deferred) {
        attempt->members[0] = site->culprit;
        attempt->count = 1;
        open_members(bank, site, attempt, 1);
    }
    site->too_large = attempt->opened > 0;
    abandon(bank, attempt);
}

/* Retires the groups of the site's cells: all of them, or just the stale ones. */
static bool retire_groups(struct counters *bank, const struct site *site, bool only_stale)
{
    bool any = false;

    for (size_t i = 0; i < site->bundle->members.count; i++) {
        struct group *group = site_cell(bank, site, i)->group;

        if (group && (group->stale || !only_stale)) {
            group_retire(bank, group, false);
            any = true;
        }
    }
    return any;
}

static bool ran_out_of_descriptors(const struct attempt *attempt)
{
    for (size_t i = 0; i < attempt->count; i++)
        if (attempt->fds[i] == -EMFILE)
            return true;
    return false;
}

/* POWER9's L2 and L3 events open only behind a companion, so a refused leader is tried last. */
static bool demote_refused_leaders(const struct site *site, struct attempt *attempt)
{
    size_t refused[KERNEL_GROUP_MAX];
    size_t count = 0;

    if (!attempt->opened || site->bundle->resource != RESOURCE_CORE)
        return false;
    for (; attempt->fds[count] == -EINVAL; count++)
        refused[count] = attempt->members[count];
    memmove(attempt->members, attempt->members + count, (attempt->count - count) * sizeof(size_t));
    memcpy(attempt->members + attempt->count - count, refused, count * sizeof(size_t));
    return count > 0;
}

static void open_piece(struct counters *bank, struct site *site, struct attempt *attempt)
{
    size_t first = attempt->members[0];

    open_members(bank, site, attempt, site->limit);
    if (!site->bundle->whole && demote_refused_leaders(site, attempt)) {
        abandon(bank, attempt);
        open_members(bank, site, attempt, site->limit);
    }
    if (ran_out_of_descriptors(attempt) && retire_groups(bank, site, true)) {
        /* There is no room to make before breaking. */
        abandon(bank, attempt);
        site->next = first;
    } else if (site->bundle->whole && attempt->opened < attempt->count) {
        refuse_whole(bank, site, attempt);
        retire_groups(bank, site, true);
    } else {
        for (size_t i = 0; i < attempt->count; i++) {
            if (is_deferred(attempt, i))
                site->next = MIN(site->next, attempt->members[i]);
            else if (attempt->fds[i] < 0)
                fail(bank, site, site_cell(bank, site, attempt->members[i]), -attempt->fds[i]);
        }
        if (attempt->opened)
            hand_over(bank, site, attempt);
    }
}

bool site_step(struct counters *bank, struct site *site)
{
    size_t count = site->bundle->members.count;
    size_t most = site->bundle->resource == RESOURCE_NONE ? site->limit : KERNEL_GROUP_MAX;
    struct attempt attempt;

    if (site->next >= count)
        return false;
    if (!site->limit || site_bar(bank, site) != STATE_OPENING) {
        site->next = count;
        return retire_groups(bank, site, false);
    }
    if (!site->next)
        site->failing = FAILING_NOT;
    for (attempt.count = 0; site->next < count && attempt.count < most; site->next++) {
        const struct group *group = site_cell(bank, site, site->next)->group;

        if (!group || group->stale)
            attempt.members[attempt.count++] = site->next;
    }
    if (attempt.count)
        open_piece(bank, site, &attempt);
    if (site->next >= count && site->failing)
        back_off(bank, site, site->failing == FAILING_FOR_NOW);
    return attempt.count > 0;
}

static void regroup(struct counters *bank, struct site *site, size_t limit)
{
    for (size_t i = 0; i < site->bundle->members.count; i++) {
        struct group *group = site_cell(bank, site, i)->group;

        if (group)
            group->stale = true;
    }
    site->limit = limit;
    site_recall_scouts(bank, site);
    site_touch(bank, site);
    bank->changes++;
    if (limit < site->bundle->limit)
        back_off(bank, site, true);
    else
        site->backoff_ns = 0;
}

void site_mend(struct counters *bank, struct group *group)
{
    struct cell *first = group_cell(group);
    struct site *site = first ? first->site : NULL;

    if (!site)
        return;
    if (group->health == HEALTH_STOPPED) {
        bank->cpus_in_doubt = true;
        site_touch(bank, site);
        group_retire(bank, group, false);
    } else if (group->health == HEALTH_BROKEN) {
        /* hv_24x7 opens a group of any size, and only refuses to read one that is too large. */
        if (group->error == EINVAL && group->count > 1 && !group->whole)
            regroup(bank, site, group->count / 2);
        for (size_t i = 0; i < group->count; i++)
            if (group->seats[i].cell)
                fail(bank, site, group->seats[i].cell, group->error);
        back_off(bank, site, true);
        group_retire(bank, group, false);
    } else if (group->starved && group->count > 1 && !group->stale) {
        /* A group that cannot be scheduled also keeps those behind it off the counters. */
        site->has_run |= group->meter.last.running_ns > 0;
        regroup(bank, site, group->whole ? 0 : group->count - 1);
    } else if (group_is_worn(group)) {
        regroup(bank, site, site->limit);
    }
}

void site_recall_scouts(struct counters *bank, struct site *site)
{
    array_each (scout, &site->scouts)
        group_retire(bank, *scout, true);
    free(site->scouts.at);
    site->scouts.at = NULL;
    site->scouts.count = 0;
}

/*
 * A suspend wipes the registers of the boot CPU and of the uncore, and Linux does not restore them.
 * Their events look alive, but leap or drop at the next read and then may never count again.
 */
void sites_notice_resume(struct counters *bank)
{
    if (!bank->kernel)
        return;
    unsigned resumes = bank->kernel->resumes(bank->kernel);
    if (resumes == bank->resumes)
        return;
    bank->resumes = resumes;
    array_each (site, &bank->sites) {
        site_recall_scouts(bank, site);
        site_touch(bank, site);
    }
    for (struct group *group; (group = TAILQ_FIRST(&bank->groups));) {
        group->health = HEALTH_BROKEN;
        group_retire(bank, group, false);
    }
}

/* Opens a second copy of the site in larger groups, beside those that count. */
static void send_scouts(struct counters *bank, struct site *site)
{
    struct attempt attempt = {0};
    size_t largest = 0;

    site->scout_limit = site->modest && site->limit ? site->limit + 1 : site->bundle->limit;
    for (size_t i = 0; i < site->bundle->members.count && i < KERNEL_GROUP_MAX; i++)
        attempt.members[attempt.count++] = i;
    while (attempt.count) {
        size_t left = 0;

        open_members(bank, site, &attempt, site->scout_limit);
        largest = MAX(largest, attempt.opened);
        if (attempt.opened) {
            struct group *scout = group_new(bank, site, attempt.seats, attempt.opened, true);

            array_add(&site->scouts, scout);
            group_start(bank, scout);
        }
        for (size_t i = 0; i < attempt.count; i++)
            if (is_deferred(&attempt, i))
                attempt.members[left++] = attempt.members[i];
        attempt.count = left;
    }
    if (largest > site->limit) {
        retry_at(bank, site, bank_now_ns(bank) + group_patience_ns(site->scouts.at[0]));
    } else {
        site_recall_scouts(bank, site);
        back_off(bank, site, true);
    }
}

static void hear_scouts(struct counters *bank, struct site *site)
{
    bool all_ran = true;

    array_each (scout, &site->scouts) {
        group_read(bank, *scout);
        all_ran = all_ran && (*scout)->meter.phase == PHASE_RUNNING;
    }
    if (all_ran) {
        site->backoff_ns = 0;
        regroup(bank, site, site->scout_limit);
    } else {
        site->modest = !site->modest;
        site_recall_scouts(bank, site);
        back_off(bank, site, true);
    }
}

void site_retry(struct counters *bank, struct site *site)
{
    site->retry_ns = NEVER_NS;
    if (site_bar(bank, site) != STATE_OPENING) {
        site_recall_scouts(bank, site);
    } else if (site->scouts.count) {
        hear_scouts(bank, site);
    } else {
        if (site->failing)
            site_touch(bank, site);
        if (site->limit < site->bundle->limit)
            send_scouts(bank, site);
    }
}
