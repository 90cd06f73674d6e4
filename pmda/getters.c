#include "pmda/getters.h"

#include <math.h>

static bool give_count(pmAtomValue *value, size_t count)
{
    value->ul = (uint32_t)count;
    return true;
}

static bool give_text(pmAtomValue *value, char *text)
{
    value->cp = text;
    return true;
}

bool get_value(struct query *query, size_t at, pmAtomValue *value)
{
    const struct binding *binding = query->binding;
    struct amount amount;

    if (!counters_value(query->exports->agent->counters, binding->series, at, &amount))
        return false;
    if (binding->id->shape.real)
        value->d = (double)amount.whole + amount.fraction;
    else
        value->ull = amount.whole;
    return true;
}

static bool find_detail(const struct query *query, size_t at, struct detail *detail)
{
    *detail = (struct detail){0};
    return counters_detail(query->exports->agent->counters, query->binding->series, at, detail);
}

bool get_dutycycle(struct query *query, size_t at, pmAtomValue *value)
{
    struct detail detail;
    bool found = find_detail(query, at, &detail);

    value->d = detail.dutycycle;
    return found;
}

bool get_raw_count(struct query *query, size_t at, pmAtomValue *value)
{
    struct detail detail;
    bool found = find_detail(query, at, &detail);

    value->ull = detail.count;
    return found;
}

bool get_raw_enabled(struct query *query, size_t at, pmAtomValue *value)
{
    struct detail detail;
    bool found = find_detail(query, at, &detail);

    value->ull = detail.enabled_ns;
    return found;
}

bool get_raw_running(struct query *query, size_t at, pmAtomValue *value)
{
    struct detail detail;
    bool found = find_detail(query, at, &detail);

    value->ull = detail.running_ns;
    return found;
}

bool get_cpu(struct query *query, size_t at, pmAtomValue *value)
{
    return !query->binding->series->shared && get_value(query, at, value);
}

/* An integer where it can be, because pmproxy stores only seven digits of a double. */
static bool give_sum(const struct query *query, pmAtomValue *value, double sum)
{
    if (query->binding->id->shape.real)
        value->d = sum;
    else
        value->ull = (uint64_t)fmod(fmax(sum, 0), 0x1p64);
    return true;
}

bool get_socket(struct query *query, size_t at, pmAtomValue *value)
{
    struct agent *agent = query->exports->agent;
    double sum;

    return counters_socket_sum(agent->counters, query->binding->series,
                               agent->machine->sockets.at[at], &sum) &&
           give_sum(query, value, sum);
}

bool get_host(struct query *query, size_t at, pmAtomValue *value)
{
    double sum;

    (void)at;
    return counters_sum(query->exports->agent->counters, query->binding->series, &sum) &&
           give_sum(query, value, sum);
}

bool get_cgroup(struct query *query, size_t at, pmAtomValue *value)
{
    const struct plan *plan = query->exports->agent->plan;
    const struct cgroup *cgroup = cgroups_at(query->exports->cgroups, at);
    const struct series **series = query->binding->in_cgroups;
    double sum;

    for (size_t i = 0; series && i < plan->cgroups.count; i++)
        if (cgroup->layout == &plan->cgroups.at[i].layout)
            return series[i] && counters_sum(cgroup->counters, series[i], &sum) &&
                   give_sum(query, value, sum);
    return false;
}

bool get_version(struct query *query, size_t at, pmAtomValue *value)
{
    (void)query, (void)at;
    return give_text(value, text_copy(PERFEVENT_VERSION));
}

bool get_active(struct query *query, size_t at, pmAtomValue *value)
{
    (void)at;
    query->told = true;
    return give_count(value,
                      query->interrupted ? 0 : counters_active(query->exports->agent->counters));
}

bool get_derived_active(struct query *query, size_t at, pmAtomValue *value)
{
    (void)at;
    return give_count(value, query->exports->listed[ID_DERIVED].count);
}

static struct status status_at(const struct query *query, size_t at)
{
    return counters_status(query->exports->agent->counters, query->exports->rows.at[at], true);
}

bool get_event_counting(struct query *query, size_t at, pmAtomValue *value)
{
    return give_count(value, status_at(query, at).counting);
}

bool get_event_state(struct query *query, size_t at, pmAtomValue *value)
{
    return give_text(value, text_copy(state_name(status_at(query, at).state)));
}

bool get_event_reason(struct query *query, size_t at, pmAtomValue *value)
{
    status_at(query, at); /* brings the state up to date */
    return give_text(value, diag_one_line(counters_reason(query->exports->agent->counters,
                                                          query->exports->rows.at[at])));
}

bool get_event_cpus(struct query *query, size_t at, pmAtomValue *value)
{
    return give_count(value, status_at(query, at).cpus);
}

bool get_event_share(struct query *query, size_t at, pmAtomValue *value)
{
    struct status status = status_at(query, at);

    value->d = status.share;
    return status.cpus > 0;
}

bool get_config_loads(struct query *query, size_t at, pmAtomValue *value)
{
    (void)at;
    return give_count(value, query->exports->agent->loads);
}

bool get_config_failed_loads(struct query *query, size_t at, pmAtomValue *value)
{
    (void)at;
    return give_count(value, query->exports->agent->failed_loads);
}

bool get_config_errors(struct query *query, size_t at, pmAtomValue *value)
{
    const struct agent *agent = query->exports->agent;

    (void)at;
    return give_count(value, agent->config_diags.errors + agent->plan_diags.errors);
}

bool get_config_message(struct query *query, size_t at, pmAtomValue *value)
{
    return give_text(value, diag_one_line(text_copy(exports_message(query->exports, at))));
}

bool get_pmu_type(struct query *query, size_t at, pmAtomValue *value)
{
    const struct pmu *pmu = &query->exports->agent->machine->pmus.at[at];

    return pmu->class != PMU_POWERCAP && give_count(value, pmu->type);
}

bool get_pmu_events(struct query *query, size_t at, pmAtomValue *value)
{
    return give_count(value, query->exports->pmu_counters[at]);
}

bool get_pmu_cpus(struct query *query, size_t at, pmAtomValue *value)
{
    return give_text(value, cpuset_format(&query->exports->agent->machine->pmus.at[at].cpus));
}

bool get_reservation_count(struct query *query, size_t at, pmAtomValue *value)
{
    const struct reservations *reservations = query->exports->reservations;

    (void)at;
    return give_count(value, reservations ? reservations_count(reservations) : 0);
}

bool get_reservation_total(struct query *query, size_t at, pmAtomValue *value)
{
    const struct reservations *reservations = query->exports->reservations;

    (void)at;
    value->ull = reservations ? reservations_total(reservations) : 0;
    return true;
}

bool get_reservation_holder(struct query *query, size_t at, pmAtomValue *value)
{
    return give_text(value,
                     text_copy(reservations_at(query->exports->reservations, at)->description));
}

bool get_cgroup_count(struct query *query, size_t at, pmAtomValue *value)
{
    (void)at;
    return give_count(value, query->exports->cgroups ? cgroups_count(query->exports->cgroups) : 0);
}

bool get_cgroup_refused(struct query *query, size_t at, pmAtomValue *value)
{
    const struct cgroups *cgroups = query->exports->cgroups;

    (void)at;
    return give_count(value, cgroups ? cgroups_refused(cgroups) : 0);
}

bool get_ratio_withheld(struct query *query, size_t at, pmAtomValue *value)
{
    (void)at;
    return give_count(value, query->ratios_withheld);
}
