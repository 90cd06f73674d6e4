/* The facts of conf/families, compiled in so that they hold for a file that includes nothing. */
#include "config/parser.h"

#include <string.h>

static const char *const builtin_lines[] = {
#include "builtin.inc"
    NULL,
};

struct config *builtin_new(struct diags *diags)
{
    struct parser parser = {.config = alloc_zero(1, sizeof(struct config)), .diags = diags};
    struct reader reader = {.parser = &parser, .where = {.file = "(built in)"}};
    struct strings lines = {0};

    for (const char *const *line = builtin_lines; *line; line++)
        strings_add(&lines, *line);
    char *text = strings_join(&lines, "\n");
    statements_parse(&reader, text);
    free(text);
    strings_clear(&lines);
    return parser.config;
}

static bool is_replaced(const struct config_section *family, const struct config *config,
                        size_t own_sections)
{
    for (size_t i = 0; i < own_sections; i++) {
        const struct config_section *section = &config->sections.at[i];

        if (section->kind == SECTION_FAMILY &&
            strcasecmp(section->names.at[0], family->names.at[0]) == 0)
            return true;
    }
    return false;
}

void builtin_merge(struct config *config, struct config *builtin)
{
    size_t own_sections = config->sections.count;

    array_each (section, &builtin->sections) {
        if (section->kind != SECTION_FAMILY || is_replaced(section, config, own_sections))
            continue;
        array_add(&config->sections, *section);
        *section = (struct config_section){0};
    }
    array_each (metric, &builtin->metrics) {
        if (metric_find(config, metric->name))
            continue;
        array_add(&config->metrics, *metric);
        *metric = (struct config_metric){0};
    }
}
