#include "config/parser.h"

static struct config *load(const char *path, const char *text, const struct file_opener *opener,
                           struct diags *diags)
{
    struct config *builtin = builtin_new(diags);
    struct parser parser = {
        .config = alloc_zero(1, sizeof(struct config)),
        .builtin = builtin,
        .opener = opener,
        .diags = diags,
    };

    if (source_read(&parser, path, text) < 0 || parser.stopped) {
        config_free(parser.config);
        parser.config = NULL;
    } else {
        builtin_merge(parser.config, builtin);
        metrics_check_definitions(&parser);
    }
    config_free(builtin);
    strings_clear(&parser.real_paths);
    return parser.config;
}

struct config *config_load(const char *path, const struct file_opener *opener, struct diags *diags)
{
    return load(path, NULL, opener, diags);
}

struct config *config_parse(const char *path, const char *text, struct diags *diags)
{
    return load(path, text, NULL, diags);
}

void config_free(struct config *config)
{
    if (!config)
        return;
    array_each (section, &config->sections)
        section_clear(section);
    array_each (metric, &config->metrics) {
        free(metric->name);
        free(metric->help);
    }
    free(config->sections.at);
    free(config->metrics.at);
    strings_clear(&config->files);
    strings_clear(&config->patterns);
    free(config);
}
