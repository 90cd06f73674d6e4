#include "event/exported.h"

#include "event/boxes.h"
#include "event/energy.h"
#include "event/filter.h"
#include "event/generic.h"
#include "event/terms.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* A spelling, taken apart. */
struct parts {
    char *pmu;
    struct strings terms; /* as typed, the event's name among them */
    bool dotted;
    const struct vendor *vendor; /* or NULL */
};

/* hv_24x7's domains from this one up are virtual CPUs, which belong to a partition. */
enum {
    DOMAIN_CORE = 2,
    DOMAIN_VIRTUAL_CPU = 3,
};

static int fold(char c)
{
    return c == '-' ? '_' : tolower((unsigned char)c);
}

static bool alike(const char *a, const char *b)
{
    while (*a && fold(*a) == fold(*b))
        a++, b++;
    return !*a && !*b;
}

/* By its exact name, or in another letter case or its metric's spelling if only one fits. */
static const struct pmu_event *find_event(const struct pmu *pmu, const char *name)
{
    const struct pmu_event *found = pmu_event(pmu, name);

    if (found)
        return found;
    array_each (event, &pmu->events) {
        if (!alike(event->name, name))
            continue;
        if (found)
            return NULL;
        found = event;
    }
    return found;
}

static const struct pmu_event *find_event_or_alias(const struct pmu *pmu, const char *name)
{
    const struct pmu_event *event = find_event(pmu, name);
    const char *other = !event && pmu->class == PMU_CORE ? generic_sysfs_name(name) : NULL;

    return other ? find_event(pmu, other) : event;
}

static size_t key_length(const char *term)
{
    return strcspn(term, "=");
}

/* The first term in the list that sets the same field as `term`, or NULL. */
static char *const *find_term(const struct strings *terms, const char *term)
{
    size_t length = key_length(term);

    for (size_t i = 0; terms && i < terms->count; i++)
        if (key_length(terms->at[i]) == length && strncasecmp(terms->at[i], term, length) == 0)
            return &terms->at[i];
    return NULL;
}

static bool term_value(const char *term, uint64_t *value)
{
    return term[key_length(term)] && text_to_u64(term + key_length(term) + 1, value);
}

static bool is_open(const char *term)
{
    return strcmp(term + key_length(term), "=?") == 0;
}

/* The stock agent's addition to a metric's name: each parameter, in the order of the terms. */
static char *name_suffix(const struct strings *terms, const struct strings *parameters)
{
    char *const *domain_term = find_term(parameters, "domain");
    uint64_t domain = 0;
    char *suffix = NULL;

    if (domain_term || (domain_term = find_term(terms, "domain")))
        term_value(*domain_term, &domain);
    array_each (term, terms) {
        char *const *parameter = find_term(parameters, *term);
        uint64_t value;
        uint64_t fixed;

        if (!parameter || !term_value(*parameter, &value) ||
            (term_value(*term, &fixed) && fixed == value))
            continue;
        if (!text_starts(*term, "lpar=") || (domain >= DOMAIN_VIRTUAL_CPU && value))
            text_append(&suffix, "_%.*s_%" PRIu64, (int)key_length(*term), *term, value);
    }
    return suffix;
}

static int set_event_terms(struct query *query, const struct parts *parts, const struct pmu *pmu,
                           const struct pmu_event *event, struct fields *fields)
{
    const struct strings *parameters = query->request->parameters;
    struct strings terms = {0};
    int error = 0;

    strings_split(&terms, event->terms, ", ");
    for (size_t i = 0; parameters && i < parameters->count && !error; i++)
        if (!find_term(&terms, parameters->at[i]))
            error = query_fail(query, -EINVAL, "%s has no parameter '%.*s'; it is defined as %s",
                               event->name, (int)key_length(parameters->at[i]), parameters->at[i],
                               event->terms);
    for (size_t i = 0; i < terms.count && !error; i++) {
        const char *term = terms.at[i];
        int length = (int)key_length(term);

        if (!is_open(term))
            error = terms_set_text(query, pmu, term, fields);
        else if (!find_term(&parts->terms, term) && !find_term(parameters, term))
            error = query_fail(query, -EINVAL, "%s needs a value for '%.*s'; add %.*s%s",
                               event->name, length, term, length, term,
                               parts->dotted ? ":N after it" : "=N to its terms");
    }
    if (!query->resolution->suffix)
        query->resolution->suffix = name_suffix(&terms, parameters);
    strings_clear(&terms);
    return error;
}

static int take_event(struct query *query, const struct parts *parts, const struct pmu *pmu,
                      const struct pmu_event *event, struct fields *fields)
{
    struct resolution *resolution = query->resolution;

    if (resolution->encodings.count && resolution->sysfs_scale != event->scale)
        return query_fail(query, -EINVAL, "the PMUs of '%s' scale %s differently; name each",
                          parts->pmu, event->name);
    resolution->sysfs_scale = event->scale;
    if (!parts->dotted && !resolution->encodings.count) {
        resolution->scale = event->scale != 0 ? event->scale : 1;
        resolution->real = event->scale != 0 || event->unit;
        resolution->level = event->snapshot;
        free(resolution->unit);
        resolution->unit = text_copy(event->unit);
    }
    return set_event_terms(query, parts, pmu, event, fields);
}

/* Fills in the event that a term names, or passes if it names none. */
static int take_name(struct query *query, const struct parts *parts, const struct pmu *pmu,
                     const char *name, struct fields *fields)
{
    const struct pmu_event *event = find_event_or_alias(pmu, name);
    const char *description;
    char *end;

    if (event)
        return take_event(query, parts, pmu, event, fields);
    if (pmu->class == PMU_SOFTWARE && (description = generic_software(name, fields->config))) {
        free(query->resolution->description);
        query->resolution->description = text_copy(description);
        return 0;
    }
    if (parts->dotted || terms_format(pmu, name))
        return QUERY_PASS;
    if (name[0] == 'r' && isxdigit((unsigned char)name[1])) {
        errno = 0;
        uint64_t code = strtoull(name + 1, &end, 16);
        if (!*end && !errno)
            return terms_set(query, pmu, "config", code, fields);
    }
    return parts->vendor ? vendor_fields(parts->vendor, query, pmu, name, fields) : QUERY_PASS;
}

static int refuse_name(struct query *query, const struct parts *parts, const struct pmu *pmu,
                       const char *name)
{
    struct nearest nearest = {.wrong = name};

    query_fail(query, -ENOENT, "no event '%s' on %s", name, pmu->name);
    if (!query->suggest)
        return -ENOENT;
    char *prefix = text_format("%s%c", parts->pmu, parts->dotted ? '.' : '/');
    const char *suffix = parts->dotted ? "" : "/";
    array_each (event, &pmu->events) {
        char *spelling = text_format("%s%s%s", prefix, event->name, suffix);

        nearest_offer_as(&nearest, event->name, spelling);
        free(spelling);
    }
    if (pmu->class == PMU_SOFTWARE)
        generic_suggest_software(&nearest, prefix, suffix);
    if (!parts->dotted)
        array_each (format, &pmu->formats)
            nearest_offer(&nearest, format->name);
    if (parts->vendor)
        vendor_suggest(parts->vendor, &nearest);
    if (!query_suggest(query, &nearest))
        text_append(&query->resolution->why, "; pmdaperfevent --list %s shows its events",
                    pmu->kind);
    free(prefix);
    return -ENOENT;
}

static int take_term(struct query *query, const struct parts *parts, const struct pmu *pmu,
                     char *const *term, struct fields *fields)
{
    size_t length = key_length(*term);

    if (!(*term)[length] && (parts->dotted || !terms_format(pmu, *term)))
        return refuse_name(query, parts, pmu, *term);
    /* 'perf list --details' gives each event a period, which changes no count. */
    if (query_word_is(*term, length, "name") || query_word_is(*term, length, "period") ||
        query_word_is(*term, length, "freq"))
        return 0;
    if (find_term(&parts->terms, *term) != term || find_term(query->request->parameters, *term))
        return query_fail(query, -EINVAL, "the term '%.*s' is given twice", (int)length, *term);
    return terms_set_text(query, pmu, *term, fields);
}

/* What the user wrote overrides what the named event sets, in whichever order they come. */
static int add_on(struct query *query, const struct parts *parts, const struct pmu *pmu)
{
    const struct strings *parameters = query->request->parameters;
    const char *named = NULL;
    struct fields event = {0};
    struct fields written = {0};
    int error = 0;

    array_each (term, &parts->terms) {
        error = strchr(*term, '=') ? QUERY_PASS : take_name(query, parts, pmu, *term, &event);
        if (!error && named)
            return query_fail(query, -EINVAL, "'%s' and '%s' are both events; give each a line",
                              named, *term);
        if (!error)
            named = *term;
        else if (error == QUERY_PASS)
            error = take_term(query, parts, pmu, term, &written);
        if (error)
            return error;
    }
    if (!named && !written.covered[0] && !written.covered[1] && !written.covered[2] &&
        !written.covered[3])
        return query_fail(query, -EINVAL, "name an event or give terms, as in %s/event=0x1/",
                          parts->pmu);
    for (size_t i = 0; parameters && i < parameters->count && !error; i++)
        error = terms_set_text(query, pmu, parameters->at[i], &written);
    terms_override(&event, &written);
    if (!error)
        query_add(query, pmu, event.config, 0);
    return error;
}

static int add_parts(struct query *query, const struct parts *parts)
{
    struct boxes boxes = {0};
    int error = 0;

    boxes_find(query->machine, parts->pmu, &boxes);
    if (!boxes.count)
        error = boxes_explain(query, parts->pmu);
    else if (boxes.at[0]->class == PMU_POWERCAP)
        error = energy_resolve_powercap(query, parts->terms.count == 1 ? parts->terms.at[0] : "");
    else
        for (size_t i = 0; i < boxes.count && !error; i++)
            error = add_on(query, parts, boxes.at[i]);
    free(boxes.at);
    return error;
}

static void parts_clear(struct parts *parts)
{
    free(parts->pmu);
    strings_clear(&parts->terms);
}

int exported_resolve_slashed(const struct vendor *vendor, struct query *query, const char *text)
{
    const char *open = strchr(text, '/');
    const char *close = open ? strchr(open + 1, '/') : NULL;
    struct filter filter;

    if (!open)
        return QUERY_PASS;
    if (!close || open == text || strchr(close + 1, '/'))
        return query_fail(query, -EINVAL,
                          "an event with slashes has the form pmu/event/ or pmu/term=1,term=2/");
    struct parts parts = {.pmu = text_copy_n(text, (size_t)(open - text)), .vendor = vendor};
    char *terms = text_copy_n(open + 1, (size_t)(close - open - 1));
    strings_split(&parts.terms, terms, ", \t");
    free(terms);
    int error = filter_parse(query, close + 1, &filter);
    if (!error)
        error = add_parts(query, &parts);
    parts_clear(&parts);
    return error ? error : filter_apply(query, &filter, 0);
}

static int add_dotted(struct query *query, const char *text)
{
    size_t dot = strcspn(text, ".");
    const char *name = text + dot + 1;
    struct parts parts = {.pmu = text_copy_n(text, dot), .dotted = true};
    struct filter filter;

    array_add(&parts.terms, text_copy_n(name, strcspn(name, ":")));
    int error = add_parts(query, &parts);
    parts_clear(&parts);
    if (!error)
        error = filter_parse(query, name + strcspn(name, ":"), &filter);
    return error ? error : filter_apply(query, &filter, 0);
}

static bool is_dotted(const char *text)
{
    return text[strcspn(text, ".:")] == '.' && !memchr(text, '=', strcspn(text, ":"));
}

static bool starts_with_pmu(const struct machine *machine, const char *text)
{
    char *name = text_copy_n(text, strcspn(text, "."));
    struct boxes boxes = {0};

    boxes_find(machine, name, &boxes);
    free(boxes.at);
    bool found = boxes.count || strcasecmp(name, "cpu") == 0;
    free(name);
    return found;
}

int exported_resolve_dotted(struct query *query, const char *text)
{
    struct query quiet = *query;

    if (!is_dotted(text) || !starts_with_pmu(query->machine, text))
        return QUERY_PASS;
    /* Some PMUs share their name with a system of tracepoints: power.cpu_idle. */
    quiet.suggest = false;
    int error = add_dotted(&quiet, text);
    return error == -ENOENT ? QUERY_PASS : error;
}

int exported_explain_dotted(struct query *query, const char *text)
{
    if (!is_dotted(text) || !(query->request->dynamic || starts_with_pmu(query->machine, text)))
        return QUERY_PASS;
    return add_dotted(query, text);
}

int exported_resolve_bare(struct query *query, const char *text)
{
    size_t length = strcspn(text, ":.");
    struct parts parts = {.pmu = text_copy("cpu")};
    struct filter filter;
    int error = QUERY_PASS;

    array_add(&parts.terms, text_copy_n(text, length));
    array_each (pmu, &query->machine->pmus)
        if (error >= 0 && pmu->class == PMU_CORE && find_event(pmu, parts.terms.at[0]))
            error = add_on(query, &parts, pmu);
    parts_clear(&parts);
    if (!error)
        error = filter_parse(query, text + length, &filter);
    return error ? error : filter_apply(query, &filter, FILTER_STOCK);
}

/* Gives each open parameter a first value, so that the spelling can be pasted. */
static char *spell(const char *pmu, const struct pmu_event *event)
{
    char *spelling = text_format("%s/%s", pmu, event->name);
    struct strings terms = {0};

    if (strchr(event->terms, '?'))
        strings_split(&terms, event->terms, ", ");
    array_each (term, &terms) {
        int domain = find_term(&terms, "vcpu") ? DOMAIN_VIRTUAL_CPU : DOMAIN_CORE;

        if (is_open(*term))
            text_append(&spelling, ",%.*s=%d", (int)key_length(*term), *term,
                        text_starts(*term, "domain=") ? domain : 0);
    }
    strings_clear(&terms);
    text_append(&spelling, "/");
    return spelling;
}

void exported_suggest(const struct machine *machine, struct nearest *nearest)
{
    array_each (pmu, &machine->pmus) {
        char *name =
            pmu->events.count && pmu->class != PMU_NONE ? boxes_spelling(machine, pmu) : NULL;

        for (size_t i = 0; name && i < pmu->events.count; i++) {
            char *spelling = spell(name, &pmu->events.at[i]);

            nearest_offer_as(nearest, pmu->events.at[i].name, spelling);
            if (strpbrk(nearest->wrong, ".:"))
                nearest_offer(nearest, spelling);
            free(spelling);
        }
        free(name);
    }
}

static void visit_events(const struct pmu *pmu, const char *name,
                         const struct catalog_visitor *visitor)
{
    array_each (event, &pmu->events) {
        char *spelling = spell(name, event);
        char *description =
            text_format("%s%s%s%s", event->terms, event->unit ? "; in " : "",
                        event->unit ? event->unit : "", event->snapshot ? "; a level" : "");

        visitor->event(visitor->context,
                       &(struct catalog_event){.spelling = spelling, .description = description});
        free(description);
        free(spelling);
    }
}

void exported_walk(const struct machine *machine, const struct catalog_visitor *visitor)
{
    array_each (pmu, &machine->pmus) {
        if (pmu->class != PMU_CORE && pmu->class != PMU_PER_CPU && pmu->class != PMU_SHARED)
            continue;
        char *name = boxes_spelling(machine, pmu);
        if (!name)
            continue;
        char *description = text_copy("kernel PMU");
        array_each (format, &pmu->formats)
            text_append(&description, "%s%s", format == pmu->formats.at ? "; terms: " : " ",
                        format->name);
        visitor->source(visitor->context, &(struct catalog_source){name, description, NULL});
        visit_events(pmu, name, visitor);
        free(description);
        free(name);
    }
}
