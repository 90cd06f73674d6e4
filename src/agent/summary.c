/* The texts of report.h that the log and --check share. */
#include "agent/report.h"

#include "agent/messages.h"
#include "event/catalog.h"

#include <ctype.h>
#include <string.h>

enum {
    /* A list of more things than this ends in "and N more". */
    NAMED_MAX = 8,
    /* This many messages with one cause, or names that differ only in a number, are folded. */
    FOLD_MIN = 4,
    VERDICTS_MAX = 100,
};

/* Things that have one text in common. */
struct heap {
    char *text;
    struct strings things;
};

struct heaps {
    ARRAY(struct heap *) list; /* in order of first use */
    struct map by_text;
};

void report_print(FILE *out, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *line = text_vformat(format, args);
    va_end(args);
    fprintf(out, "%s\n", diag_one_line(line));
    free(line);
}

const char *report_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void heaps_add(struct heaps *heaps, const char *text, const char *thing)
{
    struct heap *heap = map_get_text(&heaps->by_text, text);

    if (!heap) {
        heap = alloc_zero(1, sizeof(*heap));
        heap->text = text_copy(text);
        array_add(&heaps->list, heap);
        map_put_text(&heaps->by_text, heap->text, heap);
    }
    strings_add(&heap->things, thing);
}

static void heaps_clear(struct heaps *heaps)
{
    array_each (heap, &heaps->list) {
        strings_clear(&(*heap)->things);
        free((*heap)->text);
        free(*heap);
    }
    free(heaps->list.at);
    map_clear(&heaps->by_text);
}

static char *name_some(const struct strings *names)
{
    struct strings first = {names->at, names->count > NAMED_MAX ? NAMED_MAX : names->count};
    char *text = strings_join(&first, ", ");

    if (first.count < names->count)
        text_append(&text, " and %zu more", names->count - first.count);
    return text;
}

static size_t stem_length(const char *name)
{
    size_t length = strlen(name);

    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

static bool is_next_box(const char *name, const char *next)
{
    size_t stem = stem_length(name);

    return name[stem] && stem == stem_length(next) && strncmp(name, next, stem) == 0 &&
           strtoul(name + stem, NULL, 10) + 1 == strtoul(next + stem, NULL, 10);
}

/* Boxes are folded, as in uncore_imc_0..7. */
static void print_names(FILE *out, const char *title, const struct strings *names)
{
    char *text = NULL;

    for (size_t at = 0, run; at < names->count; at += run) {
        run = 1;
        while (at + run < names->count && is_next_box(names->at[at + run - 1], names->at[at + run]))
            run++;
        const char *last = names->at[at + run - 1];
        text_append(&text, " %s", names->at[at]);
        if (run >= FOLD_MIN)
            text_append(&text, "..%s", last + stem_length(last));
        else
            run = 1;
    }
    if (text)
        report_print(out, "%s:%s", title, text);
    free(text);
}

static void print_cpus(FILE *out, const struct machine *machine)
{
    struct cpuset offline = {0};

    cpuset_add_all(&offline, &machine->present);
    cpuset_drop(&offline, &machine->online);
    char *on = cpuset_format(&machine->online);
    char *off = cpuset_format(&offline);
    report_print(out, "CPU: %s%s", machine->description,
                 machine->virtual ? ", in a virtual machine" : "");
    report_print(out, "CPUs: %s online%s%s%s; %zu socket%s, %zu node%s; SMT %s; NMI watchdog %s",
                 on, *off ? ", " : "", off, *off ? " offline" : "", machine->sockets.count,
                 report_plural(machine->sockets.count), machine->nodes.count,
                 report_plural(machine->nodes.count), machine->smt ? "on" : "off",
                 machine->nmi_watchdog ? "on" : "off");
    free(on);
    free(off);
    cpuset_clear(&offline);
}

static void print_pmus(FILE *out, const struct agent *agent)
{
    const char *table = resolver_model_table(agent->plan->resolver);
    struct strings cores = {0};

    array_each (pmu, &agent->machine->pmus)
        if (pmu->class == PMU_CORE)
            strings_add(&cores, pmu->name);
    if (cores.count)
        print_names(out, "Core PMU", &cores);
    else
        report_print(out, "Core PMU: none; %s. Software events and tracepoints still work",
                     machine_why_no_pmu(agent->machine));
    if (table)
        report_print(out, "libpfm table: %s", table);
    else if (cores.count)
        report_print(out,
                     "libpfm has no table for this CPU. Sets, the kernel's events (cycles, "
                     "%s/EVENT/) and raw codes (%s/event=0x.../) still work; for the vendor's "
                     "names, add a 'vendor' line or install a newer libpfm",
                     cores.at[0], cores.at[0]);
    else
        report_print(out, "libpfm has no table for this CPU");
    strings_clear(&cores);
}

static const char *first_among(const struct strings *names, const struct strings *among)
{
    array_each (name, names)
        if (strings_have(among, *name))
            return *name;
    return names->at[0];
}

static void print_verdict(FILE *out, const struct plan *plan, const struct section_verdict *entry)
{
    const struct config_section *section = entry->section;
    struct place where = section->where;

    if (entry->verdict == VERDICT_APPLIED)
        report_print(out, "Using configuration entry [%s] (%s:%u)",
                     first_among(&section->names, &plan->names), where.file, where.line);
    else if (entry->verdict == VERDICT_CORE_SKIPPED)
        report_print(out,
                     "Skipped the core events of [%s] (%s:%u): an earlier section has the "
                     "core PMU; to count them too, move them there",
                     first_among(&section->names, &plan->names), where.file, where.line);
    else
        report_print(out, "Skipped [%s] (%s:%u): %s",
                     first_among(&section->names, &plan->idle_names), where.file, where.line,
                     machine_core_pmu_count(plan->machine)
                         ? "the kernel lacks its PMU; load the driver, or use a newer kernel"
                         : machine_why_no_pmu(plan->machine));
}

static bool is_empty(const struct config_section *section)
{
    return !section->events.count && !section->uses.count && !section->vendors.count &&
           !section->reservation_group;
}

static void print_sections(FILE *out, const struct plan *plan)
{
    struct strings others = {0};
    size_t verdicts = 0;

    array_each (entry, &plan->sections) {
        /* Each family file ends with a header under which its users may write. */
        if (is_empty(entry->section) && entry->verdict != VERDICT_APPLIED)
            continue;
        if (entry->verdict == VERDICT_NO_MATCH)
            array_add(&others, text_format("[%s]", entry->section->names.at[0]));
        else if (++verdicts <= VERDICTS_MAX)
            print_verdict(out, plan, entry);
    }
    if (verdicts > VERDICTS_MAX)
        report_print(out, "%zu more sections name this machine; --check --json lists them",
                     verdicts - VERDICTS_MAX);
    char *text = name_some(&others);
    if (others.count)
        report_print(out, "Sections that do not match here: %s", text);
    free(text);
    strings_clear(&others);
}

static void print_sets(FILE *out, const struct plan *plan)
{
    array_each (set, &plan->sets) {
        char *metrics = strings_join(&set->metrics, " ");

        if (set->used && *metrics)
            report_print(out, "Set %s gives: %s", set->name, metrics);
        free(metrics);
    }
}

/* What follows "file:line: " and "event: " in a diagnostic. */
static const char *cause_of(const char *text)
{
    for (int prefix = 0; prefix < 2; prefix++) {
        const char *end = strstr(text, ": ");

        if (!end || (prefix && strchr(text, ' ') < end))
            break;
        text = end + strlen(": ");
    }
    return text;
}

static void print_folded(FILE *out, const char *severity, const struct heap *heap)
{
    struct strings places = {0};
    const char *first = heap->things.at[0];
    size_t file_length = strcspn(first, ":") + 1;

    for (size_t i = 1; i < heap->things.count; i++) {
        const char *text = heap->things.at[i];
        bool same_file = strncmp(text, first, file_length) == 0;
        const char *start = text + (same_file ? file_length : 0);
        int length = (int)(cause_of(text) - start) - (int)strlen(": ");

        array_add(&places, text_format("%s%.*s", same_file ? "line " : "", length, start));
    }
    char *more = name_some(&places);
    report_print(out, "%s: %s (likewise %s)", severity, first, more);
    free(more);
    strings_clear(&places);
}

static void print_diags(FILE *out, const struct agent *agent, enum severity severity)
{
    const char *label = severity == SEVERITY_ERROR ? "error" : "note";
    struct strings texts = messages_of(agent, severity);
    struct heaps heaps = {0};

    array_each (text, &texts)
        heaps_add(&heaps, cause_of(*text), *text);
    array_each (text, &texts) {
        const struct heap *heap = map_get_text(&heaps.by_text, cause_of(*text));

        if (heap->things.count < FOLD_MIN)
            report_print(out, "%s: %s", label, *text);
        else if (strcmp(*text, heap->things.at[0]) == 0)
            print_folded(out, label, heap);
    }
    heaps_clear(&heaps);
    strings_clear(&texts);
}

void report_summary(FILE *out, const struct agent *agent)
{
    print_cpus(out, agent->machine);
    print_pmus(out, agent);
    print_names(out, "Section names that match here", &agent->plan->names);
    print_names(out, "Section names that need a PMU which the kernel lacks",
                &agent->plan->idle_names);
    report_print(out, "Configuration: %s", agent->options.config_path);
    print_sections(out, agent->plan);
    print_sets(out, agent->plan);
    print_diags(out, agent, SEVERITY_ERROR);
    print_diags(out, agent, SEVERITY_NOTE);
}

void report_states(FILE *out, const struct agent *agent)
{
    struct strings counting = {0};
    struct heaps heaps = {0};
    size_t wanted = 0;

    array_each (item, &agent->plan->system.series) {
        const struct series *series = *item;

        wanted += series->wanted;
        if (!series->wanted || series->refusal)
            continue;
        struct status status = counters_status(agent->counters, series, false);
        if (status.state == STATE_COUNTING || status.state == STATE_MULTIPLEXED)
            strings_add(&counting, series->title);
        if (status.state == STATE_COUNTING)
            continue;
        /* A multiplexed event's reason gives its share, which differs from event to event. */
        char *reason = status.state == STATE_MULTIPLEXED
                           ? text_copy("they take turns on the counters, so values are estimates")
                           : counters_reason(agent->counters, series);
        char *text = text_format("%s: %s", state_name(status.state), reason);
        heaps_add(&heaps, text, series->title);
        free(text);
        free(reason);
    }
    char *names = name_some(&counting);
    report_print(out, "Counting %zu of %zu%s%s", counting.count, wanted, *names ? ": " : "", names);
    free(names);
    array_each (heap, &heaps.list) {
        names = name_some(&(*heap)->things);
        report_print(out, "%s: %s", names, (*heap)->text);
        free(names);
    }
    strings_clear(&counting);
    heaps_clear(&heaps);
}

struct listing {
    FILE *out;
    struct strings *known;
    size_t known_before;
    bool is_new; /* the source in hand */
};

static void print_source(void *context, const struct catalog_source *source)
{
    struct listing *listing = context;
    struct strings before = {listing->known->at, listing->known_before};

    listing->is_new = !strings_have(&before, source->name);
    if (!listing->is_new)
        return;
    strings_add(listing->known, source->name);
    report_print(listing->out, "Found PMU: %s (%s)%s%s", source->name, source->description ?: "",
                 source->why_not ? ", which cannot count here: " : "", source->why_not ?: "");
}

static void print_event(void *context, const struct catalog_event *event)
{
    const struct listing *listing = context;
    char *masks = NULL;

    if (!listing->is_new)
        return;
    for (size_t i = 0; i < event->mask_count; i++)
        text_append(&masks, "%s%s", i ? "," : " (", event->masks[i].name);
    report_print(listing->out, "    %s%s%s", event->spelling, masks ?: "", masks ? ")" : "");
    free(masks);
}

void report_events(FILE *out, const struct agent *agent, struct strings *known)
{
    struct listing listing = {.out = out, .known = known, .known_before = known->count};

    catalog_walk(agent->plan->resolver, &(struct catalog_visitor){.source = print_source,
                                                                  .event = print_event,
                                                                  .context = &listing});
}
