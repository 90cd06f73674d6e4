#include "event/resolver.h"

#include "event/energy.h"
#include "event/exported.h"
#include "event/generic.h"
#include "event/named.h"
#include "event/tracepoint.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

struct resolver {
    const struct machine *machine;
    struct named *named;
    struct vendor *vendor;
    struct tracepoints tracepoints;
    unsigned failures; /* for which suggestions were sought */
};

struct resolver *resolver_new(const struct machine *machine, const struct strings *tables)
{
    struct resolver *resolver = alloc_zero(1, sizeof(*resolver));

    resolver->machine = machine;
    resolver->named = named_new(machine, tables ? tables : &(struct strings){0});
    resolver->vendor = vendor_new(machine);
    return resolver;
}

void resolver_free(struct resolver *resolver)
{
    if (!resolver)
        return;
    named_free(resolver->named);
    vendor_free(resolver->vendor);
    tracepoints_clear(&resolver->tracepoints);
    free(resolver);
}

void resolver_recode(struct resolver *resolver, const char *event, uint64_t code, bool refuse)
{
    named_recode(resolver->named, event, code, refuse);
}

void resolver_add_vendor(struct resolver *resolver, const char *path, struct place where,
                         struct diags *diags)
{
    vendor_add(resolver->vendor, path, where, diags);
}

void resolution_clear(struct resolution *resolution)
{
    free(resolution->encodings.at);
    free(resolution->unit);
    free(resolution->suffix);
    free(resolution->description);
    free(resolution->why);
    *resolution = (struct resolution){0};
}

/* Drops what an attempt left, but for its cause, which is returned for the caller to free. */
static char *start_over(struct resolution *resolution)
{
    char *why = resolution->why;

    resolution->why = NULL;
    resolution_clear(resolution);
    resolution->scale = 1;
    return why;
}

static bool suggest(struct resolver *resolver, struct query *query, const char *text)
{
    char *head = text_copy_n(text, strcspn(text, ":."));
    struct nearest whole = {.wrong = text};
    struct nearest event = {.wrong = head};

    /* These names hold a colon or a dot, while for the rest it starts a mask or a modifier. */
    vendor_suggest(resolver->vendor, &whole);
    energy_suggest(&whole);
    if (strpbrk(text, ":."))
        tracepoint_suggest(&resolver->tracepoints, &whole);
    generic_suggest(&event);
    named_suggest(resolver->named, &event);
    exported_suggest(resolver->machine, strchr(text, '.') ? &whole : &event);

    bool prefer_whole =
        whole.names[0] && (!event.names[0] || whole.distances[0] < event.distances[0]);
    bool any = query_suggest(query, prefer_whole ? &whole : &event);
    free(nearest_finish(prefer_whole ? &event : &whole));
    free(head);
    return any;
}

/* TABLE:EVENT would otherwise be taken for a tracepoint. */
static bool lacks_a_colon(const struct resolver *resolver, const char *text)
{
    size_t length = strcspn(text, ":");
    char *head = text_copy_n(text, length);
    bool is_table = strcasecmp(head, "perf") == 0 ||
                    (tables_find(named_tables(resolver->named), head) && !energy_is_table(head));

    free(head);
    return is_table && text[length] && text[length + 1] != ':';
}

static int explain_unknown(struct resolver *resolver, struct query *query, const char *text)
{
    const struct table *model = tables_model(named_tables(resolver->named));
    const char *typed = query->request->spelling;
    int error = exported_explain_dotted(query, text);

    if (error != QUERY_PASS)
        return error;
    if (lacks_a_colon(resolver, typed))
        return query_fail(query, -ENOENT, "no event '%s'; did you mean '%.*s:%s'?", typed,
                          (int)strcspn(typed, ":"), typed, strchr(typed, ':'));
    if (strpbrk(text, "*?["))
        return query_fail(query, -ENOENT,
                          "no event '%s'; wildcards work only in a PMU's name, so write a line for "
                          "each event that pmdaperfevent --list shows for the pattern",
                          text);
    error = tracepoint_explain(&resolver->tracepoints, query, text);
    if (error == QUERY_PASS && model && model->first_event < 0)
        error = named_refuse_absent(query, model, text);
    if (error == QUERY_PASS)
        error = query_fail(query, -ENOENT, "no event '%s'", typed);
    if (!query->suggest || suggest(resolver, query, text) || error != -ENOENT)
        return error;
    if (!machine_core_pmu_count(resolver->machine))
        text_append(&query->resolution->why, "; if it is a hardware event, %s",
                    machine_why_no_pmu(resolver->machine));
    else if (!model)
        text_append(&query->resolution->why,
                    "; libpfm has no table for this CPU, so use a name that pmdaperfevent --list "
                    "shows, cpu/event=0x.../ or a vendor file");
    else
        text_append(&query->resolution->why, "; pmdaperfevent --list shows those that there are");
    return error;
}

/* What libpfm's table `perf` holds. */
static int resolve_kernel(struct resolver *resolver, struct query *query, const char *text)
{
    int error = generic_resolve(query, text);

    if (error == QUERY_PASS)
        error = exported_resolve_bare(query, text);
    if (error == QUERY_PASS)
        error = tracepoint_resolve(&resolver->tracepoints, query, text);
    return error;
}

static int resolve_in_table(struct resolver *resolver, struct query *query, const char *table,
                            const char *text)
{
    int error;

    if (strcasecmp(table, "perf") == 0)
        error = resolve_kernel(resolver, query, text);
    else if (strcasecmp(table, "perf_raw") == 0)
        error = generic_resolve_raw(query, text);
    else if (energy_is_table(table))
        error = energy_resolve(query, text);
    else
        return named_resolve_in(resolver->named, query, table, text);
    return error == QUERY_PASS ? explain_unknown(resolver, query, text) : error;
}

/*
 * libpfm and the vendors share many names. A vendor's file decides for its own spelling,
 * EVENT.MASK, and libpfm for EVENT:MASK. Each stands in where the other fails.
 */
static int resolve_model(struct resolver *resolver, struct query *query, const char *text)
{
    char *dotted = text_copy(text);
    char *colon = strchr(dotted, ':');
    char *why = NULL;
    int error = QUERY_PASS;

    if (colon)
        *colon = '.';
    for (int turn = 0; turn < (colon ? 3 : 2) && error; turn++) {
        int outcome = turn == 1 ? named_resolve(resolver->named, query, text)
                                : vendor_resolve(resolver->vendor, query, turn ? dotted : text);

        if (outcome == QUERY_PASS)
            continue;
        /* If the vendor has EVENT.MASK, that libpfm lacks the mask is not what is wrong. */
        if (outcome == -ENOENT && why && memchr(text, '.', strcspn(text, ":"))) {
            free(start_over(query->resolution));
            continue;
        }
        error = outcome;
        free(why);
        why = error ? start_over(query->resolution) : NULL;
    }
    query->resolution->why = why;
    free(dotted);
    return error;
}

static int resolve_name(struct resolver *resolver, struct query *query, const char *text)
{
    const char *colons = strstr(text, "::");
    int error;

    if (colons) {
        char *table = text_copy_n(text, (size_t)(colons - text));

        error = resolve_in_table(resolver, query, table, colons + 2);
        free(table);
        return error;
    }
    error = generic_resolve(query, text);
    if (error == QUERY_PASS)
        error = energy_resolve(query, text);
    if (error == QUERY_PASS)
        error = resolve_model(resolver, query, text);
    if (error == QUERY_PASS)
        error = generic_resolve_raw(query, text);
    if (error == QUERY_PASS)
        error = resolve_kernel(resolver, query, text);
    return error == QUERY_PASS ? explain_unknown(resolver, query, text) : error;
}

static int resolve(struct resolver *resolver, struct query *query, const char *text)
{
    const struct strings *parameters = query->request->parameters;
    bool raw = query_after(text, "RAW:") && text[strlen("RAW:")] != ':';
    int error = raw ? generic_resolve_raw(query, text)
                    : exported_resolve_slashed(resolver->vendor, query, text);

    if (error == QUERY_PASS)
        error = exported_resolve_dotted(query, text);
    if (error != QUERY_PASS)
        return error;
    free(start_over(query->resolution));
    error = resolve_name(resolver, query, text);
    if (!error && parameters && parameters->count)
        return query_fail(query, -EINVAL, "'%s' takes no parameter such as %s", text,
                          parameters->at[0]);
    return error;
}

int resolver_resolve(struct resolver *resolver, const struct resolver_request *request,
                     struct resolution *resolution)
{
    struct query query = {
        .machine = resolver->machine,
        .request = request,
        .resolution = resolution,
        .suggest = !request->quick && resolver->failures < SUGGESTION_LIMIT,
    };

    *resolution = (struct resolution){.scale = 1};
    int error = resolve(resolver, &query, request->spelling);
    if (error) {
        char *why = start_over(resolution);

        resolution->why = why;
        resolver->failures += query.suggest;
    } else {
        free(resolution->why);
        resolution->why = NULL;
    }
    return error;
}

void resolver_tables(const struct resolver *resolver, struct strings *usable,
                     struct strings *unusable)
{
    array_each (table, &named_tables(resolver->named)->used)
        strings_add(table->pmu ? usable : unusable, table->name);
    strings_add(usable, "perf");
    strings_add(machine_core_pmu_count(resolver->machine) ? usable : unusable, "perf_raw");
}

bool resolver_knows_table(const struct resolver *resolver, const char *name)
{
    return strings_have(&named_tables(resolver->named)->held, name);
}

const char *resolver_model_table(const struct resolver *resolver)
{
    const struct table *model = tables_model(named_tables(resolver->named));

    return model ? model->name : NULL;
}

void resolver_dynamic_names(const struct resolver *resolver, struct strings *spellings)
{
    array_each (pmu, &resolver->machine->pmus)
        if (pmu->class != PMU_POWERCAP)
            array_each (event, &pmu->events)
                array_add(spellings, text_format("%s.%s", pmu->name, event->name));
    generic_dynamic_names(spellings);
}

void catalog_walk(const struct resolver *resolver, const struct catalog_visitor *visitor)
{
    generic_walk(resolver->machine, visitor);
    exported_walk(resolver->machine, visitor);
    energy_walk(resolver->machine, visitor);
    named_walk(resolver->named, visitor);
    vendor_walk(resolver->vendor, visitor);
    tracepoint_walk(resolver->machine, visitor);
}
