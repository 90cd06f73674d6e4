/* Takes a bank from one layout to the next, keeping every cell and group that it can. */
#include "count/ledger.h"
#include "count/site.h"

#include <linux/perf_event.h>
#include <string.h>

/* Reloads add software events in groups of their own, until there are this many too many. */
enum {
    SPARE_GROUPS_MAX = 3
};

/* Takes over the cells that the new layout still has. They become NULL in `old`. */
static void take_cells(struct counters *bank, const struct layout *old_layout, struct cell ***old)
{
    struct map by_key = {0};

    if (old_layout)
        array_each (counter, &old_layout->counters)
            map_put(&by_key, &(*counter)->key, sizeof((*counter)->key), *counter);
    bank->cells = alloc_zero(bank->layout->counters.count, sizeof(struct cell **));
    array_each (item, &bank->layout->counters) {
        const struct counter *counter = *item;
        const struct counter *before = map_get(&by_key, &counter->key, sizeof(counter->key));
        struct cell **cells = alloc_zero(counter->cpus->count, sizeof(struct cell *));

        bank->cells[counter->index] = cells;
        if (!before || before->level != counter->level)
            continue;
        for (size_t i = 0; i < counter->cpus->count; i++) {
            int at = cpuset_find(before->cpus, counter->cpus->at[i]);

            if (at >= 0) {
                cells[i] = old[before->index][at];
                old[before->index][at] = NULL;
            }
        }
    }
    map_clear(&by_key);
}

/* A site's cells are made together, because most passes go site by site and miss the caches. */
static void add_cells(struct counters *bank, const struct bundle *bundle, int cpu)
{
    array_each (member, &bundle->members) {
        const struct counter *counter = member->counter;
        struct cell **cell = &bank->cells[counter->index][cpuset_find(counter->cpus, cpu)];

        if (!*cell) {
            *cell = alloc_zero(1, sizeof(**cell));
            (*cell)->level = counter->level;
        }
    }
}

static void drop_cells(const struct layout *layout, struct cell ***cells)
{
    for (size_t index = 0; layout && index < layout->counters.count; index++) {
        for (size_t i = 0; i < layout->counters.at[index]->cpus->count; i++) {
            struct cell *cell = cells[index][i];

            if (cell && cell->group)
                group_release(cell->group, cell);
            free(cell);
        }
        free(cells[index]);
    }
    free(cells);
}

static bool is_same_site(const struct counters *bank, const struct site *site,
                         const struct site *old)
{
    const struct bundle *bundle = site->bundle;

    if (!old || old->bundle->members.count != bundle->members.count ||
        old->bundle->whole != bundle->whole || old->bundle->limit != bundle->limit)
        return false;
    for (size_t i = 0; i < bundle->members.count; i++)
        if (site_cell(bank, site, i)->site != old ||
            memcmp(bundle->members.at[i].attr, old->bundle->members.at[i].attr,
                   sizeof(struct event_attr)) != 0)
            return false;
    return true;
}

/* What was learnt about a bundle that has not changed still holds. */
static void make_sites(struct counters *bank)
{
    bank->sites.at = NULL;
    bank->sites.count = 0;
    array_each (bundle, &bank->layout->bundles)
        cpuset_each (cpu, bundle->cpus)
            array_add(&bank->sites, (struct site){.bundle = bundle,
                                                  .cpu = cpu,
                                                  .limit = bundle->limit,
                                                  .retry_ns = NEVER_NS});
    array_each (site, &bank->sites) {
        const struct site *old = site_cell(bank, site, 0)->site;

        site->inherited = is_same_site(bank, site, old);
        if (site->inherited && old->limit < site->limit) {
            site->limit = old->limit;
            site->has_run = old->has_run;
            site->backoff_ns = old->backoff_ns;
            site->tried_ns = old->tried_ns;
            site->retry_ns = old->tried_ns + old->backoff_ns;
            bank_wake(bank, site->retry_ns);
        }
        for (size_t i = 0; i < site->bundle->members.count; i++)
            site_cell(bank, site, i)->site = site;
    }
    bank->next_site = 0;
    bank->round_site = 0;
}

/* Groups that use no counters need not match their bundle, so they count on without any gap. */
static bool can_stay(const struct group *group, const struct site *site)
{
    const struct bundle *bundle = site->bundle;

    if (site->inherited)
        return true;
    if (group->whole || bundle->whole || bundle->resource != RESOURCE_NONE || group->lane ||
        site->kept > bundle->members.count / bundle->limit + SPARE_GROUPS_MAX)
        return false;
    /* A tracepoint stays in its group until its slow close is over, which would garble reads. */
    for (const struct seat *seat = group->seats; seat < group->seats + group->count; seat++)
        if (seat->cell ? seat->cell->site != site : seat->type == PERF_TYPE_TRACEPOINT)
            return false;
    return true;
}

static void sort_groups(struct counters *bank)
{
    for (struct group *group = TAILQ_FIRST(&bank->groups), *next; group; group = next) {
        struct cell *first = group_cell(group);

        next = TAILQ_NEXT(group, link);
        if (!first || site_bar(bank, first->site) != STATE_OPENING) {
            group_retire(bank, group, false);
            continue;
        }
        group->stale = group->stale || !can_stay(group, first->site);
        if (group->stale)
            continue;
        first->site->kept++;
        bool fits = first->site->bundle->modelled && !first->site->bundle->multiplexed;
        if (!group->fits || !fits)
            group_expect_other_turns(bank, group);
        group->fits = fits;
        group_trim(bank, group);
    }
}

void counters_apply(struct counters *counters, const struct layout *layout,
                    const struct machine *machine)
{
    const struct layout *old_layout = counters->layout;
    struct cell ***old_cells = counters->cells;
    struct site *old_sites = counters->sites.at;

    sites_notice_resume(counters);
    array_each (site, &counters->sites)
        site_recall_scouts(counters, site);
    ledgers_prepare(counters);
    counters->layout = layout;
    counters->machine = machine;
    counters->epoch++;
    counters->changes++;
    bank_find_yielded_sockets(counters);
    take_cells(counters, old_layout, old_cells);
    array_each (bundle, &layout->bundles)
        cpuset_each (cpu, bundle->cpus)
            add_cells(counters, bundle, cpu);
    ledgers_carry(counters, old_layout);
    make_sites(counters);
    drop_cells(old_layout, old_cells);
    free(old_sites);
    sort_groups(counters);
}

struct counters *counters_new(struct kernel *kernel, int cgroup_fd)
{
    struct counters *counters = alloc_zero(1, sizeof(*counters));

    counters->kernel = kernel;
    counters->cgroup_fd = cgroup_fd;
    counters->round_ns = NEVER_NS;
    counters->epoch = 1;
    counters->levels = 1;
    TAILQ_INIT(&counters->groups);
    TAILQ_INIT(&counters->retired);
    return counters;
}

void counters_free(struct counters *counters)
{
    if (!counters)
        return;
    ledgers_free(counters);
    drop_cells(counters->layout, counters->cells);
    array_each (site, &counters->sites)
        site_recall_scouts(counters, site);
    while (!TAILQ_EMPTY(&counters->groups))
        group_retire(counters, TAILQ_FIRST(&counters->groups), false);
    while (!TAILQ_EMPTY(&counters->retired))
        group_close(counters, TAILQ_FIRST(&counters->retired));
    for (size_t i = 0; i < counters->lanes.capacity; i++)
        free(counters->lanes.slots[i].value);
    map_clear(&counters->lanes);
    free(counters->sites.at);
    free(counters->wanted.at);
    cpuset_clear(&counters->yielded_cpus);
    cpuset_clear(&counters->yielded_uncore);
    cpuset_clear(&counters->yielded_sockets);
    free(counters);
}
