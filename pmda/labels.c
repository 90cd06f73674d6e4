#include "pmda/labels.h"

#include <jansson.h>
#include <string.h>

/* A control character becomes '?', as does every byte outside ASCII in text that is not UTF-8. */
static void put_text(json_t *labels, const char *name, const char *text)
{
    if (!text)
        return;

    char *copy = diag_one_line(text_copy(text));
    json_t *value = json_string(copy);
    for (char *byte = copy; !value && *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    json_object_set_new(labels, name, value ? value : json_string(copy));
    free(copy);
}

static void put_number(json_t *labels, const char *name, int number)
{
    if (number >= 0)
        json_object_set_new(labels, name, json_integer(number));
}

/* Consumes the object. */
static void add_labels(pmLabelSet **set, json_t *labels)
{
    if (json_object_size(labels)) {
        /* pmproxy writes other bytes as \xNN, an escape that Prometheus's format lacks. */
        char *text = alloc_check(json_dumps(labels, JSON_COMPACT | JSON_ENSURE_ASCII));

        pmdaAddLabels(set, "%s", text);
        free(text);
    }
    json_decref(labels);
}

/* The kind, where the event is a sum over boxes; nothing, where it spans a hybrid's core types. */
static const char *pmu_label(const struct series *series)
{
    bool one = true;

    if (!series->pmu)
        return NULL;
    array_each (term, &series->terms) {
        const struct pmu *pmu = term->counter->encoding.pmu;

        if (strcmp(pmu->kind, series->pmu->kind) != 0)
            return NULL;
        one &= pmu == series->pmu;
    }
    return one ? series->pmu->name : series->pmu->kind;
}

void labels_of_item(struct leaf leaf, pmLabelSet **sets)
{
    if (!leaf.binding)
        return;

    const struct series *series = leaf.binding->series;
    enum unit unit = leaf.metric->shaped & SHAPED_UNITS ? leaf.binding->id->shape.unit : UNIT_COUNT;
    json_t *labels = alloc_check(json_object());

    /* A portable metric has neither, so that it is one series across machines and reloads. */
    if (series && series->kind == SERIES_EVENT) {
        put_text(labels, "event", series->spelling);
        put_text(labels, "pmu", pmu_label(series));
    }
    if (unit == UNIT_JOULES)
        put_text(labels, "units", "joules");
    else if (unit == UNIT_OTHER && series)
        put_text(labels, "units", series->unit_name);
    add_labels(sets, labels);
}

void labels_of_indom(const struct indom *indom, pmLabelSet **sets)
{
    if (indom->device_type)
        pmdaAddLabels(sets, "{\"device_type\":\"%s\",\"indom_name\":\"per %s\"}",
                      indom->device_type, indom->device_type);
}

static void put_cpu(json_t *labels, const struct machine *machine, int cpu, bool hybrid)
{
    put_number(labels, "cpu", cpu);
    if (cpuset_has(&machine->present, cpu)) {
        put_number(labels, "socket", machine->cpus[cpu].socket);
        put_number(labels, "node", machine->cpus[cpu].node);
    }
    for (size_t i = 0; hybrid && i < machine->pmus.count; i++) {
        const struct pmu *pmu = &machine->pmus.at[i];

        if (pmu->class == PMU_CORE && cpuset_has(&pmu->cpus, cpu))
            put_text(labels, "core_type",
                     pmu->name + (text_starts(pmu->name, "cpu_") ? strlen("cpu_") : 0));
    }
}

static void put_cgroup(json_t *labels, const struct cgroup *cgroup)
{
    put_text(labels, "cgroup", cgroup->path);
    put_text(labels, "unit", cgroup->unit);
    put_text(labels, "slurm_job", cgroup->slurm_job);
    put_text(labels, "container", cgroup->container);
}

int labels_of_instances(const struct indom *indom, pmLabelSet **sets)
{
    const struct machine *machine = indom->exports->agent->machine;
    bool hybrid = indom->serial == INDOM_CPU && machine_core_pmu_count(machine) > 1;

    if (!indom->device_type || !indom->count)
        return 0;
    *sets = alloc_zero(indom->count, sizeof(**sets));
    for (size_t at = 0; at < indom->count; at++) {
        pmLabelSet *set = &(*sets)[at];
        json_t *labels = alloc_check(json_object());
        int id = indom_id(indom, at);

        if (indom->serial == INDOM_CGROUP)
            put_cgroup(labels, cgroups_at(indom->exports->cgroups, at));
        else if (indom->serial == INDOM_SOCKET)
            put_number(labels, "socket", id);
        else
            put_cpu(labels, machine, id, hybrid);
        add_labels(&set, labels);
        pmdaAddLabelFlags(set, PM_LABEL_INSTANCES);
        set->inst = (unsigned)id;
    }
    return (int)indom->count;
}
