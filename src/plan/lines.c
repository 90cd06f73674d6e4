#include "plan/lines.h"

#include "plan/placement.h"
#include "plan/ties.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

/* One event of a line or group, resolved and placed. */
struct entry {
    const struct config_event *line;
    struct resolution resolution;
    int error;
    char *why;
    struct series *series;
};

/* What lines_add() carries from line to line. */
struct pass {
    struct draft *draft;
    const struct config_section *section;
    struct core_claims *claims;
    size_t earlier_claims;
    size_t turns[PLACE_LIST + 1];
    bool skipped;
};

static enum unit unit_of(const char *name)
{
    static const struct {
        const char *name;
        enum unit unit;
    } units[] = {{"Joules", UNIT_JOULES},
                 {"MiB", UNIT_MEBIBYTES},
                 {"Bytes", UNIT_BYTES},
                 {"ns", UNIT_NANOSECONDS}};

    for (size_t i = 0; name && i < COUNT_OF(units); i++)
        if (strcasecmp(name, units[i].name) == 0)
            return units[i].unit;
    return name ? UNIT_OTHER : UNIT_COUNT;
}

static void resolve(struct draft *draft, struct entry *entry, struct resolver_request request,
                    size_t turn, struct parts *parts)
{
    struct planner *planner = draft->planner;
    const struct config_event *line = entry->line;

    request.spelling = line->spelling;
    request.parameters = &line->parameters;
    request.quick |= planner->diags->count > DIAG_LIMIT;
    entry->error = resolver_resolve(planner->plan->resolver, &request, &entry->resolution);
    entry->why = entry->error ? text_copy(entry->resolution.why)
                              : placement_check(planner->machine, &line->placement);
    if (!entry->why)
        draft_place(draft, parts, &entry->resolution, line, turn);
    if (!entry->why && !parts->count)
        entry->why = text_copy("its PMU serves none of the CPUs that the line names; remove the "
                               "CPU option");
}

static char *name_of(const struct draft *draft, const struct entry *entry)
{
    const char *suffix = entry->resolution.suffix;
    char *text = entry->line->name
                     ? text_copy(entry->line->name)
                     : text_format("%s%s", entry->line->spelling, suffix ? suffix : "");
    char *name = names_from_text(text, draft->planner->options->compatible_names);

    free(text);
    return name;
}

static struct series *new_series(struct draft *draft, const struct entry *entry, char *name)
{
    const struct resolution *resolution = &entry->resolution;
    struct series *series = draft_series(draft, SERIES_EVENT, name, entry->line->where);

    series->spelling = entry->line->spelling;
    series->wanted = true;
    if (entry->error)
        return series;
    series->description = text_copy(resolution->description);
    series->unit = unit_of(resolution->unit);
    series->unit_name = text_copy(resolution->unit);
    series->real = resolution->real;
    series->level = resolution->level;
    series->perf_scale =
        resolution->real && resolution->sysfs_scale != 0 ? 1 : resolution->sysfs_scale;
    if (resolution->encodings.count) {
        series->pmu = resolution->encodings.at->pmu;
        series->shared = pmu_is_shared(series->pmu);
    }
    return series;
}

/* A repeated line adds its CPUs to the first, so long as it is the very same event. */
static bool repeats(const struct draft *draft, const struct series *series,
                    const struct parts *parts)
{
    struct counter_key key = draft_key(draft, parts->at);

    if (strcmp(series->spelling, parts->at->spelling) != 0)
        return false;
    array_each (term, &series->terms)
        if (memcmp(&term->counter->key.attr, &key.attr, sizeof(key.attr)) == 0)
            return true;
    return !series->terms.count || series->shared;
}

static void name_entry(struct draft *draft, struct entry *entry, const struct parts *parts)
{
    char *name = name_of(draft, entry);
    struct series *earlier = names_find(&draft->names[SERIES_EVENT], name);

    if (!entry->why && earlier && !earlier->refusal && repeats(draft, earlier, parts)) {
        entry->series = earlier;
        free(name);
        return;
    }
    entry->series = new_series(draft, entry, name);
    if (!entry->why)
        entry->why = draft_claim(draft, entry->series);
}

/* Adds the parts on those CPUs where the series has nothing yet. */
static void extend(struct draft *draft, struct series *series, struct parts *parts)
{
    const struct cpuset *covered = series->cpus;

    array_each (part, parts) {
        part->cpus = planner_without(draft->planner, part->cpus, covered);
        if (part->cpus->count)
            draft_add(draft, series, part);
    }
    if (!map_get_text(&draft->spellings, series->spelling))
        map_put_text(&draft->spellings, series->spelling, series);
}

static void refuse(struct draft *draft, struct entry *entry)
{
    struct series *series = entry->series;

    if (series->terms.count || series->refusal)
        series = new_series(draft, entry, text_copy(series->name));
    if (entry->error == -ENOTSUP) {
        /* Away from the captured machine this is no fault of the line's. */
        series->refusal = entry->why;
        diag_note(draft->planner->diags, series->where, "%s: %s", series->spelling, entry->why);
    } else {
        draft_refuse(draft, series, entry->why);
    }
    entry->why = NULL;
}

static bool claimed(const struct pass *pass, const struct pmu *pmu, size_t among)
{
    for (size_t i = 0; i < among; i++)
        if (pass->claims->taken.at[i] == pmu)
            return true;
    return false;
}

/* Drops the parts whose core PMU an earlier section has. Returns whether that left nothing. */
static bool apply_claims(struct pass *pass, struct parts *parts)
{
    size_t had = parts->count;
    size_t kept = 0;

    array_each (part, parts) {
        const struct pmu *pmu = part->encoding.pmu;

        if (claimed(pass, pmu, pass->earlier_claims))
            continue;
        if (pmu->class == PMU_CORE && !claimed(pass, pmu, pass->claims->taken.count))
            array_add(&pass->claims->taken, pmu);
        parts->at[kept++] = *part;
    }
    parts->count = kept;
    pass->skipped |= kept < had;
    return had && !kept;
}

static char *admit(struct draft *draft, const struct entry *entries, struct parts *parts,
                   size_t count)
{
    if (!entries->line->group)
        return entries->why ? NULL : draft_admit(draft, parts);
    for (size_t i = 0; i < count; i++)
        if (entries[i].why)
            return text_format("a group counts whole or not at all, and its member %s is left out",
                               entries[i].line->spelling);
    return ties_add(draft, parts, count);
}

/* Adds one event, or the `count` members of one group. */
static void add_line(struct pass *pass, const struct config_event *lines, size_t count)
{
    struct draft *draft = pass->draft;
    struct entry *entries = alloc_zero(count, sizeof(*entries));
    struct parts *parts = alloc_zero(count, sizeof(*parts));
    struct resolver_request request = {.dynamic = pass->section->kind == SECTION_DYNAMIC};
    size_t turn = --pass->turns[lines->placement.kind];
    bool skipped = false;

    for (size_t i = 0; i < count; i++) {
        entries[i].line = &lines[i];
        resolve(draft, &entries[i], request, turn, &parts[i]);
        skipped |= pass->claims && apply_claims(pass, &parts[i]);
    }
    for (size_t i = 0; i < count && !skipped; i++)
        name_entry(draft, &entries[i], &parts[i]);
    char *why = skipped ? NULL : admit(draft, entries, parts, count);
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].why)
            entries[i].why = text_copy(why);
        if (!skipped && entries[i].why)
            refuse(draft, &entries[i]);
        else if (!skipped)
            extend(draft, entries[i].series, &parts[i]);
        resolution_clear(&entries[i].resolution);
        free(entries[i].why);
        free(parts[i].at);
    }
    free(why);
    free(parts);
    free(entries);
}

static size_t line_size(const struct config_section *section, size_t at)
{
    const struct config_event *events = section->events.at;
    size_t end = at + 1;

    while (events[at].group && end < section->events.count && events[end].group == events[at].group)
        end++;
    return end - at;
}

bool lines_add(struct draft *draft, const struct config_section *section,
               struct core_claims *claims)
{
    struct pass pass = {.draft = draft,
                        .section = section,
                        .claims = claims,
                        .earlier_claims = claims ? claims->taken.count : 0};

    /* The stock agent hands out round-robin CPUs from the last line up. */
    for (size_t at = 0; at < section->events.count; at += line_size(section, at))
        pass.turns[section->events.at[at].placement.kind]++;
    for (size_t at = 0; at < section->events.count; at += line_size(section, at))
        add_line(&pass, &section->events.at[at], line_size(section, at));
    return pass.skipped;
}

void lines_add_alias(struct draft *draft, const struct config_event *line)
{
    struct entry entry = {.line = line};
    struct parts parts = {0};

    resolve(draft, &entry, (struct resolver_request){.unfiltered = true, .quick = true}, 0, &parts);
    if (!entry.why)
        entry.why = draft_admit(draft, &parts);
    if (!entry.why) {
        char *name = name_of(draft, &entry);
        struct series *series = names_find(&draft->names[SERIES_EVENT], name);

        if (!series) {
            series = new_series(draft, &entry, text_copy(name));
            series->from_set = true;
            entry.why = draft_claim(draft, series);
        }
        if (entry.why)
            draft_withdraw(draft);
        else if (series->from_set && !series->shared == !pmu_is_shared(parts.at->encoding.pmu))
            extend(draft, series, &parts);
        free(name);
    }
    resolution_clear(&entry.resolution);
    free(entry.why);
    free(parts.at);
}

void lines_add_dynamic_names(struct draft *draft)
{
    struct planner *planner = draft->planner;
    struct strings spellings = {0};

    resolver_dynamic_names(planner->plan->resolver, &spellings);
    array_each (spelling, &spellings) {
        char *name = names_from_text(*spelling, planner->options->compatible_names);
        struct series *series = draft_series(draft, SERIES_EVENT, name, (struct place){"sysfs", 0});
        char *pmu_name = text_copy_n(*spelling, strcspn(*spelling, "."));

        series->spelling = planner_own(planner, text_copy(*spelling));
        series->pmu = machine_pmu(planner->machine, pmu_name);
        series->shared = series->pmu && pmu_is_shared(series->pmu);
        char *why = draft_claim(draft, series);
        if (why)
            draft_withdraw(draft);
        free(why);
        free(pmu_name);
    }
    strings_clear(&spellings);
}
