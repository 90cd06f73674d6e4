#include "plan/pack.h"

#include "plan/classes.h"

#include <string.h>

enum {
    /* Past this, reading one event's group would cost more than the interrupt that it saves. */
    FREE_GROUP_MAX = 128,
    /* On a PMU that no family describes, the reconciler finds the groups among this many. */
    UNKNOWN_BUNDLE_MAX = 24,
    /* How many earlier groups are tried for a spare counter; it keeps packing linear. */
    LOOK_BACK = 8,
};

struct needs {
    struct need **at;
    size_t count;
};

/* One bundle in the making. */
struct bin {
    struct needs needs;
    struct fit fit;
    bool whole;
};

/* The counters of one PMU on one class of CPUs. */
struct lane {
    struct needs loose;
    ARRAY(struct bin) bins;
};

struct packer {
    struct draft *draft;
    const struct family *family;
    const struct cpuset *cpus;
    struct map
        bundles; /* by their members, to an index; equal bundles of several classes are one */
    ARRAY(size_t *) indexes;
    struct map attrs;
};

/* Software events and msr share groups. Tracepoints stay apart, as they are slow to close. */
static const struct pmu *lane_pmu(const struct packer *packer, const struct need *need)
{
    const struct pmu *pmu = need->counter->encoding.pmu;

    if (pmu->class == PMU_PER_CPU && need->counter->resource == RESOURCE_NONE) {
        const struct pmu *software = machine_pmu(packer->family->machine, "software");

        return software ? software : pmu;
    }
    return pmu;
}

static bool is_tied(const struct packer *packer, const struct need *need)
{
    return need->tie && cpuset_has(need->tie->cpus, packer->cpus->at[0]);
}

static struct bin *whole_bin_of(struct lane *lane, struct need *need)
{
    array_each (bin, &lane->bins)
        array_each (member, &bin->needs)
            if (*member == need)
                return bin;

    struct bin bin = {.whole = true};
    size_t kept = 0;
    array_each (loose, &lane->loose)
        if (*loose != need)
            lane->loose.at[kept++] = *loose;
    lane->loose.count = kept;
    array_add(&bin.needs, need);
    array_add(&lane->bins, bin);
    return &lane->bins.at[lane->bins.count - 1];
}

static void fill_lanes(const struct packer *packer, struct lane *lanes)
{
    const struct pmu *pmus = packer->family->machine->pmus.at;
    int cpu = packer->cpus->at[0];
    struct needs followers = {0};

    array_each (tie, &packer->draft->ties) {
        struct bin bin = {.whole = true};

        if (!cpuset_has((*tie)->cpus, cpu))
            continue;
        array_each (member, &(*tie)->members)
            array_add(&bin.needs, *member);
        array_add(&lanes[(*tie)->pmu - pmus].bins, bin);
    }
    array_each (item, &packer->draft->needs) {
        struct need *need = *item;

        if (cpuset_has(need->counter->cpus, cpu) && !is_tied(packer, need))
            array_add(need->leader ? &followers : &lanes[lane_pmu(packer, need) - pmus].loose,
                      need);
    }
    array_each (need, &followers) {
        struct bin *bin =
            whole_bin_of(&lanes[(*need)->counter->encoding.pmu - pmus], (*need)->leader);

        array_add(&bin->needs, *need);
    }
    free(followers.at);
}

static bool seat_all(struct fit *fit, struct need *const *needs, size_t count, bool move)
{
    struct fit next = *fit;

    for (size_t i = 0; i < count; i++)
        if (!fit_add(&next, needs[i]->demand, move))
            return false;
    *fit = next;
    return true;
}

static bool add_to_recent_bin(struct lane *lane, struct need *const *needs, size_t count)
{
    size_t first = lane->bins.count > LOOK_BACK ? lane->bins.count - LOOK_BACK : 0;

    for (size_t at = first; at < lane->bins.count; at++) {
        struct bin *bin = &lane->bins.at[at];

        if (bin->whole || !seat_all(&bin->fit, needs, count, true))
            continue;
        for (size_t i = 0; i < count; i++)
            array_add(&bin->needs, needs[i]);
        return true;
    }
    return false;
}

static int compare_clusters(const void *a, const void *b)
{
    const struct need *x = *(struct need *const *)a;
    const struct need *y = *(struct need *const *)b;

    if (x->cluster != y->cluster)
        return x->cluster < y->cluster ? -1 : 1;
    return x->counter->index < y->counter->index ? -1 : 1;
}

/* First fit, a cluster at a time where a cluster fits the PMU, otherwise a counter at a time. */
static void pack_by_model(struct lane *lane, const struct fit *empty)
{
    struct need **needs = lane->loose.at;

    for (size_t at = 0, size; at < lane->loose.count; at += size) {
        struct bin bin = {.fit = *empty};

        size = 1;
        while (size < FIT_COUNTERS && at + size < lane->loose.count &&
               needs[at + size]->cluster == needs[at]->cluster)
            size++;
        if (!seat_all(&bin.fit, needs + at, size, true)) {
            size = 1;
            seat_all(&bin.fit, needs + at, size, true);
        }
        if (add_to_recent_bin(lane, needs + at, size))
            continue;
        for (size_t i = 0; i < size; i++)
            array_add(&bin.needs, needs[at + i]);
        array_add(&lane->bins, bin);
    }
}

static void pack_in_order(struct lane *lane, size_t size)
{
    for (size_t at = 0; at < lane->loose.count; at++) {
        if (at % size == 0)
            array_add(&lane->bins, (struct bin){0});
        array_add(&lane->bins.at[lane->bins.count - 1].needs, lane->loose.at[at]);
    }
}

static bool seat_bins(struct fit *fit, const struct bin *bins, size_t count, bool move)
{
    for (size_t i = 0; i < count; i++)
        if (!seat_all(fit, bins[i].needs.at, bins[i].needs.count, move))
            return false;
    return true;
}

/* Seats some bins together, on their own codes if that is enough. */
static bool seat_together(struct fit *fit, const struct bin *bins, size_t count)
{
    struct fit own = *fit;

    if (!seat_bins(&own, bins, count, false))
        return seat_bins(fit, bins, count, true);
    *fit = own;
    return true;
}

/* The counter's own code, or the equivalent that can use the seat that it was given. */
static const struct event_attr *attr_for(struct packer *packer, const struct need *need,
                                         uint64_t seat)
{
    const struct encoding *encoding = &need->counter->encoding;
    const struct config_same *same = family_equivalents(packer->family, encoding);

    if (!same || (need->demand.own & seat))
        return &encoding->attr;
    array_each (code, &same->codes) {
        struct event_attr attr = encoding->attr;

        if (!(family_constraint(packer->family, encoding->pmu, code).allowed & seat))
            continue;
        attr.type = encoding->pmu->type;
        attr.config[0] = *code;
        struct event_attr *kept = map_get(&packer->attrs, &attr, sizeof(attr));
        if (!kept) {
            kept = planner_own(packer->draft->planner, alloc_copy(&attr, 1, sizeof(attr)));
            map_put(&packer->attrs, kept, sizeof(attr), kept);
        }
        return kept;
    }
    return &encoding->attr;
}

/* Slots must lead, and otherwise an event of the group's own PMU should. */
static void lead(struct bundle *bundle)
{
    struct member *members = bundle->members.at;
    size_t best = SIZE_MAX;

    for (size_t i = 0; i < bundle->members.count; i++) {
        const struct counter *counter = members[i].counter;

        if (counter->encoding.pmu == bundle->pmu &&
            (best == SIZE_MAX || counter->period_s > members[best].counter->period_s))
            best = i;
    }
    if (best != SIZE_MAX && bundle->whole) {
        struct member leader = members[best];

        memmove(members + 1, members, best * sizeof(*members));
        members[0] = leader;
    }
}

static void publish(struct packer *packer, struct bundle bundle)
{
    struct layout *layout = packer->draft->layout;
    size_t size = bundle.members.count * sizeof(*bundle.members.at);
    size_t *index = map_get(&packer->bundles, bundle.members.at, size);
    struct bundle *twin = index ? &layout->bundles.at[*index] : NULL;

    if (twin && twin->whole == bundle.whole && twin->multiplexed == bundle.multiplexed) {
        twin->cpus = planner_union(packer->draft->planner, twin->cpus, bundle.cpus);
        free(bundle.members.at);
        return;
    }
    index = alloc_copy(&layout->bundles.count, 1, sizeof(*index));
    array_add(&packer->indexes, index);
    map_put(&packer->bundles, bundle.members.at, size, index);
    array_add(&layout->bundles, bundle);
}

/* A cgroup's events start from what the system-wide ones leave, and move to codes that fit there.
 */
static struct fit first_fit(const struct packer *packer, const struct pmu *pmu)
{
    struct fit fit = fit_start(packer->family, pmu);

    if (!packer->draft->system)
        return fit;
    array_each (bundle, &packer->draft->system->layout->bundles) {
        if (bundle->pmu != pmu || !cpuset_has(bundle->cpus, packer->cpus->at[0]))
            continue;
        array_each (member, &bundle->members) {
            struct encoding encoding = member->counter->encoding;

            if (member->attr != &member->counter->encoding.attr)
                encoding.code = member->attr->config[0];
            if (encoding.pmu == pmu)
                fit_add(&fit, fit_demand(packer->family, &encoding), false);
        }
    }
    return fit;
}

static void pack_lane(struct packer *packer, const struct pmu *pmu, struct lane *lane)
{
    struct constraint general = family_constraint(packer->family, pmu, NULL);
    const struct fit empty = first_fit(packer, pmu);
    struct bundle model = {.pmu = pmu,
                           .resource = family_resource(packer->family, pmu),
                           .cpus = packer->cpus,
                           .modelled = general.known};

    if (lane->loose.count && model.resource != RESOURCE_NONE)
        qsort(lane->loose.at, lane->loose.count, sizeof(struct need *), compare_clusters);
    if (general.allowed)
        pack_by_model(lane, &empty);
    else
        pack_in_order(lane, general.known ? SIZE_MAX : UNKNOWN_BUNDLE_MAX);

    struct fit fit = empty;
    int seated = empty.count;
    model.multiplexed = general.known && !seat_together(&fit, lane->bins.at, lane->bins.count);
    array_each (bin, &lane->bins) {
        struct bundle bundle = model;

        if (model.multiplexed) {
            fit = empty;
            seated = empty.count;
            seat_together(&fit, bin, 1);
        }
        array_each (item, &bin->needs) {
            const struct need *need = *item;

            array_add(
                &bundle.members,
                (struct member){need->counter, attr_for(packer, need, fit_seat(&fit, seated))});
            seated += need->demand.own ? (int)need->demand.width : 0;
        }
        bundle.whole = bin->whole;
        bundle.limit =
            general.group && general.group < FREE_GROUP_MAX ? general.group : FREE_GROUP_MAX;
        if (bundle.whole || bundle.limit > bundle.members.count)
            bundle.limit = bundle.members.count;
        lead(&bundle);
        publish(packer, bundle);
        free(bin->needs.at);
    }
    free(lane->bins.at);
    free(lane->loose.at);
}

static int compare_bundles(const void *a, const void *b)
{
    const struct bundle *x = a;
    const struct bundle *y = b;

    if (x->members.at->counter != y->members.at->counter)
        return x->members.at->counter->index < y->members.at->counter->index ? -1 : 1;
    return x->cpus->at[0] - y->cpus->at[0];
}

void pack_counters(struct draft *draft)
{
    const struct machine *machine = draft->planner->machine;
    struct packer packer = {.draft = draft, .family = &draft->planner->family};
    struct classes classes = classes_of(draft);
    struct layout *layout = draft->layout;

    array_each (cpus, &classes) {
        struct lane *lanes = alloc_zero(machine->pmus.count, sizeof(*lanes));

        packer.cpus = *cpus;
        fill_lanes(&packer, lanes);
        for (size_t i = 0; i < machine->pmus.count; i++)
            if (lanes[i].loose.count || lanes[i].bins.count)
                pack_lane(&packer, &machine->pmus.at[i], &lanes[i]);
        free(lanes);
    }
    if (layout->bundles.count)
        qsort(layout->bundles.at, layout->bundles.count, sizeof(struct bundle), compare_bundles);
    array_each (index, &packer.indexes)
        free(*index);
    free(packer.indexes.at);
    map_clear(&packer.bundles);
    map_clear(&packer.attrs);
    free(classes.at);
}
