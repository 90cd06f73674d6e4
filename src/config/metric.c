/* The declarations of portable metrics. */
#include "config/parser.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

const struct config_metric *metric_find(const struct config *config, const char *name)
{
    array_each (metric, &config->metrics)
        if (strcmp(metric->name, name) == 0)
            return metric;
    return NULL;
}

static bool is_metric_name(const char *name)
{
    for (const char *at = name; *at; at++) {
        bool starts_part = at == name || at[-1] == '.';

        if (starts_part ? !isalpha((unsigned char)*at)
                        : !isalnum((unsigned char)*at) && *at != '_' && (*at != '.' || !at[1]))
            return false;
    }
    return strlen(name) <= CONFIG_WORD_BYTES_MAX;
}

static bool is_below(const char *name, const char *parent)
{
    return text_starts(name, parent) && name[strlen(parent)] == '.';
}

/* In PCP's namespace a name is a metric or holds others, never both. */
static int check_nesting(struct reader *reader, const struct config *config, const char *name)
{
    array_each (metric, &config->metrics)
        if (is_below(name, metric->name) || is_below(metric->name, name))
            return reader_error(reader,
                                "'%.80s' and '%.80s' cannot both be metrics, since one "
                                "would hold the other; choose another name",
                                name, metric->name);
    return 0;
}

static int check_name(struct reader *reader, const char *name)
{
    const struct parser *parser = reader->parser;

    if (!is_metric_name(name))
        return reader_error(reader,
                            "'%.80s' cannot name a metric; between dots, use a letter and "
                            "then letters, digits and _",
                            name);
    if (strcmp(name, "events") == 0 || is_below(name, "events"))
        return reader_error(reader, "'events' is kept for perfevent.cgroup.events; choose another "
                                    "name");
    if (parser->builtin && check_nesting(reader, parser->builtin, name) < 0)
        return -EINVAL;
    return check_nesting(reader, parser->config, name);
}

int parse_metric(struct reader *reader, char *text)
{
    static const char *const scopes[] = {"cpu", "socket", NULL};
    static const char *const unit_names[] = {"count", "bytes", "nanoseconds", "joules", NULL};
    static const enum unit units[] = {UNIT_COUNT, UNIT_BYTES, UNIT_NANOSECONDS, UNIT_JOULES};
    struct config *config = reader->parser->config;
    const char *name = word_next(&text);
    const char *scope = word_next(&text);
    const char *unit = word_next(&text);

    if (!*text)
        return reader_error(reader, "expected 'metric NAME SCOPE UNIT HELP', such as "
                                    "'metric loads cpu count Loads retired.'");
    if (word_find(scope, scopes) < 0)
        return reader_unknown(reader, "a scope", scope, scopes);
    if (word_find(unit, unit_names) < 0)
        return reader_unknown(reader, "a unit", unit, unit_names);
    if (metric_find(config, name))
        return 0;
    if (check_name(reader, name) < 0 || reader_spend(reader, BUDGET_METRICS, 1) < 0)
        return -EINVAL;
    array_add(&config->metrics, (struct config_metric){
                                    .where = reader->where,
                                    .name = text_copy(name),
                                    .per_cpu = word_find(scope, scopes) == 0,
                                    .unit = units[word_find(unit, unit_names)],
                                    .help = text_copy(text),
                                });
    return 0;
}

static void refuse_undeclared(struct parser *parser, struct config_formula *formula)
{
    struct nearest nearest = {.wrong = formula->name};

    if (parser->diags->count < DIAG_LIMIT)
        array_each (metric, &parser->config->metrics)
            nearest_offer(&nearest, metric->name);
    char *suggestion = nearest_finish(&nearest);
    diag_error(parser->diags, formula->where, "no metric '%.80s' is declared%s", formula->name,
               *suggestion ? suggestion : "; add a line 'metric NAME SCOPE UNIT HELP'");
    free(suggestion);
    formula->broken = true;
}

void metrics_check_definitions(struct parser *parser)
{
    array_each (section, &parser->config->sections)
        array_each (formula, &section->formulas)
            if (formula->name && !formula->broken && !metric_find(parser->config, formula->name))
                refuse_undeclared(parser, formula);
}
