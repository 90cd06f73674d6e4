#include "event/query.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

int query_fail(struct query *query, int error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *why = text_vformat(format, args);
    va_end(args);
    free(query->resolution->why);
    query->resolution->why = why;
    return error;
}

bool query_suggest(struct query *query, struct nearest *nearest)
{
    char *text = nearest_finish(nearest);
    bool any = query->suggest && *text;

    if (any)
        text_append(&query->resolution->why, "%s", text);
    free(text);
    return any;
}

int query_no_core(struct query *query)
{
    return query_fail(query, -ENODEV, "%s", machine_why_no_pmu(query->machine));
}

struct encoding *query_add(struct query *query, const struct pmu *pmu, const uint64_t config[4],
                           uint32_t exclude)
{
    struct resolution *resolution = query->resolution;
    struct encoding encoding = {
        .pmu = pmu,
        .attr = {.type = pmu->type, .exclude = exclude},
        .code = config[0],
        .has_code = true,
        .only_cpu = -1,
    };

    memcpy(encoding.attr.config, config, sizeof(encoding.attr.config));
    array_add(&resolution->encodings, encoding);
    return &resolution->encodings.at[resolution->encodings.count - 1];
}

const char *query_parameter(const struct query *query, const char *key)
{
    if (!query->request->parameters)
        return NULL;
    array_each (parameter, query->request->parameters) {
        const char *rest = query_after(*parameter, key);

        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}

bool query_word_is(const char *text, size_t length, const char *name)
{
    return strncasecmp(text, name, length) == 0 && !name[length];
}

const char *query_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncasecmp(text, prefix, length) == 0 ? text + length : NULL;
}
