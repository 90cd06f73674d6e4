#include "plan/derived.h"

#include "base/nearest.h"
#include "plan/placement.h"

#include <string.h>

/* One member of an alternative, as it is on this machine. */
struct operand {
    const struct series *series;
    const struct cpuset *cpus;
    double weight;
};

static const struct series *find_event(const struct draft *draft, const char *spelling)
{
    char *name = names_from_text(spelling, draft->planner->options->compatible_names);
    const struct series *series = names_find(&draft->names[SERIES_EVENT], name);

    free(name);
    return series && series->terms.count ? series : map_get_text(&draft->spellings, spelling);
}

static char *why_missing(const struct draft *draft, const char *spelling)
{
    struct nearest nearest = {.wrong = spelling};
    bool refused = false;

    array_each (item, &draft->layout->series) {
        const struct series *series = *item;

        if (series->kind == SERIES_EVENT && series->terms.count &&
            draft->planner->diags->count < SUGGESTION_LIMIT)
            nearest_offer(&nearest, series->spelling);
        refused |= series->refusal && series->spelling && strcmp(series->spelling, spelling) == 0;
    }
    char *hint = nearest_finish(&nearest);
    char *why = refused ? text_format("its member %s is itself left out", spelling)
                        : text_format("its member %s is not configured on this machine; give it a "
                                      "line in a section that applies%s",
                                      spelling, hint);
    free(hint);
    return why;
}

static char *find_operand(struct draft *draft, const struct config_term *term,
                          struct operand *operand)
{
    const struct series *series = find_event(draft, term->spelling);

    if (!series)
        return why_missing(draft, term->spelling);
    if (series->level)
        return text_format("its member %s is a reading, not a counter", term->spelling);
    if (term->perf_scale && series->perf_scale == 0)
        return text_format("its member %s has no .scale file in sysfs for perf_scale to use; write "
                           "the scale as a number",
                           term->spelling);
    *operand = (struct operand){.series = series, .cpus = series->cpus, .weight = term->weight};
    if (term->perf_scale)
        operand->weight *= series->perf_scale;
    if (term->lone_integer && series->cpus->count == 1 && series->cpus->at[0] == term->weight)
        operand->weight = 1;
    if (term->placement.kind != PLACE_LIST && term->placement.kind != PLACE_NODE)
        return NULL;

    char *why = placement_check(draft->planner->machine, &term->placement);
    if (why)
        return why;
    operand->cpus = draft->planner->no_cpus;
    array_each (own, &series->terms) {
        const struct cpuset *named =
            placement_cpus(draft->planner, &term->placement, 0, &own->counter->encoding);

        operand->cpus = planner_union(draft->planner, operand->cpus, named);
    }
    if (!operand->cpus->count ||
        planner_without(draft->planner, operand->cpus, series->cpus)->count)
        return text_format("its member %s is not configured on the CPUs named here; give both "
                           "lines the same CPU option",
                           term->spelling);
    return NULL;
}

static char *why_apart(const struct operand *a, const struct operand *b)
{
    char *a_cpus = cpuset_format(a->cpus);
    char *b_cpus = cpuset_format(b->cpus);
    char *why = text_format("its members are on different CPUs: %s on %s and %s on %s; configure "
                            "them on the same ones",
                            a->series->spelling, a_cpus, b->series->spelling, b_cpus);

    free(a_cpus);
    free(b_cpus);
    return why;
}

static void add_operand(struct draft *draft, struct series *series, const struct operand *operand)
{
    array_each (term, &operand->series->terms) {
        struct term scaled = {.counter = term->counter,
                              .cpus = planner_common(draft->planner, term->cpus, operand->cpus),
                              .weight = term->weight * operand->weight};

        if (scaled.cpus->count)
            array_add(&series->terms, scaled);
    }
    series->cpus = operand->cpus;
}

/* Returns NULL if the alternative is complete and has become the series' sum. */
static char *try_formula(struct draft *draft, struct series *series,
                         const struct config_formula *formula)
{
    if (formula->broken || !formula->terms.count)
        return text_copy(formula->broken ? "one of its lines is wrong" : "it has no members");

    struct operand *operands = alloc_zero(formula->terms.count, sizeof(*operands));
    char *why = NULL;
    for (size_t i = 0; i < formula->terms.count && !why; i++) {
        why = find_operand(draft, &formula->terms.at[i], &operands[i]);
        if (!why && operands[i].cpus != operands->cpus)
            why = why_apart(operands, &operands[i]);
    }
    if (!why) {
        series->pmu = operands->series->pmu;
        series->shared = operands->series->shared;
        why = draft_claim(draft, series);
    }
    for (size_t i = 0; i < formula->terms.count && !why; i++)
        add_operand(draft, series, &operands[i]);
    free(operands);
    return why;
}

/* Whether every alternative needs an event from a section that is meant for other machines. */
static bool meant_for_others(const struct draft *draft, const struct config_section *section)
{
    struct map foreign = {0};
    size_t others = 0;

    array_each (entry, &draft->planner->plan->sections)
        if (entry->verdict != VERDICT_APPLIED)
            array_each (event, &entry->section->events)
                map_put_text(&foreign, event->spelling, event);
    array_each (formula, &section->formulas) {
        bool other = false;

        array_each (term, &formula->terms)
            other |= map_get_text(&foreign, term->spelling) && !find_event(draft, term->spelling);
        others += other;
    }
    map_clear(&foreign);
    return others && others == section->formulas.count;
}

void derived_add(struct draft *draft, const struct config_section *section)
{
    char *name = names_from_text(section->names.at[0], draft->planner->options->compatible_names);
    struct series *series = draft_series(draft, SERIES_DERIVED, name, section->where);
    size_t cluster = SIZE_MAX;
    char *why = NULL;

    series->real = true;
    series->wanted = true;
    if (strcmp(name, "active") == 0 || text_starts(name, "active.")) {
        draft_refuse(draft, series, text_copy("perfevent.derived.active is taken; rename it"));
        return;
    }
    array_each (formula, &section->formulas) {
        char *failure = try_formula(draft, series, formula);

        if (!failure) {
            draft_cluster(draft, series, &cluster);
            free(why);
            return;
        }
        if (why)
            free(failure);
        else
            why = failure;
    }
    if (!meant_for_others(draft, section)) {
        draft_refuse(draft, series, why ? why : text_copy("it has no members"));
        return;
    }
    diag_note(draft->planner->diags, section->where,
              "derived metric %s is skipped: its members are in sections that do not apply here",
              name);
    draft_withdraw(draft);
    free(why);
}
