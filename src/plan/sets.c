#include "plan/sets.h"

#include "base/nearest.h"
#include "plan/lines.h"

#include <string.h>
#include <strings.h>

static bool is_for_here(const struct planner *planner, const struct config_section *section)
{
    if (section->kind != SECTION_SET)
        return false;
    array_each (name, &section->names)
        if (strings_have(&planner->plan->names, *name) ||
            strings_have(&planner->family.names, *name))
            return true;
    return !section->names.count;
}

static struct plan_set *listed_set(struct plan *plan, const char *name)
{
    array_each (set, &plan->sets)
        if (strcasecmp(set->name, name) == 0)
            return set;
    array_add(&plan->sets, (struct plan_set){.name = text_copy(name)});
    return &plan->sets.at[plan->sets.count - 1];
}

void sets_list(struct planner *planner)
{
    array_each (section, &planner->config->sections)
        if (is_for_here(planner, section))
            array_each (name, &section->sets)
                listed_set(planner->plan, *name);
}

void sets_declare(struct draft *draft)
{
    array_each (metric, &draft->planner->config->metrics) {
        struct series *series =
            draft_series(draft, SERIES_PORTABLE, text_copy(metric->name), metric->where);

        series->metric = metric;
        series->unit = metric->unit;
        series->real = metric->unit == UNIT_JOULES;
        char *why = draft_claim(draft, series);
        if (why && !draft->system)
            diag_error(draft->planner->diags, metric->where, "metric %s: %s", metric->name, why);
        if (why)
            draft_withdraw(draft);
        free(why);
    }
}

/* Appends one term's parts, and narrows `cpus` to where they are. Returns NULL or the reason. */
static char *add_term(struct draft *draft, const struct config_term *term, struct parts *parts,
                      const struct cpuset **cpus)
{
    struct resolver_request request = {
        .spelling = term->spelling, .unfiltered = true, .quick = true};
    struct config_event line = {.spelling = term->spelling};
    struct resolution resolution = {0};
    struct parts own = {0};
    char *why = NULL;

    if (resolver_resolve(draft->planner->plan->resolver, &request, &resolution) < 0)
        why = text_copy(resolution.why);
    else if (resolution.level)
        why = text_format("%s is a reading, not a counter", term->spelling);
    else
        draft_place(draft, &own, &resolution, &line, 0);
    if (!why && !own.count)
        why = text_format("no CPU that can count %s is online", term->spelling);
    if (!why) {
        const struct cpuset *own_cpus = draft_cpus(draft, &own);

        *cpus = *cpus ? planner_common(draft->planner, *cpus, own_cpus) : own_cpus;
    }
    array_each (part, &own) {
        part->weight *= term->weight;
        array_add(parts, *part);
    }
    free(own.at);
    resolution_clear(&resolution);
    return why;
}

/* Keeps per-CPU parts only where the whole sum exists and no earlier definition does. */
static char *narrow(struct draft *draft, const struct series *series, struct parts *parts,
                    const struct cpuset *cpus)
{
    bool shared = pmu_is_shared(parts->at->encoding.pmu);
    size_t kept = 0;

    array_each (part, parts)
        if (pmu_is_shared(part->encoding.pmu) != shared)
            return text_copy("its definition mixes per-CPU and uncore events");
    if (shared && series->terms.count)
        parts->count = 0;
    if (shared)
        return NULL;
    cpus = planner_without(draft->planner, cpus, series->cpus);
    array_each (part, parts) {
        part->cpus = planner_common(draft->planner, part->cpus, cpus);
        if (part->cpus->count)
            parts->at[kept++] = *part;
    }
    parts->count = kept;
    return NULL;
}

static char *define(struct draft *draft, struct series *series,
                    const struct config_formula *formula, bool *no_room)
{
    const struct cpuset *cpus = NULL;
    struct parts parts = {0};
    char *why = NULL;

    if (series->shared || series->cpus->count == draft->planner->machine->known.count)
        return NULL;
    array_each (term, &formula->terms)
        why = why ? why : add_term(draft, term, &parts, &cpus);
    if (!why && parts.count)
        why = narrow(draft, series, &parts, cpus);
    if (!why) {
        why = draft_admit(draft, &parts);
        *no_room = why && !draft->system;
    }
    if (!why && parts.count && !series->wanted) {
        series->wanted = true;
        series->where = formula->where;
    }
    for (size_t i = 0; i < parts.count && !why; i++)
        draft_add(draft, series, &parts.at[i]);
    free(parts.at);
    return why;
}

static void add_section(struct draft *draft, struct sets *sets, const struct config_use *use,
                        const struct config_section *section)
{
    struct plan_set *listed = listed_set(draft->planner->plan, use->value);
    size_t cluster = SIZE_MAX;

    array_each (formula, &section->formulas) {
        struct series *series = names_find(&draft->names[SERIES_PORTABLE], formula->name);

        if (!series || formula->broken || (draft->system && !series->metric->per_cpu))
            continue;
        bool no_room = false;
        char *why = define(draft, series, formula, &no_room);
        if (why)
            array_add(&sets->misses, (struct set_miss){use, series, why, no_room});
        else if (!draft->system)
            strings_add_once(&listed->metrics, series->name);
        draft_cluster(draft, series, &cluster);
    }
    array_add(&sets->added, section);
}

static void report_absent(const struct planner *planner, const struct config_use *use)
{
    struct nearest nearest = {.wrong = use->value};
    bool any = false;
    bool elsewhere = false;

    array_each (section, &planner->config->sections) {
        any |= section->sets.count > 0;
        elsewhere |= strings_have(&section->sets, use->value);
        array_each (name, &section->sets)
            nearest_offer(&nearest, *name);
    }
    char *hint = nearest_finish(&nearest);
    if (elsewhere)
        diag_note(planner->diags, use->where, "set %s: this CPU's family does not give it",
                  use->value);
    else
        diag_error(planner->diags, use->where, "no set is called '%s'%s", use->value,
                   any ? hint : "; the family files define sets: add 'include families/*.conf'");
    free(hint);
}

void sets_use(struct draft *draft, struct sets *sets, const struct config_use *use)
{
    struct planner *planner = draft->planner;
    bool found = false;

    if (strings_have(&sets->used, use->value))
        return;
    strings_add(&sets->used, use->value);
    array_each (section, &planner->config->sections) {
        if (!strings_have(&section->sets, use->value) || !is_for_here(planner, section))
            continue;
        found = true;
        listed_set(planner->plan, use->value)->used |= !draft->system;
        add_section(draft, sets, use, section);
    }
    if (!found)
        report_absent(planner, use);
}

/* One note for all the metrics that a set leaves out for the same reason as this one. */
static void note_misses(const struct draft *draft, const struct sets *sets,
                        const struct set_miss *first, struct strings *noted)
{
    struct strings names = {0};

    array_each (miss, &sets->misses) {
        if (miss->use != first->use || miss->series->wanted ||
            strings_have(noted, miss->series->name) || strcmp(miss->why, first->why) != 0)
            continue;
        strings_add(&names, miss->series->name);
        strings_add(noted, miss->series->name);
    }
    if (names.count) {
        char *list = strings_join(&names, ", ");

        (first->no_room ? diag_error : diag_note)(
            draft->planner->diags, first->use->where, "set %s leaves out %s%s: %s",
            first->use->value, list, draft->system ? " per cgroup" : "", first->why);
        free(list);
    }
    strings_clear(&names);
}

void sets_finish(struct draft *draft, struct sets *sets)
{
    struct strings noted = {0};

    array_each (section, &sets->added)
        array_each (line, &(*section)->events)
            if (!draft->system)
                lines_add_alias(draft, line);
    for (int no_room = 1; no_room >= 0; no_room--)
        array_each (miss, &sets->misses)
            if (miss->no_room == no_room && draft->planner->diags->count <= DIAG_LIMIT)
                note_misses(draft, sets, miss, &noted);
    array_each (miss, &sets->misses)
        free(miss->why);
    strings_clear(&noted);
    strings_clear(&sets->used);
    free(sets->misses.at);
    free(sets->added.at);
}
