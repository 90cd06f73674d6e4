#include "pmda/exports.h"

#include "pmda/metrics.h"

#include <limits.h>
#include <string.h>

/* A series that is to have metrics, and its cgroup section, if any. */
struct claim {
    const struct series *series;
    const struct cgroup_plan *section;
    enum id_kind kind;
};

struct claims {
    struct claim *at;
    size_t count;
};

static enum id_kind kind_of(const struct series *series, bool in_cgroup)
{
    if (series->kind == SERIES_EVENT)
        return in_cgroup ? ID_CGROUP_EVENT : ID_EVENT;
    return series->kind == SERIES_DERIVED ? ID_DERIVED : ID_PORTABLE;
}

/* Kinds whose hashes collide share a domain, which does no harm: cpuN has id N in each. */
static uint32_t shared_serial(const char *kind)
{
    return INDOM_FIRST_SHARED + map_hash(kind, strlen(kind)) % ((1U << 22) - INDOM_FIRST_SHARED);
}

static struct shape shape_of(const struct series *series, enum id_kind kind)
{
    uint32_t indom = series->shared && series->pmu ? shared_serial(series->pmu->kind) : INDOM_CPU;

    /* A portable metric is the same on every machine, whatever counts it on this one. */
    if (kind == ID_PORTABLE)
        return (struct shape){.indom = series->metric->per_cpu ? INDOM_CPU : INDOM_SOCKET,
                              .unit = series->metric->unit,
                              .real = series->metric->unit == UNIT_JOULES};
    /* The stock agent's descriptors say count, even for clocks. */
    return (struct shape){.indom = kind == ID_CGROUP_EVENT ? INDOM_CGROUP : indom,
                          .unit = series->real && kind != ID_DERIVED ? series->unit : UNIT_COUNT,
                          .real = series->real || kind == ID_DERIVED,
                          .level = series->level};
}

/* An id whose metric with this suffix would be a subtree that holds `name`; or NULL. */
static const struct id *leaf_above(const struct ids *ids, enum id_kind kind, const char *name,
                                   const char *suffix)
{
    const struct id *id = NULL;

    for (const char *dot = name; !id && (dot = strchr(dot, '.')); dot++) {
        if (!text_starts(dot, suffix) || !strchr(".", dot[strlen(suffix)]))
            continue;
        char *stem = text_copy_n(name, (size_t)(dot - name));
        id = ids_by_name(ids, kind, stem);
        free(stem);
    }
    return id;
}

/*
 * The recorded name, retired or not, that stands in a new one's way; or NULL. An archive in which
 * one name is both a metric and a subtree loses the metric.
 */
static const struct id *obstacle_to(const struct ids *ids, enum id_kind kind, const char *name)
{
    const struct id *id = NULL;

    for (const struct metric *metric = metric_table; metric->name && !id; metric++) {
        if (!metric->suffix || metric->kind != kind)
            continue;
        char *leaf = text_format("%s%s", name, metric->suffix);
        id = ids_at_or_below(ids, kind, leaf) ?: leaf_above(ids, kind, name, metric->suffix);
        free(leaf);
    }
    return id;
}

char *exports_vet(void *context, const struct series *series, bool in_cgroup)
{
    const struct record *record = context;
    enum id_kind kind = kind_of(series, in_cgroup);
    const struct id *id = ids_by_name(&record->ids, kind, series->name);
    struct shape shape = shape_of(series, kind);

    if (!ids_name_is_valid(series->name))
        return text_format("its name is over %d bytes, or has a blank, a control character or an "
                           "empty part; give it another",
                           ID_NAME_MAX);
    if (!id && record->blind && kind != ID_PORTABLE)
        return text_format("any id for it may be another name's in %s; let the agent's user read "
                           "that file, then reload",
                           record->path);

    const struct id *obstacle = id ? NULL : obstacle_to(&record->ids, kind, series->name);
    if (obstacle)
        return text_format("with the recorded name '%s', one name would be both a metric and a "
                           "subtree, which archives cannot hold; give it another name, or delete "
                           "that line from %s and restart the agent",
                           obstacle->name, record->path);
    if (!id || shape_equal(id->shape, shape))
        return NULL;

    char *before = shape_format(id->shape);
    char *now = shape_format(shape);
    char *why = text_format("the name '%s' is recorded with another type, unit or instance domain "
                            "('%s', now '%s'), and a change would stop pmlogger; give it another "
                            "name, or delete its line from %s and restart the agent",
                            series->name, before, now, record->path);
    free(before);
    free(now);
    return why;
}

static void add_claims(struct claims *claims, const struct layout *layout,
                       const struct cgroup_plan *section)
{
    array_each (series, &layout->series)
        if (!(*series)->refusal || (*series)->kind == SERIES_PORTABLE)
            array_add(claims, (struct claim){*series, section, kind_of(*series, section)});
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left;
    const struct claim *b = right;
    int order = strcmp(a->series->name, b->series->name);

    if (order || a->kind != b->kind)
        return order ? order : (int)a->kind - (int)b->kind;
    return ((uintptr_t)a->section > (uintptr_t)b->section) -
           ((uintptr_t)a->section < (uintptr_t)b->section);
}

static bool declares(const struct config *config, const char *name)
{
    array_each (metric, &config->metrics)
        if (strcmp(metric->name, name) == 0)
            return true;
    return false;
}

static bool needs_id(const struct record *record, const struct claim *claim)
{
    return !ids_by_name(&record->ids, claim->kind, claim->series->name) &&
           ids_name_is_valid(claim->series->name) &&
           !(claim->series->refusal && obstacle_to(&record->ids, claim->kind, claim->series->name));
}

static void give_ids(struct record *record, const struct claims *claims)
{
    struct config *built_in = NULL;
    struct diags ignored = {0};
    bool loaded = record->frozen;

    if (record->frozen)
        record_load(record);
    array_each (claim, claims) {
        const char *name = claim->series->name;

        /* Another agent, under dbpmda perhaps, may have recorded ids since the last look. */
        if (!loaded && needs_id(record, claim)) {
            record_load(record);
            loaded = true;
        }
        if (!needs_id(record, claim))
            continue;
        if (claim->kind == ID_PORTABLE && !built_in)
            built_in = config_parse("built-in", "", &ignored);
        bool is_built_in = claim->kind == ID_PORTABLE && declares(built_in, name);
        if (is_built_in || !record->blind)
            ids_add(&record->ids, claim->kind, name, shape_of(claim->series, claim->kind),
                    is_built_in);
    }
    config_free(built_in);
    diags_clear(&ignored);
    record_save(record);
}

static void bind_claim(struct exports *exports, const struct claim *claim)
{
    const struct plan *plan = exports->agent->plan;
    const struct id *id = ids_by_name(&exports->record->ids, claim->kind, claim->series->name);

    if (!id || !shape_equal(id->shape, shape_of(claim->series, claim->kind)))
        return;

    struct binding *binding = &exports->bindings[id->index];
    if (!binding->series) {
        binding->series = claim->series;
        array_add(&exports->listed[claim->kind], binding);
    }
    if (claim->section && claim->series->terms.count) {
        if (!binding->in_cgroups)
            binding->in_cgroups = alloc_zero(plan->cgroups.count, sizeof(struct series *));
        binding->in_cgroups[claim->section - plan->cgroups.at] = claim->series;
    }
}

static void bind_series(struct exports *exports)
{
    const struct plan *plan = exports->agent->plan;
    const struct ids *ids = &exports->record->ids;
    struct claims claims = {0};

    add_claims(&claims, &plan->system, NULL);
    array_each (section, &plan->cgroups)
        add_claims(&claims, &section->layout, section);
    /* In order of name, so that the order of lines does not decide a collision. */
    if (claims.count)
        qsort(claims.at, claims.count, sizeof(*claims.at), compare_claims);
    give_ids(exports->record, &claims);

    exports->binding_count = ids->all.count;
    exports->bindings = alloc_zero(ids->all.count, sizeof(*exports->bindings));
    array_each (id, &ids->all)
        exports->bindings[(*id)->index].id = *id;
    array_each (claim, &claims)
        bind_claim(exports, claim);
    free(claims.at);
}

/* An instance's id follows from its name, so that it survives reloads and restarts. */
static void give_instance_id(struct map *taken, const char *name, int *id)
{
    *id = (int)(map_hash(name, strlen(name)) % INT_MAX);
    while (map_get(taken, id, sizeof(*id)))
        *id = (*id + 1) % INT_MAX;
    map_put(taken, id, sizeof(*id), id);
}

static void list_rows(struct exports *exports)
{
    struct map taken = {0};

    array_each (series, &exports->agent->plan->system.series)
        if ((*series)->wanted)
            array_add(&exports->rows, *series);
    exports->row_ids = alloc_zero(exports->rows.count, sizeof(int));
    for (size_t i = 0; i < exports->rows.count; i++)
        give_instance_id(&taken, exports->rows.at[i]->title, &exports->row_ids[i]);
    map_clear(&taken);
}

static void add_shared(struct exports *exports, const struct pmu *pmu)
{
    struct shared_indom added = {.serial = shared_serial(pmu->kind), .kind = pmu->kind};

    array_each (indom, &exports->shared) {
        if (indom->serial == added.serial) {
            cpuset_add_all(&indom->cpus, &pmu->cpus);
            return;
        }
    }
    cpuset_add_all(&added.cpus, &pmu->cpus);
    array_add(&exports->shared, added);
}

static void list_pmus(struct exports *exports)
{
    const struct machine *machine = exports->agent->machine;
    struct map taken = {0};

    exports->pmu_ids = alloc_zero(machine->pmus.count, sizeof(int));
    exports->pmu_counters = alloc_zero(machine->pmus.count, sizeof(size_t));
    array_each (pmu, &machine->pmus) {
        give_instance_id(&taken, pmu->name, &exports->pmu_ids[pmu - machine->pmus.at]);
        if (pmu_is_shared(pmu))
            add_shared(exports, pmu);
    }
    array_each (counter, &exports->agent->plan->system.counters)
        array_each (pmu, &machine->pmus)
            exports->pmu_counters[pmu - machine->pmus.at] += (*counter)->encoding.pmu == pmu;
    map_clear(&taken);
}

void exports_update(struct exports *exports)
{
    exports_clear(exports);
    bind_series(exports);
    list_rows(exports);
    list_pmus(exports);
}

void exports_clear(struct exports *exports)
{
    for (size_t i = 0; i < exports->binding_count; i++)
        free(exports->bindings[i].in_cgroups);
    free(exports->bindings);
    for (size_t kind = 0; kind < ID_KINDS; kind++)
        free(exports->listed[kind].at);
    free(exports->rows.at);
    free(exports->row_ids);
    free(exports->pmu_ids);
    free(exports->pmu_counters);
    array_each (indom, &exports->shared)
        cpuset_clear(&indom->cpus);
    free(exports->shared.at);
    *exports = (struct exports){.agent = exports->agent,
                                .cgroups = exports->cgroups,
                                .reservations = exports->reservations,
                                .problems = exports->problems,
                                .record = exports->record,
                                .cgroup_offset = exports->cgroup_offset};
}

const struct binding *exports_binding(const struct exports *exports, const struct id *id)
{
    return id ? &exports->bindings[id->index] : NULL;
}

const char *exports_message(const struct exports *exports, size_t at)
{
    const struct diags *lists[] = {&exports->agent->config_diags, &exports->agent->plan_diags};
    const char *problems[] = {exports->cgroups ? cgroups_problem(exports->cgroups) : NULL,
                              exports->reservations ? reservations_problem(exports->reservations)
                                                    : NULL,
                              exports->record->problem};

    for (size_t i = 0; i < COUNT_OF(lists); at -= lists[i++]->count)
        if (at < lists[i]->count)
            return lists[i]->at[at].text;
    for (size_t i = 0; i < COUNT_OF(problems); i++)
        if (problems[i] && at-- == 0)
            return problems[i];
    return exports->problems && at < exports->problems->count ? exports->problems->at[at] : NULL;
}
