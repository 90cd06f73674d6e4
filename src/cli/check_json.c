/* --check for scripts. 64-bit codes are strings, since JSON's numbers do not hold them. */
#include "cli/check.h"

#include "agent/messages.h"
#include "cli/common.h"
#include "cli/outline.h"

#include <inttypes.h>
#include <math.h>

static json_t *numbers_json(const struct cpuset *set)
{
    json_t *array = json_array();

    cpuset_each (number, set)
        json_array_append_new(array, json_integer(number));
    return array;
}

static json_t *real_json(bool known, double number)
{
    return known && isfinite(number) ? json_real(number) : json_null();
}

static json_t *code_json(uint64_t code)
{
    return json_sprintf("0x%" PRIx64, code);
}

static json_t *excludes_json(uint32_t exclude)
{
    /* By bit, as in event/attr.h. */
    static const char *const names[] = {"user", "kernel", "hv", "idle", "host", "guest"};
    json_t *array = json_array();

    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (exclude & 1u << bit)
            json_array_append_new(array, json_string(names[bit]));
    return array;
}

static json_t *row_json(const struct outline_row *row)
{
    json_t *object = json_object();
    json_t *pmus = json_array();

    array_each (box, &row->boxes)
        json_array_append_new(pmus, cli_json_text((*box)->name));
    json_object_set_new(object, "event", cli_json_text(row->counter->spelling));
    json_object_set_new(object, "weight", real_json(true, row->weight));
    json_object_set_new(object, "pmus", pmus);
    json_object_set_new(object, "types", numbers_json(&row->types));
    json_object_set_new(object, "config", code_json(row->attr->config[0]));
    json_object_set_new(object, "config1", code_json(row->attr->config[1]));
    json_object_set_new(object, "config2", code_json(row->attr->config[2]));
    json_object_set_new(object, "config3", code_json(row->attr->config[3]));
    json_object_set_new(object, "excludes", excludes_json(row->attr->exclude));
    json_object_set_new(object, "cpus", cli_json_take(cpuset_format(&row->cpus)));
    json_object_set_new(object, "groups", numbers_json(&row->groups));
    return object;
}

static json_t *result_json(const struct check *check, const struct series *series)
{
    const struct trial_result *result = &check->trial.results[series->index];

    return json_pack("{s:s, s:o, s:o, s:o}", "state", state_name(result->status.state), "count",
                     real_json(result->has_count, result->count), "share",
                     real_json(result->status.cpus > 0, result->status.share), "reason",
                     cli_json_take(counters_reason(check->agent->counters, series)));
}

static json_t *entry_json(const struct outline_entry *entry, const struct check *tried)
{
    const struct series *series = entry->series;
    json_t *object = json_object();
    json_t *events = json_array();

    array_each (row, &entry->rows)
        json_array_append_new(events, row_json(row));
    json_object_set_new(object, "name", cli_json_text(entry->metric));
    json_object_set_new(object, "spelling", cli_json_text(series->spelling));
    json_object_set_new(object, "file", cli_json_text(series->where.file));
    json_object_set_new(object, "line", json_integer(series->where.line));
    json_object_set_new(object, "left_out", cli_json_text(series->refusal));
    json_object_set_new(object, "events", events);
    json_object_set_new(object, "trial", tried ? result_json(tried, series) : json_null());
    return object;
}

/* `tried` is NULL if there are no results for this layout. */
static json_t *layout_json(const struct layout *layout, bool in_cgroup, const struct check *tried)
{
    json_t *object = json_object();
    json_t *metrics = json_array();
    struct outline outline;

    outline_init(&outline, layout, in_cgroup);
    array_each (entry, &outline.entries)
        json_array_append_new(metrics, entry_json(entry, tried));
    json_object_set_new(object, "multiplexing", json_string(outline_multiplexing(&outline)));
    json_object_set_new(object, "multiplexed_pmus", cli_json_strings(&outline.multiplexed));
    json_object_set_new(object, "undescribed_pmus", cli_json_strings(&outline.undescribed));
    json_object_set_new(object, "groups", json_integer((json_int_t)outline.groups));
    json_object_set_new(object, "descriptors", json_integer((json_int_t)layout->descriptors));
    json_object_set_new(object, "metrics", metrics);
    outline_clear(&outline);
    return object;
}

static json_t *cgroups_json(const struct plan *plan)
{
    json_t *array = json_array();

    array_each (cgroups, &plan->cgroups)
        json_array_append_new(array, json_pack("{s:o, s:i, s:o}", "paths",
                                               cli_json_strings(&cgroups->section->paths), "limit",
                                               (int)cgroups->section->limit, "plan",
                                               layout_json(&cgroups->layout, true, NULL)));
    return array;
}

static json_t *machine_json(const struct plan *plan)
{
    const struct machine *machine = plan->machine;
    const char *why_not = machine_core_pmu_count(machine) ? NULL : machine_why_no_pmu(machine);
    json_t *object = json_object();

    json_object_set_new(object, "cpu", cli_json_text(machine->description));
    json_object_set_new(object, "online", cli_json_take(cpuset_format(&machine->online)));
    json_object_set_new(object, "sockets", numbers_json(&machine->sockets));
    json_object_set_new(object, "nodes", numbers_json(&machine->nodes));
    json_object_set_new(object, "why_no_core_pmu", cli_json_text(why_not));
    json_object_set_new(object, "libpfm_table",
                        cli_json_text(resolver_model_table(plan->resolver)));
    json_object_set_new(object, "names", cli_json_strings(&plan->names));
    json_object_set_new(object, "names_without_pmu", cli_json_strings(&plan->idle_names));
    return object;
}

static json_t *sections_json(const struct plan *plan)
{
    static const char *const verdicts[] = {
        [VERDICT_APPLIED] = "applied",
        [VERDICT_CORE_SKIPPED] = "core_skipped",
        [VERDICT_NO_PMU] = "no_pmu",
        [VERDICT_NO_MATCH] = "no_match",
    };
    json_t *array = json_array();

    array_each (entry, &plan->sections) {
        const struct config_section *section = entry->section;

        json_array_append_new(
            array, json_pack("{s:o, s:o, s:i, s:s}", "names", cli_json_strings(&section->names),
                             "file", cli_json_text(section->where.file), "line",
                             (int)section->where.line, "verdict", verdicts[entry->verdict]));
    }
    return array;
}

static json_t *diags_json(const struct agent *agent, enum severity severity)
{
    struct strings texts = messages_of(agent, severity);
    json_t *array = cli_json_strings(&texts);

    strings_clear(&texts);
    return array;
}

void check_print_json(const struct check *check)
{
    const struct agent *agent = check->agent;
    const struct trial *trial = &check->trial;
    json_t *object = json_object();

    json_object_set_new(object, "ok", json_boolean(!check->errors && !trial->failures));
    json_object_set_new(object, "configuration", cli_json_text(agent->options.config_path));
    json_object_set_new(object, "machine", machine_json(agent->plan));
    json_object_set_new(object, "sections", sections_json(agent->plan));
    json_object_set_new(object, "errors", diags_json(agent, SEVERITY_ERROR));
    json_object_set_new(object, "notes", diags_json(agent, SEVERITY_NOTE));
    json_object_set_new(object, "plan",
                        layout_json(&agent->plan->system, false, trial->results ? check : NULL));
    json_object_set_new(object, "cgroups", cgroups_json(agent->plan));
    json_object_set_new(object, "trial",
                        json_pack("{s:o, s:o, s:i}", "why_not", cli_json_text(trial->why_not),
                                  "seconds", real_json(!trial->why_not, trial->seconds), "failures",
                                  (int)trial->failures));
    cli_json_print(object);
}
