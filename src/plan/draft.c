#include "plan/draft.h"

#include "plan/placement.h"

#include <string.h>
#include <sys/param.h>

enum {
    /* The kernel's ABI for Intel's top-down counters (arch/x86/include/asm/perf_event.h). */
    SLOTS_CODE = 0x400,
    TOPDOWN_CODE = 0x8000,
    TOPDOWN_MASK = 0xf8ff,
    /* Shares have 8 bits of the slots since the last read, so small ones vanish over long gaps. */
    SLOTS_PERIOD_S = 2,
    /* The 32-bit energy registers of a hot package wrap within a few minutes. */
    ENERGY_PERIOD_S = 30,
    /* Before Linux 6.16 AMD's uncore driver has no timer, and 2^47 unread counts turn negative. */
    AMD_UNCORE_PERIOD_S = 600,
    DEPTH_MAX = 8,
};

void draft_init(struct draft *draft, struct planner *planner, struct layout *layout,
                const struct draft *system)
{
    static const char *const event_leaves[] = {"value",   "dutycycle", "count",
                                               "enabled", "running",   NULL};
    static const char *const derived_leaves[] = {"value", NULL};
    size_t limit = planner->options->file_limit;
    size_t kept_back = MIN(512, 16 + limit / 8);

    *draft = (struct draft){.planner = planner, .layout = layout, .system = system};
    draft->descriptor_limit = limit ? limit - MIN(limit, kept_back) : SIZE_MAX;
    draft->names[SERIES_EVENT].leaves = system ? NULL : event_leaves;
    draft->names[SERIES_DERIVED].leaves = derived_leaves;
}

static void give_title(struct map *titles, struct series *series)
{
    const char *prefix = series->kind == SERIES_DERIVED ? "derived." : "";

    if (series->metric)
        prefix = series->metric->per_cpu ? "cpu." : "socket.";
    series->title = *prefix ? text_format("%s%s", prefix, series->name) : series->name;
    if (map_get_text(titles, series->title)) {
        if (*prefix)
            free(series->title);
        series->title = text_format("%s%s~%zu", prefix, series->name, series->index);
    }
    map_put_text(titles, series->title, series);
}

void draft_finish(struct draft *draft)
{
    struct map titles = {0};

    /* A series that counts has first call on a title. */
    for (int refused = 0; refused <= 1; refused++)
        array_each (series, &draft->layout->series)
            if (((*series)->refusal || !(*series)->wanted) == refused)
                give_title(&titles, *series);
    map_clear(&titles);

    array_each (need, &draft->needs)
        free(*need);
    free(draft->needs.at);
    array_each (tie, &draft->ties) {
        free((*tie)->members.at);
        free(*tie);
    }
    free(draft->ties.at);
    map_clear(&draft->needs_by_key);
    map_clear(&draft->spellings);
    for (size_t kind = 0; kind < COUNT_OF(draft->names); kind++)
        names_clear(&draft->names[kind]);
}

static void series_free(struct series *series)
{
    if (series->title != series->name)
        free(series->title);
    free(series->name);
    free(series->description);
    free(series->refusal);
    free(series->unit_name);
    free(series->terms.at);
    free(series);
}

void layout_clear(struct layout *layout)
{
    array_each (series, &layout->series)
        series_free(*series);
    free(layout->series.at);
    array_each (counter, &layout->counters)
        free(*counter);
    free(layout->counters.at);
    array_each (bundle, &layout->bundles)
        free(bundle->members.at);
    free(layout->bundles.at);
}

struct series *draft_series(struct draft *draft, enum series_kind kind, char *name,
                            struct place where)
{
    struct series *series = alloc_zero(1, sizeof(*series));

    series->kind = kind;
    series->name = name;
    series->where = where;
    series->cpus = draft->planner->no_cpus;
    series->index = draft->layout->series.count;
    array_add(&draft->layout->series, series);
    return series;
}

void draft_withdraw(struct draft *draft)
{
    series_free(draft->layout->series.at[--draft->layout->series.count]);
}

char *draft_claim(struct draft *draft, struct series *series)
{
    const struct plan_options *options = draft->planner->options;
    char *why = names_check(&draft->names[series->kind], series->name);

    if (!why && options->vet)
        why = options->vet(options->context, series, draft->system != NULL);
    if (!why)
        names_take(&draft->names[series->kind], series);
    return why;
}

void draft_refuse(struct draft *draft, struct series *series, char *why)
{
    series->wanted = true;
    series->refusal = diag_one_line(why);
    diag_error(draft->planner->diags, series->where, "%s%s: %s",
               series->kind == SERIES_DERIVED ? "derived metric " : "",
               series->spelling ? series->spelling : series->name, why);
}

void draft_place(struct draft *draft, struct parts *parts, const struct resolution *resolution,
                 const struct config_event *line, size_t turn)
{
    array_each (encoding, &resolution->encodings) {
        struct part part = {
            .encoding = *encoding,
            .cpus = placement_cpus(draft->planner, &line->placement, turn, encoding),
            .spelling = line->spelling,
            .weight = resolution->scale,
            .level = resolution->level,
        };

        if (part.cpus->count)
            array_add(parts, part);
    }
}

const struct cpuset *draft_cpus(struct draft *draft, const struct parts *parts)
{
    const struct cpuset *cpus = draft->planner->no_cpus;

    array_each (part, parts)
        cpus = planner_union(draft->planner, cpus, part->cpus);
    return cpus;
}

static bool has_slots(const struct encoding *encoding)
{
    return encoding->pmu->class == PMU_CORE && encoding->has_code &&
           pmu_event(encoding->pmu, "slots");
}

bool draft_leader(const struct part *part, struct part *leader)
{
    const struct encoding *encoding = &part->encoding;

    if ((encoding->code & TOPDOWN_MASK) != TOPDOWN_CODE || !has_slots(encoding))
        return false;
    *leader = *part;
    leader->spelling = "slots";
    leader->encoding.code = SLOTS_CODE;
    leader->encoding.attr = (struct event_attr){
        .type = encoding->pmu->type, .exclude = encoding->attr.exclude, .config = {SLOTS_CODE}};
    return true;
}

static unsigned period_of(const struct part *part)
{
    const struct pmu *pmu = part->encoding.pmu;

    if (part->encoding.code == SLOTS_CODE && has_slots(&part->encoding))
        return SLOTS_PERIOD_S;
    if (!part->level && (pmu->class == PMU_POWERCAP || text_starts(pmu->name, "power")))
        return ENERGY_PERIOD_S;
    return text_starts(pmu->name, "amd_") ? AMD_UNCORE_PERIOD_S : 0;
}

struct counter_key draft_key(const struct draft *draft, const struct part *part)
{
    const struct encoding *encoding = &part->encoding;
    const struct config_same *same = family_equivalents(&draft->planner->family, encoding);
    struct counter_key key = {.attr = encoding->attr, .copy = part->copy};

    if (encoding->has_code) {
        key.attr.type = encoding->pmu->type;
        key.attr.config[0] = same ? same->codes.at[0] : encoding->code;
    }
    return key;
}

struct need *draft_find(const struct draft *draft, const struct part *part)
{
    struct counter_key key = draft_key(draft, part);

    return map_get(&draft->needs_by_key, &key, sizeof(key));
}

static bool seat_needs(struct fit *fit, const struct draft *draft, const struct pmu *pmu)
{
    array_each (need, &draft->needs)
        if ((*need)->counter->encoding.pmu == pmu && !fit_add(fit, (*need)->demand, true))
            return false;
    return true;
}

static bool uses_pmu(const struct draft *draft, const struct pmu *pmu)
{
    array_each (need, &draft->needs)
        if ((*need)->counter->encoding.pmu == pmu)
            return true;
    return false;
}

/* Whether `depth` cgroups with these parts added fit on a PMU beside the system-wide counters. */
static bool fits_beside_system(const struct draft *draft, const struct pmu *pmu,
                               const struct parts *parts, unsigned depth)
{
    const struct family *family = &draft->planner->family;
    struct fit fit = fit_start(family, pmu);
    struct part leader;

    bool fits = family_constraint(family, pmu, NULL).known && seat_needs(&fit, draft->system, pmu);
    while (fits && depth--)
        fits = seat_needs(&fit, draft, pmu);
    array_each (part, parts) {
        const struct part *seated = draft_leader(part, &leader) ? &leader : part;

        if (fits && part->encoding.pmu == pmu && !draft_find(draft, seated))
            fits = fit_add(&fit, fit_demand(family, &seated->encoding), true);
    }
    return fits;
}

static char *admit_to_cgroup(const struct draft *draft, const struct parts *parts)
{
    array_each (part, parts) {
        const struct pmu *pmu = part->encoding.pmu;

        if (pmu_is_shared(pmu) || part->level)
            return text_format("the %s PMU cannot count this per cgroup", pmu->kind);
        if (pmu->class != PMU_CORE || !uses_pmu(draft->system, pmu) ||
            fits_beside_system(draft, pmu, parts, 1))
            continue;
        if (!family_constraint(&draft->planner->family, pmu, NULL).known)
            return text_format(
                "the system-wide events come first, and it is not known how many "
                "counters the %s PMU has to spare; describe them in a family section",
                pmu->name);
        return text_format("the system-wide events come first, and leave no counter of the %s PMU "
                           "for it; count fewer events system-wide",
                           pmu->name);
    }
    return NULL;
}

unsigned draft_depth(const struct draft *draft, bool exact)
{
    const struct parts none = {0};
    unsigned depth = DEPTH_MAX;

    array_each (pmu, &draft->planner->machine->pmus)
        if (pmu->class == PMU_CORE && uses_pmu(draft, pmu) &&
            (exact || uses_pmu(draft->system, pmu)))
            while (depth > 1 && !fits_beside_system(draft, pmu, &none, depth))
                depth--;
    return depth;
}

char *draft_admit(const struct draft *draft, const struct parts *parts)
{
    struct planner *planner = draft->planner;
    size_t descriptors = draft->layout->descriptors;

    array_each (part, parts) {
        const struct need *need = draft_find(draft, part);

        descriptors += need ? planner_without(planner, part->cpus, need->counter->cpus)->count
                            : part->cpus->count;
    }
    if (descriptors > MAX(draft->descriptor_limit, draft->layout->descriptors))
        return text_format("the open-file limit of %zu is used up, as each event takes one "
                           "descriptor per CPU; raise pmcd's hard limit (LimitNOFILE= under "
                           "systemd, otherwise ulimit -Hn) or count fewer events",
                           planner->options->file_limit);
    return draft->system ? admit_to_cgroup(draft, parts) : NULL;
}

static struct need *new_need(struct draft *draft, const struct part *part)
{
    const struct family *family = &draft->planner->family;
    struct counter *counter = alloc_zero(1, sizeof(*counter));
    struct need *need = alloc_zero(1, sizeof(*need));

    *counter = (struct counter){
        .key = draft_key(draft, part),
        .encoding = part->encoding,
        .cpus = draft->planner->no_cpus,
        .spelling = part->spelling,
        .resource = family_resource(family, part->encoding.pmu),
        .period_s = period_of(part),
        .index = draft->needs.count,
    };
    *need = (struct need){.counter = counter,
                          .demand = fit_demand(family, &part->encoding),
                          .cluster = counter->index};
    array_add(&draft->layout->counters, counter);
    array_add(&draft->needs, need);
    map_put(&draft->needs_by_key, &counter->key, sizeof(counter->key), need);
    return need;
}

struct need *draft_need(struct draft *draft, const struct part *part)
{
    struct need *need = draft_find(draft, part);

    if (!need)
        need = new_need(draft, part);
    struct counter *counter = need->counter;
    draft->layout->descriptors -= counter->cpus->count;
    counter->cpus = planner_union(draft->planner, counter->cpus, part->cpus);
    draft->layout->descriptors += counter->cpus->count;
    counter->level |= part->level;
    return need;
}

struct need *draft_add(struct draft *draft, struct series *series, const struct part *part)
{
    struct need *need = draft_need(draft, part);
    struct part leader;

    if (draft_leader(part, &leader)) {
        need->demand = (struct demand){0};
        if (!need->tie || need->tie->cpus != part->cpus)
            need->leader = draft_need(draft, &leader);
    }
    array_add(&series->terms,
              (struct term){.counter = need->counter, .cpus = part->cpus, .weight = part->weight});
    series->cpus = planner_union(draft->planner, series->cpus, part->cpus);
    if (!series->pmu)
        series->pmu = part->encoding.pmu;
    series->shared = pmu_is_shared(series->pmu);
    return need;
}

void draft_cluster(struct draft *draft, const struct series *series, size_t *cluster)
{
    array_each (term, &series->terms) {
        struct need *need = draft->needs.at[term->counter->index];

        if (*cluster == SIZE_MAX)
            *cluster = need->counter->index;
        if (!need->clustered)
            need->cluster = *cluster;
        need->clustered = true;
    }
}
