#include "event/vendor.h"

#include "event/boxes.h"
#include "event/filter.h"
#include "event/mapfile.h"
#include "event/vendor_entry.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <strings.h>

enum {
    FILE_LIMIT = 64 << 20,
    /* From arch/arm64/VENDOR/CPU up to arch/arm64, which has the architected events. */
    STANDARD_LEVELS = 3,
};

static const char *const standard_files[] = {"common-and-microarch.json", "recommended.json",
                                             "riscv-sbi-firmware.json"};

/* The PMUs of one Unit. */
struct unit {
    char *pmu;
    struct boxes boxes;
};

struct event {
    char *name;
    char *description;
    char *refusal; /* why it cannot be encoded, or NULL */
    const struct unit *unit;
    uint64_t config[4];
    size_t source; /* in `paths` */
    size_t order;  /* of reading */
};

struct vendor {
    const struct machine *machine;
    struct strings paths;
    ARRAY(struct unit *) units;
    ARRAY(struct event) events; /* sorted by name */
};

/* One path being read. */
struct reading {
    struct vendor *vendor;
    struct place where;
    struct diags *diags;
    const char *file;
    json_t *standard; /* the architected events, read when one is first referred to */
};

struct vendor *vendor_new(const struct machine *machine)
{
    struct vendor *vendor = alloc_zero(1, sizeof(*vendor));

    vendor->machine = machine;
    return vendor;
}

static void event_clear(struct event *event)
{
    free(event->name);
    free(event->description);
    free(event->refusal);
}

void vendor_free(struct vendor *vendor)
{
    if (!vendor)
        return;
    array_each (event, &vendor->events)
        event_clear(event);
    array_each (unit, &vendor->units) {
        free((*unit)->pmu);
        free((*unit)->boxes.at);
        free(*unit);
    }
    free(vendor->events.at);
    free(vendor->units.at);
    strings_clear(&vendor->paths);
    free(vendor);
}

/* Returns 0 or a negative errno. If the text is not JSON, *root is NULL and `problem` says why. */
static int read_json(const char *path, json_t **root, json_error_t *problem)
{
    char *text;
    int error = file_read(path, FILE_LIMIT, NULL, &text, NULL);

    *root = NULL;
    if (error)
        return error;
    const char *after_mark = query_after(text, "\xef\xbb\xbf");
    *root = json_loads(after_mark ? after_mark : text, 0, problem);
    free(text);
    return 0;
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static const json_t *find_standard(struct reading *reading, const char *name)
{
    json_error_t problem;
    json_t *entry;
    size_t at;

    if (!reading->standard) {
        int length = (int)(base_name(reading->file) - reading->file);

        reading->standard = alloc_check(json_array());
        for (size_t i = 0; i < STANDARD_LEVELS * COUNT_OF(standard_files); i++) {
            char *path = text_format("%.*s%.*s%s", length, reading->file,
                                     3 * (int)(i / COUNT_OF(standard_files)), "../../",
                                     standard_files[i % COUNT_OF(standard_files)]);

            read_json(path, &entry, &problem);
            json_array_extend(reading->standard, entry);
            json_decref(entry);
            free(path);
        }
    }
    json_array_foreach(reading->standard, at, entry)
    {
        const char *other = vendor_entry_text(entry, "EventName");

        if (other && strcasecmp(other, name) == 0)
            return entry;
    }
    return NULL;
}

static const struct unit *find_unit(struct reading *reading, const char *name)
{
    struct vendor *vendor = reading->vendor;

    /* Intel's files for a hybrid CPU have no Unit, and are named for the core: ..._gracemont_core.
     */
    if (!name && machine_pmu(vendor->machine, "cpu_atom")) {
        if (strstr(base_name(reading->file), "mont_core"))
            name = "cpu_atom";
        else if (strstr(base_name(reading->file), "cove_core"))
            name = "cpu_core";
    }
    char *pmu = vendor_entry_pmu(name ? name : "cpu");
    array_each (unit, &vendor->units) {
        if (strcmp((*unit)->pmu, pmu) == 0) {
            free(pmu);
            return *unit;
        }
    }
    struct unit *unit = alloc_zero(1, sizeof(*unit));
    unit->pmu = pmu;
    boxes_find(vendor->machine, pmu, &unit->boxes);
    array_add(&vendor->units, unit);
    return unit;
}

static void add_entry(struct reading *reading, json_t *entry)
{
    struct vendor *vendor = reading->vendor;
    const char *reference = vendor_entry_text(entry, "ArchStdEvent");
    const json_t *standard = reference ? find_standard(reading, reference) : NULL;
    struct resolution outcome = {0};
    struct query query = {.machine = vendor->machine, .resolution = &outcome};
    struct fields fields = {0};

    if (standard)
        json_object_update_missing(entry, (json_t *)standard);
    const char *name = vendor_entry_text(entry, "EventName");
    if ((!name && !reference) || json_object_get(entry, "MetricExpr"))
        return;
    const char *brief = vendor_entry_text(entry, "BriefDescription");
    struct event event = {
        .name = text_copy(name ? name : reference),
        .description = text_copy(brief ? brief : vendor_entry_text(entry, "PublicDescription")),
        .unit = find_unit(reading, vendor_entry_text(entry, "Unit")),
        .source = vendor->paths.count - 1,
        .order = vendor->events.count,
    };
    if (reference && !standard)
        query_fail(&query, -ENOENT, "its code is in %s, which must be beside or above its file",
                   standard_files[0]);
    else if (event.unit->boxes.count)
        vendor_entry_encode(&query, entry, event.unit->boxes.at[0], &fields);
    event.refusal = outcome.why;
    memcpy(event.config, fields.config, sizeof(event.config));
    array_add(&vendor->events, event);
}

static int add_file(struct reading *reading, const char *path)
{
    json_error_t problem;
    json_t *root;
    json_t *entry;
    size_t at;
    int error = read_json(path, &root, &problem);

    if (error == -EISDIR)
        return error;
    if (error)
        diag_error(reading->diags, reading->where, "cannot read %s: %s", path,
                   file_strerror(error));
    else if (!root)
        diag_error(reading->diags, reading->where, "%s:%d: not JSON: %s", path, problem.line,
                   problem.text);
    reading->file = path;
    json_t *entries = json_is_object(root) ? json_object_get(root, "Events") : root;
    json_array_foreach(entries, at, entry) add_entry(reading, entry);
    json_decref(root);
    return root ? 0 : -EINVAL;
}

/* Files of metrics are large, and hold no events. */
static int add_directory(struct reading *reading, const char *path)
{
    char *pattern = text_copy("");
    glob_t files;
    int error = 0;

    for (const char *at = path; *at; at++)
        text_append(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    text_append(&pattern, "/*.json");
    if (glob(pattern, 0, NULL, &files) == 0) {
        for (size_t i = 0; i < files.gl_pathc; i++)
            if (!strstr(base_name(files.gl_pathv[i]), "metric") &&
                add_file(reading, files.gl_pathv[i]) == -EINVAL)
                error = -EINVAL;
        globfree(&files);
    }
    free(pattern);
    return error;
}

static int compare_events(const void *left, const void *right)
{
    const struct event *a = left;
    const struct event *b = right;
    int order = strcasecmp(a->name, b->name);

    if (!order && a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

/*
 * A name may stand once for each core PMU of a hybrid CPU, or once for some uncore unit: a sum over
 * unlike PMUs would mean nothing.
 */
static bool is_repeat(const struct event *earlier, const struct event *event)
{
    return earlier->unit == event->unit || !text_starts(earlier->unit->pmu, "cpu_") ||
           !text_starts(event->unit->pmu, "cpu_");
}

static void sort_events(struct vendor *vendor)
{
    struct event *events = vendor->events.at;
    size_t kept = 0;

    if (!vendor->events.count)
        return;
    qsort(events, vendor->events.count, sizeof(*events), compare_events);
    array_each (event, &vendor->events) {
        struct event *repeated = NULL;

        for (size_t i = kept; i-- && strcasecmp(events[i].name, event->name) == 0;)
            if (is_repeat(&events[i], event))
                repeated = &events[i];
        if (!repeated) {
            events[kept++] = *event;
        } else if (!repeated->unit->boxes.count && event->unit->boxes.count) {
            event_clear(repeated);
            *repeated = *event;
        } else {
            event_clear(event);
        }
    }
    vendor->events.count = kept;
}

static int add_path(struct reading *reading, const char *path)
{
    int error = add_file(reading, path);

    return error == -EISDIR ? add_directory(reading, path) : error;
}

/* Another CPU's codes would open, and count something else. */
static int add_for_this_cpu(struct reading *reading, const char *path)
{
    const struct machine *machine = reading->vendor->machine;
    struct strings chosen = {0};
    int error = 0;

    if (mapfile_choose(machine, path, &chosen) ? !chosen.count : mapfile_forbids(machine, path)) {
        diag_error(reading->diags, reading->where,
                   "by its mapfile.csv, %s has no events for %s; get newer files, or copy those "
                   "of the same core to a directory without a map",
                   path, machine->description);
        return -ENODEV;
    }
    if (!chosen.count)
        return add_path(reading, path);
    array_each (one, &chosen)
        if (add_path(reading, *one) != 0)
            error = -EINVAL;
    strings_clear(&chosen);
    return error;
}

void vendor_add(struct vendor *vendor, const char *path, struct place where, struct diags *diags)
{
    struct reading reading = {.vendor = vendor, .where = where, .diags = diags};
    size_t before = vendor->events.count;

    array_each (earlier, &vendor->paths)
        if (strcmp(*earlier, path) == 0)
            return;
    strings_add(&vendor->paths, path);
    int error = add_for_this_cpu(&reading, path);
    if (!error && vendor->events.count == before)
        diag_error(diags, where,
                   "no events in %s; name a JSON file of events, or the directory of one CPU's",
                   path);
    json_decref(reading.standard);
    sort_events(vendor);
}

static int compare_name(const void *name, const void *event)
{
    return strcasecmp(name, ((const struct event *)event)->name);
}

/* The first event of a name, or NULL. */
static const struct event *find(const struct vendor *vendor, const char *name)
{
    const struct event *first = vendor->events.at;
    const struct event *at =
        first ? bsearch(name, first, vendor->events.count, sizeof(*at), compare_name) : NULL;

    while (at && at > first && compare_name(name, at - 1) == 0)
        at--;
    return at;
}

/* The next event of the same name, or NULL. */
static const struct event *find_next(const struct vendor *vendor, const struct event *event)
{
    return event + 1 < vendor->events.at + vendor->events.count &&
                   compare_name(event->name, event + 1) == 0
               ? event + 1
               : NULL;
}

static int take(struct query *query, const struct event *event)
{
    if (event->refusal)
        return query_fail(query, -EINVAL, "the vendor's event %s cannot be counted: %s",
                          event->name, event->refusal);
    if (!query->resolution->description)
        query->resolution->description = text_copy(event->description);
    return 0;
}

static int add_events(const struct vendor *vendor, struct query *query, const struct event *first)
{
    for (const struct event *event = first; event; event = find_next(vendor, event)) {
        int error = take(query, event);

        if (error)
            return error;
        array_each (pmu, &event->unit->boxes)
            query_add(query, *pmu, event->config, 0);
    }
    return query->resolution->encodings.count ? 0 : boxes_explain(query, first->unit->pmu);
}

int vendor_resolve(const struct vendor *vendor, struct query *query, const char *text)
{
    const struct event *event;
    struct filter filter;

    if (!vendor->events.count)
        return QUERY_PASS;
    /* Some names have colons of their own, so the longest name that fits is meant. */
    char *name = text_copy(text);
    while (!(event = find(vendor, name)) && strchr(name, ':'))
        *strrchr(name, ':') = '\0';
    size_t length = strlen(name);
    free(name);
    if (!event)
        return QUERY_PASS;
    int error = filter_parse(query, text + length, &filter);
    if (!error)
        error = add_events(vendor, query, event);
    return error ? error : filter_apply(query, &filter, FILTER_STOCK);
}

int vendor_fields(const struct vendor *vendor, struct query *query, const struct pmu *pmu,
                  const char *name, struct fields *fields)
{
    for (const struct event *event = find(vendor, name); event; event = find_next(vendor, event)) {
        array_each (box, &event->unit->boxes) {
            if (*box == pmu) {
                memcpy(fields->config, event->config, sizeof(fields->config));
                return take(query, event);
            }
        }
    }
    return QUERY_PASS;
}

void vendor_suggest(const struct vendor *vendor, struct nearest *nearest)
{
    array_each (event, &vendor->events)
        nearest_offer(nearest, event->name);
}

static void visit(const struct vendor *vendor, const struct event *event,
                  const struct catalog_visitor *visitor)
{
    struct resolution outcome = {0};
    struct query query = {.machine = vendor->machine, .resolution = &outcome};

    add_events(vendor, &query, event);
    visitor->event(visitor->context, &(struct catalog_event){.spelling = event->name,
                                                             .description = event->description,
                                                             .why_not = outcome.why});
    resolution_clear(&outcome);
}

void vendor_walk(const struct vendor *vendor, const struct catalog_visitor *visitor)
{
    for (size_t source = 0; source < vendor->paths.count; source++) {
        visitor->source(visitor->context,
                        &(struct catalog_source){vendor->paths.at[source], "vendor events", NULL});
        array_each (event, &vendor->events)
            if (event->source == source &&
                (event == vendor->events.at || compare_name(event->name, event - 1) != 0))
                visit(vendor, event, visitor);
    }
}
