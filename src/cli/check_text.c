/* --check for people: the summary, a table of the plan, and the outcome. */
#include "cli/check.h"

#include "agent/report.h"
#include "cli/outline.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum column {
    COLUMN_METRIC,
    COLUMN_PMU,
    COLUMN_TYPE,
    COLUMN_CONFIG,
    COLUMN_CPUS,
    COLUMN_GROUP,
    COLUMN_TRIAL,
    COLUMN_EVENT,
    COLUMN_COUNT,
};

enum {
    /* A longer cell pushes the rest of its own row along, and no other. */
    WIDTH_MAX = 56,
    LIST_BYTES_MAX = 24,
};

/* A cell may be NULL. */
struct row {
    char *cells[COLUMN_COUNT];
    const char *refusal; /* stands in for all but the metric */
};

struct table {
    struct row *at;
    size_t count;
};

/* A long list keeps its start and its end: "0,8,16...248 (32)". */
static char *short_list(const struct cpuset *set)
{
    char *text = cpuset_format(set);

    if (strlen(text) > LIST_BYTES_MAX) {
        text[LIST_BYTES_MAX / 2] = '\0';
        *(strrchr(text, ',') ?: text) = '\0';
        text_append(&text, "...%d (%zu)", set->at[set->count - 1], set->count);
    }
    return text;
}

static char *config_text(const struct event_attr *attr)
{
    char *text = text_format("0x%" PRIx64, attr->config[0]);

    for (size_t i = 1; i < COUNT_OF(attr->config); i++)
        if (attr->config[i])
            text_append(&text, ",config%zu=0x%" PRIx64, i, attr->config[i]);
    return text;
}

static char *trial_text(const struct trial_result *result, const struct series *series)
{
    if (!result->has_count)
        return text_copy(result->status.state > STATE_MULTIPLEXED ? state_name(result->status.state)
                                                                  : "no value yet");
    char *text = text_format("%.*f", series->real ? 3 : 0, result->count);
    if (result->status.state == STATE_MULTIPLEXED)
        text_append(&text, " (%.0f%%)", 100 * result->status.share);
    return text;
}

static struct row event_row(const struct outline_entry *entry, const struct outline_row *event)
{
    const struct pmu *pmu = event->boxes.at[0];
    /* On a hybrid CPU, lines of different spellings can share a name. */
    const char *spelling = entry->series->spelling && event == entry->rows.at
                               ? entry->series->spelling
                               : event->counter->spelling;

    return (struct row){
        .cells = {
            [COLUMN_PMU] = event->boxes.count == 1
                               ? text_copy(pmu->name)
                               : text_format("%s_* (%zu)", pmu->kind, event->boxes.count),
            [COLUMN_TYPE] = pmu->class == PMU_POWERCAP ? text_copy("-") : short_list(&event->types),
            [COLUMN_CONFIG] = config_text(event->attr),
            [COLUMN_CPUS] = short_list(&event->cpus),
            [COLUMN_GROUP] = short_list(&event->groups),
            [COLUMN_EVENT] = event->weight == 1 ? text_copy(spelling)
                                                : text_format("%g * %s", event->weight, spelling),
        }};
}

static void add_entry(struct table *table, const struct outline_entry *entry,
                      const struct trial_result *results)
{
    size_t first = table->count;

    array_each (event, &entry->rows)
        array_add(table, event_row(entry, event));
    if (!entry->rows.count)
        array_add(table, (struct row){.refusal = entry->series->refusal ?: "it has no CPUs"});
    else if (results)
        table->at[first].cells[COLUMN_TRIAL] =
            trial_text(&results[entry->series->index], entry->series);
    table->at[first].cells[COLUMN_METRIC] = text_copy(entry->metric);
}

static void print_row(const struct row *row, const size_t *widths)
{
    char *line = NULL;

    for (size_t i = 0; i < (row->refusal ? COLUMN_PMU : COLUMN_EVENT); i++)
        if (widths[i])
            text_append(&line, "%-*s  ", (int)widths[i], row->cells[i] ?: "");
    if (row->refusal)
        report_print(stdout, "%sleft out: %s", line, row->refusal);
    else
        report_print(stdout, "%s%s", line, row->cells[COLUMN_EVENT]);
    free(line);
}

static void print_table(const struct outline *outline, const struct trial_result *results)
{
    static const char *const headings[] = {"METRIC", "PMU",   "TYPE",  "CONFIG",
                                           "CPUS",   "GROUP", "TRIAL", "EVENT"};
    size_t widths[COLUMN_COUNT] = {0};
    struct table table = {0};
    struct row heading = {0};

    for (size_t i = 0; i < COLUMN_COUNT; i++)
        heading.cells[i] = i != COLUMN_TRIAL || results ? text_copy(headings[i]) : NULL;
    array_add(&table, heading);
    array_each (entry, &outline->entries)
        add_entry(&table, entry, results);
    array_each (row, &table)
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            if (row->cells[i] && strlen(row->cells[i]) <= WIDTH_MAX)
                widths[i] = MAX(widths[i], strlen(row->cells[i]));
    array_each (row, &table) {
        if (table.count > 1)
            print_row(row, widths);
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            free(row->cells[i]);
    }
    free(table.at);
}

static void print_multiplexing(const struct outline *outline)
{
    char *multiplexed = strings_join(&outline->multiplexed, ", ");
    char *undescribed = strings_join(&outline->undescribed, ", ");

    if (*multiplexed)
        report_print(stdout,
                     "Multiplexing: yes, on %s: there are more events than counters, so "
                     "they take turns and their values are estimates",
                     multiplexed);
    if (*undescribed)
        report_print(stdout,
                     "Multiplexing: unknown on %s: no family file describes the counters, "
                     "so the agent finds out by trying",
                     undescribed);
    if (!*multiplexed && !*undescribed)
        report_print(stdout, "Multiplexing: no");
    free(multiplexed);
    free(undescribed);
}

static void print_layout(const char *title, const struct layout *layout, bool in_cgroup,
                         const struct trial_result *results)
{
    struct outline outline;

    outline_init(&outline, layout, in_cgroup);
    putchar('\n');
    report_print(stdout, "%s: %zu kernel event%s in %zu group%s, %zu descriptor%s", title,
                 layout->counters.count, report_plural(layout->counters.count), outline.groups,
                 report_plural(outline.groups), layout->descriptors,
                 report_plural(layout->descriptors));
    print_table(&outline, results);
    print_multiplexing(&outline);
    outline_clear(&outline);
}

static void print_outcome(const struct check *check)
{
    const struct plan *plan = check->agent->plan;
    const struct trial *trial = &check->trial;

    putchar('\n');
    if (trial->why_not) {
        report_print(stdout, "No trial count: %s", trial->why_not);
    } else {
        report_print(stdout,
                     "Trial count: %.2f s, summed over CPUs; a running agent or another "
                     "tool shares the counters with it",
                     trial->seconds);
        report_states(stdout, check->agent);
    }
    if (check->errors)
        report_print(stdout, "Result: %zu error%s", check->errors, report_plural(check->errors));
    if (trial->failures)
        report_print(stdout, "Result: %zu metric%s did not count in the trial", trial->failures,
                     report_plural(trial->failures));
    if (!check->errors && !trial->failures)
        report_print(stdout, "Result: OK%s",
                     plan->system.counters.count || plan->cgroups.count
                         ? ""
                         : ", but nothing is counted here");
}

void check_print_text(const struct check *check)
{
    const struct plan *plan = check->agent->plan;

    report_summary(stdout, check->agent);
    print_layout("Plan", &plan->system, false, check->trial.results);
    array_each (cgroups, &plan->cgroups) {
        char *paths = strings_join(&cgroups->section->paths, " ");
        char *title = text_format("Plan for each of at most %u cgroups matching %s",
                                  cgroups->section->limit, paths);

        print_layout(title, &cgroups->layout, true, NULL);
        free(title);
        free(paths);
    }
    print_outcome(check);
}
