/* --list: the PMUs, section names, sets and events of a machine. */
#include "cli/common.h"
#include "event/catalog.h"
#include "plan/plan.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum {
    NAME_COLUMNS = 44,
    LINE_COLUMNS = 100,
};

/* How the pattern is sought. Each way is tried only if those before it find no event. */
enum search {
    SEARCH_NAMES,
    SEARCH_ANY_PUNCTUATION, /* as a vendor or a metric spells the name */
    SEARCH_DESCRIPTIONS,
};

struct listing {
    const struct plan *plan;
    const char *pattern; /* or NULL */
    enum search search;
    json_t *events; /* NULL when writing text */
    json_t *sources;
    size_t shown;
    bool any_marked;

    /* The source being walked. Its heading waits for the first event that is shown. */
    char *source;
    char *source_description;
    char *source_why_not;
    bool announced;
};

/* A glob may leave out the table or PMU before the event's own name. */
static bool matches(const char *pattern, const char *text)
{
    if (!pattern || strcasestr(text, pattern))
        return true;
    if (!strpbrk(pattern, "*?["))
        return false;
    const char *own = strstr(text, "::") ? strstr(text, "::") + 2 : text;
    const char *slash = strchr(text, '/');
    char *name = slash ? text_copy_n(slash + 1, strcspn(slash + 1, ",/")) : text_copy(own);
    bool fits =
        fnmatch(pattern, text, FNM_CASEFOLD) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0;

    free(name);
    return fits;
}

static char *level_punctuation(const char *text)
{
    char *level = text_copy(text);

    for (char *at = level; (at = strpbrk(at, "-.:/"));)
        *at = '_';
    return level;
}

static bool matches_any_punctuation(const char *pattern, const char *text)
{
    char *level_pattern = level_punctuation(pattern);
    char *level_text = level_punctuation(text);
    bool fits = strcasestr(level_text, level_pattern);

    free(level_pattern);
    free(level_text);
    return fits;
}

/* Prints a line that may hold a vendor's or a machine file's text, and frees it. */
static void put_line(char *line)
{
    for (char *at = line; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    puts(diag_one_line(line));
    free(line);
}

static void announce_source(struct listing *listing)
{
    if (listing->announced)
        return;
    listing->announced = true;
    if (listing->events) {
        json_array_append_new(listing->sources,
                              json_pack("{s:o, s:o, s:o}", "name", cli_json_text(listing->source),
                                        "description", cli_json_text(listing->source_description),
                                        "why_not", cli_json_text(listing->source_why_not)));
        return;
    }
    putchar('\n');
    put_line(text_format("%s: %s", listing->source, listing->source_description));
    if (listing->source_why_not)
        put_line(text_format("  (%s)", listing->source_why_not));
}

static void forget_source(struct listing *listing)
{
    free(listing->source);
    free(listing->source_description);
    free(listing->source_why_not);
    listing->source = listing->source_description = listing->source_why_not = NULL;
}

static void take_source(void *context, const struct catalog_source *source)
{
    struct listing *listing = context;

    forget_source(listing);
    listing->source = text_copy(source->name);
    listing->source_description = text_copy(source->description);
    listing->source_why_not = text_copy(source->why_not);
    listing->announced = false;
    if (!listing->pattern ||
        (listing->search == SEARCH_NAMES && matches(listing->pattern, source->name)))
        announce_source(listing);
}

static void show(struct listing *listing, const char *spelling, const char *description,
                 const char *why_not)
{
    const struct machine *machine = listing->plan->machine;

    announce_source(listing);
    listing->shown++;
    listing->any_marked |= why_not != NULL;
    if (listing->events) {
        json_array_append_new(
            listing->events,
            json_pack("{s:o, s:o, s:o, s:b, s:o}", "spelling", cli_json_text(spelling), "source",
                      cli_json_text(listing->source), "description", cli_json_text(description),
                      "countable", !why_not, "why_not", cli_json_text(why_not)));
        return;
    }
    /* A reason that a heading has given is not repeated on each line. */
    bool explain =
        why_not && !listing->source_why_not &&
        (machine_core_pmu_count(machine) || strcmp(why_not, machine_why_no_pmu(machine)) != 0);
    char *line =
        text_format("%c %-*s%s%s", why_not ? '!' : ' ', description || explain ? NAME_COLUMNS : 0,
                    spelling, description ? "  " : "", description ? description : "");
    if (explain)
        text_append(&line, "  (%s)", why_not);
    put_line(line);
}

static bool is_wanted(const struct listing *listing, const struct catalog_event *event,
                      const char *spelling, const char *description)
{
    if (listing->search == SEARCH_DESCRIPTIONS)
        return description && matches(listing->pattern, description);
    if (listing->search == SEARCH_ANY_PUNCTUATION)
        return matches_any_punctuation(listing->pattern, spelling);
    return matches(listing->pattern, spelling) ||
           strcasecmp(listing->pattern, listing->source) == 0 ||
           (event->pmu && strcasecmp(listing->pattern, event->pmu) == 0);
}

/* Shows an event or one of its masks. An event that needs a mask is only a comment above them. */
static void consider(struct listing *listing, const struct catalog_event *event,
                     const char *spelling, const char *description)
{
    struct resolver_request request = {.spelling = spelling, .quick = true};
    struct resolution resolution = {0};

    if (!is_wanted(listing, event, spelling, description))
        return;
    int error =
        event->untried ? resolver_resolve(listing->plan->resolver, &request, &resolution) : 0;
    if ((error != -EINVAL && error != -ENOENT) || !event->mask_count ||
        spelling != event->spelling) {
        show(listing, spelling, description, event->why_not ? event->why_not : resolution.why);
    } else if (!listing->events) {
        announce_source(listing);
        put_line(text_format("# %-*s  %s", NAME_COLUMNS, spelling, description));
    }
    resolution_clear(&resolution);
}

static void take_event(void *context, const struct catalog_event *event)
{
    struct listing *listing = context;

    consider(listing, event, event->spelling, event->description);
    for (size_t i = 0; i < event->mask_count; i++) {
        char *spelling = text_format("%s:%s", event->spelling, event->masks[i].name);

        consider(listing, event, spelling, event->masks[i].description);
        free(spelling);
    }
}

static void list_events(struct listing *listing)
{
    struct catalog_visitor visitor = {take_source, take_event, listing};

    catalog_walk(listing->plan->resolver, &visitor);
    while (listing->pattern && !listing->shown && listing->search < SEARCH_DESCRIPTIONS) {
        listing->search++;
        catalog_walk(listing->plan->resolver, &visitor);
    }
    forget_source(listing);
}

static const char *class_word(const struct pmu *pmu)
{
    static const char *const words[] = {
        [PMU_SOFTWARE] = "software", [PMU_TRACEPOINT] = "tracepoint", [PMU_CORE] = "core",
        [PMU_PER_CPU] = "per-CPU",   [PMU_SHARED] = "shared",         [PMU_POWERCAP] = "shared",
        [PMU_NONE] = "no counters",
    };

    return words[pmu->class];
}

/* The boxes of a kind share a line, which gives the first one's type. */
static void print_pmus(const struct machine *machine, const char *pattern)
{
    const struct pmu *end = machine->pmus.at + machine->pmus.count;
    const char *heading = "\nPMUs:\n";

    for (const struct pmu *pmu = machine->pmus.at, *next; pmu && pmu < end; pmu = next) {
        struct cpuset cpus = {0};
        bool wanted = false;

        for (next = pmu; next < end && strcmp(next->kind, pmu->kind) == 0; next++) {
            cpuset_add_all(&cpus, &next->cpus);
            wanted |= pmu->class != PMU_NONE && matches(pattern, next->name);
        }
        char *list = cpuset_format(&cpus);
        char *name = next - pmu > 1 ? text_format("%s_* (%td boxes)", pmu->kind, next - pmu)
                                    : text_copy(pmu->name);
        if (wanted) {
            fputs(heading, stdout);
            heading = "";
            put_line(
                text_format("  %-*s  %s, on CPUs %s", NAME_COLUMNS, name, class_word(pmu), list));
        }
        free(name);
        free(list);
        cpuset_clear(&cpus);
    }
}

static void print_names(const char *heading, const struct strings *names, const char *pattern)
{
    char *line = NULL;

    array_each (name, names) {
        if (!matches(pattern, *name))
            continue;
        if (line && strlen(line) + strlen(*name) < LINE_COLUMNS) {
            text_append(&line, " %s", *name);
            continue;
        }
        if (line)
            put_line(line);
        else
            printf("\n%s:\n", heading);
        line = text_format("  %s", *name);
    }
    if (line)
        put_line(line);
}

static void print_sets(const struct plan *plan, const char *pattern)
{
    const char *heading = "\nSets, for `use`:\n";

    array_each (set, &plan->sets) {
        if (!matches(pattern, set->name))
            continue;
        char *metrics = strings_join(&set->metrics, " ");

        fputs(heading, stdout);
        heading = "";
        put_line(text_format("  %-12s  %s%s", set->name,
                             !set->used ? "not in use"
                             : *metrics ? "in use: "
                                        : "in use, but gives nothing here",
                             metrics));
        free(metrics);
    }
}

static void print_text(struct listing *listing)
{
    const struct plan *plan = listing->plan;
    const struct machine *machine = plan->machine;
    const char *table = resolver_model_table(plan->resolver);

    put_line(
        text_format("Machine: %s, %zu CPUs online", machine->description, machine->online.count));
    put_line(table ? text_format("libpfm's table: %s", table)
                   : text_copy("libpfm has no table for this CPU. The kernel's names, sets, raw "
                               "codes and vendor files do without one."));
    if (!machine_core_pmu_count(machine))
        put_line(text_format("Hardware events: %s", machine_why_no_pmu(machine)));
    print_pmus(machine, listing->pattern);
    print_names("Section names that match here", &plan->names, listing->pattern);
    print_names("Section names that would match if the kernel had the PMU", &plan->idle_names,
                listing->pattern);
    print_sets(plan, listing->pattern);
    list_events(listing);
    if (!listing->shown)
        printf("\nNo event has that in its name or description.\n");
    if (listing->any_marked)
        printf("\n! marks what cannot be counted here as it is written.\n");
}

static json_t *names_json(const struct strings *names, const char *pattern)
{
    json_t *array = alloc_check(json_array());

    array_each (name, names)
        if (matches(pattern, *name))
            json_array_append_new(array, cli_json_text(*name));
    return array;
}

static void print_json(struct listing *listing)
{
    const struct plan *plan = listing->plan;
    json_t *pmus = alloc_check(json_array());
    json_t *sets = alloc_check(json_array());

    array_each (pmu, &plan->machine->pmus)
        if (pmu->class != PMU_NONE && matches(listing->pattern, pmu->name))
            json_array_append_new(
                pmus, json_pack("{s:o, s:I, s:s, s:o}", "name", cli_json_text(pmu->name), "type",
                                (json_int_t)pmu->type, "class", class_word(pmu), "cpus",
                                cli_json_take(cpuset_format(&pmu->cpus))));
    array_each (set, &plan->sets)
        if (matches(listing->pattern, set->name))
            json_array_append_new(sets, json_pack("{s:o, s:b, s:o}", "name",
                                                  cli_json_text(set->name), "used", set->used,
                                                  "metrics", cli_json_strings(&set->metrics)));
    listing->events = alloc_check(json_array());
    listing->sources = alloc_check(json_array());
    list_events(listing);
    cli_json_print(json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "machine",
                             cli_json_text(plan->machine->description), "libpfm_table",
                             cli_json_text(resolver_model_table(plan->resolver)), "pmus", pmus,
                             "section_names", names_json(&plan->names, listing->pattern),
                             "idle_section_names", names_json(&plan->idle_names, listing->pattern),
                             "sets", sets, "sources", listing->sources, "events", listing->events));
}

/* The configuration supplies the sets and the vendor files. Its faults are for --check to show. */
static struct config *load_config(const struct command_options *options, struct diags *diags)
{
    if (!options->config_given && access(options->config_path, R_OK) != 0)
        return config_parse(options->config_path, "", diags);
    struct config *config = config_load(options->config_path, NULL, diags);
    if (!config)
        array_each (diag, diags)
            fprintf(stderr, "pmdaperfevent: %s\n", diag->text);
    return config;
}

int command_list(const struct command_options *options)
{
    struct diags diags = {0};
    struct sysfs *sysfs = cli_open_machine(options);
    struct config *config = sysfs ? load_config(options, &diags) : NULL;
    int status = config ? EXIT_SUCCESS : EXIT_USAGE;

    if (config) {
        struct machine *machine = machine_new(sysfs, NULL);
        struct plan_options plan_options = {.compatible_names = options->compatible_names};
        struct plan *plan = plan_new(config, machine, &plan_options, &diags);
        struct listing listing = {.plan = plan, .pattern = options->pattern};

        (options->json ? print_json : print_text)(&listing);
        if (diags.errors)
            fprintf(stderr, "pmdaperfevent: the configuration has errors, which --check shows\n");
        plan_free(plan);
        machine_free(machine);
    }
    config_free(config);
    sysfs_free(sysfs);
    diags_clear(&diags);
    return cli_finish(status);
}
