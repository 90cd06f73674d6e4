#include "event/tracepoint.h"

#include "event/filter.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

static const char *const roots[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};

/* Names become parts of a path, so they hold neither '/' nor '.'. */
static size_t name_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
        length++;
    return length;
}

/* The length of the system:name that starts the text, or 0. */
static size_t pair_length(const char *text)
{
    size_t system = name_length(text);
    size_t name =
        system && text[system] && strchr(":.", text[system]) ? name_length(text + system + 1) : 0;

    return name && strchr(":.", text[system + 1 + name]) ? system + 1 + name : 0;
}

static char *pair_copy(const char *text)
{
    char *pair = text_copy_n(text, pair_length(text));

    pair[name_length(pair)] = ':';
    return pair;
}

static bool read_id(const struct sysfs *sysfs, const char *pair, uint64_t *id)
{
    int system = (int)name_length(pair);
    bool found = false;

    for (size_t i = 0; i < COUNT_OF(roots) && !found; i++) {
        char *text =
            sysfs_read(sysfs, "%s/events/%.*s/%s/id", roots[i], system, pair, pair + system + 1);

        found = text && text_to_u64(text, id);
        free(text);
    }
    return found;
}

/* A machine file has no available_events, but may model a few tracepoints. */
static int list_modelled(const struct sysfs *sysfs, struct strings *names)
{
    struct strings systems = {0};

    sysfs_list(sysfs, &systems, "%s/events", roots[0]);
    array_each (system, &systems) {
        struct strings events = {0};

        sysfs_list(sysfs, &events, "%s/events/%s", roots[0], *system);
        array_each (event, &events)
            array_add(names, text_format("%s:%s", *system, *event));
        strings_clear(&events);
    }
    strings_clear(&systems);
    return names->count ? 0 : -ENOTSUP;
}

static int list_live(const struct sysfs *sysfs, struct strings *names)
{
    int error = -ENODEV;

    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        char *text = sysfs_read(sysfs, "%s/available_events", roots[i]);

        if (text) {
            strings_split(names, text, "\n");
            free(text);
            return 0;
        }
        if (errno == EACCES || errno == EPERM)
            error = -EACCES;
    }
    return error;
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static void read_list(struct tracepoints *tracepoints, const struct sysfs *sysfs)
{
    struct strings *names = &tracepoints->names;

    if (tracepoints->read)
        return;
    tracepoints->read = true;
    tracepoints->error =
        sysfs_is_live(sysfs) ? list_live(sysfs, names) : list_modelled(sysfs, names);
    if (names->count)
        qsort(names->at, names->count, sizeof(char *), compare_names);
}

void tracepoints_clear(struct tracepoints *tracepoints)
{
    strings_clear(&tracepoints->names);
    *tracepoints = (struct tracepoints){0};
}

static const char *why_no_list(int error)
{
    if (error == -ENOTSUP)
        return "tracepoints cannot be resolved away from the captured machine";
    if (error == -EACCES)
        return "only root can look up tracepoints here, as the agent does; run this as root";
    return "tracepoints need tracefs; run: mount -t tracefs tracefs /sys/kernel/tracing";
}

static bool find_id(struct tracepoints *tracepoints, const struct sysfs *sysfs, const char *pair,
                    uint64_t *id)
{
    const struct strings *names = &tracepoints->names;

    /* The list leaves out a few, such as ftrace:print. It spares EVENT:MASK the search. */
    if ((!tracepoints->read || islower((unsigned char)*pair)) && read_id(sysfs, pair, id))
        return true;
    read_list(tracepoints, sysfs);
    char **name = names->count
                      ? bsearch(&pair, names->at, names->count, sizeof(char *), compare_names)
                      : NULL;
    return name && (read_id(sysfs, pair, id) || read_id(sysfs, *name, id));
}

int tracepoint_resolve(struct tracepoints *tracepoints, struct query *query, const char *text)
{
    const struct pmu *pmu = machine_pmu(query->machine, "tracepoint");
    size_t length = pair_length(text);
    uint64_t config[4] = {0};
    struct filter filter;

    if (!length || !pmu)
        return QUERY_PASS;
    char *pair = pair_copy(text);
    bool found = find_id(tracepoints, query->machine->sysfs, pair, config);
    if (found)
        query->resolution->description = text_format("Hits of the tracepoint %s", pair);
    free(pair);
    if (!found)
        return QUERY_PASS;
    query_add(query, pmu, config, 0);
    int error = filter_parse(query, text + length, &filter);
    return error ? error : filter_apply(query, &filter, FILTER_STOCK);
}

/* Systems are in lower case, and a name of one or two letters is more likely a modifier. */
static bool looks_like_tracepoint(const char *text)
{
    size_t system = name_length(text);

    for (size_t i = 0; i < system; i++)
        if (isupper((unsigned char)text[i]))
            return false;
    return pair_length(text) > system + 3 && text[system] == ':';
}

int tracepoint_explain(struct tracepoints *tracepoints, struct query *query, const char *text)
{
    if (!looks_like_tracepoint(text))
        return QUERY_PASS;
    if (!machine_pmu(query->machine, "tracepoint"))
        return query_fail(query, -ENODEV, "no event '%s', and the kernel has no tracepoints", text);
    read_list(tracepoints, query->machine->sysfs);
    if (!tracepoints->error)
        return query_fail(query, -ENOENT, "no event or tracepoint '%s'", text);
    return query_fail(query, tracepoints->error == -ENODEV ? -ENODEV : -ENOTSUP,
                      "cannot look up '%s': %s", text, why_no_list(tracepoints->error));
}

void tracepoint_suggest(const struct tracepoints *tracepoints, struct nearest *nearest)
{
    array_each (name, &tracepoints->names)
        nearest_offer(nearest, *name);
}

void tracepoint_walk(const struct machine *machine, const struct catalog_visitor *visitor)
{
    struct tracepoints tracepoints = {0};
    struct catalog_source source = {"tracepoint", "the kernel's tracepoints", NULL};

    if (!machine_pmu(machine, "tracepoint"))
        return;
    read_list(&tracepoints, machine->sysfs);
    if (tracepoints.error)
        source.why_not = why_no_list(tracepoints.error);
    visitor->source(visitor->context, &source);
    array_each (name, &tracepoints.names)
        visitor->event(visitor->context, &(struct catalog_event){.spelling = *name});
    tracepoints_clear(&tracepoints);
}
