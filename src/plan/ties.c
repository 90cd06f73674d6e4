#include "plan/ties.h"

#include <string.h>

enum {
    JOINED_MAX = 128
};

/* Software events, tracepoints and msr use no counter, and the kernel lets them join any group. */
static bool is_guest(const struct draft *draft, const struct part *part)
{
    const struct pmu *pmu = part->encoding.pmu;

    return !pmu_is_shared(pmu) && family_resource(&draft->planner->family, pmu) == RESOURCE_NONE;
}

static bool has_part(const struct draft *draft, const struct parts *parts, const struct part *part)
{
    struct counter_key key = draft_key(draft, part);

    array_each (other, parts) {
        struct counter_key other_key = draft_key(draft, other);

        if (memcmp(&key, &other_key, sizeof(key)) == 0)
            return true;
    }
    return false;
}

/* One tie in the making: the group as it is on one PMU. */
struct knot {
    const struct part *host;
    struct parts parts;  /* per member, in step with them */
    struct parts needed; /* the distinct ones, with any leader that the kernel demands */
};

static char *gather(const struct draft *draft, struct knot *knot, const struct parts *members,
                    size_t count)
{
    const struct pmu *pmu = knot->host->encoding.pmu;
    struct part leader;

    for (size_t i = 0; i < count; i++) {
        const struct part *found = NULL;

        array_each (part, &members[i])
            if (is_guest(draft, part) ? !pmu_is_shared(pmu)
                                      : part->encoding.pmu == pmu && part->cpus == knot->host->cpus)
                found = part;
        if (!found)
            return text_format("the group mixes the %s and %s PMUs, which the kernel cannot "
                               "schedule together; write a group for each",
                               pmu->name, members[i].at->encoding.pmu->name);
        array_add(&knot->parts, *found);
        knot->parts.at[i].cpus = knot->host->cpus;
    }
    array_each (part, &knot->parts) {
        if (draft_leader(part, &leader) && !has_part(draft, &knot->needed, &leader))
            array_add(&knot->needed, leader);
        if (!has_part(draft, &knot->needed, part))
            array_add(&knot->needed, *part);
    }
    return NULL;
}

static char *check_size(const struct draft *draft, const struct knot *knot)
{
    const struct family *family = &draft->planner->family;
    const struct pmu *pmu = knot->host->encoding.pmu;
    struct constraint general = family_constraint(family, pmu, NULL);
    struct fit fit = fit_start(family, pmu);
    bool watchdog = fit.count > 0;

    if (general.group && knot->needed.count > general.group)
        return text_format("the group is too large: the %s PMU takes %u to a group; split it",
                           pmu->name, general.group);
    array_each (part, &knot->needed)
        if (general.known && !fit_add(&fit, fit_demand(family, &part->encoding), true))
            return text_format("the group is too large: no counter is left for %s, as the %s PMU "
                               "has %d general ones%s and some events fit only certain counters; "
                               "split the group, or remove the braces",
                               part->spelling, pmu->name, __builtin_popcountll(general.allowed),
                               watchdog ? ", the NMI watchdog takes a counter," : "");
    return NULL;
}

/* Whether an earlier group that shares counters with the knot can grow to hold it too. */
static bool can_join(const struct draft *draft, const struct knot *knot, const struct tie *tie)
{
    const struct family *family = &draft->planner->family;
    struct constraint general = family_constraint(family, tie->pmu, NULL);
    struct fit fit = fit_start(family, tie->pmu);
    size_t shared = 0;
    bool fits = general.known;

    if (tie->cpus != knot->host->cpus)
        return false;
    array_each (member, &tie->members)
        fits = fits && fit_add(&fit, (*member)->demand, true);
    array_each (part, &knot->needed) {
        const struct need *need = draft_find(draft, part);

        if (need && need->tie == tie)
            shared++;
        else if (need && need->tie)
            return false;
        else
            fits = fits && fit_add(&fit, fit_demand(family, &part->encoding), true);
    }
    if (shared == knot->needed.count || shared == tie->members.count)
        return true;
    return fits && tie->members.count + knot->needed.count - shared <=
                       (general.group ? general.group : JOINED_MAX);
}

/* It follows from the members alone, so that the copies keep counting over a reload. */
static uint64_t copy_number(const struct draft *draft, const struct knot *knot)
{
    const struct cpuset *cpus = knot->host->cpus;
    uint64_t number = map_hash(cpus->at, cpus->count * sizeof(int));

    array_each (part, &knot->needed) {
        struct counter_key key = draft_key(draft, part);

        number = number * 1099511628211U + map_hash(&key, sizeof(key));
    }
    return number | 1U;
}

static struct tie *earlier_tie(const struct draft *draft, const struct part *part)
{
    const struct need *need = draft_find(draft, part);

    return need ? need->tie : NULL;
}

/* Gives the knot its own copies of the counters that it cannot share. */
static void choose_copies(const struct draft *draft, struct knot *knot)
{
    struct parts *lists[] = {&knot->needed, &knot->parts};
    uint64_t copy = copy_number(draft, knot);
    bool hosted = !is_guest(draft, knot->host);
    const struct tie *earlier = NULL;

    /* A guest takes turns and yields with its hosts, which other users of it must not. */
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        array_each (part, lists[i])
            if (hosted && is_guest(draft, part))
                part->copy = copy;
    array_each (part, &knot->needed)
        earlier = earlier ? earlier : earlier_tie(draft, part);
    if (!earlier || can_join(draft, knot, earlier))
        return;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        array_each (part, lists[i])
            if (earlier_tie(draft, part))
                part->copy = copy;
}

static void tie_knot(struct draft *draft, const struct knot *knot)
{
    struct tie *tie = NULL;

    array_each (part, &knot->needed)
        tie = tie ? tie : earlier_tie(draft, part);
    if (!tie) {
        tie = alloc_zero(1, sizeof(*tie));
        *tie = (struct tie){.pmu = knot->host->encoding.pmu, .cpus = knot->host->cpus};
        array_add(&draft->ties, tie);
    }
    array_each (part, &knot->needed) {
        struct need *need = draft_need(draft, part);

        if (!need->tie) {
            need->tie = tie;
            array_add(&tie->members, need);
        }
    }
}

/* The member whose parts say on which PMUs the group is: a hardware one, if there is any. */
static const struct parts *host_member(const struct draft *draft, const struct parts *members,
                                       size_t count)
{
    const struct parts *host = members;

    for (size_t i = 1; i < count; i++)
        if (!is_guest(draft, members[i].at) &&
            (is_guest(draft, host->at) || members[i].count > host->count))
            host = &members[i];
    return host;
}

char *ties_add(struct draft *draft, struct parts *members, size_t count)
{
    const struct parts *host = host_member(draft, members, count);
    size_t knot_count = host->count;
    struct knot *knots = alloc_zero(knot_count, sizeof(*knots));
    struct parts all = {0};
    char *why = NULL;

    for (struct knot *knot = knots; knot < knots + knot_count && !why; knot++) {
        knot->host = &host->at[knot - knots];
        why = gather(draft, knot, members, count);
        why = why ? why : check_size(draft, knot);
        if (!why)
            choose_copies(draft, knot);
        array_each (part, &knot->needed)
            array_add(&all, *part);
    }
    why = why ? why : draft_admit(draft, &all);
    for (size_t k = 0; k < knot_count && !why; k++)
        tie_knot(draft, &knots[k]);
    for (size_t i = 0; i < count && !why; i++) {
        members[i].count = 0;
        for (size_t k = 0; k < knot_count; k++)
            array_add(&members[i], knots[k].parts.at[i]);
    }
    for (size_t k = 0; k < knot_count; k++) {
        free(knots[k].parts.at);
        free(knots[k].needed.at);
    }
    free(knots);
    free(all.at);
    return why;
}
