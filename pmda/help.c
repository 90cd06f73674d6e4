#include "pmda/help.h"

#include <string.h>

enum {
    COLUMNS = 76
};

/* What the series counts, in full. */
static char *describe(const struct binding *binding)
{
    const struct series *series = binding->series;

    if (!series)
        return text_format("%s, which is no longer configured.", binding->id->name);
    if (series->kind == SERIES_PORTABLE)
        return text_copy(series->metric->help);
    if (series->kind == SERIES_DERIVED) {
        char *formula = series_formula(series);
        char *text = text_format("Weighted sum of events: %s", formula);

        free(formula);
        return text;
    }
    if (series->description && *series->description)
        return text_format("%s: %s", series->spelling, series->description);
    return text_format("Event %s", series->spelling);
}

char *help_one_line(struct leaf leaf)
{
    const struct series *series = leaf.binding ? leaf.binding->series : NULL;
    char *line;

    if (!leaf.binding)
        return text_copy(leaf.metric->summary);
    if (series && leaf.metric->summary) {
        line = text_format("%s: %s", leaf.metric->summary, series->spelling);
    } else {
        line = describe(leaf.binding);
        char *stop = strstr(diag_one_line(line), ". ");
        if (!stop && *line && line[strlen(line) - 1] == '.')
            stop = &line[strlen(line) - 1];
        if (stop)
            *stop = '\0';
    }
    /* pmproxy copies this line into /metrics, where a backslash would start an escape. */
    for (char *slash = line; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return diag_one_line(line);
}

/* Appends a paragraph, broken into lines at its blanks, and frees it. */
static void add_paragraph(char **text, char *paragraph)
{
    char *line = diag_one_line(paragraph);
    char *blank = NULL;

    for (char *at = line; *at; at++) {
        if (*at == ' ')
            blank = at;
        if (at - line >= COLUMNS && blank) {
            *blank = '\n';
            line = blank + 1;
            blank = NULL;
        }
    }
    text_append(text, "%s%s", *text ? "\n\n" : "", paragraph);
    free(paragraph);
}

static char *describe_source(const struct series *series)
{
    if (series->terms.count) {
        char *formula = series_formula(series);
        char *text =
            text_format("On this machine it comes from %s, on PMU %s.", formula, series->pmu->name);

        free(formula);
        return text;
    }
    if (series->refusal)
        return text_format("It has no values here: %s.", series->refusal);
    if (series->kind == SERIES_PORTABLE)
        return text_copy("No set that is in use gives it on this machine, so it has no values. "
                         "perfevent.status.config.messages says what those sets leave out and why, "
                         "and pmdaperfevent --list shows the others.");
    return text_copy("No line of the configuration asks for it, so it has no values.");
}

/* In a cgroup, the series of the first section that counts it. */
static const struct series *source_of(const struct exports *exports, struct leaf leaf)
{
    const struct series **in_cgroups = leaf.binding->in_cgroups;

    if (leaf_indom(leaf) != INDOM_CGROUP)
        return leaf.binding->series;
    for (size_t i = 0; in_cgroups && i < exports->agent->plan->cgroups.count; i++)
        if (in_cgroups[i])
            return in_cgroups[i];
    return NULL;
}

char *help_text(const struct exports *exports, struct leaf leaf)
{
    const struct metric *metric = leaf.metric;
    char *text = NULL;

    add_paragraph(&text,
                  leaf.binding ? describe(leaf.binding) : text_format("%s.", metric->summary));
    if (metric->help)
        add_paragraph(&text, text_copy(metric->help));

    const struct series *series = leaf.binding ? source_of(exports, leaf) : NULL;
    if (series)
        add_paragraph(&text, describe_source(series));
    if (series && series->kind == SERIES_EVENT && series->unit_name &&
        metric->shaped & SHAPED_UNITS)
        add_paragraph(&text, text_format("Its unit is %s.", series->unit_name));
    return text;
}
