/* The reconciler: makes the open groups match the sites, a slice at a time. */
#include "count/site.h"

#include <sys/param.h>

#define SLICE_NS (2 * MILLISECOND_NS)
/* Rounds come no closer than this, as each visits every group. */
#define ROUND_GAP_NS (10 * MILLISECOND_NS)

static bool has_backlog(const struct counters *bank)
{
    return !TAILQ_EMPTY(&bank->retired) || bank->next_site < bank->sites.count;
}

uint64_t counters_deadline_ns(const struct counters *counters)
{
    return has_backlog(counters) || counters->in_round || counters->cpus_in_doubt
               ? 0
               : counters->round_ns;
}

bool counters_settled(const struct counters *counters)
{
    return counters->next_site >= counters->sites.count && !counters->unverified;
}

uint64_t counters_changes(const struct counters *counters)
{
    return counters->changes;
}

bool counters_doubt_cpus(struct counters *counters)
{
    bool doubt = counters->cpus_in_doubt;

    counters->cpus_in_doubt = false;
    return doubt;
}

void counters_begin(struct counters *counters)
{
    counters->epoch++;
    sites_notice_resume(counters);
}

static void visit_group(struct counters *bank, struct group *group, uint64_t now_ns)
{
    /* Periodic reads come early rather than late, so that one wake-up serves them all. */
    bool periodic = group->period_s && group->read_ns + group->period_s * SECOND_NS / 2 <= now_ns;

    if (group->scout)
        return;
    if (group_due_ns(group) > now_ns && !periodic) {
        bank_wake(bank, MAX(group_due_ns(group), now_ns + ROUND_GAP_NS));
        return;
    }
    group->check_ns = NEVER_NS;
    group_read(bank, group);
    site_mend(bank, group);
}

static void continue_round(struct counters *bank, uint64_t now_ns)
{
    struct group *group = bank->round_group;

    if (group) {
        bank->round_group = TAILQ_NEXT(group, link);
        visit_group(bank, group, now_ns);
    } else if (bank->round_site < bank->sites.count) {
        struct site *site = &bank->sites.at[bank->round_site++];

        if (site->retry_ns <= now_ns)
            site_retry(bank, site);
        else
            bank_wake(bank, MAX(site->retry_ns, now_ns + ROUND_GAP_NS));
    } else {
        bank->in_round = false;
    }
}

/* Closing comes first, as it frees counters and descriptors. Returns false if nothing is due. */
static bool step(struct counters *bank, uint64_t now_ns)
{
    if (!TAILQ_EMPTY(&bank->retired)) {
        group_close(bank, TAILQ_FIRST(&bank->retired));
    } else if (bank->next_site < bank->sites.count) {
        if (!site_step(bank, &bank->sites.at[bank->next_site]))
            bank->next_site++;
    } else if (bank->in_round) {
        continue_round(bank, now_ns);
    } else if (bank->round_ns <= now_ns) {
        bank->in_round = true;
        bank->round_ns = NEVER_NS;
        bank->round_group = TAILQ_FIRST(&bank->groups);
        bank->round_site = 0;
    } else {
        return false;
    }
    return true;
}

void counters_work(struct counters *counters)
{
    uint64_t now_ns = bank_now_ns(counters);
    uint64_t end_ns = now_ns + SLICE_NS;

    sites_notice_resume(counters);
    /* When a CPU seems to have gone, the caller should look before anything is opened on it. */
    while (now_ns < end_ns && step(counters, now_ns) && !counters->cpus_in_doubt)
        now_ns = bank_now_ns(counters);
}

void counters_cpu_stopped(struct counters *counters, int cpu)
{
    struct group *group;

    TAILQ_FOREACH(group, &counters->groups, link)
    {
        if (group->cpu != cpu || group->shared || group->health == HEALTH_BROKEN)
            continue;
        group->health = HEALTH_STOPPED;
        group->error = 0;
        group->state = STATE_OFFLINE;
        counters->changes++;
        bank_wake(counters, 0);
    }
}

static void enforce_yields(struct counters *bank)
{
    sites_notice_resume(bank);
    array_each (site, &bank->sites) {
        if (site->bundle->resource == RESOURCE_NONE)
            continue;
        site_touch(bank, site);
        if (bank_yields(bank, site->bundle->resource, site->cpu)) {
            /* The tool that starved it may well be the one that has now asked. */
            site_recall_scouts(bank, site);
            site->limit = site->bundle->limit;
            site->backoff_ns = 0;
        }
    }
    for (struct group *group = TAILQ_FIRST(&bank->groups), *next; group; group = next) {
        next = TAILQ_NEXT(group, link);
        if (bank_yields(bank, group->resource, group->cpu))
            group_retire(bank, group, false);
    }
    struct group *retired;
    TAILQ_FOREACH(retired, &bank->retired, link)
    if (retired->lane)
        bank->kernel->enable(bank->kernel, retired->seats[0].fd, false);
    bank->changes++;
}

void counters_yield(struct counters *counters, const struct cpuset *core,
                    const struct cpuset *uncore)
{
    cpuset_clear(&counters->yielded_cpus);
    cpuset_add_all(&counters->yielded_cpus, core);
    cpuset_clear(&counters->yielded_uncore);
    cpuset_add_all(&counters->yielded_uncore, uncore);
    if (counters->machine) {
        bank_find_yielded_sockets(counters);
        enforce_yields(counters);
    }
}

void counters_withhold(struct counters *counters, bool withheld)
{
    if (counters->withheld == withheld)
        return;
    counters->withheld = withheld;
    enforce_yields(counters);
}

void counters_nest(struct counters *counters, unsigned levels)
{
    struct group *group;

    if (counters->levels == levels)
        return;
    TAILQ_FOREACH(group, &counters->groups, link)
    group_expect_other_turns(counters, group);
    counters->levels = levels;
}
